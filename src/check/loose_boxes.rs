//! Notes on the entities that are inside only by their geometry.

use super::report::{first_notes, label_of};
use super::{Harmless, PartFault, SceneReport};
use crate::bounds::Fit;
use crate::{EntityRef, Land, Scene, Verdict};

pub fn add_notes(scene: &Scene, report: &mut SceneReport) {
    if let Some(land) = scene.land().filter(|_| scene.fit() == Fit::Geometry) {
        let notes = scene.entities().filter_map(|entity| note_on_box(entity, land));
        report.notes.extend(first_notes(notes, "inside with a box that is not"));
    }
}

fn note_on_box(entity: EntityRef, land: &Land) -> Option<String> {
    if entity.verdict() != Verdict::Inside || land.reason_outside(&entity.loose_bounds()).is_none() {
        return None;
    }
    let (source, breach) = entity.parts().find_map(|part| Some((part.source, land.breach_of_box(&part.bounds)?)))?;
    let mut fault = PartFault::new(land, Some(source), breach);
    fault.measures_box = true;
    let note = format!("{} is inside, but a client that follows ADR-192 would hide it: {fault}", label_of(entity));
    Harmless::of(entity).is_none().then_some(note)
}
