//! Which files `sdk-commands deploy` leaves out: those of `.dclignore`, and those of its own list.
//!
//! The syntax is that of `.gitignore`, and letter case is ignored.

use std::collections::HashSet;

use glob::{MatchOptions, Pattern};

use crate::assets::{as_text, read_if_present};
use crate::check::report::short_name;
use crate::{Files, ScenePath};

const FILE_NAME: &str = ".dclignore";
/// Every file is held against every pattern.
const MAX_BYTES: usize = 256 << 10;
/// What `@dcl/sdk-commands` 7.28 puts after the file's own patterns.
const BUILT_IN: &str = ".* package.json package-lock.json yarn-lock.json build.json export tsconfig.json tslint.json \
    node_modules dclcontext **/*.ts **/*.tsx Dockerfile thumbnails dist README.md *.blend *.fbx *.zip *.rar *.map \
    node_modules/** *.md";
const MISREAD: &str =
    "the SDK misreads the ends of its lines: save it with LF and not CRLF, and with no space at a line's end";

pub struct IgnoreRules {
    /// As the file reads with LF line ends, and no spaces before them.
    meant: Vec<Rule>,
    /// As the SDK reads it, if its lines end otherwise. The SDK takes a CR or a space for a part of its pattern.
    misread: Option<Vec<Rule>>,
}

struct Rule {
    text: String,
    /// Its line in the file, counting from 1. A built-in rule has none.
    line: Option<usize>,
    is_exception: bool,
    wants_folder: bool,
    /// One for each name in a path. `None` is `**`, which stands for any number of names.
    names: Vec<Option<Pattern>>,
}

impl Default for IgnoreRules {
    fn default() -> Self {
        Self::parse("")
    }
}

impl IgnoreRules {
    pub fn read(files: &dyn Files) -> Result<Self, String> {
        let contents = read_if_present(files, FILE_NAME).map_err(|error| error.to_string())?.unwrap_or_default();
        if contents.len() > MAX_BYTES {
            return Err(format!("{FILE_NAME}: it is over the limit of {} KiB", MAX_BYTES >> 10));
        }
        as_text(&contents).map(Self::parse).map_err(|cause| format!("{FILE_NAME}: {cause}"))
    }

    fn parse(text: &str) -> Self {
        let clean = text.replace("\r\n", "\n").split(['\n', '\r']).map(str::trim_end).collect::<Vec<_>>().join("\n");
        Self { meant: parse_rules(&clean), misread: (clean != text).then(|| parse_rules(text)) }
    }

    pub fn is_deployed(&self, path: &ScenePath) -> bool {
        rule_for(self.misread.as_ref().unwrap_or(&self.meant), path).is_none()
    }

    /// Why a scene cannot count on the file, as a clause. Git may change line ends, so it must be kept under both.
    pub fn reason_to_skip(&self, path: &ScenePath) -> Option<String> {
        let meant = rule_for(&self.meant, path);
        let rule = meant.or_else(|| rule_for(self.misread.as_ref()?, path))?;
        let (text, cause) =
            (short_name(&rule.text), if meant.is_some() { String::new() } else { format!(", and {MISREAD}") });
        Some(match rule.line {
            Some(line) => format!("it is not deployed, since {FILE_NAME} has \"{text}\" on line {line}{cause}"),
            None => format!("it is not deployed, since the SDK adds \"{text}\" to every {FILE_NAME}{cause}"),
        })
    }

    /// A note, if the line ends decide whether the file is deployed.
    pub fn note_on_line_ends(&self, path: &ScenePath) -> Option<String> {
        let is_deployed = rule_for(self.misread.as_ref()?, path).is_none();
        let (path_name, fate) = (short_name(path.as_str()), if is_deployed { "deployed" } else { "left out" });
        (is_deployed != rule_for(&self.meant, path).is_none())
            .then(|| format!("{FILE_NAME}: {path_name} is {fate} only because {MISREAD}"))
    }
}

fn parse_rules(text: &str) -> Vec<Rule> {
    let own = text.split('\n').zip(1..).map(|(text, line)| (text, Some(line)));
    let all = own.chain(BUILT_IN.split(' ').map(|text| (text, None)));
    // The toolchain keeps the first of equal lines, which decides whether an exception comes after its rule.
    let mut seen = HashSet::new();
    all.filter(|(text, _)| seen.insert(*text)).filter_map(|(text, line)| Rule::parse(text, line)).collect()
}

/// The rule that leaves a file out. No exception brings back a file whose folder is left out.
fn rule_for<'a>(rules: &'a [Rule], path: &ScenePath) -> Option<&'a Rule> {
    let names: Vec<_> = path.as_str().split('/').collect();
    (1..=names.len()).find_map(|length| {
        let last = rules.iter().rfind(|rule| rule.matches(&names[..length], length < names.len()));
        last.filter(|rule| !rule.is_exception)
    })
}

impl Rule {
    fn parse(text: &str, line: Option<usize>) -> Option<Self> {
        // A pattern with no slash before its end matches at any depth. To the toolchain, even a CR can be the end.
        let is_anchored = text.strip_suffix('/').unwrap_or(text).contains('/');
        let text = Some(text.trim_end()).filter(|text| !text.is_empty() && !text.starts_with('#'))?;
        let (is_exception, pattern) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest));
        let (wants_folder, pattern) = pattern.strip_suffix('/').map_or((false, pattern), |rest| (true, rest));
        let mut names = if is_anchored { Vec::new() } else { vec![None] };
        for name in pattern.strip_prefix('/').unwrap_or(pattern).split('/') {
            names.push(if name == "**" { None } else { Some(Pattern::new(&to_glob(name)).ok()?) });
        }
        // A final `**` means what is in the folder, and not the folder itself.
        if names.last()?.is_none() {
            names.push(Pattern::new("*").ok());
        }
        Some(Self { text: text.to_owned(), line, is_exception, wants_folder, names })
    }

    fn matches(&self, path: &[&str], is_folder: bool) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        let fits =
            |name: &Option<Pattern>, at: usize| name.as_ref().is_some_and(|it| it.matches_with(path[at], options));
        if self.wants_folder && !is_folder || !self.names.last().is_some_and(|last| fits(last, path.len() - 1)) {
            return false;
        }
        // Only the latest `**` ever needs to take more names.
        let (mut next, mut at, mut retry) = (0, 0, None);
        while at < path.len() {
            match (self.names.get(next), retry) {
                (Some(None), _) => (next, retry) = (next + 1, Some((next + 1, at))),
                (Some(name), _) if fits(name, at) => (next, at) = (next + 1, at + 1),
                (_, Some((after, from))) => (next, at, retry) = (after, from + 1, Some((after, from + 1))),
                (_, None) => return false,
            }
        }
        next == self.names.len()
    }
}

/// `glob` escapes with brackets and not with a backslash, and refuses two stars within a name.
fn to_glob(name: &str) -> String {
    let (mut glob, mut characters) = (String::new(), name.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => glob += &Pattern::escape(&characters.next().unwrap_or(' ').to_string()),
            '*' if glob.ends_with('*') => {}
            _ => glob.push(character),
        }
    }
    glob
}
