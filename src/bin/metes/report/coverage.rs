//! What a check reached and what it did not, as text and as JSON.

use std::collections::BTreeMap;

use metes::check::Coverage;
use serde::Serialize;

const LABELS_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct CoverageJson<'a> {
    #[serde(flatten)]
    tallies: BTreeMap<&'static str, TallyJson<'a>>,
    unreachable: &'a [String],
    failed_calls: &'a [String],
}

#[derive(Serialize)]
struct TallyJson<'a> {
    used: usize,
    found: usize,
    unused: Vec<&'a str>,
}

impl<'a> CoverageJson<'a> {
    pub fn new(coverage: &'a Coverage) -> Self {
        let tallies = coverage.tallies().map(|(name, tally)| {
            (name, TallyJson { used: tally.used(), found: tally.found(), unused: tally.unused().collect() })
        });
        Self { tallies: tallies.into(), unreachable: &coverage.unreachable, failed_calls: &coverage.failed_calls }
    }
}

/// Lines for the text report, each with its label.
pub fn describe(coverage: &Coverage) -> Vec<(&'static str, String)> {
    let tallies: Vec<_> = coverage.tallies().into_iter().filter(|(_, tally)| tally.found() > 0).collect();
    let counts: Vec<_> = tallies.iter().map(|(name, it)| format!("{name} {}/{}", it.used(), it.found())).collect();
    let mut lines = Vec::from_iter((!counts.is_empty()).then(|| ("used", counts.join(", "))));
    for (name, tally) in tallies {
        lines.extend(first_few(tally.unused()).map(|labels| ("unused", format!("{name}: {labels}"))));
    }
    let calls = first_few(coverage.failed_calls.iter().map(String::as_str));
    lines.extend(calls.map(|calls| ("offline", format!("{calls}. --replies can answer them"))));
    lines
}

fn first_few<'a>(mut labels: impl Iterator<Item = &'a str>) -> Option<String> {
    let first = labels.by_ref().take(LABELS_SHOWN).collect::<Vec<_>>().join("; ");
    match labels.count() {
        0 => Some(first).filter(|first| !first.is_empty()),
        more => Some(format!("{first}; and {more} more, which --json shows")),
    }
}
