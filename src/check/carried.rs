//! What a playing guest carries. It goes wherever they do, so it is a note and no fault.

use std::collections::BTreeMap;

use super::SceneReport;
use super::report::{first_notes, label_of};
use crate::components::AvatarAttach;
use crate::{Entity, EntityRef, Scene};

const MAX_NOTED: usize = 1000;

#[derive(Default)]
pub struct CarriedTracker {
    /// Whether a guest plays. If not, nothing is excused.
    pub is_on: bool,
    labels: BTreeMap<Entity, String>,
}

impl CarriedTracker {
    /// Says whether the guest carries an entity that is outside, and remembers it for a note if so.
    pub fn excuses(&mut self, scene: &Scene, entity: EntityRef) -> bool {
        let is_on_guest = |id: Entity| {
            let avatar = scene.get::<AvatarAttach>(id).map(|attach| attach.avatar_id.unwrap_or_default());
            let is_attached = avatar.is_some_and(|it| it.is_empty() || super::guest::index_of(&it).is_some());
            is_attached || id.is_host() && id != Entity::ROOT
        };
        let is_carried = self.is_on && entity.ancestors().any(is_on_guest);
        if is_carried && self.labels.len() < MAX_NOTED {
            self.labels.entry(entity.id()).or_insert_with(|| label_of(entity));
        }
        is_carried
    }

    pub fn finish(self, report: &mut SceneReport) {
        let notes =
            self.labels.into_values().map(|label| format!("{label} was outside, but only as the guest carries it"));
        report.notes.extend(first_notes(notes, "carried outside"));
    }
}
