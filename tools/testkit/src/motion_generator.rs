//! Tweens and poses chosen by dice.

use metes::Pose;
use metes::components::pb_tween::Mode;
use metes::components::{Move, MoveContinuous, MoveRotateScale, Rotate, RotateContinuous, Scale};
use metes::components::{TextureMove, TextureMoveContinuous, Tween, TweenLoop, TweenSequence};
use metes::glam::{Quat, Vec3};

use super::dice::Dice;
use super::tweens::{self, pair, quaternion, vector};

fn floats<const N: usize>(dice: &mut Dice, low: f32, high: f32) -> [f32; N] {
    [(); N].map(|()| dice.between(low, high))
}

pub fn position(dice: &mut Dice) -> [f32; 3] {
    floats(dice, -4.0, 20.0)
}

/// It has either sign, so that a turn to it may be shorter either way.
pub fn rotation(dice: &mut Dice) -> Quat {
    Quat::from_scaled_axis(floats(dice, -2.0, 2.0).into()) * dice.pick(&[1.0, -1.0])
}

pub fn scale(dice: &mut Dice) -> [f32; 3] {
    if dice.below(2) == 0 { [1.0; 3] } else { floats(dice, 0.6, 1.4) }
}

pub fn pose(dice: &mut Dice) -> Pose {
    Pose { position: Vec3::from(position(dice)).into(), rotation: rotation(dice) }
}

/// Its times are whole milliseconds, as the frames' are, so that steps often end exactly on a frame.
pub fn tween(dice: &mut Dice) -> Tween {
    Tween {
        duration: dice.pick(&[0.0, 20.0, 100.0, 100.0, 400.0, 2000.0]),
        easing_function: dice.below(31) as i32,
        playing: dice.pick(&[None, None, None, Some(true), Some(false)]),
        current_time: dice.pick(&[None, None, None, Some(0.25), Some(1.0)]),
        mode: Some(mode(dice)),
    }
}

pub fn sequence(dice: &mut Dice) -> TweenSequence {
    let steps: Vec<_> = (0..dice.below(4)).map(|_| tween(dice)).collect();
    tweens::sequence(&steps, dice.pick(&[None, Some(TweenLoop::TlRestart), Some(TweenLoop::TlYoyo)]))
}

fn mode(dice: &mut Dice) -> Mode {
    let [start, end] = [(); 2].map(|()| vector(position(dice)));
    let movement_type = dice.pick(&[None, Some(0), Some(1)]);
    match dice.below(10) {
        0 | 1 => Mode::Move(Move { start, end, face_direction: dice.pick(&[None, Some(true)]) }),
        2 => Mode::Rotate(Rotate { start: quaternion(rotation(dice)), end: quaternion(rotation(dice)) }),
        3 => Mode::Scale(Scale { start: vector(scale(dice)), end: vector(scale(dice)) }),
        4 => Mode::MoveContinuous(MoveContinuous {
            direction: dice.pick(&[start, end, None]),
            speed: dice.between(-2.0, 2.0),
        }),
        5 => {
            let direction = quaternion(rotation(dice)).filter(|_| dice.below(4) > 0);
            Mode::RotateContinuous(RotateContinuous { direction, speed: dice.between(-400.0, 400.0) })
        }
        6 => Mode::TextureMove(TextureMove {
            start: pair(floats(dice, -2.0, 2.0)),
            end: pair(floats(dice, -2.0, 2.0)),
            movement_type,
        }),
        7 => {
            let (direction, speed) = (pair(floats(dice, -2.0, 2.0)), dice.between(-2.0, 2.0));
            Mode::TextureMoveContinuous(TextureMoveContinuous { direction, speed, movement_type })
        }
        _ => {
            let given = dice.byte();
            let is_given = |field: u8| given >> field & 1 == 1;
            Mode::MoveRotateScale(MoveRotateScale {
                position_start: start.filter(|_| is_given(0)),
                position_end: end.filter(|_| is_given(1)),
                rotation_start: quaternion(rotation(dice)).filter(|_| is_given(2)),
                rotation_end: quaternion(rotation(dice)).filter(|_| is_given(3)),
                scale_start: vector(scale(dice)).filter(|_| is_given(4)),
                scale_end: vector(scale(dice)).filter(|_| is_given(5)),
            })
        }
    }
}
