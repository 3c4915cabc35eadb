use super::cells::{Cells, Grid};
use super::holes::Hole;
use super::nearby::Nearby;
use super::runs::Runs;
use super::table::Table;
use crate::math::BoxLanes;
use crate::simd::{Arithmetic, WIDEST};

/// A table may take this many entries for each parcel, so that widely scattered parcels cannot make it huge.
const ENTRIES_PER_PARCEL: usize = 256;
/// Enough for any shape within 350 by 350 parcels.
const FREE_ENTRIES: usize = 1 << 19;

/// Which cells of the outer rectangle the parcels cover, in the form that is fastest for their shape.
#[derive(Clone, Debug)]
pub(super) enum Mask {
    /// Nearly all real land: a rectangle has no holes, and an L, a U or a ring has one.
    Holes(Box<[Hole]>),
    Table(Table, Nearby),
    Sparse(Runs),
}

impl Mask {
    pub fn new(grid: &Grid, parcels: impl ExactSizeIterator<Item = [u32; 2]>) -> Self {
        let affordable = (parcels.len() * ENTRIES_PER_PARCEL).clamp(FREE_ENTRIES, Table::MAX_ENTRIES);
        let runs = Runs::new(parcels);
        if let Some(holes) = Hole::find_all(grid, &runs) {
            return Self::Holes(holes);
        }
        if Table::entries(grid) > affordable {
            return Self::Sparse(runs);
        }
        let table = Table::new(grid, &runs);
        let nearby = Nearby::new(grid, &table);
        Self::Table(table, nearby)
    }

    pub fn covers(&self, cells: Cells) -> bool {
        match self {
            Self::Holes(holes) => !holes.iter().any(|hole| hole.cells.overlaps(&cells)),
            Self::Table(table, _) => table.count_uncovered(cells) == 0,
            Self::Sparse(runs) => runs.covers(cells),
        }
    }

    /// What keeps a line of cells from being covered: a whole hole if one is known, or else the line itself.
    pub fn obstacle(&self, line: Cells) -> Option<Cells> {
        match self {
            Self::Holes(holes) => holes.iter().map(|hole| hole.cells).find(|hole| hole.overlaps(&line)),
            _ => (!self.covers(line)).then_some(line),
        }
    }

    /// The lanes `within` the outer rectangle whose footprints are covered.
    #[inline(always)]
    pub fn covers_lanes<L: Arithmetic>(&self, lanes: L, grid: &Grid, boxes: &BoxLanes<L>, mut within: L::Mask) -> u16 {
        match self {
            Self::Holes(holes) => {
                for hole in holes {
                    within = within & hole.missed_by(lanes, boxes);
                }
                lanes.lane_bits(within)
            }
            Self::Table(table, nearby) => {
                let (low, high) = (corner(lanes, grid, &boxes.min, within), corner(lanes, grid, &boxes.max, within));
                match nearby.covers_lanes(lanes, low, high) {
                    Some(covered) => lanes.lane_bits(within) & covered,
                    None => lanes.lane_bits(within) & table.covers_lanes(lanes, low, high),
                }
            }
            Self::Sparse(runs) => {
                let (low, high) = (corner(lanes, grid, &boxes.min, within), corner(lanes, grid, &boxes.max, within));
                let low = [lanes.indices(low[0]), lanes.indices(low[1])];
                let high = [lanes.indices(high[0]), lanes.indices(high[1])];
                lanes.lane_bits(within) & covered_one_by_one::<L>(runs, &low, &high)
            }
        }
    }
}

/// The cells under one corner of each box. Lanes beyond the outer rectangle get the scene's origin, which has one.
#[inline(always)]
fn corner<L: Arithmetic>(lanes: L, grid: &Grid, point: &[L::Floats; 3], within: L::Mask) -> [L::Floats; 2] {
    let origin = lanes.splat(0.0);
    [
        grid.cell_lanes(lanes, 0, lanes.select(within, point[0], origin)),
        grid.cell_lanes(lanes, 1, lanes.select(within, point[2], origin)),
    ]
}

fn covered_one_by_one<L: Arithmetic>(runs: &Runs, low: &[[u32; WIDEST]; 2], high: &[[u32; WIDEST]; 2]) -> u16 {
    (0..L::WIDTH).fold(0, |covered, lane| {
        let cells = Cells { low: [low[0][lane], low[1][lane]], high: [high[0][lane], high[1][lane]] };
        covered | u16::from(runs.covers(cells)) << lane
    })
}
