use super::cells::{Cells, Grid};
use super::runs::Runs;
use crate::math::BoxLanes;
use crate::simd::Arithmetic;

/// Beyond this many, four comparisons for each hole cost more than reading a table.
const MAX_HOLES: usize = 16;

/// A rectangle of uncovered cells.
#[derive(Clone, Debug)]
pub(super) struct Hole {
    pub cells: Cells,
    /// The coordinates along X and Z that the hole lies strictly between.
    after: [f32; 2],
    before: [f32; 2],
}

impl Hole {
    /// Holes that hold every uncovered cell, if few enough will do. A gap continues a hole just as wide in the row
    /// before.
    pub fn find_all(grid: &Grid, runs: &Runs) -> Option<Box<[Self]>> {
        let mut holes: Vec<Cells> = Vec::new();
        for row in 0..grid.size[1] {
            let starts = std::iter::once(0).chain(runs.in_row(row).iter().map(|run| run.last + 1));
            let ends = runs.in_row(row).iter().map(|run| run.first).chain([grid.size[0]]);
            for (start, end) in starts.zip(ends).filter(|(start, end)| start < end) {
                match holes
                    .iter_mut()
                    .find(|hole| (hole.low[0], hole.high[0] + 1, hole.high[1] + 1) == (start, end, row))
                {
                    Some(hole) => hole.high[1] = row,
                    None => holes.push(Cells { low: [start, row], high: [end - 1, row] }),
                }
                if holes.len() > MAX_HOLES {
                    return None;
                }
            }
        }
        let hole = |cells: Cells| Self {
            cells,
            after: [0, 1].map(|axis| grid.first_in(axis, cells.low[axis]).next_down()),
            before: [0, 1].map(|axis| grid.last_in(axis, cells.high[axis]).next_up()),
        };
        Some(holes.into_iter().map(hole).collect())
    }

    /// Each is along X and Z.
    #[inline(always)]
    pub fn centre_and_half_size(&self) -> ([f32; 2], [f32; 2]) {
        let ([west, south], [east, north]) = (self.after, self.before);
        ([(west + east) * 0.5, (south + north) * 0.5], [(east - west) * 0.5, (north - south) * 0.5])
    }

    /// The lanes whose footprints keep clear of the hole.
    #[inline(always)]
    pub fn missed_by<L: Arithmetic>(&self, lanes: L, boxes: &BoxLanes<L>) -> L::Mask {
        lanes.at_most(boxes.max[0], lanes.splat(self.after[0]))
            | lanes.at_most(lanes.splat(self.before[0]), boxes.min[0])
            | lanes.at_most(boxes.max[2], lanes.splat(self.after[1]))
            | lanes.at_most(lanes.splat(self.before[1]), boxes.min[2])
    }
}
