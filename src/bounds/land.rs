use glam::Vec3;

use super::cells::{Cells, Grid, sum_rounded_down};
use super::mask::Mask;
use super::{Parcel, Verdicts};
use crate::math::{Aabb, BoxBlock, BoxLanes, Boxes};
use crate::simd::{Arithmetic, Kernel, Lanes, Simd};

/// A scene's parcels, ceiling and tolerance, prepared for testing boxes.
///
/// Boxes are in scene coordinates, which start at the south-west corner of the base parcel. One is inside when it is
/// finite, every point of its footprint is within the tolerance of a parcel, and its top is at most the ceiling plus
/// the tolerance. The test does not round, so it holds to the last bit.
#[derive(Clone, Debug)]
pub struct Land {
    /// The outer rectangle and the ceiling, grown by the tolerance.
    pub(super) outer: Aabb,
    pub(super) mask: Mask,
    pub(super) grid: Grid,
    base: Parcel,
    ceiling: f32,
    parcels: Box<[Parcel]>,
}

/// Why a box is outside. If several reasons apply, the first in this list is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    /// It is not finite, or its minimum exceeds its maximum.
    Invalid,
    /// It leaves the rectangle around the parcels.
    Outer,
    /// It is within that rectangle, but over a parcel that the scene lacks.
    Parcels,
    /// It is above the ceiling.
    Height,
}

/// Why a [`Land`] could not be created.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum LandError {
    #[error("{0:?} is not a parcel: write two whole numbers within {max} of 0, as in \"-3,12\"", max = Land::MAX_COORDINATE)]
    NotAParcel(String),
    #[error("parcel {0} is more than {max} parcels from the origin", max = Land::MAX_COORDINATE)]
    TooFar(Parcel),
    #[error("the parcels span {0} by {1}, and the limit is {max} a side", max = Land::MAX_SPAN)]
    TooWide(u32, u32),
    #[error("the base {0} is not among the parcels")]
    BaseNotAmongParcels(Parcel),
    #[error("the tolerance is {0}, and must be at least 0 and under 8 m")]
    BadTolerance(f32),
    #[error("the ceiling is not a number")]
    BadCeiling,
}

/// How much of the rule to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    /// Only the outer rectangle and the ceiling.
    Outer,
    Whole,
}

impl Land {
    /// The official client's tolerance, in metres.
    pub const TOLERANCE: f32 = 0.05;
    /// The official client's ceiling for a World, in metres.
    pub const WORLD_CEILING: f32 = 330.0;
    /// How far from the origin a parcel may lie, along either axis.
    pub const MAX_COORDINATE: u32 = 100_000;
    /// The longest side of the rectangle around a scene's parcels. At that distance an `f32` still resolves 1 cm.
    pub const MAX_SPAN: u32 = 8192;

    /// Land with the official client's tolerance, and its ceiling for Genesis City. A repeated parcel counts once.
    pub fn new(parcels: &[Parcel], base: Parcel) -> Result<Self, LandError> {
        Self::with_limits(parcels, base, Self::TOLERANCE, None)
    }

    /// Land with a tolerance of its own, and a ceiling in place of `20 * log2(parcels + 1)`.
    pub fn with_limits(
        parcels: &[Parcel],
        base: Parcel,
        tolerance: f32,
        ceiling: Option<f32>,
    ) -> Result<Self, LandError> {
        if !(0.0..Parcel::SIZE / 2.0).contains(&tolerance) {
            return Err(LandError::BadTolerance(tolerance));
        }
        if ceiling.is_some_and(f32::is_nan) {
            return Err(LandError::BadCeiling);
        }
        let (low, span) = Self::measure(parcels, base)?;
        let mut parcels = parcels.to_vec();
        parcels.sort_unstable();
        parcels.dedup();

        let ceiling = ceiling.unwrap_or((20.0 * libm::log2(parcels.len() as f64 + 1.0)) as f32);
        let grid = Grid { origin: [low.x - base.x, low.z - base.z], size: span.map(|side| 2 * side + 1), tolerance };
        let mask = Mask::new(&grid, parcels.iter().map(|parcel| [parcel.x.abs_diff(low.x), parcel.z.abs_diff(low.z)]));
        let top = sum_rounded_down(ceiling, tolerance);
        let outer = Aabb {
            min: Vec3::new(grid.first_in(0, 0), f32::MIN, grid.first_in(1, 0)),
            max: Vec3::new(grid.last_in(0, 2 * span[0]), top, grid.last_in(1, 2 * span[1])),
        };
        Ok(Self { outer, mask, grid, base, ceiling, parcels: parcels.into() })
    }

    pub(crate) fn outer(&self) -> Aabb {
        self.outer
    }

    /// The south-west parcel and the size of the outer rectangle, if the parcels are within the limits.
    pub(crate) fn measure(parcels: &[Parcel], base: Parcel) -> Result<(Parcel, [u32; 2]), LandError> {
        let (mut low, mut high) = (base, base);
        for &parcel in parcels {
            if parcel.x.unsigned_abs().max(parcel.z.unsigned_abs()) > Self::MAX_COORDINATE {
                return Err(LandError::TooFar(parcel));
            }
            low = Parcel::new(low.x.min(parcel.x), low.z.min(parcel.z));
            high = Parcel::new(high.x.max(parcel.x), high.z.max(parcel.z));
        }
        if !parcels.contains(&base) {
            return Err(LandError::BaseNotAmongParcels(base));
        }
        let span = [high.x.abs_diff(low.x) + 1, high.z.abs_diff(low.z) + 1];
        if span[0].max(span[1]) > Self::MAX_SPAN {
            return Err(LandError::TooWide(span[0], span[1]));
        }
        Ok((low, span))
    }

    /// The parcels, sorted.
    pub fn parcels(&self) -> &[Parcel] {
        &self.parcels
    }

    /// The parcel whose south-west corner is the scene's origin.
    pub fn base(&self) -> Parcel {
        self.base
    }

    /// The ceiling in metres, without the tolerance.
    pub fn ceiling(&self) -> f32 {
        self.ceiling
    }

    /// How far past a border or the ceiling a part may reach, in metres.
    pub fn tolerance(&self) -> f32 {
        self.grid.tolerance
    }

    /// The distance from a corner of the outer rectangle to the ceiling above the opposite one, or to a World's if lower.
    pub(crate) fn diagonal(&self) -> f32 {
        (self.outer.max - self.outer.min).with_y(self.ceiling.clamp(0.0, Self::WORLD_CEILING)).length()
    }

    /// Why one box is outside, or `None` if it is inside. [`Land::test_all`] is far faster for many.
    pub fn reason_outside(&self, aabb: &Aabb) -> Option<Reason> {
        if !aabb.is_valid() {
            Some(Reason::Invalid)
        } else if self.clip_footprint(aabb) != Some(*aabb) {
            Some(Reason::Outer)
        } else if !self.mask.covers(self.cells_under(aabb)) {
            Some(Reason::Parcels)
        } else {
            (aabb.max.y > self.outer.max.y).then_some(Reason::Height)
        }
    }

    /// Tests every box, eight at a time, on the calling thread. `verdicts` is overwritten and its memory reused.
    pub fn test_all(&self, simd: Simd, boxes: &Boxes, verdicts: &mut Verdicts) {
        verdicts.fill_with(boxes.len(), |inside| simd.run(TestAll { land: self, blocks: boxes.blocks(), inside }));
    }

    /// The lanes that pass `test`.
    #[inline(always)]
    pub(crate) fn test_lanes<L: Arithmetic>(&self, lanes: L, boxes: &BoxLanes<L>, test: Test) -> u16 {
        // Every comparison fails on NaN, and the limits are finite, so this is the test for finiteness too.
        let mut within = lanes.mask(L::ALL);
        for axis in 0..3 {
            within = within
                & lanes.at_most(lanes.splat(self.outer.min[axis]), boxes.min[axis])
                & lanes.at_most(boxes.min[axis], boxes.max[axis])
                & lanes.at_most(boxes.max[axis], lanes.splat(self.outer.max[axis]));
        }
        match test {
            Test::Outer => lanes.lane_bits(within),
            Test::Whole => self.mask.covers_lanes(lanes, &self.grid, boxes, within),
        }
    }

    /// Prefetches the memory that [`Land::test_lanes`] reads for every box.
    #[inline(always)]
    pub(crate) fn prefetch(&self, lanes: impl Arithmetic) {
        if let Mask::Holes(holes) = &self.mask {
            lanes.prefetch(holes);
        }
    }

    /// The part of a valid box that is over the outer rectangle.
    pub(super) fn clip_footprint(&self, aabb: &Aabb) -> Option<Aabb> {
        let min = aabb.min.max(self.outer.min);
        Some(Aabb { min, max: aabb.max.min(self.outer.max.with_y(f32::MAX)) }).filter(Aabb::is_valid)
    }

    /// The cells under a box that is over the outer rectangle.
    pub(super) fn cells_under(&self, aabb: &Aabb) -> Cells {
        let cell = |point: Vec3| [self.grid.cell(0, point.x), self.grid.cell(1, point.z)];
        Cells { low: cell(aabb.min), high: cell(aabb.max) }
    }
}

struct TestAll<'a> {
    land: &'a Land,
    blocks: &'a [BoxBlock],
    inside: &'a mut [u8],
}

impl Kernel for TestAll<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for (block, inside) in self.blocks.iter().zip(self.inside) {
            *inside = self.land.test_lanes(lanes, &block.load(lanes), Test::Whole) as u8;
        }
    }
}
