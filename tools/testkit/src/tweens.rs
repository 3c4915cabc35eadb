//! Tween components, written briefly.

use metes::components::pb_tween::Mode;
use metes::components::{Move, Quaternion, Scale, Tween, TweenLoop, TweenSequence, Vector2, Vector3};
use metes::glam::Quat;

pub fn vector([x, y, z]: [f32; 3]) -> Option<Vector3> {
    Some(Vector3 { x, y, z })
}

pub fn pair([x, y]: [f32; 2]) -> Option<Vector2> {
    Some(Vector2 { x, y })
}

pub fn quaternion(rotation: Quat) -> Option<Quaternion> {
    let [x, y, z, w] = rotation.to_array();
    Some(Quaternion { x, y, z, w })
}

pub fn one_second(mode: Mode) -> Tween {
    Tween { duration: 1000.0, mode: Some(mode), ..Tween::default() }
}

/// Moves along X for a second, at Y = 1 and Z = 8.
pub fn slide(from: f32, to: f32) -> Tween {
    one_second(Mode::Move(Move { start: vector([from, 1.0, 8.0]), end: vector([to, 1.0, 8.0]), face_direction: None }))
}

/// Scales every axis for a second.
pub fn grow(from: f32, to: f32) -> Tween {
    one_second(Mode::Scale(Scale { start: vector([from; 3]), end: vector([to; 3]) }))
}

pub fn sequence(steps: &[Tween], repeat: Option<TweenLoop>) -> TweenSequence {
    TweenSequence { sequence: steps.to_vec(), r#loop: repeat.map(Into::into) }
}
