//! The volumes that the sun's shadow maps cover.
//!
//! Each cascade serves the points in view up to its reach. Its size depends on the lens alone, and it moves in whole
//! texels of a grid that is fixed in the world, so a shadow's edge keeps still as the camera moves and turns
//! (Valient, "Stable rendering of cascaded shadow maps", ShaderX6).

use glam::{DVec3, Mat4, Vec3, Vec4};

use super::Sky;
use crate::math::Camera;

/// The reaches of the cascades in which entities cast shadows, in metres.
const NEAR_REACHES: [f32; 4] = [14.0, 56.0, 224.0, 896.0];
/// The last cascade is for terrain alone. Its reach grows with the camera's altitude.
const FAR_REACHES: std::ops::RangeInclusive<f32> = 16_384.0..=131_072.0;
/// Room for the snapping and the filter.
const MARGIN: f32 = 1.02;
/// The sine of the sun's elevation under which it gives no light.
const NIGHT: f32 = -0.1;

/// The box that one shadow map covers. Its sides run toward the sun, and it is open at that end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cascade {
    /// The map's two axes, and the direction of the sun.
    pub(super) axes: [Vec3; 3],
    /// The box's centre along those axes, from the camera.
    pub(super) centre: Vec3,
    pub(super) half_side: f32,
    /// It serves the points within this distance of the camera.
    pub(super) reach: f32,
}

impl Cascade {
    /// The most cascades that a frame has.
    pub const MAX: usize = NEAR_REACHES.len() + 1;
    /// The sides that a shadow map may have, in texels. Each is a power of two.
    pub(super) const SIDES: std::ops::RangeInclusive<u32> = 512..=2048;
    /// How far toward the sun a caster may be, in metres.
    pub(super) const DEPTH: f32 = 524_288.0;

    /// The cascades of a camera, the nearest first. There are none at night, or from orbit.
    pub fn around(camera: &Camera, sky: &Sky) -> impl Iterator<Item = Self> + use<> {
        let (camera, sun) = (*camera, sky.sun.normalize_or_zero());
        let is_lit = sun != Vec3::ZERO && sun.dot(sky.up) > NIGHT && sky.altitude < *FAR_REACHES.end();
        let far = (4.0 * sky.altitude).max(1.0).log2().ceil().exp2().clamp(*FAR_REACHES.start(), *FAR_REACHES.end());
        let reaches = NEAR_REACHES.into_iter().chain([far]).filter(move |_| is_lit);
        reaches.map(move |reach| Self::new(&camera, sun, reach))
    }

    fn new(camera: &Camera, sun: Vec3, reach: f32) -> Self {
        // These are the axes of an upright camera at the sun, so a triangle's front is the same side for both.
        let right = sun.cross(Vec3::Y).try_normalize().unwrap_or(Vec3::X);
        let axes = [right, right.cross(sun), sun];
        // The smallest sphere around the part of the view's cone that is within reach.
        let (sin, cos) = ((camera.vertical_fov / 2.0).tan() * camera.aspect.hypot(1.0)).atan().sin_cos();
        let (ahead, radius) = if sin > cos { (cos, sin) } else { (0.5 / cos, 0.5 / cos) };
        let half_side = MARGIN * radius * reach;

        let along = |point: DVec3| DVec3::from_array(axes.map(|axis| axis.as_dvec3().dot(point)));
        let middle = (camera.rotation.normalize() * Vec3::Z * ahead * reach).as_dvec3();
        let texel = 2.0 * f64::from(half_side) / f64::from(*Self::SIDES.start());
        let snapped = (along(camera.position + middle) / texel).round() * texel;
        Self { axes, centre: (snapped - along(camera.position)).as_vec3(), half_side, reach }
    }

    /// Inward planes, relative to the camera. A sphere that is wholly outside one of them casts no shadow here.
    pub fn planes(&self) -> [Vec4; 5] {
        [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0), (2, 1.0)]
            .map(|(axis, sign)| (self.axes[axis] * sign).extend(self.half_side - sign * self.centre[axis]))
    }

    /// The radius under which an entity casts no shadow here, being about a texel. It is infinite in the last cascade.
    pub fn smallest_caster(&self) -> f32 {
        if self.reach < *FAR_REACHES.start() { 2.0 * self.half_side / *Self::SIDES.end() as f32 } else { f32::INFINITY }
    }

    /// Whether a sphere, relative to the camera, reaches inside all of the [planes](Self::planes).
    #[inline]
    pub fn touches(&self, centre: Vec3, radius: f32) -> bool {
        let offset = Vec3::from_array(self.axes.map(|axis| axis.dot(centre))) - self.centre;
        offset.x.abs().max(offset.y.abs()).max(-offset.z) <= self.half_side + radius
    }

    /// Depth is 0 at the box's closed end, where floats are finest, and grows toward the sun.
    pub(super) fn projection(&self) -> Mat4 {
        let [left, _, bottom, _, end] = self.planes();
        let rows = [left / self.half_side - Vec4::W, bottom / self.half_side - Vec4::W, end / Self::DEPTH, Vec4::W];
        Mat4::from_cols_array_2d(&rows.map(Into::into)).transpose()
    }
}
