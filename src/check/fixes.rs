//! Gives each fault its fixes, and each entity its outlines, when a run ends.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::{Outlines, Tracer};
use super::report::{first_notes, label_of};
use super::snapshot::Snapshot;
use super::{Harmless, PartFault, SceneReport, fix};
use crate::bounds::{Budget, Fit};
use crate::{Entity, EntityRef, Land, Scene, Verdict};

/// The work that all of a scene's fixes may take, which is a few seconds.
const SCENE_WORK: usize = 1 << 27;
/// One fault's share of it, at most, so that a hard one leaves some for the rest.
const FAULT_WORK: usize = SCENE_WORK / 4;
/// The memory of a scene's snapshots. A fault that has none is mended as of the last frame, if it lasts until then.
const MAX_SNAPSHOT_BYTES: usize = 128 << 20;
/// At how many moments a sweep is drawn, at most.
const FAULT_MOMENTS: usize = 512;
const OTHER_MOMENTS: usize = 128;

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
        let (mut tracer, mut work_left) = (report.has_outlines.then(|| Tracer::new(land)), SCENE_WORK);
        let mut families = None;
        // Sorting parts into those inside and outside, for the map.
        let sorting = &mut Budget::new(SCENE_WORK);
        for fault in &mut report.faults {
            let (entity, share) = (scene.entity(fault.entity.id), work_left.min(FAULT_WORK));
            let budget = &mut Budget::new(share);
            let snapshot = self.snapshots.remove(&fault.entity.id).map(|(_, snapshot)| snapshot);
            let of_sweep = entity.and_then(|entity| fix::of_sweep(entity, snapshot.as_ref(), land, budget));
            let now = || entity.filter(|entity| entity.verdict() == Verdict::Outside).map(Snapshot::new);
            let snapshot = snapshot.or_else(now);
            let (fixes, worst) = of_sweep.unzip();
            let families = families.get_or_insert_with(|| fix::Families::new(scene));
            fault.fixes =
                fixes.or_else(|| Some(families.fixes(entity, snapshot.as_ref()?, land, budget))).unwrap_or_default();
            work_left -= share - budget.left();
            fault.entity.outlines =
                worst.or(snapshot).zip(tracer.as_mut()).map(|(it, tracer)| outlines(&it, land, tracer, sorting));
        }
        if let Some(families) = families {
            families.finish(&mut report.faults);
        }
        if let Some(tracer) = &mut tracer {
            for listed in &mut report.entities {
                listed.outlines =
                    scene.entity(listed.id).map(|entity| outlines(&Snapshot::new(entity), land, tracer, sorting));
            }
            // Sweeps come last, since they are the first thing to leave out of a very large map.
            let faulty: BTreeSet<_> = report.faults.iter().map(|fault| fault.entity.id).collect();
            let others = report.entities.iter_mut().filter(|it| it.harmless.is_none() && !faulty.contains(&it.id));
            let faults = report.faults.iter_mut().map(|fault| (&mut fault.entity, FAULT_MOMENTS));
            for (listed, moments) in faults.chain(others.map(|listed| (listed, OTHER_MOMENTS))) {
                if let (Some(outlines), Some(entity)) = (&mut listed.outlines, scene.entity(listed.id)) {
                    outlines.swept = tracer.trace_sweep(entity, moments);
                }
            }
        }
        if scene.fit() == Fit::Geometry {
            let notes = scene.entities().filter_map(|entity| note_on_box(entity, land));
            report.notes.extend(first_notes(notes, "inside with a box that is not"));
        }
    }
}

fn outlines(snapshot: &Snapshot, land: &Land, tracer: &mut Tracer, budget: &mut Budget) -> Box<Outlines> {
    let parts = snapshot.parts();
    let fits = |part: &&_| land.part_fits(snapshot.fit, part, &snapshot.world, 0.0, budget);
    let (inside, outside): (Vec<_>, _) = parts.iter().partition(fits);
    let [inside, outside] = [inside, outside].map(|parts| tracer.trace(&parts, &snapshot.world));
    Box::new(Outlines { inside, outside, ..Outlines::default() })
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
