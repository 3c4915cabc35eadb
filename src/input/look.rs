//! Turning the player and the camera, for a program that plays a scene and has no controls of its own.

use glam::{DVec3, Quat};

use super::{Input, Pointer};
use crate::math::rotation::from_yaw_and_pitch;
use crate::{Entity, PlayerError, PlayerUpdate, Pose};

/// How far above the player's feet [`Input::look_at`] puts the camera, in metres.
pub const EYE_HEIGHT: f64 = 1.6;

impl Input<'_> {
    /// Turns the primary player and the camera to a point in the world, and points where the camera does.
    ///
    /// The camera is put at `from`, or else at the player's eyes.
    pub fn look_at(&mut self, point: DVec3, from: Option<DVec3>) -> Result<(), PlayerError> {
        self.set_pointer(Pointer::Camera);
        let players = self.world.players_mut();
        let player = players.by_entity(Entity::PLAYER).map(|it| (it.id(), it.next_sample_time(), it.pose()));
        let eyes = player.map(|(.., pose)| pose.position + DVec3::Y * EYE_HEIGHT);
        if let Some(position) = from.or(eyes).or(players.camera().map(|camera| camera.position)) {
            players.set_camera(Pose { position, rotation: look_along(point - position).unwrap_or_default() })?;
        }
        if let Some((id, time, pose)) = player
            && let Some(rotation) = look_along((point - pose.position).with_y(0.0))
        {
            players.update(id, PlayerUpdate::Move { time, pose: Pose { rotation, ..pose } })?;
        }
        Ok(())
    }
}

/// The rotation without roll that turns +Z to `direction`.
pub(crate) fn look_along(direction: DVec3) -> Option<Quat> {
    let DVec3 { x, y, z } = direction.try_normalize()?;
    Some(from_yaw_and_pitch(libm::atan2(x, z) as f32, -libm::asin(y.clamp(-1.0, 1.0)) as f32))
}
