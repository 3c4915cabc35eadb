use std::f32::consts::FRAC_PI_3;

use glam::camera::lh::proj::directx::perspective_infinite_reverse;
use glam::{DMat3, DQuat, DVec3, Mat4, Quat};

use crate::protocol::Pose;

/// A perspective camera. Unrotated, it looks along +Z, with +Y up and +X to the right. It has no near or far plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The position in world space.
    pub position: DVec3,
    /// The orientation, as a unit quaternion.
    pub rotation: Quat,
    /// The vertical field of view, in radians.
    pub vertical_fov: f32,
    /// The image's width divided by its height.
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
    /// A default camera at `position` that faces `target`, with its up axis as near to `up` as possible.
    pub fn looking_at(position: DVec3, target: DVec3, up: DVec3) -> Self {
        let forward = (target - position).normalize_or(DVec3::Z);
        let right = up.cross(forward).try_normalize().or(DVec3::X.reject_from_normalized(forward).try_normalize());
        let right = right.unwrap_or(DVec3::Z);
        let rotation = DQuat::from_mat3(&DMat3::from_cols(right, forward.cross(right), forward));
        Self { position, rotation: rotation.normalize().as_quat(), ..Self::default() }
    }

    /// The camera's position and rotation, for [`Players::set_camera`](crate::Players::set_camera).
    pub fn pose(&self) -> Pose {
        Pose { position: self.position, rotation: self.rotation }
    }

    /// The matrix from camera-relative world space to clip space. Its sides match the camera's
    /// [`Frustum`](super::Frustum).
    ///
    /// Y is up in the image. Depth is 1 at `near` metres ahead, and 0 at infinity.
    pub fn view_projection(&self, near: f32) -> Mat4 {
        let view = Mat4::from_quat(self.rotation.normalize().inverse());
        perspective_infinite_reverse(self.vertical_fov, self.aspect, near) * view
    }
}
