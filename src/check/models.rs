//! Models that failed to load, or loaded with a note. They are reported even if their entities are gone by the end.

use std::collections::{BTreeMap, BTreeSet};

use super::SceneReport;
use super::report::{ProblemKey, short_name};
use crate::assets::src_note;
use crate::{Entity, EntityRef};

/// How many errors, and how many notes, are kept. A scene can invent paths without end.
const MAX_KEPT: usize = 2000;

#[derive(Default)]
pub struct ModelTracker {
    /// The entities that met each error.
    errors: BTreeMap<String, BTreeSet<Entity>>,
    /// The notes on each `src`.
    notes: BTreeMap<String, Vec<String>>,
}

impl ModelTracker {
    pub fn on_change(&mut self, entity: EntityRef) {
        let Some(src) = entity.model_src() else { return };
        if let Some(error) = entity.model_error().map(ToString::to_string) {
            if self.errors.len() < MAX_KEPT || self.errors.contains_key(&error) {
                self.errors.entry(error).or_default().insert(entity.id());
            }
        } else if let Some(model) = entity.model()
            && self.notes.len() < MAX_KEPT
            && !self.notes.contains_key(src)
        {
            let notes: Vec<_> = src_note(src).into_iter().chain(model.notes().iter().cloned()).collect();
            if !notes.is_empty() {
                self.notes.insert(src.to_owned(), notes);
            }
        }
    }

    pub fn finish(self, report: &mut SceneReport) {
        for (error, mut users) in self.errors {
            let first = users.pop_first().unwrap_or_default();
            let others = if users.is_empty() { String::new() } else { format!(" and {} more", users.len()) };
            report
                .add_keyed_problem(&format!("{error} (the model of entity {first}{others})"), ProblemKey::new(&error));
        }
        for (src, notes) in self.notes {
            report.notes.extend(notes.iter().map(|note| format!("{}: {note}", short_name(&src))));
        }
    }
}
