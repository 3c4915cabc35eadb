//! Where heights come from.

mod heightmap;
mod mixed;
mod noise;

use std::sync::Arc;

use glam::DVec3;

pub use self::heightmap::{ByteOrder, FirstRow, Heightmap, HeightmapFormat, HeightmapSettings, SampleType, Tiles};
pub use self::mixed::{HeightLayer, Mixed};
pub use self::noise::{Noise, NoiseKind, NoiseSettings};
use super::error::within;
use super::{Shape, TerrainError};
use crate::simd::Simd;

pub(super) const MAX_HEIGHT: f32 = 1e7;
/// Half the distance over which a source with no slopes of its own is measured.
pub(super) const SLOPE_STEP: f64 = 0.25;

/// The lowest and highest of some heights, in metres over the base surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HeightRange {
    /// The lowest height.
    pub min: f32,
    /// The highest height.
    pub max: f32,
}

impl HeightRange {
    /// The range of no heights.
    pub(super) const EMPTY: Self = Self { min: f32::INFINITY, max: f32::NEG_INFINITY };

    #[inline]
    pub(super) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub(super) fn including(self, height: f32) -> Self {
        self.union(Self { min: height, max: height })
    }

    /// NaN stays NaN.
    #[inline(always)]
    pub(super) fn clamp(self, height: f32) -> f32 {
        if height < self.min {
            self.min
        } else if height > self.max {
            self.max
        } else {
            height
        }
    }

    pub(super) fn check(self) -> Result<(), TerrainError> {
        within("the lowest height", self.min, -MAX_HEIGHT..=MAX_HEIGHT)?;
        within("the highest height", self.max, self.min..=MAX_HEIGHT)
    }
}

/// A batch of points on the base surface, relative to the terrain's centre. The three slices are of one length.
///
/// On flat terrain `y` is 0. On a planet each point is one radius from the centre.
#[derive(Clone, Copy, Debug)]
pub struct Points<'a> {
    /// The terrain's shape.
    pub shape: Shape,
    /// The back end for the built-in sources.
    pub simd: Simd,
    /// The X coordinates, in metres.
    pub x: &'a [f64],
    /// The Y coordinates, in metres.
    pub y: &'a [f64],
    /// The Z coordinates, in metres.
    pub z: &'a [f64],
}

impl Points<'_> {
    /// Iterates over the points.
    pub fn iter(&self) -> impl Iterator<Item = DVec3> {
        self.x.iter().zip(self.y).zip(self.z).map(|((&x, &y), &z)| DVec3::new(x, y, z))
    }
}

/// Gives a terrain its heights. It is called from background threads, a node at a time.
///
/// A point's height must depend on that point alone, or borders will not meet. Each output slice is as long as the
/// batch.
pub trait HeightSource: Send + Sync {
    /// Heights beyond this range are clamped to it.
    fn range(&self) -> HeightRange;

    /// Writes each point's height, in metres.
    fn heights(&self, points: &Points, heights: &mut [f32]);

    /// Writes each point's height, and how fast it grows along X, Y and Z. Any growth along the vertical is ignored.
    ///
    /// The default takes four more samples for each point, so override it if you know the slopes.
    fn heights_and_slopes(&self, points: &Points, heights: &mut [f32], slopes: [&mut [f32]; 3]) {
        self.heights(points, heights);
        let tangents = |point| points.shape.tangents(point);
        let (mut x, mut y, mut z) = (Vec::new(), Vec::new(), Vec::new());
        for point in points.iter() {
            for step in tangents(point).into_iter().flat_map(|tangent| [tangent, -tangent]) {
                let near = points.shape.base_under(point + step * SLOPE_STEP);
                x.push(near.x);
                y.push(near.y);
                z.push(near.z);
            }
        }
        let mut around = vec![0.0; x.len()];
        self.heights(&Points { x: &x, y: &y, z: &z, ..*points }, &mut around);
        for (n, (point, around)) in points.iter().zip(around.as_chunks::<4>().0).enumerate() {
            let [first, second] = tangents(point);
            let rise = first * f64::from(around[0] - around[1]) + second * f64::from(around[2] - around[3]);
            [slopes[0][n], slopes[1][n], slopes[2][n]] = (rise / (2.0 * SLOPE_STEP)).as_vec3().to_array();
        }
    }

    /// Like [`heights_and_slopes`](Self::heights_and_slopes), for a mesh whose vertices are `spacing` metres apart.
    ///
    /// Override it to leave out detail that is too fine for that mesh. The deepest level has a `spacing` of 0, and
    /// must get the exact heights.
    fn filtered(&self, points: &Points, _spacing: f64, heights: &mut [f32], slopes: [&mut [f32]; 3]) {
        self.heights_and_slopes(points, heights, slopes);
    }

    /// A bound on how far the surface can sink under the straight line between two of its points `spacing` apart.
    ///
    /// It keeps skirts short. With the default, which is no bound, each skirt reaches the bottom of the range.
    ///
    /// If filtering or a later change can lower the heights, add the most that it can, even at a `spacing` of 0.
    fn deepest_dip(&self, _shape: Shape, _spacing: f64) -> f32 {
        f32::INFINITY
    }

    /// Writes bounds on the heights within `radius` metres of each point.
    ///
    /// They let a ray skip the ground that it cannot hit. With the default, which is the whole range, a ray samples
    /// every cell that it passes over while it is within that range.
    fn ranges(&self, _points: &Points, _radius: f64, lows: &mut [f32], highs: &mut [f32]) {
        lows.fill(self.range().min);
        highs.fill(self.range().max);
    }

    /// Why the source last gave NaN, for the report of that fault.
    fn last_error(&self) -> Option<String> {
        None
    }
}

/// A source that is shared, such as a preset's [`heights`](super::TerrainSettings::heights).
impl<T: HeightSource + ?Sized> HeightSource for Arc<T> {
    fn range(&self) -> HeightRange {
        T::range(self)
    }

    fn heights(&self, points: &Points, heights: &mut [f32]) {
        T::heights(self, points, heights);
    }

    fn heights_and_slopes(&self, points: &Points, heights: &mut [f32], slopes: [&mut [f32]; 3]) {
        T::heights_and_slopes(self, points, heights, slopes);
    }

    fn deepest_dip(&self, shape: Shape, spacing: f64) -> f32 {
        T::deepest_dip(self, shape, spacing)
    }

    fn filtered(&self, points: &Points, spacing: f64, heights: &mut [f32], slopes: [&mut [f32]; 3]) {
        T::filtered(self, points, spacing, heights, slopes);
    }

    fn ranges(&self, points: &Points, radius: f64, lows: &mut [f32], highs: &mut [f32]) {
        T::ranges(self, points, radius, lows, highs);
    }

    fn last_error(&self) -> Option<String> {
        T::last_error(self)
    }
}

/// The same height everywhere.
impl HeightSource for f32 {
    fn range(&self) -> HeightRange {
        HeightRange { min: *self, max: *self }
    }

    fn heights(&self, _: &Points, heights: &mut [f32]) {
        heights.fill(*self);
    }

    fn heights_and_slopes(&self, _: &Points, heights: &mut [f32], slopes: [&mut [f32]; 3]) {
        heights.fill(*self);
        slopes.into_iter().for_each(|slopes| slopes.fill(0.0));
    }

    fn deepest_dip(&self, _: Shape, _: f64) -> f32 {
        0.0
    }
}
