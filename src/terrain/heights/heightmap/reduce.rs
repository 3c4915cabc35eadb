//! Makes mips: copies of a raster with a texel for every 2^level samples.
//!
//! A texel lies on a sample, and the last lies on the last sample, so every mip spans the whole map. Each sample goes
//! to its nearest texel, or half to each of two that are as near. A sample on the edge counts half, as in the trapezoid rule.

use std::cmp::Ordering;
use std::ops::Range;

use glam::DVec2;

use super::raster::{Image, Raster, Window, whole};
use crate::simd::{Arithmetic, Simd, WIDEST, WideKernel};
use crate::terrain::{HeightRange, TerrainError};

/// The columns or the rows of a mip.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    last_sample: usize,
    level: u32,
}

impl Axis {
    pub fn both(size: [usize; 2], level: u32) -> [Self; 2] {
        size.map(|samples| Self { last_sample: samples - 1, level })
    }

    pub fn texels(self) -> usize {
        ((self.last_sample - 1) >> self.level) + 2
    }

    /// The sample that a texel lies on.
    pub fn place(self, texel: usize) -> usize {
        (texel << self.level).min(self.last_sample)
    }

    /// The texel before a place, and the share of the way from it to the next.
    #[inline]
    pub fn cell(self, place: f64) -> (usize, f64) {
        let texel = (place as usize).min(self.last_sample - 1) >> self.level;
        let start = texel << self.level;
        (texel, (place - start as f64) / (self.place(texel + 1) - start) as f64)
    }

    /// The texels that a sample goes to, and its weight in each.
    fn nearest(self, sample: usize) -> (Range<usize>, f32) {
        let texel = sample.min(self.last_sample - 1) >> self.level;
        let weight = if sample == 0 || sample == self.last_sample { 0.5 } else { 1.0 };
        match (2 * sample).cmp(&(self.place(texel) + self.place(texel + 1))) {
            Ordering::Less => (texel..texel + 1, weight),
            Ordering::Equal => (texel..texel + 2, 0.5),
            Ordering::Greater => (texel + 1..texel + 2, weight),
        }
    }

    fn samples_of(self, texels: &Range<usize>) -> Range<usize> {
        let start = (self.place(texels.start.saturating_sub(1)) + self.place(texels.start)).div_ceil(2);
        start..usize::midpoint(self.place(texels.end - 1), self.place(texels.end)) + 1
    }
}

impl Image {
    /// Blends the four texels from `texel` on.
    #[inline]
    pub fn blend(&self, texel: [usize; 2], share: DVec2) -> f64 {
        let [north, south] = [texel[1], texel[1] + 1].map(|row| {
            let [west, east] = [0, 1].map(|next| f64::from(self.heights[row * self.size[0] + texel[0] + next]));
            west + (east - west) * share.x
        });
        north + (south - north) * share.y
    }

    /// The next mip.
    pub fn halved(&self) -> Self {
        reduce_whole(self, 1).expect("an image is in memory").means()
    }
}

/// The valid samples that are nearest to a texel.
#[derive(Clone, Copy)]
pub(super) struct Texel {
    sum: f32,
    weight: f32,
    pub range: HeightRange,
}

pub(super) struct Reduced {
    pub size: [usize; 2],
    pub texels: Vec<Texel>,
}

impl Reduced {
    /// A texel with no valid sample is NaN.
    pub fn means(&self) -> Image {
        let mean =
            |texel: &Texel| if texel.weight > 0.0 { texel.range.clamp(texel.sum / texel.weight) } else { f32::NAN };
        Image { size: self.size, heights: self.texels.iter().map(mean).collect() }
    }
}

pub(super) fn reduce_whole(raster: &dyn Raster, level: u32) -> Result<Reduced, TerrainError> {
    reduce(raster, level, &whole(Axis::both(raster.size(), level).map(Axis::texels)))
}

/// Makes a window of a mip. It reads each sample once, and holds no more than a few rows of them.
pub(super) fn reduce(raster: &dyn Raster, level: u32, window: &Window) -> Result<Reduced, TerrainError> {
    let (axes, size) = (Axis::both(raster.size(), level), window.each_ref().map(ExactSizeIterator::len));
    let mut texels = vec![Texel { sum: 0.0, weight: 0.0, range: HeightRange::EMPTY }; size[0] * size[1]];
    let mut flush = |band: &Band| {
        let in_window = |(texels, weight): (Range<usize>, f32), axis: usize| {
            let Range { start, end } = window[axis];
            (texels.start.clamp(start, end) - start..texels.end.clamp(start, end) - start, weight)
        };
        let (rows, row_weight) = in_window(band.nearest_row.clone(), 1);
        for (n, column) in band.columns.clone().enumerate() {
            let (columns, weight) = in_window(axes[0].nearest(column), 0);
            for row in rows.clone() {
                for texel in &mut texels[row * size[0]..][columns.clone()] {
                    texel.sum += band.sums[n] * weight * row_weight;
                    texel.weight += band.counts[n] * weight * row_weight;
                    texel.range = texel.range.union(HeightRange { min: band.lows[n], max: band.highs[n] });
                }
            }
        }
    };
    let (simd, mut band) = (Simd::detect(), Band::default());
    raster.visit(&[0, 1].map(|axis| axes[axis].samples_of(&window[axis])), &mut |[column, row], heights| {
        let (columns, nearest_row) = (column..column + heights.len(), axes[1].nearest(row));
        if columns != band.columns || nearest_row != band.nearest_row {
            flush(&band);
            band.reset(columns, nearest_row);
        }
        simd.run_wide(AddRow { band: &mut band, heights });
    })?;
    flush(&band);
    Ok(Reduced { size, texels })
}

/// Rows that go to the same texels, added up column by column so that it takes no shuffles.
#[derive(Default)]
struct Band {
    columns: Range<usize>,
    nearest_row: (Range<usize>, f32),
    sums: Vec<f32>,
    counts: Vec<f32>,
    lows: Vec<f32>,
    highs: Vec<f32>,
}

impl Band {
    fn reset(&mut self, columns: Range<usize>, nearest_row: (Range<usize>, f32)) {
        let HeightRange { min, max } = HeightRange::EMPTY;
        for (values, start) in
            [(&mut self.sums, 0.0), (&mut self.counts, 0.0), (&mut self.lows, min), (&mut self.highs, max)]
        {
            values.clear();
            values.resize(columns.len().next_multiple_of(WIDEST), start);
        }
        (self.columns, self.nearest_row) = (columns, nearest_row);
    }
}

struct AddRow<'a> {
    band: &'a mut Band,
    heights: &'a [f32],
}

impl WideKernel for AddRow<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Band { sums, counts, lows, highs, .. } = self.band;
        let (zero, one, mut tail) = (lanes.splat(0.0), lanes.splat(1.0), [f32::NAN; WIDEST]);
        let blocks = self.heights.chunks_exact(L::WIDTH);
        tail[..blocks.remainder().len()].copy_from_slice(blocks.remainder());
        for start in (0..self.heights.len()).step_by(L::WIDTH) {
            let block = lanes.load_from(self.heights.get(start..start + L::WIDTH).unwrap_or(&tail));
            let (is_valid, low, high) =
                (lanes.at_most(block, block), lanes.load_from(&lows[start..]), lanes.load_from(&highs[start..]));
            lanes.store_to(lanes.load_from(&sums[start..]) + lanes.select(is_valid, block, zero), &mut sums[start..]);
            lanes.store_to(lanes.load_from(&counts[start..]) + lanes.select(is_valid, one, zero), &mut counts[start..]);
            lanes.store_to(lanes.select(lanes.less(block, low), block, low), &mut lows[start..]);
            lanes.store_to(lanes.select(lanes.less(high, block), block, high), &mut highs[start..]);
        }
    }
}
