//! Notes on what a scene asks for but the official client never makes, and so is not judged.

use super::SceneReport;
use super::report::{first_notes, label_of};
use crate::{ComponentId, EntityRef, Scene};

pub fn add_notes(scene: &Scene, report: &mut SceneReport) {
    let mut add = |applies: fn(&EntityRef) -> bool, note: &str, state: &str| {
        let notes = scene.entities().filter(applies).map(|entity| format!("{} {note}", label_of(entity)));
        report.notes.extend(first_notes(notes, state));
    };
    add(
        |entity| entity.lacks_transform(),
        "has a shape but no Transform, so the official client never makes that shape",
        "without a Transform",
    );
    add(
        |entity| entity.lacks_avatar() && entity.component(ComponentId::AVATAR_ATTACH).is_some(),
        "is attached to an avatar that is not there, so neither it nor its children were judged",
        "attached to a missing avatar",
    );
}
