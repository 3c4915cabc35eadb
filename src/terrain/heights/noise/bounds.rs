//! Bounds on noise near a point, by interval arithmetic over its octaves.

use super::simplex::{SCALE, SHARPEST_BEND, WIDEST_SWING};
use super::{Noise, NoiseKind, Octaves, RIDGED_START, store};
use crate::simd::{Arithmetic, WideKernel};
use crate::terrain::Points;

/// Covers the rounding of an octave.
const SLACK: f32 = 1e-5;

/// Writes the lows and the highs.
pub(super) struct Bounds<'a> {
    pub noise: &'a Noise,
    pub points: &'a Points<'a>,
    pub radius: f64,
    pub outputs: [&'a mut [f32]; 2],
}

impl WideKernel for Bounds<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(mut self, lanes: L) {
        let (settings, one) = (self.noise.settings, lanes.splat(1.0));
        let is_ridged = settings.kind == NoiseKind::Ridged;
        for start in (0..self.points.x.len()).step_by(L::WIDTH) {
            let mut sums = [lanes.splat(if is_ridged { RIDGED_START } else { 0.0 }); 2];
            let mut octaves = Octaves::new(lanes, &self.noise.octaves, self.noise.lattice(lanes, self.points, start));
            while let Some((octave, noise, gradient)) = octaves.next(lanes) {
                // Within `span` of the point, the octave strays by no more than its slope there and its bend allow.
                let span = ((self.radius / settings.wavelength) as f32 * octave.frequency).min(1.0);
                let (noise, gradient) = (noise * lanes.splat(SCALE), gradient.scaled(lanes.splat(SCALE * span)));
                let stray = lanes.sqrt(gradient.dot(gradient)) + lanes.splat(SHARPEST_BEND * span * span / 2.0 + SLACK);
                let (strength, peak) = (lanes.splat(octave.strength), lanes.splat(WIDEST_SWING / 2.0));
                if is_ridged {
                    let from_crest = [lanes.abs(noise) + stray, lanes.positive_part(lanes.abs(noise) - stray)];
                    for (sum, from_crest) in sums.iter_mut().zip(from_crest) {
                        let ridge = lanes.positive_part(one - from_crest);
                        *sum = *sum * (one + (ridge * ridge - lanes.splat(0.5)) * strength);
                    }
                } else {
                    sums[0] = sums[0] + (lanes.positive_part(noise - stray + peak) - peak) * strength;
                    sums[1] = sums[1] + (peak - lanes.positive_part(peak - noise - stray)) * strength;
                }
            }
            for (output, sum) in self.outputs.iter_mut().zip(sums) {
                let sum = if is_ridged { sum * sum * sum } else { sum };
                store(lanes, sum / lanes.sqrt(one + sum * sum) * lanes.splat(settings.height), &mut output[start..]);
            }
        }
    }
}
