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
    #[serde(default = "one", deserialize_with = "json::whole_number")]
    count: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"problem\"")]
struct AcceptedProblem {
    problem: String,
    #[serde(default, deserialize_with = "json::whole_number", skip_serializing_if = "is_zero")]
    amount: u64,
}

fn one() -> u64 {
    1
}

fn is_zero(amount: &u64) -> bool {
    *amount == 0
}

impl Accepted {
    /// The file's name in a scene's folder. The dot keeps it from being deployed.
    pub const FILE_NAME: &str = ".metes-accepted.json";

    /// Accepts all that a report has, except the problems that kept the scene or its code from loading.
    pub fn of(report: &SceneReport) -> Self {
        let mut faults = Vec::new();
        for group in report.fault_groups() {
            let mut entries = BTreeMap::<_, AcceptedFault>::new();
            for new in group.into_iter().map(|index| AcceptedFault::of(&report.faults[index])) {
                let known = entries.entry(new.key()).or_insert(AcceptedFault { count: 0, ..new.clone() });
                known.metres = known.metres.zip(new.metres).map(|(a, b)| a.max(b));
                known.count += 1;
            }
            faults.extend(entries.into_values());
        }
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
        // The entries of each key, with the room that is left in them, from the tightest up.
        let mut room = HashMap::<_, Vec<_>>::new();
        self.faults.iter().for_each(|entry| room.entry(entry.key()).or_default().push((entry, entry.count)));
        room.values_mut().for_each(|list| list.sort_by(|(a, _), (b, _)| a.limit().total_cmp(&b.limit())));
        // The furthest go first, so that a new fault that is no worse does not take an old one's entry.
        let mut found: Vec<_> = report.faults.iter().map(AcceptedFault::of).enumerate().collect();
        found.sort_by(|(_, a), (_, b)| b.limit().total_cmp(&a.limit()));
        let mut is_accepted = vec![false; found.len()];
        for (index, fault) in found {
            let Some(list) = room.get_mut(&fault.key()) else { continue };
            let first = list.partition_point(|(entry, _)| entry.limit() + SLACK + 1e-6 < fault.limit());
            let is_in_file =
                |entry: &AcceptedFault| entry.file.as_ref().zip(fault.file.as_ref()).is_none_or(|(a, b)| a == b);
            if let Some((_, left)) = list[first..].iter_mut().find(|(entry, left)| *left > 0 && is_in_file(entry)) {
                (*left, is_accepted[index]) = (*left - 1, true);
            }
        }
        let mut is_accepted = is_accepted.into_iter();
        report.accepted_faults.extend(report.faults.extract_if(.., |_| is_accepted.next() == Some(true)));
        room.values().flatten().filter(|(entry, left)| *left == entry.count).count()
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
            count: 1,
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
