//! The calls by which a scene acts on the primary player: moves, emotes, and the camera of a test.

use glam::{DVec3, Quat};
use serde_json::Value;

use crate::{Emote, Pose};

pub(super) enum Action {
    Move(Move),
    Emote(Emote),
    /// In the scene's coordinates.
    Camera(Pose),
}

/// The argument of `movePlayerTo`, in the scene's coordinates.
pub(super) struct Move {
    pub goal: DVec3,
    pub camera_target: Option<DVec3>,
    pub avatar_target: Option<DVec3>,
    pub seconds: f64,
}

impl Action {
    /// Gives `None` if the call is not an action.
    pub fn parse(name: &str, request: &Value) -> Option<Result<Self, &'static str>> {
        let vector = |key: &str| match ["x", "y", "z"].map(|axis| request[key][axis].as_f64()) {
            [Some(x), Some(y), Some(z)] => Some(DVec3::new(x, y, z)),
            _ => None,
        };
        let emote = |key: &str| {
            let urn = request[key].as_str().ok_or("the call names no emote")?.to_owned();
            Ok(Self::Emote(Emote { urn, looping: request["loop"] == true }))
        };
        let move_to = |goal| {
            let (camera_target, avatar_target) = (vector("cameraTarget"), vector("avatarTarget"));
            Self::Move(Move {
                goal,
                camera_target,
                avatar_target,
                seconds: request["duration"].as_f64().unwrap_or(0.0),
            })
        };
        if name == "Testing.setCameraTransform" {
            let [x, y, z, w] =
                ["x", "y", "z", "w"].map(|axis| request["rotation"][axis].as_f64().unwrap_or(0.0) as f32);
            let rotation = crate::protocol::unit(Quat::from_xyzw(x, y, z, w));
            let pose = vector("position").map(|position| Self::Camera(Pose { position, rotation }));
            return Some(pose.ok_or("setCameraTransform needs a position whose x, y and z are finite numbers"));
        }
        Some(match name.strip_prefix("RestrictedActions.")? {
            "movePlayerTo" => vector("newRelativePosition")
                .map(move_to)
                .ok_or("movePlayerTo needs a newRelativePosition whose x, y and z are finite numbers"),
            "triggerEmote" => emote("predefinedEmote"),
            "triggerSceneEmote" => emote("src"),
            _ => return None,
        })
    }
}
