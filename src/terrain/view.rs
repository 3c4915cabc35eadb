use std::f32::consts::PI;

use super::TerrainError;
use super::error::within;
use super::settings::check_position;
use crate::math::Camera;

/// The camera and the culling options by which terrain nodes are selected and culled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The camera whose position sets the level of detail, and whose mask chooses the layers.
    pub camera: Camera,
    /// Another camera to cull from, so that `camera` can move away and show what was culled.
    pub cull_from: Option<Camera>,
    /// Whether to cull the nodes behind a planet's horizon.
    pub horizon_culling: bool,
    /// Whether to cull the nodes outside the frustum.
    pub frustum_culling: bool,
}

impl From<Camera> for View {
    /// Turns both kinds of culling on.
    fn from(camera: Camera) -> Self {
        Self { camera, cull_from: None, horizon_culling: true, frustum_culling: true }
    }
}

impl View {
    /// The camera that is used for culling.
    pub fn culling_camera(&self) -> &Camera {
        self.cull_from.as_ref().unwrap_or(&self.camera)
    }
}

impl Camera {
    /// Rejects a camera that is not finite, or whose field of view or aspect ratio is impossible.
    pub fn check(&self) -> Result<(), TerrainError> {
        check_position("the camera's position", self.position)?;
        within("the length of the camera's rotation", self.rotation.length(), 0.99..=1.01)?;
        within("the camera's vertical_fov", self.vertical_fov, 1e-6..=PI - 1e-3)?;
        within("the camera's aspect", self.aspect, 1e-5..=1e5)
    }
}
