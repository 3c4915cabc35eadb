//! A terrain's exact surface: its source's heights, made level under scenes, and edited.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::level_ground::LevelGround;
use super::shape::HALF_DIAGONAL;
use super::{HeightRange, Points, Shape, TerrainSettings};
use crate::simd::Simd;

/// Level ground reaches this far past its squares, and farther on a coarse grid, so that every triangle over a square
/// has level corners.
const LEVEL_MARGIN: std::ops::RangeInclusive<f64> = 8.0..=256.0;

/// A source's values must be smaller than this, or a slope's square would overflow.
const LARGEST: f32 = 1e18;

/// A point of the exact surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ground {
    /// The position in world space.
    pub position: DVec3,
    /// The unit normal.
    pub normal: Vec3,
    /// The height over the base surface.
    pub height: f32,
}

/// A snapshot of everything that a mesh job needs.
#[derive(Clone, Debug)]
pub(super) struct Surface {
    pub settings: TerrainSettings,
    pub simd: Simd,
    pub range: HeightRange,
    pub deepest: u8,
    pub collision_level: u8,
    /// The height of y = 0 over the terrain's middle, if scenes level this terrain. That is its lowest height anywhere.
    pub level_height: Option<f64>,
    pub level_ground: Arc<LevelGround>,
    /// Squares farther than this from the centre are too high over a planet to be levelled.
    pub farthest_square: f64,
    pub level_margin: f64,
}

/// A height, and its gradient along the base surface.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub height: f32,
    pub slope: Vec3,
    pub is_level: bool,
}

impl Sample {
    pub fn without_slope(height: f32) -> Self {
        Self { height, slope: Vec3::ZERO, is_level: false }
    }
}

impl Surface {
    pub fn new(settings: TerrainSettings, simd: Simd, level_ground: Arc<LevelGround>) -> Self {
        let (shape, range) = (settings.shape, settings.heights.range());
        let level_height = -settings.centre.y - shape.point(0, 0.0, 0.0).y;
        let (is_near, farthest_square) = match shape {
            Shape::Flat { .. } => (true, f64::INFINITY),
            // Scenes must not raise a tower from a distant moon, or from where a small planet has curved away.
            Shape::Planet { radius } => {
                let margin = shape.node_width(3);
                let near = f64::from(range.min) - margin..=f64::from(range.max) + margin;
                (near.contains(&level_height), radius + near.end())
            }
        };
        let level_height = (settings.level_under_scenes && is_near).then_some(level_height);
        let deepest = settings.deepest_level();
        let collision_level = settings.collision_level.unwrap_or(deepest);
        let level_margin =
            (2.0 * HALF_DIAGONAL * settings.spacing(deepest)).clamp(*LEVEL_MARGIN.start(), *LEVEL_MARGIN.end());
        Self {
            settings,
            simd,
            range,
            deepest,
            collision_level,
            level_height,
            level_ground,
            farthest_square,
            level_margin,
        }
    }

    pub fn with_settings(&self, settings: TerrainSettings) -> Self {
        Self::new(settings, self.simd, self.level_ground.clone())
    }

    /// The source's range, with room for the edits.
    pub fn edited_range(&self) -> HeightRange {
        let offsets = self.settings.edits.range();
        HeightRange { min: self.range.min + offsets.min, max: self.range.max + offsets.max }
    }

    /// The spacing that the source filters a level's heights for.
    pub fn filter_spacing(&self, level: u8) -> f64 {
        if level < self.deepest { self.settings.spacing(level) } else { 0.0 }
    }

    fn points<'a>(&self, [x, y, z]: [&'a [f64]; 3]) -> Points<'a> {
        Points { shape: self.settings.shape, simd: self.simd, x, y, z }
    }

    /// Calls the source, which may be the user's code, and clamps its heights. `outputs` are heights and slopes.
    ///
    /// After an error the values that cannot be used are NaN, which after a panic is all of them.
    #[inline(always)]
    pub fn sample_source(&self, bases: [&[f64]; 3], spacing: f64, outputs: [&mut [f32]; 4]) -> Result<(), String> {
        let (points, [heights, dx, dy, dz]) = (self.points(bases), outputs);
        let call = || self.settings.heights.filtered(&points, spacing, heights, [dx, dy, dz]);
        catch_unwind(AssertUnwindSafe(call)).map_err(|panic| {
            [&mut *heights, dx, dy, dz].into_iter().for_each(|values| values.fill(f32::NAN));
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            format!("the height source panicked: {}", message.unwrap_or("no message"))
        })?;
        let mut are_valid = true;
        for values in [&*heights, dx, dy, dz] {
            for value in values {
                are_valid &= value.abs() < LARGEST;
            }
        }
        if !are_valid {
            let values = [&mut *heights, dx, dy, dz].into_iter().flatten();
            values.filter(|value| value.abs() >= LARGEST).for_each(|value| *value = f32::NAN);
        }
        for height in heights {
            *height = height.clamp(self.range.min, self.range.max);
        }
        if are_valid {
            return Ok(());
        }
        let cause = catch_unwind(AssertUnwindSafe(|| self.settings.heights.last_error())).ok().flatten();
        Err(cause.unwrap_or_else(|| "the height source gave NaN or an infinity".to_owned()))
    }

    /// [`Self::sample_source`] for exact heights alone.
    pub fn sample_heights(&self, bases: [&[f64]; 3], heights: &mut [f32]) {
        if catch_unwind(AssertUnwindSafe(|| self.settings.heights.heights(&self.points(bases), heights))).is_err() {
            heights.fill(f32::NAN);
        }
        let range = self.range;
        heights
            .iter_mut()
            .for_each(|height| *height = if height.abs() < LARGEST { range.clamp(*height) } else { f32::NAN });
    }

    /// The source's bounds near some points, or its whole range where it gives none.
    pub fn sample_ranges(&self, bases: [&[f64]; 3], radius: f64, lows: &mut [f32], highs: &mut [f32]) {
        let call = || self.settings.heights.ranges(&self.points(bases), radius, lows, highs);
        let has_panicked = catch_unwind(AssertUnwindSafe(call)).is_err();
        for (low, high) in lows.iter_mut().zip(highs) {
            let (min, max) =
                if !has_panicked && low <= high { (*low, *high) } else { (self.range.min, self.range.max) };
            (*low, *high) = (self.range.clamp(min), self.range.clamp(max));
        }
    }

    /// Whether the source may give other heights at other levels. It then has a dip even at a spacing of 0.
    pub fn is_filtered(&self) -> bool {
        self.deepest_dip(0.0) != 0.0
    }

    /// How far the source can sink between two vertices that are `spacing` apart.
    pub fn deepest_dip(&self, spacing: f64) -> f64 {
        let dip = || self.settings.heights.deepest_dip(self.settings.shape, spacing);
        catch_unwind(AssertUnwindSafe(dip)).ok().filter(|&dip| dip >= 0.0).map_or(f64::INFINITY, f64::from)
    }
}

/// The normal of ground at `height`, whose `slope` is along the base surface.
#[inline(always)]
pub(super) fn normal(shape: Shape, up: Vec3, height: f32, slope: Vec3) -> Vec3 {
    // A step is longer at that height than on the base surface.
    let normal = up * (1.0 + height * shape.curvature() as f32 + slope.dot(up)) - slope;
    normal * normal.length_recip()
}
