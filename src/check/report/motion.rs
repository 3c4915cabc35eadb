//! The clips, tweens and billboards that take an entity outside.

use std::fmt;

use glam::Vec3;

use super::short_name;
use crate::EntityRef;
use crate::scene::Motion;

/// A motion at the moment when it takes a part furthest out. It displays as a phrase, such as
/// `at 1.50 s of clip "Open"`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MotionReport {
    /// What moves the part, and how far that has got.
    pub motion: Motion,
    /// The name of the clip, cut to 200 characters.
    pub clip_name: Option<String>,
    /// Whether it belongs to an ancestor of the entity that is outside.
    pub is_inherited: bool,
}

impl MotionReport {
    pub(in crate::check) fn new(entity: EntityRef, motion: Motion) -> Self {
        let (clip_name, owner) = match motion {
            Motion::Clip { clip, .. } => {
                (entity.model().and_then(|it| it.clips()[clip as usize].name.as_deref()), None)
            }
            Motion::Tween { entity, .. } | Motion::Billboard { entity, .. } => (None, Some(entity)),
        };
        Self { motion, clip_name: clip_name.map(short_name), is_inherited: owner.is_some_and(|it| it != entity.id()) }
    }
}

impl fmt::Display for MotionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whose = |entity| if self.is_inherited { format!("entity {entity}'s") } else { "its".to_owned() };
        match (self.motion, &self.clip_name) {
            (Motion::Clip { time, .. }, Some(name)) => write!(f, "at {time:.2} s of clip \"{name}\""),
            (Motion::Clip { clip, time }, None) => write!(f, "at {time:.2} s of clip {clip}"),
            (Motion::Tween { entity, step: None, time }, _) => write!(f, "at {time:.2} s of {} tween", whose(entity)),
            (Motion::Tween { entity, step: Some(step), time }, _) => {
                write!(f, "at {time:.2} s of step {} of {} tween sequence", step + 1, whose(entity))
            }
            (Motion::Billboard { entity, towards }, _) => {
                write!(f, "when {} billboard faces {}", whose(entity), direction(towards))
            }
        }
    }
}

fn direction(towards: Vec3) -> String {
    const POINTS: [&str; 8] =
        ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];
    let eighths = libm::atan2f(towards.x, towards.z) / std::f32::consts::FRAC_PI_4;
    let point = POINTS[(eighths.round() as i32).rem_euclid(8) as usize];
    let slope = if towards.y > 0.0 { "up" } else { "down" };
    match towards.y.abs() {
        0.97.. => slope.to_owned(),
        0.35.. => format!("{point} and {slope}"),
        _ => point.to_owned(),
    }
}
