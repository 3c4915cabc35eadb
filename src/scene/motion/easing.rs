//! Robert Penner's easing curves, with the constants that the protocol takes from easings.net.

use std::f32::consts::{FRAC_PI_2, TAU};

use crate::protocol::pb::EasingFunction as Easing;

const OVERSHOOT: f32 = 1.70158;

/// How far along a tween is at `t`, from 0 to 1. Some curves go beyond both ends on the way.
pub(super) fn ease(easing: Easing, t: f32) -> f32 {
    if t <= 0.0 || t >= 1.0 || easing == Easing::EfLinear {
        return t.clamp(0.0, 1.0);
    }
    // After the linear one, the protocol lists each curve three times: in, out, and both.
    let (curve, direction) = ((easing as i32 - 1) / 3, (easing as i32 - 1) % 3);
    match direction {
        0 => ease_in(curve, t, false),
        1 => 1.0 - ease_in(curve, 1.0 - t, false),
        _ if t < 0.5 => ease_in(curve, 2.0 * t, true) / 2.0,
        _ => 1.0 - ease_in(curve, 2.0 - 2.0 * t, true) / 2.0,
    }
}

/// Two curves have other constants when each is half of an ease in and out.
fn ease_in(curve: i32, t: f32, is_half: bool) -> f32 {
    let exponential = (10.0 * t - 10.0).exp2();
    match curve {
        0 => t * t,
        1 => 1.0 - (t * FRAC_PI_2).cos(),
        2 => exponential,
        3 => exponential * ((10.0 * t - 10.0) * TAU / if is_half { 4.5 } else { 3.0 }).cos(),
        4 => 1.0 - bounce(1.0 - t),
        5..=7 => t.powi(curve - 2),
        8 => 1.0 - (1.0 - t * t).sqrt(),
        _ => t * t * (t + (t - 1.0) * OVERSHOOT * if is_half { 1.525 } else { 1.0 }),
    }
}

/// Four parabolas, each a quarter as deep as the last.
fn bounce(t: f32) -> f32 {
    let (middle, depth) = match t * 2.75 {
        ..1.0 => (0.0, 1.0),
        ..2.0 => (1.5, 0.25),
        ..2.5 => (2.25, 0.0625),
        _ => (2.625, 0.015625),
    };
    (t * 2.75 - middle).powi(2) + 1.0 - depth
}
