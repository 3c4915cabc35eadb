use glam::{Quat, Vec3};

use super::billboards::look_along;
use super::easing::ease;
use crate::protocol::pb::pb_tween::Mode;
use crate::protocol::pb::{self, PbTween, PbTweenState, TweenStateStatus as Status};
use crate::protocol::{Transform, unit};

/// A Tween component as it plays.
#[derive(Debug)]
pub(super) struct Tween {
    spec: PbTween,
    /// Seconds played.
    elapsed: f64,
    /// The entity's Transform when it began, from which a continuous one counts.
    origin: Option<Transform>,
}

fn vector(vector: Option<pb::Vector3>) -> Vec3 {
    vector.map_or(Vec3::ZERO, |pb::Vector3 { x, y, z }| Vec3::new(x, y, z))
}

fn quaternion(rotation: Option<pb::Quaternion>) -> Quat {
    rotation.map_or(Quat::IDENTITY, |pb::Quaternion { x, y, z, w }| unit(Quat::from_xyzw(x, y, z, w)))
}

impl Tween {
    /// A change of `playing` alone pauses or resumes `former`. Any other starts afresh.
    pub fn new(spec: PbTween, former: Option<Self>) -> Self {
        let is_toggled = |former: &Self| {
            former.spec.playing != spec.playing && PbTween { playing: spec.playing, ..former.spec } == spec
        };
        match former.filter(is_toggled) {
            Some(former) => Self { spec, ..former },
            None => {
                let fresh = Self { spec, elapsed: 0.0, origin: None };
                Self {
                    elapsed: fresh.seconds().unwrap_or(0.0) * f64::from(spec.current_time()).clamp(0.0, 1.0).max(0.0),
                    ..fresh
                }
            }
        }
    }

    /// `None` if it goes on for ever.
    fn seconds(&self) -> Option<f64> {
        let seconds = f64::from(self.spec.duration.max(0.0)) / 1000.0;
        let is_continuous = matches!(
            self.spec.mode,
            Some(Mode::MoveContinuous(_) | Mode::RotateContinuous(_) | Mode::TextureMoveContinuous(_))
        );
        (seconds.is_finite() && (seconds > 0.0 || !is_continuous)).then_some(seconds)
    }

    fn progress(&self) -> f32 {
        // Frames' times do not add up exactly, and that must not cost one more frame.
        self.seconds()
            .map_or(0.0, |seconds| if self.elapsed + 1e-6 >= seconds { 1.0 } else { (self.elapsed / seconds) as f32 })
    }

    pub fn status(&self) -> Status {
        match self.spec.playing {
            _ if self.progress() == 1.0 => Status::TsCompleted,
            Some(false) => Status::TsPaused,
            _ => Status::TsActive,
        }
    }

    pub fn state(&self) -> PbTweenState {
        PbTweenState { state: self.status().into(), current_time: self.progress() }
    }

    /// Plays on by `dt` seconds, except in the frame in which it begins, and gives the Transform if it moves that.
    pub fn advance(&mut self, dt: f64, mut transform: Transform) -> Option<Transform> {
        if self.origin.is_some() && self.status() == Status::TsActive {
            self.elapsed = (self.elapsed + dt).min(self.seconds().unwrap_or(f64::INFINITY));
        }
        let origin = *self.origin.get_or_insert(transform);
        let share = ease(self.spec.easing_function(), self.progress());
        let between = |start, end| vector(start).lerp(vector(end), share);
        let turned = |start, end| quaternion(start).slerp(quaternion(end), share);
        match self.spec.mode? {
            Mode::Move(path) => {
                transform.position = between(path.start, path.end);
                let heading = look_along(vector(path.end) - vector(path.start)).filter(|_| path.face_direction());
                transform.rotation = heading.unwrap_or(transform.rotation);
            }
            Mode::Rotate(turn) => transform.rotation = turned(turn.start, turn.end),
            Mode::Scale(growth) => transform.scale = between(growth.start, growth.end),
            Mode::MoveRotateScale(all) => {
                transform.position = between(all.position_start, all.position_end);
                transform.rotation = turned(all.rotation_start, all.rotation_end);
                transform.scale = between(all.scale_start, all.scale_end);
            }
            Mode::MoveContinuous(drift) => {
                let metres = f64::from(drift.speed) * self.elapsed;
                transform.position = origin.position + vector(drift.direction).normalize_or_zero() * metres as f32;
            }
            Mode::RotateContinuous(spin) => {
                let degrees = f64::from(spin.speed) * self.elapsed % 360.0;
                let axis = Some(quaternion(spin.direction).xyz()).filter(|axis| axis.length_squared() >= 1e-6);
                let axis = axis.map_or(Vec3::Y, Vec3::normalize);
                transform.rotation = Quat::from_axis_angle(axis, degrees.to_radians() as f32) * unit(origin.rotation);
            }
            Mode::TextureMove(_) | Mode::TextureMoveContinuous(_) => return None,
        }
        Some(transform)
    }
}
