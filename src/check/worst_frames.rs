//! Keeps each fault as it was at its worst, and from that gives it its fixes and its outlines when the run ends.

use std::collections::BTreeMap;

use super::SceneReport;
use super::fix::Fixer;
use super::outline::MapTracer;
use super::snapshot::Snapshot;
use crate::{Entity, EntityRef, Scene, Verdict};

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
        let (mut fixer, mut tracer) = (Fixer::new(scene, land), report.has_outlines.then(|| MapTracer::new(land)));
        for fault in &mut report.faults {
            let entity = scene.entity(fault.entity.id);
            let now = || entity.filter(|entity| entity.verdict() == Verdict::Outside).map(Snapshot::new);
            let worst_frame = self.snapshots.remove(&fault.entity.id).map(|(_, snapshot)| snapshot).or_else(now);
            let (fixes, worst_moment) = fixer.fixes(entity, worst_frame.as_ref());
            fault.fixes = fixes;
            fault.entity.outlines =
                worst_moment.or(worst_frame).zip(tracer.as_mut()).map(|(it, tracer)| tracer.outlines(&it));
        }
        fixer.finish(&mut report.faults);
        if let Some(tracer) = tracer {
            tracer.finish(scene, report);
        }
    }
}
