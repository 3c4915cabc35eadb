use super::BoxLanes;
use super::cells::{Cells, Grid};
use super::table::Table;
use crate::simd::Lanes;

/// Beyond this many, four comparisons for each hole cost more than the table's reads.
const MAX_HOLES: usize = 12;

/// A rectangle of bare cells that cannot grow in any direction. Holes may overlap.
#[derive(Clone, Debug)]
pub(super) struct Hole {
    pub cells: Cells,
    /// The coordinates along X and Z that the hole lies strictly between.
    after: [f32; 2],
    before: [f32; 2],
}

impl Hole {
    /// Holes that hold every bare cell, if few enough will do.
    pub fn find_all(grid: &Grid, table: &Table) -> Option<Box<[Self]>> {
        let mut holes: Vec<Self> = Vec::new();
        for z in 0..grid.size[1] {
            for x in 0..grid.size[0] {
                let cell = Cells { low: [x, z], high: [x, z] };
                if table.count_bare(cell) == 1 && !holes.iter().any(|hole| hole.cells.overlaps(&cell)) {
                    if holes.len() == MAX_HOLES {
                        return None;
                    }
                    holes.push(Self::grown_from(cell, grid, table));
                }
            }
        }
        Some(holes.into())
    }

    fn grown_from(mut cells: Cells, grid: &Grid, table: &Table) -> Self {
        let (mut after, mut before) = ([f32::NEG_INFINITY; 2], [f32::INFINITY; 2]);
        for axis in 0..2 {
            let breadth = cells.high[1 - axis] - cells.low[1 - axis] + 1;
            let blocks = |&line: &u32| table.count_bare(cells.with_range(axis, line, line)) < breadth;
            // Whatever stops the growth is a border strip, since a parcel covers the strips on its edges.
            let wall_below = (0..cells.low[axis]).rev().find(blocks);
            let wall_above = (cells.high[axis] + 1..grid.size[axis]).find(blocks);
            after[axis] = wall_below.map_or(after[axis], |wall| grid.strip_end(axis, wall));
            before[axis] = wall_above.map_or(before[axis], |wall| grid.strip_start(axis, wall));
            cells = cells.with_range(
                axis,
                wall_below.map_or(0, |wall| wall + 1),
                wall_above.unwrap_or(grid.size[axis]) - 1,
            );
        }
        Self { cells, after, before }
    }

    /// The lanes whose footprints keep clear of the hole.
    #[inline(always)]
    pub fn missed_by<L: Lanes>(&self, lanes: L, boxes: &BoxLanes<L>) -> L::Mask {
        lanes.at_most(boxes.max[0], lanes.splat(self.after[0]))
            | lanes.at_most(lanes.splat(self.before[0]), boxes.min[0])
            | lanes.at_most(boxes.max[2], lanes.splat(self.after[1]))
            | lanes.at_most(lanes.splat(self.before[1]), boxes.min[2])
    }
}
