//! The grid on which the rule is exact.
//!
//! Along each axis, even cells are the closed strips within the tolerance of a parcel border, and odd cells are the
//! open intervals between them. A parcel grown by the tolerance is then exactly 3 by 3 cells, so a footprint is on
//! the land when every cell that it touches is covered, however thin it is. Cell 0 is the land's west or south border.

use super::Parcel;
use crate::simd::Arithmetic;

/// A rectangle of cells along X and Z, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cells {
    pub low: [u32; 2],
    pub high: [u32; 2],
}

impl Cells {
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }

    /// The same rectangle, but from `low` to `high` along `axis`.
    pub fn with_range(mut self, axis: usize, low: u32, high: u32) -> Self {
        (self.low[axis], self.high[axis]) = (low, high);
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    /// The south-west corner of the outer rectangle, in parcels from the base.
    pub origin: [i32; 2],
    pub size: [u32; 2],
    pub tolerance: f32,
}

impl Grid {
    /// The cell of a coordinate within the outer rectangle.
    pub fn cell(&self, axis: usize, coordinate: f32) -> u32 {
        let border = (coordinate / Parcel::SIZE).round();
        let past = coordinate - border * Parcel::SIZE;
        let side = i32::from(past > self.tolerance) - i32::from(past < -self.tolerance);
        (2 * (border as i32 - self.origin[axis]) + side) as u32
    }

    /// [`Grid::cell`] for each lane. No step rounds: the distance to the nearest border is always representable.
    #[inline(always)]
    pub fn cell_lanes<L: Arithmetic>(&self, lanes: L, axis: usize, coordinates: L::Floats) -> L::Floats {
        // Adding 1.5 * 2^23 leaves no bits for a fraction, and SSE2 has no instruction that rounds.
        let rounder = lanes.splat(12_582_912.0);
        let border = (coordinates * lanes.splat(1.0 / Parcel::SIZE) + rounder) - rounder;
        let past = coordinates - border * lanes.splat(Parcel::SIZE);
        let (zero, one) = (lanes.splat(0.0), lanes.splat(1.0));
        let after = lanes.select(lanes.less(lanes.splat(self.tolerance), past), one, zero);
        let before = lanes.select(lanes.less(past, lanes.splat(-self.tolerance)), one, zero);
        (border + border - lanes.splat(2.0 * self.origin[axis] as f32)) + (after - before)
    }

    /// The coordinate of the border in the middle of an even cell.
    pub fn border(&self, axis: usize, cell: u32) -> f32 {
        (self.origin[axis] + (cell / 2) as i32) as f32 * Parcel::SIZE
    }

    /// The lowest coordinate in a cell.
    pub fn first_in(&self, axis: usize, cell: u32) -> f32 {
        match cell % 2 {
            0 => -sum_rounded_down(-self.border(axis, cell), self.tolerance),
            _ => self.last_in(axis, cell - 1).next_up(),
        }
    }

    /// The highest coordinate in a cell.
    pub fn last_in(&self, axis: usize, cell: u32) -> f32 {
        match cell % 2 {
            0 => sum_rounded_down(self.border(axis, cell), self.tolerance),
            _ => self.first_in(axis, cell + 1).next_down(),
        }
    }
}

/// The greatest `f32` that is at most `limit + slack`, so that comparing with it is comparing with the true sum.
pub(super) fn sum_rounded_down(limit: f32, slack: f32) -> f32 {
    // Knuth's TwoSum gives the rounding error exactly.
    let sum = limit + slack;
    let slack_part = sum - limit;
    let error = (limit - (sum - slack_part)) + (slack - slack_part);
    if error < 0.0 { sum.next_down() } else { sum.min(f32::MAX) }
}
