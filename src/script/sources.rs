//! Traces places in a development build back to the creator's own files, by the source map at its end.

use std::borrow::Cow;

use data_url::DataUrl;
use oxc_sourcemap::{SourceMap, Token};

use crate::ScenePath;

const MAP_COMMENT: &str = "//# sourceMappingURL=";
const MAX_MAP_BYTES: usize = 32 << 20;
/// A mapping may be two bytes in the file and is 24 in memory.
const MAX_MAPPINGS: usize = 2 << 20;
/// A source may be four bytes in the file, and is a whole path in memory.
const MAX_SOURCES: usize = 1 << 14;
const PACKAGES: &str = "node_modules/";

/// Text that was added within a line of the bundle, and so moved the columns after it.
#[derive(Clone, Copy)]
pub(crate) struct Insertion {
    line: usize,
    column: usize,
    length: usize,
}

impl Insertion {
    pub fn at_end_of(code: &str, length: usize) -> Self {
        let column = code.len() - code.rfind('\n').map_or(0, |at| at + 1);
        Self { line: code.matches('\n').count(), column, length }
    }
}

/// With no map, or one that is broken or too large, it gives places in the bundle.
pub(super) struct Sources {
    bundle: ScenePath,
    insertions: Vec<Insertion>,
    /// The map, until it is first needed. Most runs never do.
    url: Option<String>,
    files: Vec<Option<ScenePath>>,
    /// In the order of the bundle.
    tokens: Box<[Token]>,
}

impl Sources {
    pub fn new(bundle: &ScenePath, insertions: Vec<Insertion>) -> Self {
        Self { bundle: bundle.clone(), insertions, url: None, files: Vec::new(), tokens: Box::default() }
    }

    /// Cuts the map from the end of the code, of which it is often the greater part.
    pub fn take_map_from(&mut self, code: &mut String) {
        if let Some((rest, last_line)) = code.trim_end().rsplit_once('\n')
            && let Some(url) = last_line.strip_prefix(MAP_COMMENT)
        {
            self.url = (url.len() <= MAX_MAP_BYTES).then(|| url.to_owned());
            code.truncate(rest.len());
        }
    }

    /// A line of a stack, with the source's place for the bundle's.
    pub fn translate(&mut self, frame: &str) -> Option<String> {
        let (before, [line, column], after) = self.split(frame)?;
        let in_bundle = |bundle| format!("{bundle}:{}:{}", line + 1, column + 1);
        let place = self.place(line, column).unwrap_or_else(|| in_bundle(&self.bundle));
        Some(format!("{before}{place}{after}"))
    }

    /// The places in a stack that are in the creator's own files, innermost first.
    pub fn own_places<'a>(&'a mut self, stack: &'a str) -> impl Iterator<Item = String> {
        // The toolchain makes up modules such as `sdk-scripts:script-utils` and `index.ts.entry-point.ts`.
        let is_own = |place: &String| {
            !place.starts_with(PACKAGES) && !place.contains(".entry-point.") && place.matches(':').count() == 2
        };
        let place = |frame| self.split(frame).and_then(|(_, [line, column], _)| self.place(line, column));
        stack.lines().filter_map(place).filter(is_own)
    }

    /// Finds `file:line:column` at the end of a frame, and gives the bundle's own line and column, counted from 0, with
    /// the text around them.
    fn split<'a>(&self, frame: &'a str) -> Option<(&'a str, [u32; 2], &'a str)> {
        let (head, after) = frame.split_at(frame.trim_end_matches(')').len());
        let (head, column) = head.rsplit_once(':')?;
        let (head, line) = head.rsplit_once(':')?;
        let before = head.strip_suffix(self.bundle.as_str())?;
        let [line, column] = [line, column].map(|number| number.parse::<u32>().ok()?.checked_sub(1));
        let (line, mut column) = (line?, column? as usize);
        for insertion in self.insertions.iter().filter(|insertion| insertion.line == line as usize) {
            column -= column.saturating_sub(insertion.column).min(insertion.length);
        }
        Some((before, [line, column as u32], after))
    }

    fn place(&mut self, line: u32, column: u32) -> Option<String> {
        if let Some(url) = self.url.take() {
            self.load(&url)?;
        }
        let end = self.tokens.partition_point(|token| (token.get_dst_line(), token.get_dst_col()) <= (line, column));
        let token = self.tokens[..end].last().filter(|token| token.get_dst_line() == line)?;
        let file = self.files.get(token.get_source_id()? as usize)?.as_ref()?;
        let [line, column] = [token.get_src_line(), token.get_src_col()].map(|number| u64::from(number) + 1);
        Some(format!("{file}:{line}:{column}"))
    }

    fn load(&mut self, url: &str) -> Option<()> {
        let json = String::from_utf8(DataUrl::process(url).ok()?.decode_to_vec().ok()?.0).ok()?;
        let json = Some(json).filter(|json| json.matches([',', ';']).count() <= MAX_MAPPINGS)?;
        let map = SourceMap::from_json_string(&json).ok()?.into_parts();
        // Packages may be installed above the scene's folder.
        let file = |source: Option<Cow<str>>| match source.as_deref()? {
            source if let Some(start) = source.rfind(PACKAGES) => ScenePath::new(&source[start..]).ok(),
            source => self.bundle.sibling(source).ok(),
        };
        (self.files, self.tokens) = (map.sources.into_iter().take(MAX_SOURCES).map(file).collect(), map.tokens);
        Some(())
    }
}
