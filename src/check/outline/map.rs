//! Chooses what a scene's map shows, and has it traced.

use std::collections::BTreeSet;

use super::{Outlines, Tracer};
use crate::bounds::Budget;
use crate::check::SceneReport;
use crate::check::snapshot::Snapshot;
use crate::{Land, Scene};

/// For sorting all of a scene's parts into those inside and those outside.
const SORTING_WORK: Budget = Budget::new(1 << 27);
/// At how many moments a sweep is drawn, at most.
const FAULT_MOMENTS: usize = 512;
const OTHER_MOMENTS: usize = 128;

pub struct MapTracer<'a> {
    land: &'a Land,
    tracer: Tracer,
    budget: Budget,
}

impl<'a> MapTracer<'a> {
    pub fn new(land: &'a Land) -> Self {
        Self { land, tracer: Tracer::new(land), budget: SORTING_WORK }
    }

    pub fn outlines(&mut self, snapshot: &Snapshot) -> Box<Outlines> {
        let parts = snapshot.parts();
        let fits = |part: &&_| self.land.part_fits(snapshot.fit, part, &snapshot.world, 0.0, &mut self.budget);
        let (inside, outside): (Vec<_>, _) = parts.iter().partition(fits);
        let [inside, outside] = [inside, outside].map(|parts| self.tracer.trace(&parts, &snapshot.world));
        Box::new(Outlines { inside, outside, ..Outlines::default() })
    }

    /// Call it once the faults have their outlines. It adds those of the last frame, and the sweeps.
    pub fn finish(mut self, scene: &Scene, report: &mut SceneReport) {
        for listed in &mut report.entities {
            listed.outlines = scene.entity(listed.id).map(|entity| self.outlines(&Snapshot::new(entity)));
        }
        // Sweeps come last, since they are the first thing to leave out of a very large map.
        let faulty: BTreeSet<_> = report.faults.iter().map(|fault| fault.entity.id).collect();
        let others = report.entities.iter_mut().filter(|it| it.harmless.is_none() && !faulty.contains(&it.id));
        let faults = report.faults.iter_mut().map(|fault| (&mut fault.entity, FAULT_MOMENTS));
        for (listed, moments) in faults.chain(others.map(|listed| (listed, OTHER_MOMENTS))) {
            if let (Some(outlines), Some(entity)) = (&mut listed.outlines, scene.entity(listed.id)) {
                outlines.swept = self.tracer.trace_sweep(entity, moments);
            }
        }
    }
}
