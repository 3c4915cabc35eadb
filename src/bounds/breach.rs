//! How far outside a part is, under either fit. This is computed only for reports.

use glam::{Affine3A, DVec3};

use super::cells::Cells;
use super::convex::Region;
use super::overhang::SIDES;
use super::placed::Placed;
use super::{Budget, Fit, Land, Overhang, PartShape, Reason, Side, Test, Trespass};
use crate::math::Aabb;

/// How many holes or cells back to look for the land.
const MAX_GAPS_CLEARED: usize = 128;
/// The depth of a surface in a gap is found to this many metres.
const PRECISION: f64 = 2e-4;

/// Where a part leaves the land.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Breach {
    /// Which test failed first.
    pub reason: Reason,
    /// The box around what was judged: the part's own box, or under [`Fit::Geometry`] the tightest around its surface.
    pub bounds: Aabb,
    /// Where it crosses the land's outer rectangle or the ceiling.
    pub overhangs: Vec<Overhang>,
    /// Where it is over a gap in the land.
    pub trespass: Option<Trespass>,
    /// Whether it crosses the outer rectangle or the ceiling, where the official client clips a mesh.
    pub is_clipped: bool,
    /// Whether it is a collider or a text that the official client turns off, because of where its box is.
    pub is_turned_off: bool,
    /// Whether the figures are those of its box, under [`Fit::Geometry`]: either the client goes by that box, or the
    /// surface took too much work.
    pub measures_box: bool,
}

impl Breach {
    /// Every side that the part crosses, with the one by which it enters a gap in the land.
    pub fn all_overhangs(&self) -> impl Iterator<Item = Overhang> {
        self.overhangs.iter().copied().chain(self.trespass.and_then(|trespass| trespass.overhang))
    }

    /// How far outside it is, at the worst side. It is infinite if that cannot be measured.
    pub fn metres(&self) -> f32 {
        self.all_overhangs().map(|overhang| overhang.metres).reduce(f32::max).unwrap_or(f32::INFINITY)
    }

    /// A notch on a side begins sooner than the outer rectangle ends, so the creator needs its figure.
    fn without_repeats(mut self) -> Self {
        let inner = self.trespass.and_then(|trespass| trespass.overhang);
        self.overhangs
            .retain(|outer| inner.is_none_or(|inner| inner.side != outer.side || inner.metres < outer.metres));
        self
    }
}

impl Land {
    /// Where a box leaves the land, or `None` if it is inside.
    pub fn breach_of_box(&self, aabb: &Aabb) -> Option<Breach> {
        let (reason, overhangs, trespass) = (self.reason_outside(aabb)?, self.overhangs(aabb), self.trespass(aabb));
        let (bounds, is_clipped) = (*aabb, !overhangs.is_empty());
        let breach =
            Breach { reason, bounds, overhangs, trespass, is_clipped, is_turned_off: false, measures_box: false };
        Some(breach.without_repeats())
    }

    /// Where a part leaves the land when its entity has the matrix `world`, or `None` if it is inside.
    /// [`part_fits`](Self::part_fits) is faster.
    pub fn breach(&self, fit: Fit, part: &PartShape, world: &Affine3A) -> Option<Breach> {
        self.breach_with_box(fit, part, world, &part.world_box(world), &mut Budget::for_measuring())
    }

    /// `aabb` is the part's box, with the bits that a step tested.
    pub(crate) fn breach_with_box(
        &self,
        fit: Fit,
        part: &PartShape,
        world: &Affine3A,
        aabb: &Aabb,
        budget: &mut Budget,
    ) -> Option<Breach> {
        let mut of_box = self.breach_of_box(aabb)?;
        let is_past_slack = part.needs_box_on_land && self.is_past_client_slack(aabb);
        of_box.is_turned_off = is_past_slack;
        if fit == Fit::Boxes || !aabb.is_valid() {
            return Some(of_box);
        }
        let reason = self.test_surface(part, world, aabb, 0.0, Test::Whole, budget)?;
        let placed = Placed::new(part, world);
        let (bounds, trespass) = (placed.bounds(budget), self.surface_trespass(&placed, aabb, budget));
        let mut breach = Breach { reason, bounds, overhangs: self.overhangs(&bounds), trespass, ..of_box.clone() };
        breach.is_clipped = !breach.overhangs.is_empty();
        let is_past = |it: &Overhang| is_past_slack && it.side != Side::Top && it.metres > Self::CLIENT_BOX_SLACK;
        for of_box in self.overhangs(aabb).into_iter().filter(is_past) {
            let of_surface = breach.overhangs.iter().position(|overhang| overhang.side == of_box.side);
            let of_surface = of_surface.map_or(0.0, |index| breach.overhangs.remove(index).metres);
            breach.measures_box |= of_box.metres - of_surface > 0.005;
            breach.overhangs.push(of_box);
        }
        breach.overhangs.sort_by_key(|overhang| overhang.side);
        // Rounding can leave a surface that is outside by a hair with no overhang.
        if breach.overhangs.is_empty() && trespass.is_none() {
            let hair = Aabb::new(bounds.min - PRECISION as f32, bounds.max + PRECISION as f32);
            breach.overhangs = self.overhangs(&hair);
        }
        Some(if budget.is_spent() { Breach { measures_box: true, ..of_box } } else { breach.without_repeats() })
    }

    fn surface_trespass(&self, placed: &Placed, aabb: &Aabb, budget: &mut Budget) -> Option<Trespass> {
        let mut gap = self.find_gap(aabb, &mut |gap| placed.touches(&gap, budget))?;
        let mut overhang: Option<Overhang> = None;
        for (side, axis, high) in SIDES {
            let tolerance = self.grid.tolerance;
            let limit = overhang.map_or(f64::INFINITY, |best| f64::from(best.metres - tolerance));
            if let Some(shift) = self.shift_off_gaps(placed, aabb, (axis, high), limit, budget) {
                overhang = Some(Overhang { side, metres: shift as f32 + tolerance });
            }
        }
        // A hole may span many parcels, of which the surface touches few.
        gap = self.find_uncovered_cell(gap, &mut |cells| placed.touches(&cells, budget)).unwrap_or(gap);
        Some(Trespass { parcel: self.uncovered_parcel(gap), overhang })
    }

    /// How far the surface must move back from one end of a grid's axis to clear every gap, if that is under `limit`.
    fn shift_off_gaps(
        &self,
        placed: &Placed,
        aabb: &Aabb,
        (axis, high): (usize, bool),
        limit: f64,
        budget: &mut Budget,
    ) -> Option<f64> {
        let (forwards, mut shift) = (DVec3::AXES[2 * axis] * if high { 1.0 } else { -1.0 }, 0.0);
        for _ in 0..MAX_GAPS_CLEARED {
            // Moving the gaps forwards is moving the surface back.
            let (offset, back) = (forwards * shift, (forwards * shift).as_vec3());
            // Rounding must not hide the next gap from a flat surface that has only just left one.
            let rounding = 4.0 * f32::EPSILON * (aabb.min.abs().max(aabb.max.abs()).max_element() + shift as f32);
            let moved = Aabb::new(aabb.min - back, aabb.max - back).grown(rounding);
            let Some(gap) = self.find_gap(&moved, &mut |gap| placed.touches(&gap.moved(offset), budget)) else {
                return Some(shift);
            };
            if budget.is_spent() || self.has_no_land_behind(gap, axis, high) {
                return None;
            }
            let region = self.region(gap).moved(offset);
            shift += depth_in(placed, region, (2 * axis, high), limit - shift, budget)?;
        }
        None
    }

    fn has_no_land_behind(&self, gap: Cells, axis: usize, high: bool) -> bool {
        if high { gap.low[axis] == 0 } else { gap.high[axis] == self.grid.size[axis] - 1 }
    }
}

/// How far a surface reaches into a region, towards one end of an axis, if that is under `limit`.
fn depth_in(placed: &Placed, gap: Region, (axis, high): (usize, bool), limit: f64, budget: &mut Budget) -> Option<f64> {
    let mut reaches = |depth: f64| {
        let start = if high { gap.min[axis] + depth } else { gap.max[axis] - depth };
        placed.touches(&gap.beyond(axis, high, start), budget)
    };
    let (mut reached, mut clear) = (0.0, gap.max[axis] - gap.min[axis]);
    if limit < clear {
        clear = Some(limit).filter(|&limit| limit > 0.0 && !reaches(limit))?;
    }
    // A large surface passes right through most cells.
    if reaches(clear - PRECISION) {
        return Some(clear);
    }
    while clear - reached > PRECISION {
        let middle = (reached + clear) / 2.0;
        *(if reaches(middle) { &mut reached } else { &mut clear }) = middle;
    }
    Some(clear)
}
