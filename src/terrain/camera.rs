use std::f32::consts::{FRAC_PI_3, PI};

use glam::camera::lh::proj::directx::perspective_infinite_reverse;
use glam::{DMat3, DQuat, DVec3, Mat4, Quat};

use super::TerrainError;
use super::error::within;
use super::settings::check_position;
use crate::protocol::Pose;

/// A perspective camera. Unrotated, it looks along +Z, with +Y up and +X to the right. It has no near or far plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// In the world.
    pub position: DVec3,
    /// Of unit length.
    pub rotation: Quat,
    /// From the bottom of the picture to its top, in radians.
    pub vertical_fov: f32,
    /// The picture's width over its height.
    pub aspect: f32,
    /// Bit `n` shows render layer `n`.
    pub layers: u32,
}

impl Default for Camera {
    fn default() -> Self {
        let position = DVec3::new(0.0, 2.0, 0.0);
        Self { position, rotation: Quat::IDENTITY, vertical_fov: FRAC_PI_3, aspect: 16.0 / 9.0, layers: u32::MAX }
    }
}

impl Camera {
    /// The default lens, at `position` and facing `target`, with the picture's top as near to `up` as it can be.
    pub fn looking_at(position: DVec3, target: DVec3, up: DVec3) -> Self {
        let forward = (target - position).normalize_or(DVec3::Z);
        let right = up.cross(forward).try_normalize().or(DVec3::X.reject_from_normalized(forward).try_normalize());
        let right = right.unwrap_or(DVec3::Z);
        let rotation = DQuat::from_mat3(&DMat3::from_cols(right, forward.cross(right), forward));
        Self { position, rotation: rotation.normalize().as_quat(), ..Self::default() }
    }

    /// Where it is, for [`Players::set_camera`](crate::Players::set_camera).
    pub fn pose(&self) -> Pose {
        Pose { position: self.position, rotation: self.rotation }
    }

    /// From a position relative to the camera's, along the world's axes, to clip space. Its sides are those that cull.
    ///
    /// Y is up in the picture. Depth is 1 at `near` metres ahead, and 0 at infinity.
    pub fn view_projection(&self, near: f32) -> Mat4 {
        let view = Mat4::from_quat(self.rotation.normalize().inverse());
        perspective_infinite_reverse(self.vertical_fov, self.aspect, near) * view
    }

    /// Refuses a camera that is not finite, or whose lens is impossible.
    pub fn check(&self) -> Result<(), TerrainError> {
        check_position("the camera's position", self.position)?;
        within("the length of the camera's rotation", self.rotation.length(), 0.99..=1.01)?;
        within("the camera's vertical_fov", self.vertical_fov, 1e-6..=PI - 1e-3)?;
        within("the camera's aspect", self.aspect, 1e-5..=1e5)
    }
}

/// What terrain is chosen and culled for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Detail follows its position, and its mask chooses the layers.
    pub camera: Camera,
    /// Culls as this camera sees, so that `camera` can fly out and look at the result.
    pub cull_from: Option<Camera>,
    /// Leaves out what a planet hides of itself.
    pub horizon_culling: bool,
    /// Leaves out what is beyond the picture's edges.
    pub frustum_culling: bool,
}

impl From<Camera> for View {
    /// With both kinds of culling.
    fn from(camera: Camera) -> Self {
        Self { camera, cull_from: None, horizon_culling: true, frustum_culling: true }
    }
}

impl View {
    /// The camera that culls.
    pub fn culling_camera(&self) -> &Camera {
        self.cull_from.as_ref().unwrap_or(&self.camera)
    }
}
