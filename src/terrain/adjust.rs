//! What is added to the source's heights: level ground under scenes, and then edits.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::edits::EditSampler;
use super::level_ground::{Area, SQUARE};
use super::shape::Footprint;
use super::surface::{Sample, Surface};
use super::{HeightRange, Shape, TerrainSettings};

/// Edits fade in over this distance beyond level ground, or over the blend if that is shorter.
const EDIT_FADE: f64 = 4.0;

/// Where a point is, in relation to the level ground that is near it.
struct NearLevel {
    /// The height of the plane y = 0 over the base point, and that height's gradient.
    plane: f64,
    plane_slope: DVec3,
    /// How far the point is beyond the level ground, and that distance's gradient. It is negative on level ground.
    distance: f64,
    away: DVec3,
}

impl NearLevel {
    /// A weight that rises smoothly from 0 to 1 over `width` metres beyond the level ground, and its gradient.
    fn fade(&self, width: f64) -> (f64, DVec3) {
        let share = (self.distance / width).clamp(0.0, 1.0);
        (share * share * (3.0 - 2.0 * share), self.away * (6.0 * share * (1.0 - share) / width))
    }
}

impl Surface {
    /// The part of the base surface that levelling an area can change.
    pub fn reach_of(&self, area: Area) -> Option<Footprint> {
        let (middle, shape) = ((area.min + area.max) / 2.0, self.settings.shape);
        let centre = shape.base_under(DVec3::new(middle.x, 0.0, middle.y) - self.settings.centre);
        let spread = shape.footprint_scale(self.level_height?);
        Some(Footprint {
            centre,
            radius: (middle.distance(area.max) + self.level_margin + self.settings.blend) * spread,
        })
    }

    /// The part of the base surface that all the level ground can change.
    pub fn level_reach(&self) -> Option<Footprint> {
        self.reach_of(self.level_ground.extent()?)
    }

    pub fn may_be_level(&self, footprint: Footprint) -> bool {
        self.level_reach().is_some_and(|reach| reach.touches(footprint))
    }

    /// Bounds the heights of level ground, over base points whose Y is at least `lowest_base`.
    pub fn level_range(&self, lowest_base: f64) -> HeightRange {
        let Some(low) = self.level_height else { return HeightRange::EMPTY };
        let high = match self.settings.shape {
            Shape::Flat { .. } => low,
            Shape::Planet { radius } => {
                let farthest = self.farthest_square + SQUARE + self.level_margin + self.settings.blend;
                ((radius + low) * radius / lowest_base.max(radius / 2.0)).min(farthest) - radius
            }
        };
        HeightRange { min: low as f32, max: high as f32 }
    }

    /// Whether a square with this middle is near enough to the ground to be levelled.
    pub fn can_level(&self, middle: DVec2) -> bool {
        let local = DVec3::new(middle.x, 0.0, middle.y) - self.settings.centre;
        let is_on_top = || self.settings.shape.curvature() == 0.0 || local.y >= local.length() / 2.0;
        self.level_height.is_some() && local.length_squared() <= self.farthest_square.powi(2) && is_on_top()
    }

    fn near_level(&self, base: DVec3) -> Option<NearLevel> {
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
        let (point, reach) = ((*centre + on_plane).xz(), self.level_margin + blend);
        let offset = self.level_ground.offset_from_nearest(point, reach, |middle| self.can_level(middle))?;
        let away = offset.normalize_or_zero();
        let lean = if shape.curvature() > 0.0 { -away.dot(base.xz()) / base.y } else { 0.0 };
        let away = DVec3::new(away.x, lean, away.y) * stretch;
        Some(NearLevel { plane, plane_slope, distance: offset.length() - self.level_margin, away })
    }

    fn edit_fade(&self, near: Option<&NearLevel>) -> (f64, DVec3) {
        near.map_or((1.0, DVec3::ZERO), |near| near.fade(EDIT_FADE.min(self.settings.blend)))
    }

    /// The share of an edit that level ground allows at a point.
    pub fn freedom_at(&self, base: DVec3) -> f32 {
        self.edit_fade(self.near_level(base).as_ref()).0 as f32
    }

    /// Adds levelling and edits to the source's samples.
    pub fn adjuster(&self, needs_slope: bool) -> Adjuster<'_> {
        Adjuster { surface: self, edits: self.settings.edits.sampler(), level_reach: self.level_reach(), needs_slope }
    }
}

/// Blends the source's samples with level ground, and adds the edits.
pub(super) struct Adjuster<'a> {
    surface: &'a Surface,
    edits: EditSampler<'a>,
    level_reach: Option<Footprint>,
    needs_slope: bool,
}

impl Adjuster<'_> {
    #[inline]
    pub fn adjust(&mut self, base: DVec3, mut sample: Sample) -> Sample {
        let may_be_level = self.level_reach.is_some_and(|reach| reach.touches(Footprint { centre: base, radius: 0.0 }));
        let near = if may_be_level { self.surface.near_level(base) } else { None };
        if let Some(near @ &NearLevel { plane, plane_slope, distance, .. }) = near.as_ref() {
            if distance <= 0.0 {
                return Sample { height: plane as f32, slope: plane_slope.as_vec3(), is_level: true };
            }
            let ((weight, weight_slope), rise) =
                (near.fade(self.surface.settings.blend), f64::from(sample.height) - plane);
            sample.slope = (plane_slope.lerp(sample.slope.as_dvec3(), weight) + weight_slope * rise).as_vec3();
            sample.height = (plane + rise * weight) as f32;
        }
        if let Some((offset, slope)) = self.edits.sample(base, self.needs_slope) {
            let (weight, weight_slope) = self.surface.edit_fade(near.as_ref());
            sample.height += offset * weight as f32;
            sample.slope += slope * weight as f32 + weight_slope.as_vec3() * offset;
        }
        sample
    }
}
