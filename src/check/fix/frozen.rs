//! Fixes for an entity as it was in one frame.

use std::cell::RefCell;

use glam::{Affine3A, Vec3};

use super::knobs::Knobs;
use super::plan::{Plan, Trial};
use super::{Edit, Field, Fix};
use crate::bounds::{Budget, Fit, PartShape};
use crate::check::snapshot::Snapshot;
use crate::{Land, Overhang};

/// How many places along each step of a tween are tried.
const PATH_SAMPLES: usize = 32;
/// A fix must pass by this much, since a step's matrices may round differently.
const MARGIN: f32 = 1e-4;
/// Measuring takes about this many times as long as testing.
const MEASURING_COST: usize = 16;

/// The fixes that put `parts`, which are in the entity's space, on the land. It follows the straight paths of the
/// entity's own tweens, and takes all else to stay as it was.
pub(super) fn of_snapshot(snapshot: &Snapshot, parts: &[PartShape], land: &Land, budget: &mut Budget) -> Vec<Fix> {
    let Some(trial) = &Frozen::new(snapshot, parts, land, budget) else { return Vec::new() };
    Plan { trial, knobs: trial.knobs, land, parent_axes: snapshot.parent_axes, centre: snapshot.centre() }.fixes()
}

/// Whether a fix of the entity leaves `parts` on the land.
pub(super) fn holds(fix: &Fix, snapshot: &Snapshot, parts: &[PartShape], land: &Land, budget: &mut Budget) -> bool {
    Frozen::new(snapshot, parts, land, budget).is_some_and(|trial| trial.fits(&fix.edits))
}

struct Frozen<'a> {
    snapshot: &'a Snapshot,
    knobs: &'a Knobs,
    /// Its positions and its scales.
    values: [Vec<(Field, Vec3)>; 2],
    parts: &'a [PartShape<'a>],
    land: &'a Land,
    fit: Fit,
    budget: RefCell<&'a mut Budget>,
}

impl<'a> Frozen<'a> {
    fn new(snapshot: &'a Snapshot, parts: &'a [PartShape], land: &'a Land, budget: &'a mut Budget) -> Option<Self> {
        let knobs = snapshot.knobs.as_ref()?;
        let values = [false, true].map(|is_scale| knobs.values(is_scale));
        Some(Self { snapshot, knobs, values, parts, land, fit: snapshot.fit, budget: budget.into() })
    }

    /// The entity's matrices after the edits: one, or some along its tweens.
    fn matrices(&self, edits: &[Edit]) -> Vec<Affine3A> {
        let [positions, scales] = self.values.each_ref().map(|values| {
            let edited =
                |&(field, from): &(Field, Vec3)| edits.iter().find(|it| it.field == field).map_or(from, |it| it.to);
            let ends: Vec<Vec3> = values.iter().map(edited).collect();
            let along = |pair: &[Vec3]| {
                let (start, end) = (pair[0], pair[pair.len() - 1]);
                let steps = if start == end { 0 } else { PATH_SAMPLES };
                (0..steps).map(move |step| start.lerp(end, step as f32 / steps as f32)).chain([end])
            };
            let mut path: Vec<_> = ends.chunks(2).flat_map(along).collect();
            path.dedup();
            path
        });
        let Snapshot { world, parent_axes, .. } = self.snapshot;
        let now = &self.knobs.transform;
        let count = positions.len().max(scales.len());
        let matrix = |index: usize| {
            let [position, scale] = [&positions, &scales].map(|path| path[index * path.len() / count]);
            let growth = Vec3::select(scale.cmpeq(now.scale), Vec3::ONE, scale / now.scale);
            let moved = Affine3A::from_translation(*parent_axes * (position - now.position));
            moved * *world * Affine3A::from_scale(growth)
        };
        (0..count).map(matrix).collect()
    }

    /// Each part under each matrix at which it is outside. Once the budget is spent, that is all of them.
    fn outside(&self, edits: &[Edit], margin: f32) -> impl Iterator<Item = (&'a PartShape<'a>, Affine3A)> {
        let all = self.matrices(edits).into_iter().flat_map(|world| self.parts.iter().map(move |part| (part, world)));
        all.filter(move |(part, world)| {
            let budget = &mut **self.budget.borrow_mut();
            !(budget.spend(1) && self.land.part_fits(self.fit, part, world, margin, budget))
        })
    }
}

impl Trial for Frozen<'_> {
    fn overhangs(&self, edits: &[Edit]) -> Option<Vec<Overhang>> {
        let mut overhangs = None;
        for (part, world) in self.outside(edits, 0.0) {
            let (budget, found) = (&mut **self.budget.borrow_mut(), overhangs.get_or_insert_with(Vec::new));
            if !budget.spend(MEASURING_COST) {
                return Some(Vec::new());
            }
            let breach = self.land.breach_with_box(self.fit, part, &world, &part.world_box(&world), budget);
            found.extend(breach.iter().flat_map(|breach| breach.all_overhangs()));
        }
        overhangs
    }

    fn fits(&self, edits: &[Edit]) -> bool {
        self.outside(edits, MARGIN.min(self.land.tolerance() / 2.0)).next().is_none()
    }
}
