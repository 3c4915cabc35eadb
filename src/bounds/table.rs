use super::cells::{Cells, Grid};
use super::runs::Runs;
use crate::simd::Arithmetic;

/// A summed-area table (Crow, 1984) of the cells that no parcel covers: four reads test a rectangle of any size.
#[derive(Clone, Debug)]
pub(super) struct Table {
    stride: usize,
    /// At `(x, z)`, the uncovered cells west of `x` and south of `z`.
    uncovered: Box<[u32]>,
}

impl Table {
    /// Lanes work out indices as `f32`, which counts exactly up to here.
    pub const MAX_ENTRIES: usize = 1 << 24;

    pub fn entries(grid: &Grid) -> usize {
        (grid.size[0] as usize + 1) * (grid.size[1] as usize + 1)
    }

    pub fn new(grid: &Grid, runs: &Runs) -> Self {
        let stride = grid.size[0] as usize + 1;
        let mut uncovered = vec![1; Self::entries(grid)].into_boxed_slice();
        for run in runs.iter() {
            let row = (run.row as usize + 1) * stride + 1;
            uncovered[row + run.first as usize..=row + run.last as usize].fill(0);
        }
        uncovered[..stride].fill(0);
        for row in (stride..uncovered.len()).step_by(stride) {
            uncovered[row] = 0;
            let mut in_row = 0;
            for index in row..row + stride {
                in_row += uncovered[index];
                uncovered[index] = in_row + uncovered[index - stride];
            }
        }
        Self { stride, uncovered }
    }

    pub fn count_uncovered(&self, Cells { low, high }: Cells) -> u32 {
        let at = |x: u32, z: u32| self.uncovered[z as usize * self.stride + x as usize];
        (at(high[0] + 1, high[1] + 1) - at(low[0], high[1] + 1)) - (at(high[0] + 1, low[1]) - at(low[0], low[1]))
    }

    /// The lanes whose cells, from `low` to `high`, are all covered.
    #[inline(always)]
    pub fn covers_lanes<L: Arithmetic>(&self, lanes: L, low: [L::Floats; 2], high: [L::Floats; 2]) -> u16 {
        let (one, stride) = (lanes.splat(1.0), lanes.splat(self.stride as f32));
        let (west, east, south, north) = (low[0], high[0] + one, low[1] * stride, (high[1] + one) * stride);
        let (south_west, south_east) = (lanes.indices(south + west), lanes.indices(south + east));
        let (north_west, north_east) = (lanes.indices(north + west), lanes.indices(north + east));
        let at = |index: u32| self.uncovered[index as usize];
        let mut covered = 0;
        for lane in 0..L::WIDTH {
            let all_covered =
                at(north_east[lane]) + at(south_west[lane]) == at(north_west[lane]) + at(south_east[lane]);
            covered |= u16::from(all_covered) << lane;
        }
        covered
    }
}
