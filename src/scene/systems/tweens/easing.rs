//! Robert Penner's easing curves, with the constants that the protocol takes from easings.net.
//!
//! They use only arithmetic and square roots, so every back end and platform gives the same bits.

use std::f32::consts::{LN_2, TAU};
use std::sync::OnceLock;

use crate::protocol::components::Tween;
use crate::simd::{Arithmetic, Portable};

const OVERSHOOT: f32 = 1.70158;
/// Adding this to a small float and taking it away again rounds it to a whole number.
const ROUNDER: f32 = 12_582_912.0;
/// Each swing of a curve is many samples wide.
const SAMPLES: u16 = 1024;
const STEP: f32 = 1.0 / SAMPLES as f32;

/// How far along a tween is at `t`, from 0 to 1. Some curves go beyond both ends on the way.
///
/// `easing` is the protocol's number, from 1. After the linear one it lists each curve three times: in, out, and both.
#[inline(always)]
pub(super) fn ease<L: Arithmetic>(lanes: L, easing: u8, t: L::Floats) -> L::Floats {
    let [zero, half, one, two] = [lanes.splat(0.0), lanes.splat(0.5), lanes.splat(1.0), lanes.splat(2.0)];
    let (curve, direction) = ((easing - 1) / 3, (easing - 1) % 3);
    let is_first_half = lanes.less(t, half);
    let from_start = match direction {
        0 => t,
        1 => one - t,
        _ => two * lanes.select(is_first_half, t, one - t),
    };
    let eased = ease_in(lanes, curve, from_start, direction == 2);
    let eased = match direction {
        0 => eased,
        1 => one - eased,
        _ => lanes.select(is_first_half, eased * half, one - eased * half),
    };
    lanes.select(lanes.at_most(t, zero), zero, lanes.select(lanes.at_most(one, t), one, eased))
}

/// The steepest slope of a curve that may turn back between two values of `t`. It is 0 if it stays between its ends there.
pub(super) fn overshoot_slope(easing: u8, [first, last]: [f32; 2]) -> f32 {
    let slope = match (easing - 1) / 3 {
        3 => 23.0,
        4 | 9 => 6.0,
        _ => return 0.0,
    };
    let near = first.min(last) - STEP..=first.max(last) + STEP;
    if Extremes::of(easing).turns.iter().any(|turn| near.contains(turn)) { slope } else { 0.0 }
}

/// The least and the greatest share that a tween's easing reaches. They are 0 and 1 unless it overshoots.
pub(crate) fn eased_range(tween: &Tween) -> [f32; 2] {
    match tween.easing_function() as u8 {
        0 => [0.0, 1.0],
        easing => Extremes::of(easing).range,
    }
}

struct Extremes {
    range: [f32; 2],
    /// The curve turns back within a `STEP` of each of these values of `t`, and nowhere else.
    turns: Vec<f32>,
}

impl Extremes {
    fn of(easing: u8) -> &'static Self {
        static CACHE: [OnceLock<Extremes>; 32] = [const { OnceLock::new() }; 32];
        CACHE[usize::from(easing)].get_or_init(|| {
            let sample = |t| (t, ease(Portable, easing, Portable.splat(t)).to_array()[0]);
            let samples: Vec<_> = (0..=SAMPLES).map(|n| sample(f32::from(n) * STEP)).collect();
            let range = samples.iter().fold([0.0, 1.0], |[least, most], it| [it.1.min(least), it.1.max(most)]);
            let turns = samples.array_windows().filter(|[a, b, c]| (b.1 - a.1) * (c.1 - b.1) <= 0.0).map(|it| it[1].0);
            // The first and the last step may hide a jump.
            Self { range, turns: turns.chain([0.0, 1.0]).collect() }
        })
    }
}

/// Two curves have other constants when each is half of an ease in and out.
#[inline(always)]
fn ease_in<L: Arithmetic>(lanes: L, curve: u8, t: L::Floats, is_half: bool) -> L::Floats {
    let (one, square) = (lanes.splat(1.0), t * t);
    let exponent = lanes.splat(10.0) * (t - one);
    match curve {
        0 => square,
        1 => one - cosine(lanes, t * lanes.splat(0.25)),
        2 => exp2(lanes, exponent),
        3 => exp2(lanes, exponent) * cosine(lanes, exponent / lanes.splat(if is_half { 4.5 } else { 3.0 })),
        4 => one - bounce(lanes, one - t),
        5 => square * t,
        6 => square * square,
        7 => square * square * t,
        8 => one - lanes.sqrt(one - square),
        _ => square * (t + (t - one) * lanes.splat(OVERSHOOT * if is_half { 1.525 } else { 1.0 })),
    }
}

/// Four parabolas, each a quarter as deep as the last.
#[inline(always)]
fn bounce<L: Arithmetic>(lanes: L, t: L::Floats) -> L::Floats {
    let x = t * lanes.splat(2.75);
    let mut height = x * x;
    for (start, middle, depth) in [(1.0, 1.5, 0.25), (2.0, 2.25, 0.0625), (2.5, 2.625, 0.015625)] {
        let offset = x - lanes.splat(middle);
        height = lanes.select(lanes.less(x, lanes.splat(start)), height, offset * offset + lanes.splat(1.0 - depth));
    }
    height
}

/// For exponents from -10 to 0: a Taylor series for a sixteenth of the exponent, squared four times.
#[inline(always)]
fn exp2<L: Arithmetic>(lanes: L, exponent: L::Floats) -> L::Floats {
    let (x, one) = (exponent * lanes.splat(LN_2 / 16.0), lanes.splat(1.0));
    let mut power = one;
    for term in [7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0] {
        power = one + power * (x * lanes.splat(1.0 / term));
    }
    for _ in 0..4 {
        power = power * power;
    }
    power
}

/// The cosine of an angle in whole turns. It is within 3e-7 for a few turns either way.
#[inline(always)]
pub(super) fn cosine<L: Arithmetic>(lanes: L, turns: L::Floats) -> L::Floats {
    let within_half = turns - ((turns + lanes.splat(ROUNDER)) - lanes.splat(ROUNDER));
    // A Taylor series for the sine of the angle that is left to a quarter turn.
    let (x, one) = ((lanes.splat(0.25) - lanes.abs(within_half)) * lanes.splat(TAU), lanes.splat(1.0));
    let mut series = one;
    for divisor in [110.0, 72.0, 42.0, 20.0, 6.0] {
        series = one - series * (x * x * lanes.splat(1.0 / divisor));
    }
    x * series
}

#[inline(always)]
pub(super) fn sine<L: Arithmetic>(lanes: L, turns: L::Floats) -> L::Floats {
    cosine(lanes, turns - lanes.splat(0.25))
}
