//! Fit by geometry: the third test, for a part whose box is outside.

use glam::{Affine3A, DVec3};

use super::cells::Cells;
use super::convex::Region;
use super::mask::Mask;
use super::placed::Placed;
use super::{Budget, Fit, Land, PartShape, Reason, Test};
use crate::math::Aabb;

impl Land {
    /// How far past the outer rectangle the official client lets a collider's or a text's box reach, in metres.
    pub const CLIENT_BOX_SLACK: f32 = 0.2;

    /// Whether a part is inside when its entity has the matrix `world`, even if it grows by `margin` along each axis.
    ///
    /// Its box decides if that is inside, or if the budget runs out.
    pub fn part_fits(&self, fit: Fit, part: &PartShape, world: &Affine3A, margin: f32, budget: &mut Budget) -> bool {
        let aabb = part.world_box(world);
        let aabb = Aabb::new(aabb.min - margin, aabb.max + margin);
        self.reason_outside(&aabb).is_none()
            || fit == Fit::Geometry && self.test_surface(part, world, &aabb, margin, Test::Whole, budget).is_none()
    }

    /// Why a part's surface is outside, if it is. `aabb` is the part's box, grown by `margin`.
    pub(crate) fn test_surface(
        &self,
        part: &PartShape,
        world: &Affine3A,
        aabb: &Aabb,
        margin: f32,
        test: Test,
        budget: &mut Budget,
    ) -> Option<Reason> {
        if self.reason_outside(aabb)? == Reason::Invalid {
            return Some(Reason::Invalid);
        }
        if part.needs_box_on_land && self.is_past_client_slack(aabb) {
            return Some(Reason::Outer);
        }
        let placed = Placed::new(part, world);
        let touches = |region: Region, budget: &mut Budget| placed.touches(&region.grown(margin.into()), budget);
        let crosses = |axis: usize, high: bool, budget: &mut Budget| {
            let limit = if high { self.outer.max[axis] } else { self.outer.min[axis] };
            let box_crosses = if high { aabb.max[axis] > limit } else { aabb.min[axis] < limit };
            box_crosses && touches(Region::ALL.beyond(axis, high, limit.into()), budget)
        };
        if [(0, false), (0, true), (2, false), (2, true)].into_iter().any(|(axis, high)| crosses(axis, high, budget)) {
            Some(Reason::Outer)
        } else if test == Test::Whole && self.find_gap(aabb, &mut |gap| touches(gap, budget)).is_some() {
            Some(Reason::Parcels)
        } else {
            crosses(1, true, budget).then_some(Reason::Height)
        }
    }

    /// Whether the official client would turn off a collider or a text with this box.
    pub(super) fn is_past_client_slack(&self, aabb: &Aabb) -> bool {
        (0..2).any(|axis| {
            let (low, high) = (self.grid.border(axis, 0), self.grid.border(axis, self.grid.size[axis] - 1));
            (low - aabb.min[2 * axis]).max(aabb.max[2 * axis] - high) > Self::CLIENT_BOX_SLACK
        })
    }

    /// A rectangle of uncovered cells under `aabb` that a surface `touches`.
    pub(super) fn find_gap(&self, aabb: &Aabb, touches: &mut dyn FnMut(Region) -> bool) -> Option<Cells> {
        let cells = self.cells_under(&self.clip_footprint(aabb)?);
        match &self.mask {
            Mask::Holes(holes) => {
                holes.iter().map(|hole| hole.cells).find(|hole| hole.overlaps(&cells) && touches(self.region(*hole)))
            }
            _ => self.find_uncovered_cell(cells, touches),
        }
    }

    /// Halves `cells` until a half is covered or untouched, so the work follows the outline of the surface.
    pub(super) fn find_uncovered_cell(&self, cells: Cells, touches: &mut dyn FnMut(Region) -> bool) -> Option<Cells> {
        if self.mask.covers(cells) || !touches(self.region(cells)) {
            return None;
        }
        let axis = usize::from(cells.high[1] - cells.low[1] > cells.high[0] - cells.low[0]);
        let (low, high) = (cells.low[axis], cells.high[axis]);
        if low == high {
            return Some(cells);
        }
        let middle = low.midpoint(high);
        self.find_uncovered_cell(cells.with_range(axis, low, middle), touches)
            .or_else(|| self.find_uncovered_cell(cells.with_range(axis, middle + 1, high), touches))
    }

    /// All the space above and below some cells.
    pub(super) fn region(&self, cells: Cells) -> Region {
        let [west, south] = [0, 1].map(|axis| self.grid.first_in(axis, cells.low[axis]).next_down().into());
        let [east, north] = [0, 1].map(|axis| self.grid.last_in(axis, cells.high[axis]).next_up().into());
        Region { min: DVec3::new(west, f64::NEG_INFINITY, south), max: DVec3::new(east, f64::INFINITY, north) }
    }
}
