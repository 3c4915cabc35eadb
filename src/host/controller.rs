//! Moves the primary player and the camera as scenes ask.

use glam::DVec3;
use serde_json::json;

use super::Call;
use super::actions::{Action, Move};
use crate::math::facing::look_along;
use crate::{Entity, Parcel, PlayerUpdate, Players, Pose, SceneId, World};

/// Carries out scenes' actions. There is one primary player, so one move is under way at a time.
#[derive(Default)]
pub(super) struct PlayerController {
    moving: Option<ActiveMove>,
}

struct ActiveMove {
    call: Call,
    from: DVec3,
    to: Pose,
    seconds: f64,
    elapsed: f64,
    /// Where the player was last put. If they are elsewhere, they have moved themselves, which ends the move.
    last: DVec3,
}

impl PlayerController {
    /// As in the official client, a scene can act only on a player who stands in it, and keeps them in it.
    pub fn perform(&mut self, world: &mut World, action: Action, call: Call) {
        let player = world.players().by_entity(Entity::PLAYER).map(|player| (player.id(), player.pose()));
        let player = player.filter(|(_, pose)| contains(world, call.scene, pose.position));
        let (Some((id, pose)), Ok(origin)) = (player, world.scene(call.scene).map(|scene| scene.origin())) else {
            return finish(call, false);
        };
        match action {
            Action::Emote(emote) => finish(call, world.players_mut().update(id, PlayerUpdate::Emote(emote)).is_ok()),
            Action::Camera(Pose { position, rotation }) => {
                finish(call, world.players_mut().set_camera(Pose { position: origin + position, rotation }).is_ok());
            }
            Action::Move(Move { goal, .. }) if !contains(world, call.scene, origin + goal) => finish(call, false),
            Action::Move(Move { goal, camera_target, avatar_target, seconds }) => {
                let (from, players) = (pose.position, world.players_mut());
                let facing = avatar_target
                    .or(camera_target)
                    .and_then(|target| look_along((target - goal).as_vec3().with_y(0.0)));
                if let Some(camera) = players.camera()
                    && let Some(target) = camera_target
                    && let Some(rotation) = look_along((target - goal - (camera.position - from)).as_vec3())
                {
                    // The position is unchanged and the rotation is finite, so this cannot fail.
                    let _ = players.set_camera(Pose { rotation, ..camera });
                }
                let to = Pose { position: origin + goal, rotation: facing.unwrap_or(pose.rotation) };
                if let Some(replaced) =
                    self.moving.replace(ActiveMove { call, from, to, seconds, elapsed: 0.0, last: from })
                {
                    finish(replaced.call, false);
                }
                self.advance(players, 0.0);
            }
        }
    }

    pub fn advance(&mut self, players: &mut Players, dt: f64) {
        let Some(mut active) = self.moving.take() else { return };
        active.elapsed += dt;
        let has_arrived = active.elapsed >= active.seconds;
        let position = match has_arrived {
            true => active.to.position,
            false => active.from.lerp(active.to.position, active.elapsed / active.seconds),
        };
        let has_moved = place(players, active.last, Pose { position, ..active.to }).is_some();
        if has_moved && !has_arrived {
            self.moving = Some(ActiveMove { last: position, ..active });
        } else {
            finish(active.call, has_moved);
        }
    }

    /// Ends the scene's move, if it has one under way.
    pub fn cancel(&mut self, scene: SceneId) {
        self.moving.take_if(|active| active.call.scene == scene);
    }
}

/// Moves the primary player, if they are still at `from`, and takes the camera along.
fn place(players: &mut Players, from: DVec3, pose: Pose) -> Option<()> {
    let player = players.by_entity(Entity::PLAYER).filter(|player| player.pose().position == from)?;
    players.update(player.id(), PlayerUpdate::Move { time: player.next_sample_time(), pose }).ok()?;
    if let Some(camera) = players.camera() {
        players.set_camera(Pose { position: pose.position + (camera.position - from), ..camera }).ok()?;
    }
    Some(())
}

/// A global scene contains every position.
fn contains(world: &World, scene: SceneId, position: DVec3) -> bool {
    world.scene_at(Parcel::under(position)) == Some(scene) || world.scene(scene).is_ok_and(|it| it.land().is_none())
}

fn finish(call: Call, success: bool) {
    call.resolve(json!({ "success": success }));
}
