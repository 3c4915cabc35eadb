//! Gives each fault its fixes, and each entity its outlines, when a run ends.

use std::collections::BTreeMap;

use super::outline::{Outlines, Tracer};
use super::report::{first_notes, label_of};
use super::snapshot::Snapshot;
use super::{Harmless, PartFault, SceneReport, fix};
use crate::bounds::{Budget, Fit};
use crate::{Entity, EntityRef, Land, Scene, Verdict};

/// The work that all of a scene's fixes may take, which is a few seconds.
const FIX_BUDGET: usize = 1 << 28;
/// The memory of a scene's snapshots. A fault that has none is mended as of the last frame, if it lasts until then.
const MAX_SNAPSHOT_BYTES: usize = 128 << 20;

/// Each entity that has been exposed, as it was when it was furthest out.
#[derive(Default)]
pub struct WorstFrames {
    snapshots: BTreeMap<Entity, (f32, Snapshot)>,
    bytes: usize,
}

impl WorstFrames {
    pub fn record(&mut self, entity: EntityRef, metres: f32) {
        if self.snapshots.get(&entity.id()).is_some_and(|&(worst, _)| worst >= metres) {
            return;
        }
        self.forget(entity.id());
        if self.bytes < MAX_SNAPSHOT_BYTES {
            let snapshot = Snapshot::new(entity);
            self.bytes += snapshot.bytes();
            self.snapshots.insert(entity.id(), (metres, snapshot));
        }
    }

    pub fn forget(&mut self, id: Entity) {
        self.bytes -= self.snapshots.remove(&id).map_or(0, |(_, snapshot)| snapshot.bytes());
    }

    /// Call it once the report has its faults and its entities.
    pub fn finish(mut self, scene: &Scene, report: &mut SceneReport) {
        let Some(land) = scene.land() else { return };
        let (mut tracer, budget) = (report.has_outlines.then(|| Tracer::new(land)), &mut Budget::new(FIX_BUDGET));
        for fault in &mut report.faults {
            let entity = scene.entity(fault.entity.id);
            let now = || entity.filter(|entity| entity.verdict() == Verdict::Outside).map(Snapshot::new);
            let Some(snapshot) = self.snapshots.remove(&fault.entity.id).map(|(_, it)| it).or_else(now) else {
                continue;
            };
            fault.fixes = fix::of_snapshot(&snapshot, land, budget);
            fault.entity.outlines = tracer.as_mut().map(|tracer| outlines(&snapshot, land, tracer));
        }
        if let Some(tracer) = &mut tracer {
            for listed in &mut report.entities {
                listed.outlines = scene.entity(listed.id).map(|entity| outlines(&Snapshot::new(entity), land, tracer));
            }
        }
        if scene.fit() == Fit::Geometry {
            let notes = scene.entities().filter_map(|entity| note_on_box(entity, land));
            report.notes.extend(first_notes(notes, "inside with a box that is not"));
        }
    }
}

fn outlines(snapshot: &Snapshot, land: &Land, tracer: &mut Tracer) -> Box<Outlines> {
    let (parts, budget) = (snapshot.parts(), &mut Budget::default());
    let placed = parts.iter().map(|part| (part, snapshot.world));
    let (inside, outside): (Vec<_>, _) =
        placed.partition(|(part, world)| land.part_fits(snapshot.fit, part, world, 0.0, budget));
    Box::new(Outlines { inside: tracer.trace(&inside), outside: tracer.trace(&outside), ..Outlines::default() })
}

/// A note on an entity that is inside only by its geometry.
fn note_on_box(entity: EntityRef, land: &Land) -> Option<String> {
    if entity.verdict() != Verdict::Inside || land.reason_outside(&entity.loose_bounds()).is_none() {
        return None;
    }
    let (source, breach) = entity.parts().find_map(|part| Some((part.source, land.breach_of_box(&part.bounds)?)))?;
    let mut fault = PartFault::new(Some(source), breach);
    fault.measures_box = true;
    let note = format!("{} is inside, but a client that follows ADR-192 would hide it: {fault}", label_of(entity));
    Harmless::of(entity).is_none().then_some(note)
}
