//! The questions that a sweep answers: where it leaves the land, and what box it fills.

use glam::{Affine3A, Vec3};

use super::axes::middle;
use super::search::{Goal, Probe};
use crate::bounds::{Breach, Budget, Fit, Land};
use crate::math::Aabb;

/// A search stops at this many metres. It keeps well under the 1 cm that a sweep promises.
const PRECISION: f32 = 0.004;
/// Once a part is known to leave the land, this many more are tested in search of a worse place.
const TESTS_FOR_THE_WORST: usize = 4096;
/// The units of a budget that measuring a breach counts for, besides a share of the work that it took.
const MEASURING_COST: usize = 64;

pub(super) struct OffLand<'a> {
    land: &'a Land,
    fit: Fit,
    floor: f32,
    tests_left: usize,
    /// The part, how far outside it is, and the point of the axes at which it is.
    pub worst: Option<(usize, Breach, Vec<f64>)>,
}

impl<'a> OffLand<'a> {
    pub fn new(land: &'a Land, fit: Fit, floor: f32, wants_worst: bool) -> Self {
        Self { land, fit, floor, tests_left: if wants_worst { TESTS_FOR_THE_WORST } else { 0 }, worst: None }
    }

    fn metres(&self) -> Option<f32> {
        self.worst.as_ref().map(|(_, breach, _)| breach.metres())
    }

    fn measure(&self, probe: &Probe, shift: Vec3, budget: &mut Budget) -> Option<Breach> {
        let world = Affine3A::from_translation(shift) * *probe.world;
        let is_below = probe.shape.world_box(&world).max.y <= self.floor;
        if is_below || self.land.part_fits(self.fit, probe.shape, &world, 0.0, budget) {
            return None;
        }
        // It has a budget of its own, so that a search that is nearly spent still gets a true figure.
        let (mut own, aabb) = (Budget::for_measuring(), probe.shape.world_box(&world));
        let breach = self.land.breach_with_box(self.fit, probe.shape, &world, &aabb, &mut own);
        budget.spend(MEASURING_COST + (Budget::for_measuring().left() - own.left()) / 8);
        breach
    }
}

impl Goal for OffLand<'_> {
    fn ignores(&self, bounds: &Aabb) -> bool {
        self.land.reason_outside(bounds).is_none() || bounds.is_valid() && bounds.max.y <= self.floor
    }

    /// The priority is the furthest that the part can be outside, anywhere in the cell.
    fn visit(&mut self, probe: &Probe, budget: &mut Budget) -> Option<f32> {
        self.tests_left = self.tests_left.saturating_sub(usize::from(self.worst.is_some()));
        let is_below = probe.shape.world_box(probe.world).max.y + probe.margin <= self.floor;
        if is_below || self.land.part_fits(self.fit, probe.shape, probe.world, probe.margin, budget) {
            return None;
        }
        let mut breach = self.measure(probe, Vec3::ZERO, budget);
        if probe.drift <= PRECISION {
            // Gaps in the land are wide, so a part that the margin takes outside is outside at one of its corners.
            let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(|[x, z]| Vec3::new(x, 1.0, z));
            breach = breach.or_else(|| corners.iter().find_map(|&it| self.measure(probe, it * probe.margin, budget)));
        }
        let has_slack = probe.shape.needs_box_on_land && self.fit == Fit::Geometry;
        let allowed = self.land.tolerance().max(if has_slack { Land::CLIENT_BOX_SLACK } else { 0.0 });
        let furthest = breach.as_ref().map_or(allowed, |breach| breach.metres().max(allowed)) + probe.drift;
        if let Some(breach) = breach.filter(|breach| self.metres().is_none_or(|worst| breach.metres() > worst)) {
            self.worst = Some((probe.part, breach, probe.cell.iter().copied().map(middle).collect()));
        }
        (probe.drift > PRECISION).then_some(furthest)
    }

    fn wants(&self, priority: f32) -> bool {
        self.metres().is_none_or(|worst| self.tests_left > 0 && priority > worst + PRECISION)
    }
}

/// The box around all the boxes that parts were seen in.
#[derive(Default)]
pub(super) struct Extent(Option<Aabb>);

impl Extent {
    pub fn bounds(&self) -> Aabb {
        self.0.expect("the first part that is visited is seen").grown(2.0 * PRECISION)
    }

    /// How far a box reaches beyond those that were seen.
    fn excess(&self, bounds: &Aabb) -> f32 {
        let excess = |seen: Aabb| (bounds.max - seen.max).max(seen.min - bounds.min).max_element();
        self.0.filter(|_| bounds.is_valid()).map_or(f32::INFINITY, excess)
    }
}

impl Goal for Extent {
    fn ignores(&self, bounds: &Aabb) -> bool {
        self.excess(bounds) <= 2.0 * PRECISION
    }

    fn visit(&mut self, probe: &Probe, _: &mut Budget) -> Option<f32> {
        let bounds = probe.shape.world_box(probe.world);
        self.0 = Some(self.0.unwrap_or(bounds).union(bounds));
        let reach = bounds.grown(probe.margin);
        (probe.drift > PRECISION && !self.ignores(&reach)).then(|| self.excess(&reach))
    }

    fn wants(&self, _: f32) -> bool {
        self.0.is_none_or(|seen| seen.is_valid())
    }
}
