//! A quadtree of a map's lowest and highest heights, for rays.

use glam::DVec2;

use super::raster::Image;
use super::reduce::Reduced;
use crate::terrain::HeightRange;

pub(super) struct Extremes {
    /// The mip that the first of `levels` matches.
    first: u32,
    levels: Vec<Level>,
}

struct Level {
    size: [usize; 2],
    ranges: Vec<HeightRange>,
}

impl Level {
    /// The union from one texel to another, both included.
    fn union(&self, first: [usize; 2], last: [usize; 2]) -> HeightRange {
        let [columns, rows] =
            [0, 1].map(|axis| first[axis].min(self.size[axis] - 1)..=last[axis].min(self.size[axis] - 1));
        let ranges = rows.flat_map(|row| &self.ranges[row * self.size[0]..][columns.clone()]);
        ranges.copied().fold(HeightRange::EMPTY, HeightRange::union)
    }

    fn halved(&self) -> Self {
        let size = self.size.map(|side| side / 2 + 1);
        let around = |at: [usize; 2]| self.union(at.map(|at| (2 * at).saturating_sub(1)), at.map(|at| 2 * at + 1));
        Self { size, ranges: (0..size[0] * size[1]).map(|index| around([index % size[0], index / size[0]])).collect() }
    }
}

impl Extremes {
    /// `filled` has the means of `mip`, which is of this `level`, with its gaps filled.
    pub fn new(mip: Reduced, filled: &Image, level: u32) -> Self {
        let ranges = mip.texels.into_iter().zip(&filled.heights).map(|(texel, &mean)| texel.range.including(mean));
        let mut ranges: Vec<_> = ranges.collect();
        ranges.shrink_to_fit();
        let next = |level: &Level| (level.size != [2, 2]).then(|| level.halved());
        Self { first: level, levels: std::iter::successors(Some(Level { size: mip.size, ranges }), next).collect() }
    }

    /// Bounds the samples in a rectangle of columns and rows.
    pub fn within(&self, min: DVec2, max: DVec2) -> HeightRange {
        let texels = (max - min).max_element() as usize >> (self.first + 1);
        let index = (texels.checked_ilog2().unwrap_or(0) as usize).min(self.levels.len() - 1);
        let step = f64::from(1u32 << (self.first + index as u32));
        let [first, last] = [(min / step).floor(), (max / step).ceil()].map(|at| at.to_array().map(|at| at as usize));
        self.levels[index].union(first, last)
    }
}
