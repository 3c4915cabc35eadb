//! Rotations that face a direction. They take no trigonometry, so every platform and back end gives the same bits.

use glam::{Quat, Vec3};

use crate::protocol::unit;
use crate::simd::{Arithmetic, Portable};

/// The part of a rotation that is about its own +Z.
pub(crate) fn roll_of(rotation: Quat) -> Quat {
    let (sine, cosine) = ((rotation * Vec3::X).y, (rotation * Vec3::Y).y);
    let [sine, cosine] = half_angle(Portable, Portable.splat(sine), Portable.splat(cosine)).map(|it| it.to_array()[0]);
    Quat::from_xyzw(0.0, 0.0, sine, cosine)
}

/// The rotation that points +Z along `direction` and keeps +Y up.
pub(crate) fn look_along(direction: Vec3) -> Option<Quat> {
    let direction = direction.try_normalize()?.to_array().map(|value| Portable.splat(value));
    Some(unit(Quat::from_array(look_along_lanes(Portable, direction).map(|part| part.to_array()[0]))))
}

/// The result is not normalised. It is the identity where there is no direction.
#[inline(always)]
pub(crate) fn look_along_lanes<L: Arithmetic>(lanes: L, [x, y, z]: [L::Floats; 3]) -> [L::Floats; 4] {
    let [yaw_sine, yaw_cosine] = half_angle(lanes, x, z);
    let [pitch_sine, pitch_cosine] = half_angle(lanes, lanes.splat(0.0) - y, lanes.sqrt(x * x + z * z));
    let roll = lanes.splat(0.0) - yaw_sine * pitch_sine;
    [yaw_cosine * pitch_sine, yaw_sine * pitch_cosine, roll, yaw_cosine * pitch_cosine]
}

/// A multiple of the sine and cosine of half an angle, from any multiple of its own.
#[inline(always)]
fn half_angle<L: Arithmetic>(lanes: L, sine: L::Floats, cosine: L::Floats) -> [L::Floats; 2] {
    let (zero, one, length) = (lanes.splat(0.0), lanes.splat(1.0), lanes.sqrt(sine * sine + cosine * cosine));
    let is_angle = lanes.less(zero, length) & lanes.less(length, lanes.splat(f32::INFINITY));
    let (sine, cosine) = (lanes.select(is_angle, sine / length, zero), lanes.select(is_angle, cosine / length, one));
    // Each form loses its precision where the other has most.
    let is_obtuse = lanes.less(cosine, zero);
    [lanes.select(is_obtuse, one - cosine, sine), lanes.select(is_obtuse, sine, one + cosine)]
}
