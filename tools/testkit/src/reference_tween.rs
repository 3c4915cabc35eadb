//! One entity's Tween and TweenSequence, played step by step in f64.

use std::f64::consts::PI;

use metes::components::pb_tween::Mode;
use metes::components::{Quaternion, Tween, TweenLoop, TweenSequence, TweenStateStatus, Vector2, Vector3};
use metes::glam::{DQuat, DVec2, DVec3};

use super::reference_motion::{Local, look_along};

/// The offset and the tiling that the trials' materials have of their own.
pub const OWN_TEXTURE: [DVec2; 2] = [DVec2::new(0.25, 0.5), DVec2::new(2.0, 3.0)];

#[derive(Clone, Default)]
pub struct ReferenceTween {
    pub tween: Option<Tween>,
    sequence: Option<TweenSequence>,
    pub texture: [Option<DVec2>; 2],
    /// The last frame's values hang on rounding: a curve jumps there, or a turn is as short either way round.
    pub is_uncertain: bool,
    /// The milliseconds played, once it has begun.
    elapsed: Option<f64>,
    /// How many steps have ended in all passes, and how long they took.
    ended: (usize, f64),
    /// The Transform that each step found when it first began.
    found: Vec<Local>,
    is_completed: bool,
    is_toggled: bool,
}

impl ReferenceTween {
    pub fn set_tween(&mut self, tween: Option<Tween>) {
        let before = std::mem::replace(&mut self.tween, tween);
        let is_toggled = before.zip(tween).is_some_and(|(before, tween)| {
            before.playing != tween.playing && before == Tween { playing: before.playing, ..tween }
        });
        match is_toggled && !self.is_sequence() {
            true => self.is_toggled = true,
            false => self.set_sequence(self.sequence.clone()),
        }
    }

    pub fn set_sequence(&mut self, sequence: Option<TweenSequence>) {
        *self = Self { tween: self.tween, sequence, ..Self::default() };
    }

    pub fn status(&self) -> Option<TweenStateStatus> {
        self.tween.map(|tween| match (self.is_completed, tween.playing == Some(false) && !self.is_sequence()) {
            (true, _) => TweenStateStatus::TsCompleted,
            (false, true) => TweenStateStatus::TsPaused,
            (false, false) => TweenStateStatus::TsActive,
        })
    }

    pub fn play(&mut self, milliseconds: f64, local: &mut Option<Local>) {
        let (is_toggled, is_active) =
            (std::mem::take(&mut self.is_toggled), self.status() == Some(TweenStateStatus::TsActive));
        self.is_uncertain = false;
        let Some(tween) = self.tween.filter(|_| !self.is_completed) else { return };
        let elapsed = match self.elapsed {
            None if self.is_sequence() => 0.0,
            None => f64::from(tween.duration * tween.current_time()),
            Some(elapsed) if is_active => elapsed + milliseconds,
            Some(elapsed) if is_toggled => elapsed,
            Some(_) => return,
        };
        self.elapsed = Some(elapsed);

        let steps = if self.is_sequence() { self.sequence_steps() } else { vec![tween] };
        let repeats = self.is_sequence() && steps.iter().any(|step| step.duration > 0.0);
        let repeat = self.sequence.as_ref().and_then(|it| it.r#loop.map(|_| it.r#loop())).filter(|_| repeats);
        loop {
            let (pass, position) = (self.ended.0 / steps.len(), self.ended.0 % steps.len());
            if pass > 0 && repeat.is_none() {
                self.is_completed = true;
                return;
            }
            if pass > 0
                && position == 0
                && repeat == Some(TweenLoop::TlRestart)
                && self.has_just_looped(elapsed, milliseconds)
            {
                (0..steps.len()).rev().for_each(|index| self.sample(&steps[index], index, Time::Start, local));
            }
            let is_reversed = repeat == Some(TweenLoop::TlYoyo) && pass % 2 == 1;
            let index = if is_reversed { steps.len() - 1 - position } else { position };
            if index == self.found.len() {
                self.found.push(local.unwrap_or_default());
            }
            let (step, time) = (&steps[index], elapsed - self.ended.1);
            let duration = f64::from(step.duration);
            if time < duration || duration == 0.0 && is_continuous(step) {
                self.is_uncertain |= time == 0.0 && (7..=12).contains(&step.easing_function);
                return self.sample(step, index, Time::At(if is_reversed { duration - time } else { time }), local);
            }
            self.sample(step, index, if is_reversed { Time::Start } else { Time::End }, local);
            self.ended = (self.ended.0 + 1, self.ended.1 + duration);
        }
    }

    fn has_just_looped(&self, elapsed: f64, milliseconds: f64) -> bool {
        self.ended.1 > elapsed - milliseconds
    }

    fn sequence_steps(&self) -> Vec<Tween> {
        let steps = self.tween.iter().chain(self.sequence.iter().flat_map(|it| &it.sequence));
        steps.filter(|step| !is_continuous(step)).copied().collect()
    }

    fn is_sequence(&self) -> bool {
        self.sequence.is_some() && !self.sequence_steps().is_empty()
    }

    fn sample(&mut self, step: &Tween, index: usize, time: Time, local: &mut Option<Local>) {
        let (found, duration) = (self.found[index], f64::from(step.duration));
        let (share, seconds) = match time {
            Time::Start => (0.0, 0.0),
            Time::At(time) => (ease(step.easing_function, time / duration), time / 1000.0),
            Time::End => (1.0, duration / 1000.0),
        };
        let line = |start, end, absent| vector(start, absent).lerp(vector(end, absent), share);
        let mut turn = |start, end, absent| {
            let (start, end) = (quaternion(start, absent), quaternion(end, absent));
            self.is_uncertain |= start.dot(end).abs() < 1e-4;
            let change = start.conjugate() * if start.dot(end) < 0.0 { -end } else { end };
            let angle = 2.0 * change.xyz().length().atan2(change.w);
            start * DQuat::from_scaled_axis(change.xyz().normalize_or_zero() * angle * share)
        };
        let mut moved = local.unwrap_or_default();
        match step.mode.expect("the trial gives each tween a mode") {
            Mode::Move(it) => {
                moved.position = line(it.start, it.end, DVec3::ZERO);
                let heading = vector(it.end, DVec3::ZERO) - vector(it.start, DVec3::ZERO);
                if it.face_direction() && heading != DVec3::ZERO {
                    moved.rotation = look_along(heading);
                }
            }
            Mode::Rotate(it) => moved.rotation = turn(it.start, it.end, DQuat::IDENTITY),
            Mode::Scale(it) => moved.scale = line(it.start, it.end, DVec3::ZERO),
            Mode::MoveRotateScale(it) => {
                moved.position = line(it.position_start, it.position_end, found.position);
                moved.rotation = turn(it.rotation_start, it.rotation_end, found.rotation);
                moved.scale = line(it.scale_start, it.scale_end, found.scale);
            }
            Mode::MoveContinuous(it) => {
                let velocity = vector(it.direction, DVec3::ZERO).normalize_or_zero() * f64::from(it.speed);
                moved.position = found.position + velocity * seconds;
            }
            Mode::RotateContinuous(it) => {
                let axis = quaternion(it.direction, DQuat::IDENTITY).xyz();
                self.is_uncertain |= (axis.length() - 1e-3).abs() < 1e-6;
                let axis = if axis.length() < 1e-3 { DVec3::Y } else { axis.normalize() };
                moved.rotation =
                    DQuat::from_axis_angle(axis, (f64::from(it.speed) * seconds).to_radians()) * found.rotation;
            }
            Mode::TextureMove(it) => {
                self.texture[it.movement_type() as usize] = Some(pair(it.start).lerp(pair(it.end), share));
                return;
            }
            Mode::TextureMoveContinuous(it) => {
                let (kind, velocity) =
                    (it.movement_type() as usize, pair(it.direction).normalize_or_zero() * f64::from(it.speed));
                self.texture[kind] = Some(OWN_TEXTURE[kind] + velocity * seconds);
                return;
            }
        }
        *local = Some(moved);
    }
}

/// A time within a step. One of no length still has a start and an end.
#[derive(Clone, Copy)]
enum Time {
    Start,
    At(f64),
    End,
}

fn is_continuous(tween: &Tween) -> bool {
    matches!(tween.mode, Some(Mode::MoveContinuous(_) | Mode::RotateContinuous(_) | Mode::TextureMoveContinuous(_)))
}

fn vector(vector: Option<Vector3>, absent: DVec3) -> DVec3 {
    vector.map_or(absent, |Vector3 { x, y, z }| [x, y, z].map(f64::from).into())
}

fn pair(pair: Option<Vector2>) -> DVec2 {
    pair.map_or(DVec2::ZERO, |Vector2 { x, y }| [x, y].map(f64::from).into())
}

fn quaternion(rotation: Option<Quaternion>, absent: DQuat) -> DQuat {
    rotation.map_or(absent, |Quaternion { x, y, z, w }| DQuat::from_array([x, y, z, w].map(f64::from)).normalize())
}

/// The protocol's easing function with this number.
pub fn ease(easing: i32, t: f64) -> f64 {
    if easing == 0 || t <= 0.0 || t >= 1.0 {
        return t;
    }
    let curve = |t| curves(t)[(easing as usize - 1) / 3];
    match (easing - 1) % 3 {
        0 => curve(t)[0],
        1 => 1.0 - curve(1.0 - t)[0],
        _ if t < 0.5 => curve(t)[1],
        _ => 1.0 - curve(1.0 - t)[1],
    }
}

/// Each curve's ease in, and the first half of its ease in and out, in their usual closed forms.
fn curves(t: f64) -> [[f64; 2]; 10] {
    let bounce = |t: f64| {
        let (shift, lift) = [(0.0, 0.0), (1.5, 0.75), (2.25, 0.9375), (2.625, 0.984375)]
            [[1.0, 2.0, 2.5].iter().filter(|&&end| t >= end / 2.75).count()];
        7.5625 * (t - shift / 2.75).powi(2) + lift
    };
    let (c1, c2, u) = (1.70158, 1.70158 * 1.525, 2.0 * t);
    let power = |n| [t.powi(n), 2f64.powi(n - 1) * t.powi(n)];
    [
        power(2),
        [1.0 - (t * PI / 2.0).cos(), (1.0 - (PI * t).cos()) / 2.0],
        [(10.0 * t - 10.0).exp2(), (20.0 * t - 10.0).exp2() / 2.0],
        [
            -(10.0 * t - 10.0).exp2() * ((10.0 * t - 10.75) * 2.0 * PI / 3.0).sin(),
            -(20.0 * t - 10.0).exp2() * ((20.0 * t - 11.125) * 2.0 * PI / 4.5).sin() / 2.0,
        ],
        [1.0 - bounce(1.0 - t), (1.0 - bounce(1.0 - u)) / 2.0],
        power(3),
        power(4),
        power(5),
        [1.0 - (1.0 - t * t).sqrt(), (1.0 - (1.0 - u * u).sqrt()) / 2.0],
        [(c1 + 1.0) * t.powi(3) - c1 * t * t, u * u * ((c2 + 1.0) * u - c2) / 2.0],
    ]
}
