//! A terrain's exact surface: its source's heights, made level under scenes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::level_ground::{Area, LevelGround};
use super::shape::{Footprint, HALF_DIAGONAL};
use super::{HeightRange, Points, Shape, TerrainSettings};
use crate::simd::Simd;

/// Level ground reaches this far past its squares, and farther on a coarse grid, so that every triangle over a square
/// has level corners.
const LEVEL_MARGIN: std::ops::RangeInclusive<f64> = 8.0..=256.0;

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
    /// The height of y = 0 over the terrain's middle, if scenes level this terrain. That is its lowest height anywhere.
    pub level_height: Option<f64>,
    pub level_ground: Arc<LevelGround>,
    /// Squares farther than this from the centre are too high over a planet to be levelled.
    farthest_square: f64,
    level_margin: f64,
}

/// A height, and its gradient along the base surface.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub height: f32,
    pub slope: Vec3,
    pub is_level: bool,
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
        let level_margin = (2.0 * HALF_DIAGONAL * settings.spacing(settings.deepest_level()))
            .clamp(*LEVEL_MARGIN.start(), *LEVEL_MARGIN.end());
        Self { settings, simd, range, level_height, level_ground, farthest_square, level_margin }
    }

    /// Calls the source, which may be the user's code, and clamps its heights. `outputs` are heights and slopes.
    ///
    /// After an error the values that cannot be used are NaN, which after a panic is all of them.
    #[inline(always)]
    pub fn sample_source(&self, [x, y, z]: [&[f64]; 3], outputs: [&mut [f32]; 4]) -> Result<(), String> {
        let (points, [heights, dx, dy, dz]) =
            (Points { shape: self.settings.shape, simd: self.simd, x, y, z }, outputs);
        let call = || self.settings.heights.heights_and_slopes(&points, heights, [dx, dy, dz]);
        catch_unwind(AssertUnwindSafe(call)).map_err(|panic| {
            [&mut *heights, dx, dy, dz].into_iter().for_each(|values| values.fill(f32::NAN));
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            format!("the height source panicked: {}", message.unwrap_or("no message"))
        })?;
        // Past this a slope's square overflows.
        const LARGEST: f32 = 1e18;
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
        if are_valid { Ok(()) } else { Err("the height source gave NaN or an infinity".to_owned()) }
    }

    /// How far the source can sink between two neighbouring vertices of a level.
    pub fn deepest_dip(&self, level: u8) -> f64 {
        let dip = || self.settings.heights.deepest_dip(self.settings.shape, self.settings.spacing(level));
        catch_unwind(AssertUnwindSafe(dip)).ok().filter(|&dip| dip >= 0.0).map_or(f64::INFINITY, f64::from)
    }

    /// The part of the base surface that levelling an area can change.
    pub fn reach_of(&self, area: Area) -> Option<Footprint> {
        let (middle, shape) = ((area.min + area.max) / 2.0, self.settings.shape);
        let centre = shape.base_under(DVec3::new(middle.x, 0.0, middle.y) - self.settings.centre);
        // A plane under the base surface casts a larger footprint on it.
        let spread = (1.0 + self.level_height? * shape.curvature()).recip().max(1.0);
        Some(Footprint {
            centre,
            radius: (middle.distance(area.max) + self.level_margin + self.settings.blend) * spread,
        })
    }

    pub fn may_be_level(&self, footprint: Footprint) -> bool {
        self.level_ground.extent().and_then(|area| self.reach_of(area)).is_some_and(|reach| reach.touches(footprint))
    }

    /// Blends the source's sample with level ground. Returns `None` if no level ground is near.
    pub fn levelled(&self, base: DVec3, natural: Sample) -> Option<Sample> {
        let (TerrainSettings { shape, centre, blend, .. }, level_height) = (&self.settings, self.level_height?);
        // The point of the plane y = 0 that is straight above or below, its height, and that height's gradient.
        let (on_plane, plane, plane_slope, stretch) = match *shape {
            Shape::Flat { .. } => (base, level_height, DVec3::ZERO, 1.0),
            // Farther round, the plane is nowhere near the planet.
            Shape::Planet { radius } if base.y < radius / 2.0 => return None,
            Shape::Planet { radius } => {
                let stretch = -centre.y / base.y;
                (base * stretch, radius * (stretch - 1.0), DVec3::NEG_Y * (radius * stretch / base.y), stretch)
            }
        };
        let is_near = |square: DVec2| {
            DVec3::new(square.x, 0.0, square.y).distance_squared(*centre) <= self.farthest_square.powi(2)
        };
        let offset =
            self.level_ground.offset_from_nearest((*centre + on_plane).xz(), self.level_margin + blend, is_near)?;
        let share = (offset.length() - self.level_margin) / blend;
        if share <= 0.0 {
            return Some(Sample { height: plane as f32, slope: plane_slope.as_vec3(), is_level: true });
        }
        let away = offset.normalize();
        let lean = if shape.curvature() > 0.0 { -away.dot(base.xz()) / base.y } else { 0.0 };
        let weight = share * share * (3.0 - 2.0 * share);
        let weight_slope = DVec3::new(away.x, lean, away.y) * (stretch * 6.0 * share * (1.0 - share) / blend);
        let rise = f64::from(natural.height) - plane;
        let slope = plane_slope.lerp(natural.slope.as_dvec3(), weight) + weight_slope * rise;
        Some(Sample { height: (plane + rise * weight) as f32, slope: slope.as_vec3(), is_level: false })
    }

    pub fn ground_at(&self, position: DVec3) -> Option<Ground> {
        let TerrainSettings { shape, centre, .. } = self.settings;
        let base = shape.base_under(position - centre);
        if !position.is_finite() || matches!(shape, Shape::Flat { size } if base.abs().max_element() > size / 2.0) {
            return None;
        }
        let mut outputs = [[0.0]; 4];
        self.sample_source([&[base.x], &[base.y], &[base.z]], outputs.each_mut().map(|output| &mut output[..])).ok()?;
        let [[height], [x], [y], [z]] = outputs;
        let natural = Sample { height, slope: Vec3::new(x, y, z), is_level: false };
        let Sample { height, slope, is_level } = self.levelled(base, natural).unwrap_or(natural);
        let up = shape.up(base);
        let position = centre + base + up * f64::from(height);
        Some(if is_level {
            Ground { position: position.with_y(0.0), normal: Vec3::Y, height }
        } else {
            Ground { position, normal: normal(up.as_vec3(), slope, 1.0 + height * shape.curvature() as f32), height }
        })
    }
}

/// `spread` is how much longer a step is at the point's height than on the base surface.
#[inline(always)]
pub(super) fn normal(up: Vec3, slope: Vec3, spread: f32) -> Vec3 {
    let normal = up * (spread + slope.dot(up)) - slope;
    normal * normal.length_recip()
}
