//! The file of known faults and problems, which fail a check only if they get worse.
//!
//! An entry has no entity id, line number or time, since any edit can change those.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::{Fault, SceneReport};
use crate::{FileErrorKind, Files, Folder, ScenePath, json};

/// A fault may grow by this many metres, so that rounding never fails a check.
const SLACK: f64 = 0.01;

/// The known faults and problems of one scene.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with \"faults\" and \"problems\"")]
pub struct Accepted {
    faults: Vec<AcceptedFault>,
    problems: Vec<AcceptedProblem>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"what\", \"side\" and \"metres\"")]
struct AcceptedFault {
    what: String,
    /// A production build does not say which file made an entity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    side: String,
    /// `None` if the box is not finite.
    #[serde(deserialize_with = "json::optional_number")]
    metres: Option<f64>,
    /// `None` allows any number from one line of code, since what a control spawns depends on how often it is used.
    #[serde(default = "one", deserialize_with = "json::optional_whole_number")]
    count: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"problem\"")]
struct AcceptedProblem {
    problem: String,
    #[serde(default, deserialize_with = "json::optional_whole_number", skip_serializing_if = "Option::is_none")]
    amount: Option<u64>,
}

/// An entry, and the faults that have taken it so far.
struct Taken<'a> {
    entry: &'a AcceptedFault,
    count: u64,
    lines: Vec<&'a str>,
}

fn one() -> Option<u64> {
    Some(1)
}

impl Accepted {
    /// The file's name in a scene's folder. The dot keeps it from being deployed.
    pub const FILE_NAME: &str = ".metes-accepted.json";

    /// Accepts all that a report has, except the problems that kept the scene or its code from loading.
    pub fn of(report: &SceneReport) -> Self {
        let mut entries = BTreeMap::<_, AcceptedFault>::new();
        for fault in &report.faults {
            let (new, lines, is_played) = (AcceptedFault::of(fault), fault.lines(), fault.after.is_some());
            // With no line of code to go by, only faults that are equally far out share an entry.
            let distance = (lines.is_empty() && !is_played).then(|| new.limit().to_bits());
            let merge = |known: &mut AcceptedFault| {
                known.metres = known.metres.zip(new.metres).map(|(a, b)| a.max(b));
                known.count = known.count.filter(|_| !is_played).map(|count| count + 1);
            };
            entries.entry((lines, new.key(), distance)).and_modify(merge).or_insert(new);
        }
        let mut faults: Vec<_> = entries.into_values().collect();
        faults.sort_by(|a, b| (&a.file, a.key()).cmp(&(&b.file, b.key())).then(a.limit().total_cmp(&b.limit())));
        let problems = report.problems.iter().skip(report.load_problems).map(|problem| AcceptedProblem {
            problem: without_details(problem).to_owned(),
            amount: report.problem_amount(problem),
        });
        Self { faults, problems: problems.collect() }
    }

    /// Parses the contents of the file.
    pub fn from_json(contents: &[u8]) -> Result<Self, String> {
        json::parse(contents).map_err(|cause| format!("{}: {cause}", Self::FILE_NAME))
    }

    /// The contents of the file, with a line for each entry.
    pub fn to_json(&self) -> String {
        fn list(entries: &[impl Serialize]) -> String {
            let lines: Vec<_> = entries.iter().flat_map(serde_json::to_string).collect();
            if lines.is_empty() { "[]".to_owned() } else { format!("[\n    {}\n  ]", lines.join(",\n    ")) }
        }
        format!("{{\n  \"faults\": {},\n  \"problems\": {}\n}}\n", list(&self.faults), list(&self.problems))
    }

    /// Whether it accepts nothing.
    pub fn is_empty(&self) -> bool {
        self.faults.is_empty() && self.problems.is_empty()
    }

    /// Moves what is known and no worse to the report's `accepted_faults` and `accepted_problems`.
    pub fn apply_to(&self, report: &mut SceneReport) {
        let unused = self.take_faults(report) + self.take_problems(report);
        if unused > 0 {
            let (name, verb) = (Self::FILE_NAME, if unused == 1 { "entry matches" } else { "entries match" });
            report.notes.push(format!("{unused} {verb} nothing, or something worse, in {name}: --accept rewrites it"));
        }
    }

    /// Applies the file in the scene's folder, if there is one.
    pub(super) fn apply_own(report: &mut SceneReport) {
        let Some(folder) = report.manifest.as_ref().and_then(|_| Folder::new(&report.folder).ok()) else { return };
        let accepted = match ScenePath::new(Self::FILE_NAME).and_then(|path| folder.read(&path)) {
            Err(error) if error.kind == FileErrorKind::Missing => return,
            read => read.map_err(|error| error.to_string()).and_then(|contents| Self::from_json(&contents)),
        };
        match accepted {
            Ok(accepted) => accepted.apply_to(report),
            Err(cause) => report.add_problem(&cause),
        }
    }

    /// Gives the number of entries that no fault took.
    fn take_faults(&self, report: &mut SceneReport) -> usize {
        // The entries of each key, from the tightest up.
        let mut entries = HashMap::<_, Vec<_>>::new();
        for entry in &self.faults {
            entries.entry(entry.key()).or_default().push(Taken { entry, count: 0, lines: Vec::new() });
        }
        entries.values_mut().for_each(|list| list.sort_by(|a, b| a.entry.limit().total_cmp(&b.entry.limit())));
        // The furthest go first, so that a new fault that is no worse does not take an old one's entry.
        let mut found: Vec<_> = report.faults.iter().map(AcceptedFault::of).enumerate().collect();
        found.sort_by(|(_, a), (_, b)| b.limit().total_cmp(&a.limit()));
        let mut is_accepted = vec![false; found.len()];
        for (index, fault) in found {
            let (Some(list), lines) = (entries.get_mut(&fault.key()), report.faults[index].lines()) else { continue };
            let first = list.partition_point(|it| it.entry.limit() + SLACK + 1e-6 < fault.limit());
            if let Some(taken) = list[first..].iter_mut().find(|it| it.has_room_for(&fault, &lines)) {
                (taken.count, taken.lines, is_accepted[index]) = (taken.count + 1, lines, true);
            }
        }
        let unused = entries.values().flatten().filter(|taken| taken.count == 0).count();
        let mut is_accepted = is_accepted.into_iter();
        report.accepted_faults.extend(report.faults.extract_if(.., |_| is_accepted.next() == Some(true)));
        unused
    }

    /// Gives the number of entries that no problem took.
    fn take_problems(&self, report: &mut SceneReport) -> usize {
        let mut amounts = HashMap::<_, Vec<_>>::new();
        self.problems.iter().for_each(|entry| amounts.entry(words_of(&entry.problem)).or_default().push(entry.amount));
        for problem in report.problems.split_off(report.load_problems) {
            let amount = report.problem_amount(&problem);
            let entry = amounts.get_mut(&words_of(&problem)).and_then(|list| list.pop_if(|known| amount <= *known));
            if entry.is_some() { &mut report.accepted_problems } else { &mut report.problems }.push(problem);
        }
        amounts.values().map(Vec::len).sum()
    }
}

impl Taken<'_> {
    fn has_room_for(&self, fault: &AcceptedFault, lines: &[&str]) -> bool {
        let is_in_file = self.entry.file.as_ref().zip(fault.file.as_ref()).is_none_or(|(a, b)| a == b);
        is_in_file && self.entry.count.map_or(self.count == 0 || self.lines == lines, |count| self.count < count)
    }
}

impl AcceptedFault {
    fn of(fault: &Fault) -> Self {
        let (entity, finding) = (&fault.entity, fault.finding());
        let components = || fault.details.components.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let what = entity.name.clone().or_else(|| entity.model.clone()).unwrap_or_else(components);
        let worst = finding.parts[0].all_overhangs().max_by(|a, b| a.metres.total_cmp(&b.metres));
        Self {
            what: if fault.is_collider() { format!("{what} (it collides)") } else { what },
            file: fault.lines().last().map(|line| super::report::line_of(line).to_owned()),
            side: worst.map_or_else(|| "none".to_owned(), |overhang| overhang.side.to_string()),
            metres: Some((f64::from(finding.worst_metres()) * 100.0).round() / 100.0).filter(|it| it.is_finite()),
            count: one(),
        }
    }

    fn key(&self) -> [String; 2] {
        [&self.what, &self.side].map(|text| text.trim().to_lowercase())
    }

    fn limit(&self) -> f64 {
        self.metres.unwrap_or(f64::INFINITY)
    }
}

/// A problem's first line says what it is. Brackets at the end of that, and later lines, say where it was seen.
fn without_details(problem: &str) -> &str {
    let line = problem.lines().next().unwrap_or_default().trim();
    line.rsplit_once(" (").filter(|_| line.ends_with(')')).map_or(line, |(what, _)| what)
}

/// What is left of a problem without its times, counts and sizes.
pub(super) fn words_of(problem: &str) -> Vec<String> {
    let words = without_details(problem).split_whitespace().map(|word| word.trim_end_matches([',', ':']));
    let is_number = |word: &str| word.chars().all(|it| it.is_ascii_digit() || it == '.');
    words.filter(|word| !is_number(word) && *word != "times").map(str::to_lowercase).collect()
}
