//! A camera that falls from orbit to the ground.

use glam::DVec3;

use crate::{Camera, Shape, TerrainSettings};

const LAST_ALTITUDE: f64 = 2.0;

/// The camera at a `fraction` of the way, from 0 to 1. Its speed follows its altitude, and it levels out as it lands.
pub fn camera(terrain: &TerrainSettings, fraction: f64) -> Camera {
    let (Shape::Flat { size: first_altitude } | Shape::Planet { radius: first_altitude }) = terrain.shape;
    let altitude = first_altitude * (LAST_ALTITUDE / first_altitude).powf(fraction);
    let position = DVec3::new(0.0, altitude, -altitude);
    let (down, ahead) = (1.0 - fraction).sin_cos();
    Camera::looking_at(position, position + DVec3::new(0.0, -down, ahead), DVec3::Y)
}
