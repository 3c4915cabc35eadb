//! One Tween component, or one step of a sequence, as values that are quick to sample.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3, Vec4};

use super::easing::{cosine, ease, overshoot_slope, sine};
use crate::math::facing::look_along;
use crate::protocol::components::pb_tween::Mode;
use crate::protocol::components::{self, TextureMovementType, Tween};
use crate::protocol::{Transform, unit};
use crate::simd::vec4;
use crate::simd::{Arithmetic, Portable};

/// Its values are functions of a share, which runs from 0 to 1 over the curve. A continuous curve's has no end.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Curve {
    /// Infinite if it goes on for ever.
    pub seconds: f64,
    /// The share that passes in a second, before easing.
    pub rate: f64,
    /// The protocol's number. Zero is linear.
    pub easing: u8,
    pub is_continuous: bool,
    pub position: Option<Line>,
    pub rotation: Option<Turn>,
    pub scale: Option<Line>,
    pub texture: Option<(TextureMovementType, Line)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub start: Vec3,
    pub change: Vec3,
    /// `start + change` may round to something else.
    end: Vec3,
}

/// The rotations `start * cos(angle * share) + across * sin(angle * share)`, which is a spherical interpolation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub start: [f32; 4],
    pub across: [f32; 4],
    /// In whole turns.
    pub angle: f32,
    end: [f32; 4],
}

/// What texture tweens have done to a material's offset and tiling.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::scene) struct TextureMotion([Option<(Vec2, bool)>; 2]);

impl TextureMotion {
    pub fn is_set(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    /// The offset and the tiling, given the material's own.
    pub fn apply(self, own: [Vec2; 2]) -> [Vec2; 2] {
        let moved = |index: usize, (value, is_added)| if is_added { own[index] + value } else { value };
        [0, 1].map(|index| self.0[index].map_or(own[index], |motion| moved(index, motion)))
    }
}

pub(super) fn is_continuous(tween: &Tween) -> bool {
    matches!(tween.mode, Some(Mode::MoveContinuous(_) | Mode::RotateContinuous(_) | Mode::TextureMoveContinuous(_)))
}

pub(super) fn seconds(tween: &Tween) -> f64 {
    let seconds = f64::from(tween.duration.max(0.0)) / 1000.0;
    if seconds == 0.0 && is_continuous(tween) { f64::INFINITY } else { seconds }
}

fn vector(vector: Option<components::Vector3>, absent: Vec3) -> Vec3 {
    vector.map_or(absent, |components::Vector3 { x, y, z }| Vec3::new(x, y, z))
}

fn flat(vector: Option<components::Vector2>) -> Vec3 {
    vector.map_or(Vec3::ZERO, |components::Vector2 { x, y }| Vec3::new(x, y, 0.0))
}

fn quaternion(rotation: Option<components::Quaternion>, absent: Quat) -> Quat {
    unit(rotation.map_or(absent, |components::Quaternion { x, y, z, w }| Quat::from_xyzw(x, y, z, w)))
}

impl Line {
    fn between(start: Vec3, end: Vec3) -> Self {
        Self { start, change: end - start, end }
    }

    fn moving(start: Vec3, direction: Vec3, speed: f32) -> Self {
        let change = direction.normalize_or_zero() * speed;
        Self { start, change, end: start + change }
    }

    fn at(&self, share: f32) -> Vec3 {
        if share == 1.0 { self.end } else { self.start + self.change * share }
    }
}

impl Turn {
    /// It takes the shorter way round.
    fn between(start: Quat, end: Quat) -> Self {
        let (from, to) = (Vec4::from(start), Vec4::from(if vec4::dot(start, end) < 0.0 { -end } else { end }));
        let across = to - from * vec4::dot(from, to);
        let angle = libm::atan2f(vec4::length(across), vec4::dot(from, to)) / TAU;
        Self { start: start.into(), across: vec4::normalize_or(across, Vec4::ZERO).into(), angle, end: end.into() }
    }

    /// A share of 1 is a whole revolution.
    fn about(axis: Vec3, start: Quat) -> Self {
        let across = Quat::from_vec4(axis.extend(0.0)) * start;
        Self { start: start.into(), across: across.into(), angle: 0.5, end: start.into() }
    }

    fn at(&self, share: f32) -> Quat {
        if share == 0.0 || share == 1.0 {
            return Quat::from_array(if share == 0.0 { self.start } else { self.end });
        }
        let angle = Portable.splat(self.angle * share);
        let [cosine, sine] = [cosine(Portable, angle), sine(Portable, angle)].map(|lanes| lanes.to_array()[0]);
        Quat::from_vec4(Vec4::from(self.start) * cosine + Vec4::from(self.across) * sine)
    }
}

impl Curve {
    /// `current` is the entity's Transform when the curve begins.
    pub fn new(tween: &Tween, current: &Transform) -> Self {
        let (seconds, is_continuous) = (seconds(tween), is_continuous(tween));
        let (rate, easing) = if is_continuous { (1.0, 0) } else { (1.0 / seconds, tween.easing_function() as u8) };
        let mut curve = Self { seconds, rate, easing, is_continuous, ..Self::default() };
        let line = |start, end, absent| Some(Line::between(vector(start, absent), vector(end, absent)));
        let turn = |start, end, absent| Some(Turn::between(quaternion(start, absent), quaternion(end, absent)));
        match tween.mode {
            Some(Mode::Move(path)) => {
                curve.position = line(path.start, path.end, Vec3::ZERO);
                let heading = curve.position.filter(|_| path.face_direction()).and_then(|line| look_along(line.change));
                curve.rotation = heading.map(|heading| Turn::between(heading, heading));
            }
            Some(Mode::Rotate(it)) => curve.rotation = turn(it.start, it.end, Quat::IDENTITY),
            Some(Mode::Scale(it)) => curve.scale = line(it.start, it.end, Vec3::ZERO),
            Some(Mode::MoveRotateScale(all)) => {
                curve.position = line(all.position_start, all.position_end, current.position);
                curve.rotation = turn(all.rotation_start, all.rotation_end, current.rotation);
                curve.scale = line(all.scale_start, all.scale_end, current.scale);
            }
            Some(Mode::MoveContinuous(it)) => {
                curve.position = Some(Line::moving(current.position, vector(it.direction, Vec3::ZERO), it.speed));
            }
            Some(Mode::RotateContinuous(spin)) => {
                let axis =
                    Some(quaternion(spin.direction, Quat::IDENTITY).xyz()).filter(|it| it.length_squared() >= 1e-6);
                curve.rotation = Some(Turn::about(axis.map_or(Vec3::Y, Vec3::normalize), unit(current.rotation)));
                curve.rate = f64::from(spin.speed) / 360.0;
            }
            Some(Mode::TextureMove(it)) => {
                curve.texture = Some((it.movement_type(), Line::between(flat(it.start), flat(it.end))));
            }
            Some(Mode::TextureMoveContinuous(it)) => {
                curve.texture = Some((it.movement_type(), Line::moving(Vec3::ZERO, flat(it.direction), it.speed)));
            }
            None => {}
        }
        curve
    }

    pub fn moves_transform(&self) -> bool {
        self.position.is_some() || self.rotation.is_some() || self.scale.is_some()
    }

    /// Whether only the fraction of the share counts. Dropping the rest keeps a long spin precise.
    pub fn wraps(&self) -> bool {
        self.is_continuous && self.rotation.is_some()
    }

    /// How far the share can be from the one at `seconds`, between two times on either side of that.
    pub fn share_spread(&self, seconds: f64, ends: [f64; 2]) -> f32 {
        let linear = ((ends[1] - ends[0]) / 2.0 * self.rate).abs() as f32;
        if self.easing == 0 || ends[0] == ends[1] {
            return if ends[0] == ends[1] { 0.0 } else { linear };
        }
        let of_ends = ends.map(|end| (self.share(end) - self.share(seconds)).abs());
        of_ends[0].max(of_ends[1]).max(linear * overshoot_slope(self.easing, ends.map(|end| (end * self.rate) as f32)))
    }

    fn share(&self, seconds: f64) -> f32 {
        match seconds * self.rate {
            share if self.wraps() => (share - share.floor()) as f32,
            share if self.is_continuous => share as f32,
            _ if seconds >= self.seconds => 1.0,
            _ if seconds <= 0.0 => 0.0,
            share if self.easing == 0 => share as f32,
            share => ease(Portable, self.easing, Portable.splat(share as f32)).to_array()[0],
        }
    }

    /// Sets what the curve moves to its value `seconds` after the start.
    pub fn sample(&self, seconds: f64, transform: &mut Transform, texture: &mut TextureMotion) {
        let share = self.share(seconds);
        transform.position = self.position.map_or(transform.position, |line| line.at(share));
        transform.rotation = self.rotation.map_or(transform.rotation, |turn| turn.at(share));
        transform.scale = self.scale.map_or(transform.scale, |line| line.at(share));
        if let Some((kind, line)) = self.texture {
            texture.0[usize::from(kind == TextureMovementType::TmtTiling)] =
                Some((line.at(share).truncate(), self.is_continuous));
        }
    }
}
