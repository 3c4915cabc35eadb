//! Finds the outline of many overlapping polygons, by filling them into a grid of bits and walking its edges.
//!
//! The outline's length then follows the grid, however many triangles a model has.

use glam::{IVec2, Vec2};

use super::simplify::simplified;

const MAX_SIDE: f32 = 1000.0;
const MAX_COARSE_SIDE: f32 = 32.0;
/// The largest loops are kept, so that foliage cannot swamp the map.
const MAX_LOOPS: usize = 512;

pub(super) struct Raster {
    origin: Vec2,
    /// The size of a cell, in metres.
    cell: Vec2,
    size: IVec2,
    /// The words in a row.
    stride: usize,
    bits: Vec<u64>,
}

impl Raster {
    pub fn new(low: Vec2, high: Vec2, cell: f32, is_coarse: bool) -> Self {
        let cell = ((high - low) / if is_coarse { MAX_COARSE_SIDE } else { MAX_SIDE }).max(Vec2::splat(cell));
        let size = ((high - low) / cell).as_ivec2() + 1;
        let stride = (size.x as usize).div_ceil(64);
        Self { origin: low, cell, size, stride, bits: vec![0; stride * size.y as usize] }
    }

    pub fn cells(&self) -> usize {
        self.size.element_product() as usize
    }

    /// Sets every cell that a convex polygon touches, so that a wall shows from above. It gives the work done.
    pub fn fill(&mut self, polygon: &[Vec2]) -> usize {
        let (origin, cell, last) = (self.origin, self.cell, self.size - 1);
        let corners = polygon.iter().map(|&point| (point - origin) / cell);
        let start = [Vec2::INFINITY, Vec2::NEG_INFINITY];
        let [low, high] = corners.clone().fold(start, |[low, high], corner| [low.min(corner), high.max(corner)]);
        let [first_row, last_row] = [low.y, high.y].map(|y| (y as i32).clamp(0, last.y));
        for row in first_row..=last_row {
            let (mut left, mut right) = (low.x, high.x);
            if first_row < last_row {
                (left, right) = (high.x, low.x);
                for (a, b) in corners.clone().zip(corners.clone().cycle().skip(1)) {
                    let (bottom, top) = (a.y.min(b.y).max(row as f32), a.y.max(b.y).min(row as f32 + 1.0));
                    if bottom <= top && a.y != b.y {
                        let [from, to] = [bottom, top].map(|y| a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y));
                        (left, right) = (left.min(from.min(to)), right.max(from.max(to)));
                    }
                }
            }
            let [left, right] = [left, right].map(|x| (x as i32).clamp(0, last.x) as usize);
            for word in left / 64..=right / 64 {
                let (from, to) = (left.saturating_sub(word * 64), (right - word * 64).min(63));
                self.bits[row as usize * self.stride + word] |= u64::MAX << from & u64::MAX >> (63 - to);
            }
        }
        ((last_row - first_row).max(0) as usize + 1) * polygon.len()
    }

    /// The borders between set and clear cells, in metres.
    pub fn loops(&self) -> Vec<Vec<Vec2>> {
        let (mut loops, mut walked) = (Vec::new(), vec![0_u64; self.bits.len()]);
        for index in 0..self.bits.len() {
            // Every loop has the lower side of some set cell.
            let lower_sides = self.bits[index] & !index.checked_sub(self.stride).map_or(0, |below| self.bits[below]);
            while let open @ 1.. = lower_sides & !walked[index] {
                let column = index % self.stride * 64 + open.trailing_zeros() as usize;
                loops.push(self.walk(IVec2::new(column as i32, (index / self.stride) as i32), &mut walked));
            }
        }
        loops.sort_by_key(|(_, length)| std::cmp::Reverse(*length));
        let in_metres = |corners: Vec<Vec2>| corners.into_iter().map(|it| self.origin + it * self.cell).collect();
        loops.into_iter().take(MAX_LOOPS).map(|(corners, _)| in_metres(simplified(&corners))).collect()
    }

    /// Follows a border with the set cells on its left, and gives its corners and its length.
    fn walk(&self, start: IVec2, walked: &mut [u64]) -> (Vec<Vec2>, usize) {
        let (mut at, mut heading, mut corners) = (start, IVec2::X, Vec::new());
        for length in 1.. {
            if heading == IVec2::X {
                walked[at.y as usize * self.stride + at.x as usize / 64] |= 1 << (at.x % 64);
            }
            at += heading;
            let is_set_ahead = |side: IVec2| self.is_set(at + (heading + side - 1) / 2);
            let turned = match (is_set_ahead(heading.perp()), is_set_ahead(-heading.perp())) {
                (_, true) => -heading.perp(),
                (true, false) => heading,
                (false, false) => heading.perp(),
            };
            if std::mem::replace(&mut heading, turned) != turned {
                corners.push(at.as_vec2());
            }
            if (at, heading) == (start, IVec2::X) {
                return (corners, length);
            }
        }
        unreachable!("a border is closed")
    }

    fn is_set(&self, cell: IVec2) -> bool {
        let is_within = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all();
        is_within && self.bits[cell.y as usize * self.stride + cell.x as usize / 64] >> (cell.x % 64) & 1 == 1
    }
}
