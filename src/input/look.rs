//! Turning the player and the camera, for a program that plays a scene and has no controls of its own.

use glam::DVec3;

use super::{Input, Pointer};
use crate::math::facing::look_along;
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
            let rotation = look_along((point - position).as_vec3()).unwrap_or_default();
            players.set_camera(Pose { position, rotation })?;
        }
        if let Some((id, time, pose)) = player
            && let Some(rotation) = look_along((point - pose.position).as_vec3().with_y(0.0))
        {
            players.update(id, PlayerUpdate::Move { time, pose: Pose { rotation, ..pose } })?;
        }
        Ok(())
    }
}
