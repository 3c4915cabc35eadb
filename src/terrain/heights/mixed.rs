use std::sync::Arc;

use super::{HeightRange, HeightSource, MAX_HEIGHT, Points};
use crate::simd::{Arithmetic, WideKernel};
use crate::terrain::error::within;
use crate::terrain::queries::Column;
use crate::terrain::{Shape, TerrainError};

/// One part of a [`Mixed`] source.
#[derive(Clone)]
pub struct HeightLayer {
    source: Arc<dyn HeightSource>,
    above: Option<[f32; 2]>,
}

impl HeightLayer {
    /// A layer that is added everywhere.
    pub fn new(source: impl HeightSource + 'static) -> Self {
        Self { source: Arc::new(source), above: None }
    }

    /// Fades the layer in as the sum of those before it rises from `start` to `full`, as mountains stand on highlands.
    #[must_use]
    pub fn above(self, start: f32, full: f32) -> Self {
        Self { above: Some([start, full]), ..self }
    }

    pub(crate) fn check(&self, is_first: bool) -> Result<(), TerrainError> {
        let Some([start, full]) = self.above else { return Ok(()) };
        let rule = if is_first {
            "left out of the first layer, which has no land under it"
        } else if -MAX_HEIGHT <= start && full - start >= 1e-3 && full <= MAX_HEIGHT {
            return Ok(());
        } else {
            "two rising heights"
        };
        Err(TerrainError::setting("above", format_args!("[{start}, {full}]"), rule))
    }
}

/// The sum of some layers, in order.
#[derive(Clone)]
pub struct Mixed(Vec<HeightLayer>);

impl Mixed {
    pub(crate) const MAX_LAYERS: usize = 32;

    /// Refuses more than 32 layers, a fade that does not rise, and a fade on the first layer.
    pub fn new(layers: Vec<HeightLayer>) -> Result<Self, TerrainError> {
        within("the number of layers", layers.len(), 0..=Self::MAX_LAYERS)?;
        layers.iter().enumerate().try_for_each(|(index, layer)| layer.check(index == 0))?;
        Ok(Self(layers))
    }

    /// `sums` has the heights, and then the slopes if `sample` gives any.
    fn sum<const N: usize>(
        &self,
        points: &Points,
        mut sums: [&mut [f32]; N],
        sample: impl Fn(&dyn HeightSource, [&mut [f32]; N]),
    ) {
        sums.iter_mut().for_each(|sums| sums.fill(0.0));
        let mut parts = [(); N].map(|()| Column::from_elem(0.0, points.x.len()));
        for layer in &self.0 {
            if layer.above.is_none_or(|[start, _]| sums[0].iter().any(|&height| height > start)) {
                sample(&*layer.source, parts.each_mut().map(Column::as_mut_slice));
                points.simd.run_wide(Add {
                    above: layer.above,
                    parts: parts.each_ref().map(Column::as_slice),
                    sums: &mut sums,
                });
            }
        }
    }
}

impl HeightSource for Mixed {
    fn range(&self) -> HeightRange {
        self.0.iter().fold(HeightRange::default(), |sum, layer| {
            let HeightRange { min, max } = layer.source.range();
            match layer.above {
                None => HeightRange { min: sum.min + min, max: sum.max + max },
                Some([start, _]) => {
                    HeightRange { min: sum.min.min(sum.min.max(start) + min), max: sum.max + max.max(0.0) }
                }
            }
        })
    }

    fn heights(&self, points: &Points, heights: &mut [f32]) {
        self.sum(points, [heights], |source, [heights]| source.heights(points, heights));
    }

    fn heights_and_slopes(&self, points: &Points, heights: &mut [f32], slopes: [&mut [f32]; 3]) {
        self.filtered(points, 0.0, heights, slopes);
    }

    fn filtered(&self, points: &Points, spacing: f64, heights: &mut [f32], [x, y, z]: [&mut [f32]; 3]) {
        self.sum(points, [heights, x, y, z], |source, [heights, x, y, z]| {
            source.filtered(points, spacing, heights, [x, y, z]);
        });
    }

    /// A fade magnifies the dips of the land under it. Its own rise is one way, and makes none.
    fn deepest_dip(&self, shape: Shape, spacing: f64) -> f32 {
        self.0.iter().fold(0.0, |sum, layer| {
            let HeightRange { min, max } = layer.source.range();
            let fade = layer.above.map_or(0.0, |[start, full]| 1.5 * max.max(-min) / (full - start));
            sum * (1.0 + fade) + layer.source.deepest_dip(shape, spacing)
        })
    }

    fn ranges(&self, points: &Points, radius: f64, lows: &mut [f32], highs: &mut [f32]) {
        lows.fill(0.0);
        highs.fill(0.0);
        let [mut least, mut most] = [(); 2].map(|()| Column::from_elem(0.0, lows.len()));
        for layer in &self.0 {
            if layer.above.is_none_or(|[start, _]| highs.iter().any(|&high| high > start)) {
                layer.source.ranges(points, radius, &mut least, &mut most);
                for (n, (low, high)) in lows.iter_mut().zip(&mut *highs).enumerate() {
                    let fade = |height: f32| {
                        layer.above.map_or(1.0, |[start, full]| weight(share(height, start, (full - start).recip())))
                    };
                    let [weak, strong] = [fade(*low), fade(*high)];
                    *low += (least[n] * weak).min(least[n] * strong);
                    *high += (most[n] * weak).max(most[n] * strong);
                }
            }
        }
    }

    fn last_error(&self) -> Option<String> {
        self.0.iter().find_map(|layer| layer.source.last_error())
    }
}

/// How far a height is through a fade, from 0 to 1.
#[inline(always)]
fn share(height: f32, start: f32, rate: f32) -> f32 {
    ((height - start) * rate).clamp(0.0, 1.0)
}

#[inline(always)]
fn weight(share: f32) -> f32 {
    share * share * (3.0 - 2.0 * share)
}

/// Plain loops, which the compiler vectorises for the back end.
struct Add<'a, 'b, const N: usize> {
    above: Option<[f32; 2]>,
    parts: [&'a [f32]; N],
    sums: &'a mut [&'b mut [f32]; N],
}

impl<const N: usize> WideKernel for Add<'_, '_, N> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, _: L) {
        let Some([start, full]) = self.above else {
            for (sums, parts) in self.sums.iter_mut().zip(self.parts) {
                sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
            }
            return;
        };
        let rate = (full - start).recip();
        let (heights, slopes) = self.sums.split_at_mut(1);
        for (sums, parts) in slopes.iter_mut().zip(&self.parts[1..]) {
            for (((sum, part), &height), rise) in sums.iter_mut().zip(*parts).zip(&*heights[0]).zip(self.parts[0]) {
                let share = share(height, start, rate);
                *sum += part * weight(share) + *sum * rise * 6.0 * share * (1.0 - share) * rate;
            }
        }
        for (height, rise) in heights[0].iter_mut().zip(self.parts[0]) {
            *height += rise * weight(share(*height, start, rate));
        }
    }
}
