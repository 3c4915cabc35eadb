//! The report, as data.

mod console;
mod copies;
mod coverage;
mod details;
mod entity;
mod finding;
mod groups;
mod motion;
mod origins;
mod part_fault;
mod problems;
mod scene;
mod scene_tests;

pub use self::console::{Console, LogEntry, RepeatedError};
pub use self::coverage::{Coverage, Tally};
pub use self::details::EntityDetails;
pub(super) use self::entity::label_of;
pub use self::entity::{EntityReport, Fault};
pub use self::finding::{ClientEffect, Finding};
pub(super) use self::groups::line_of;
pub use self::motion::MotionReport;
pub(super) use self::origins::Origins;
pub use self::part_fault::PartFault;
pub(super) use self::problems::ProblemKey;
pub(super) use self::scene::Actions;
pub use self::scene::{BudgetItem, PlayerReport, SceneReport};
pub use self::scene_tests::{SceneTest, SceneTests};

const MAX_NAME_CHARACTERS: usize = 200;
const MAX_NOTES_OF_A_KIND: usize = 10;

/// The result of a check.
#[derive(Debug)]
pub struct Report {
    /// One for each target, in order.
    pub scenes: Vec<SceneReport>,
    pub(super) scenes_per_world: usize,
}

/// How a check came out. A later variant is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckOutcome {
    /// Nothing is wrong, though there may be notes.
    Clean,
    /// Something that can be seen, hit or heard is outside.
    Faults,
    /// Something could not be checked, or cannot work once deployed. There may be faults too.
    Problems,
}

impl Report {
    /// The worst outcome of any scene.
    pub fn outcome(&self) -> CheckOutcome {
        self.scenes.iter().map(SceneReport::outcome).max().unwrap_or(CheckOutcome::Clean)
    }

    /// The scenes, grouped by the world in which they ran.
    pub fn worlds(&self) -> impl Iterator<Item = &[SceneReport]> {
        self.scenes.chunks(self.scenes_per_world)
    }
}

/// The first `characters` of a text, with an ellipsis if there were more.
pub fn truncate(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// One long name, repeated for every entity that uses it, must not swamp the report.
pub(super) fn short_name(text: &str) -> String {
    truncate(text, MAX_NAME_CHARACTERS)
}

/// The first few of some notes on entities, and then one that says how many more entities are in that `state`.
pub(super) fn first_notes(mut notes: impl Iterator<Item = String>, state: &str) -> Vec<String> {
    let mut first: Vec<_> = notes.by_ref().take(MAX_NOTES_OF_A_KIND).collect();
    match notes.count() {
        0 => {}
        1 => first.push(format!("1 more entity is {state}")),
        more => first.push(format!("{more} more entities are {state}")),
    }
    first
}
