use super::cells::{Cells, Grid};
use super::table::Table;
use crate::simd::{Arithmetic, WIDEST};

/// Cells along each axis. Any box narrower than a parcel touches no more.
const REACH: u32 = 4;

/// For each cell, which of the sixteen small rectangles that start there are covered: one read tests a small box.
#[derive(Clone, Debug)]
pub(super) struct Nearby {
    stride: u32,
    /// Bit `4 * rows + columns` is for the rectangle that reaches so many cells further north and east.
    covered: Box<[u16]>,
}

impl Nearby {
    pub fn new(grid: &Grid, table: &Table) -> Self {
        let [columns, rows] = grid.size;
        let around = |low: [u32; 2]| {
            (0..REACH * REACH).fold(0, |covered, bit| {
                let high = [low[0] + bit % REACH, low[1] + bit / REACH];
                let fits = high[0] < columns && high[1] < rows && table.count_uncovered(Cells { low, high }) == 0;
                covered | u16::from(fits) << bit
            })
        };
        Self {
            stride: columns,
            covered: (0..columns * rows).map(|cell| around([cell % columns, cell / columns])).collect(),
        }
    }

    /// The lanes whose cells, from `low` to `high`, are all covered, or `None` if some lane has too many.
    #[inline(always)]
    pub fn covers_lanes<L: Arithmetic>(&self, lanes: L, low: [L::Floats; 2], high: [L::Floats; 2]) -> Option<u16> {
        let (columns, rows, reach) = (high[0] - low[0], high[1] - low[1], lanes.splat(REACH as f32));
        if lanes.lane_bits(lanes.less(columns, reach) & lanes.less(rows, reach)) != L::ALL {
            return None;
        }
        let cells = lanes.indices(low[1] * lanes.splat(self.stride as f32) + low[0]);
        let bits = lanes.indices(rows * reach + columns);
        let mut covered = [0.0; WIDEST];
        for lane in 0..L::WIDTH {
            covered[lane] = (u32::from(self.covered[cells[lane] as usize]).wrapping_shr(bits[lane]) & 1) as f32;
        }
        Some(lanes.lane_bits(lanes.less(lanes.splat(0.0), lanes.load_from(&covered))))
    }
}
