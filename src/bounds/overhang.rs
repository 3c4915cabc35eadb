//! How far outside a box is, in terms that a creator can act on. This is computed only for reports.

use std::fmt;

use super::cells::Cells;
use super::{Land, Parcel};
use crate::math::Aabb;

/// How many holes or cells back to look for the land, from a box that is wholly over a gap in it.
const MAX_STEPS_BACK: u32 = 700;

/// A side of the land.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// Towards -X.
    West,
    /// Towards +X.
    East,
    /// Towards -Z.
    South,
    /// Towards +Z.
    North,
    /// The ceiling.
    Top,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["west", "east", "south", "north", "top"][*self as usize])
    }
}

/// How far a box reaches past a border or the ceiling. The tolerance is not taken off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overhang {
    /// The side that the box crosses.
    pub side: Side,
    /// The distance past that side.
    pub metres: f32,
}

/// Where a box is over a parcel that lies within the outer rectangle but is not the scene's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trespass {
    /// One such parcel.
    pub parcel: Parcel,
    /// The smallest move along one axis that would clear all such parcels, if there is one.
    pub overhang: Option<Overhang>,
}

/// For each horizontal side: its axis on the grid, and whether it is the high end.
pub(super) const SIDES: [(Side, usize, bool); 4] =
    [(Side::West, 0, false), (Side::East, 0, true), (Side::South, 1, false), (Side::North, 1, true)];

impl Land {
    /// Each side of the outer rectangle that a box crosses, and the ceiling. An invalid box has none.
    pub fn overhangs(&self, aabb: &Aabb) -> Vec<Overhang> {
        if !aabb.is_valid() {
            return Vec::new();
        }
        let horizontal = SIDES.into_iter().filter_map(|(side, axis, high)| {
            let (crosses, border) = match high {
                true => (aabb.max[2 * axis] > self.outer.max[2 * axis], self.grid.size[axis] - 1),
                false => (aabb.min[2 * axis] < self.outer.min[2 * axis], 0),
            };
            crosses.then(|| Overhang { side, metres: self.metres_past(aabb, axis, high, border) })
        });
        let top = Overhang { side: Side::Top, metres: aabb.max.y - self.ceiling() };
        horizontal.chain((aabb.max.y > self.outer.max.y).then_some(top)).collect()
    }

    /// Where a box is over a notch or a hole in the land, if it is.
    pub fn trespass(&self, aabb: &Aabb) -> Option<Trespass> {
        let clipped = self.clip_footprint(Some(aabb).filter(|aabb| aabb.is_valid())?)?;
        let cells = Some(self.cells_under(&clipped)).filter(|&cells| !self.mask.covers(cells))?;
        let overhangs = SIDES.into_iter().filter_map(|(side, axis, high)| {
            let border = self.last_border(cells, axis, high)?;
            Some(Overhang { side, metres: self.metres_past(aabb, axis, high, border) })
        });
        let overhang = overhangs.min_by(|a, b| a.metres.total_cmp(&b.metres));
        Some(Trespass { parcel: self.uncovered_parcel(cells), overhang })
    }

    fn metres_past(&self, aabb: &Aabb, axis: usize, high: bool, border: u32) -> f32 {
        let border = self.grid.border(axis, border);
        if high { aabb.max[2 * axis] - border } else { border - aabb.min[2 * axis] }
    }

    /// The border at which the land under or behind `cells` ends, going towards one end of `axis`.
    fn last_border(&self, cells: Cells, axis: usize, high: bool) -> Option<u32> {
        let covers = |a: u32, b: u32| self.mask.covers(cells.with_range(axis, a.min(b), a.max(b)));
        let (back, front) =
            if high { (cells.low[axis], cells.high[axis]) } else { (cells.high[axis], cells.low[axis]) };
        if !covers(back, back) {
            let mut line = back;
            for _ in 0..MAX_STEPS_BACK {
                let Some(gap) = self.mask.obstacle(cells.with_range(axis, line, line)) else { return Some(line) };
                line = if high { gap.low[axis].checked_sub(1) } else { Some(gap.high[axis] + 1) }?;
                if line == self.grid.size[axis] {
                    break;
                }
            }
            return None;
        }
        let (mut good, mut bad) = (back, front);
        while good.abs_diff(bad) > 1 {
            let middle = good.midpoint(bad);
            *(if covers(back, middle) { &mut good } else { &mut bad }) = middle;
        }
        Some(good)
    }

    /// The parcel under some uncovered cell among `cells`, found by binary search.
    pub(super) fn uncovered_parcel(&self, mut cells: Cells) -> Parcel {
        for axis in 0..2 {
            while cells.low[axis] < cells.high[axis] {
                let middle = cells.low[axis].midpoint(cells.high[axis]);
                let lower = cells.with_range(axis, cells.low[axis], middle);
                cells =
                    if self.mask.covers(lower) { cells.with_range(axis, middle + 1, cells.high[axis]) } else { lower };
            }
        }
        // An uncovered strip has no parcel of the scene on either side; the last strip's is the one before it.
        let offset = |axis: usize| self.grid.origin[axis] + (cells.low[axis].min(self.grid.size[axis] - 2) / 2) as i32;
        Parcel::new(self.base().x + offset(0), self.base().z + offset(1))
    }
}
