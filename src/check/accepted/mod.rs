//! The file of known faults and problems, which fail a check only if they get worse.
//!
//! An entry has no entity id, line number or time, since any edit can change those.

mod faults;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use self::faults::AcceptedFault;
use super::SceneReport;
use crate::assets::{as_text, read_if_present};
use crate::{Folder, json};

/// The known faults and problems of one scene.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with \"faults\" and \"problems\"")]
pub struct Accepted {
    faults: Vec<AcceptedFault>,
    problems: Vec<AcceptedProblem>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"problem\"")]
struct AcceptedProblem {
    problem: String,
    #[serde(default, deserialize_with = "json::optional_whole_number", skip_serializing_if = "Option::is_none")]
    amount: Option<u64>,
}

impl Accepted {
    /// The file's name in a scene's folder. The dot keeps it from being deployed.
    pub const FILE_NAME: &str = ".metes-accepted.json";

    /// Accepts all that a report has. Ask [`SceneReport::can_be_accepted`] first, or entries may be missing.
    pub fn of(report: &SceneReport) -> Self {
        let keys = report.problems.iter().map(|problem| report.problem_key(problem)).filter(|key| !key.is_fatal);
        let problems = keys.map(|key| AcceptedProblem { problem: key.text, amount: key.amount }).collect();
        Self { faults: faults::entries_for(&report.faults), problems }
    }

    /// Parses the contents of the file. Deleting lines may leave a comma at the end of a list, or nothing at all.
    pub fn from_json(contents: &[u8]) -> Result<Self, String> {
        if as_text(contents).is_ok_and(|text| text.trim().is_empty()) {
            return Ok(Self::default());
        }
        json::parse(&json::without_trailing_commas(contents)).map_err(|cause| format!("{}: {cause}", Self::FILE_NAME))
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
        let unused = faults::take(&self.faults, report) + self.take_problems(report);
        if unused > 0 && report.can_be_accepted() {
            let (name, verb) = (Self::FILE_NAME, if unused == 1 { "entry matches" } else { "entries match" });
            report.notes.push(format!("{unused} {verb} nothing, or something worse, in {name}: --accept rewrites it"));
        }
    }

    /// Applies the file in the scene's folder, if there is one.
    pub(super) fn apply_own(report: &mut SceneReport) {
        let Some(folder) = report.manifest.as_ref().and_then(|_| Folder::new(&report.folder).ok()) else { return };
        let Some(contents) = read_if_present(&folder, Self::FILE_NAME).transpose() else { return };
        match contents.map_err(|error| error.to_string()).and_then(|contents| Self::from_json(&contents)) {
            Ok(accepted) => accepted.apply_to(report),
            Err(cause) => report.add_problem(&cause),
        }
    }

    /// Gives the number of entries that no problem took.
    fn take_problems(&self, report: &mut SceneReport) -> usize {
        let mut amounts = HashMap::<_, Vec<_>>::new();
        self.problems.iter().for_each(|entry| amounts.entry(plain(&entry.problem)).or_default().push(entry.amount));
        for problem in std::mem::take(&mut report.problems) {
            let key = report.problem_key(&problem);
            let known = amounts.get_mut(&plain(&key.text)).filter(|_| !key.is_fatal);
            let entry = known.and_then(|list| list.pop_if(|amount| key.amount <= *amount));
            if entry.is_some() { &mut report.accepted_problems } else { &mut report.problems }.push(problem);
        }
        amounts.values().map(Vec::len).sum()
    }
}

/// A text as it is compared, whatever its letter case and its spaces.
fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
