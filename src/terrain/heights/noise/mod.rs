//! Octaves of simplex noise, summed as rolling or as ridged land.

mod bounds;
mod simplex;

use glam::{DMat3, DQuat};

use self::simplex::{Lattice, SCALE, SHARPEST_BEND, STEEPEST, Simplex, WIDEST_SWING, shift};
use super::{HeightRange, HeightSource, MAX_HEIGHT, Points};
use crate::simd::{Arithmetic, Vector, WIDEST, WideKernel};
use crate::terrain::error::within;
use crate::terrain::{Shape, TerrainError};

/// What a ridged sum starts from. It sets how much of the range common peaks use.
const RIDGED_START: f32 = 0.6;

/// How octaves are summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NoiseKind {
    /// Rolling land, between `-height` and `height`.
    #[default]
    Fractal,
    /// Sharp crests and smooth valleys, between 0 and `height`. Each octave is weighted by the land under it.
    Ridged,
}

/// The parameters of a [`Noise`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseSettings {
    /// How octaves are summed.
    pub kind: NoiseKind,
    /// Each seed gives different land.
    pub seed: u32,
    /// About the distance from one of the largest hills to the next, in metres. Each octave halves it.
    pub wavelength: f64,
    /// The number of octaves, from 1 to 24.
    pub octaves: u8,
    /// Each octave's strength as a fraction of the one before, from 0 to 1.
    pub gain: f32,
    /// A bound on the heights, in metres.
    pub height: f32,
}

impl Default for NoiseSettings {
    fn default() -> Self {
        Self { kind: NoiseKind::Fractal, seed: 0, wavelength: 2000.0, octaves: 8, gain: 0.5, height: 100.0 }
    }
}

/// Noise in three dimensions, with exact slopes. It gives the same bits on every back end.
#[derive(Clone, Debug)]
pub struct Noise {
    settings: NoiseSettings,
    /// From metres to the lattice's axes, by rows.
    skew: [[f64; 3]; 3],
    /// From a gradient in the first octave's space to one in metres, by rows.
    to_slope: [[f32; 3]; 3],
    octaves: Vec<Octave>,
}

#[derive(Clone, Debug)]
struct Octave {
    seed: u32,
    shift: [u32; 3],
    strength: f32,
    frequency: f32,
}

/// Samples the octaves in turn, for one block of points.
struct Octaves<'a, L: Arithmetic> {
    left: &'a [Octave],
    lattice: Lattice<L>,
    simplex: Simplex<L>,
}

impl<'a, L: Arithmetic> Octaves<'a, L> {
    #[inline(always)]
    fn new(lanes: L, octaves: &'a [Octave], lattice: Lattice<L>) -> Self {
        Self { left: octaves, lattice, simplex: lattice.simplex(lanes, octaves[0].seed) }
    }

    #[inline(always)]
    fn next(&mut self, lanes: L) -> Option<(&'a Octave, L::Floats, Vector<L>)> {
        let (octave, simplex) = (self.left.split_off_first()?, self.simplex);
        if let Some(next) = self.left.first() {
            self.lattice = self.lattice.doubled(lanes, &octave.shift);
            self.simplex = self.lattice.simplex(lanes, next.seed);
        }
        let (noise, gradient) = simplex.sample(lanes);
        Some((octave, noise, gradient))
    }
}

impl Noise {
    /// Refuses an impossible setting.
    pub fn new(settings: NoiseSettings) -> Result<Self, TerrainError> {
        within("wavelength", settings.wavelength, 0.1..=1e9)?;
        within("octaves", settings.octaves, 1..=24)?;
        within("gain", settings.gain, 0.0..=1.0)?;
        within("height", settings.height, 0.0..=MAX_HEIGHT)?;

        // Knuth's 64-bit congruential generator. It is written out so that a seed always gives the same land.
        let mut state = u64::from(settings.seed).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut random = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 32) as u32
        };
        // A random rotation stops the lattice's planes from lining up with flat ground, and with other layers.
        let turn = DQuat::from_array([(); 4].map(|()| f64::from(random() as i32))).normalize();
        let to_noise = DMat3::from_quat(turn) / settings.wavelength;
        let skew = (DMat3::IDENTITY + DMat3::from_cols_array(&[1.0 / 3.0; 9])) * to_noise;
        let strengths = std::iter::successors(Some(1.0), |strength| Some(strength * settings.gain));
        let octaves = strengths.zip(0..settings.octaves).map(|(strength, octave)| Octave {
            seed: random(),
            shift: shift([(); 3].map(|()| random())),
            strength,
            frequency: (1u32 << octave) as f32,
        });
        let (skew, to_slope) = (skew.transpose().to_cols_array_2d(), to_noise.as_mat3().to_cols_array_2d());
        Ok(Self { settings, skew, to_slope, octaves: octaves.collect() })
    }

    /// The first octave's lattice for the block of points from `start`.
    #[inline(always)]
    fn lattice<L: Arithmetic>(&self, lanes: L, points: &Points, start: usize) -> Lattice<L> {
        let (mut block, tail) = ([&points.x[start..], &points.y[start..], &points.z[start..]], &mut None);
        if block[0].len() < L::WIDTH {
            block = tail.insert(block.map(padded)).each_ref().map(|values| &values[..]);
        }
        Lattice::new(lanes, &self.skew, block)
    }

    #[inline(always)]
    fn fractal<L: Arithmetic>(&self, lanes: L, lattice: Lattice<L>) -> (L::Floats, Vector<L>) {
        let (mut sum, mut slope) = (lanes.splat(0.0), Vector::splat(lanes, [0.0; 3]));
        let mut octaves = Octaves::new(lanes, &self.octaves, lattice);
        while let Some((octave, noise, gradient)) = octaves.next(lanes) {
            sum = sum + noise * lanes.splat(SCALE * octave.strength);
            slope = slope + gradient.scaled(lanes.splat(SCALE * octave.strength * octave.frequency));
        }
        (sum, slope)
    }

    #[inline(always)]
    fn ridged<L: Arithmetic>(&self, lanes: L, lattice: Lattice<L>) -> (L::Floats, Vector<L>) {
        let (zero, one) = (lanes.splat(0.0), lanes.splat(1.0));
        let (mut sum, mut slope) = (lanes.splat(RIDGED_START), Vector::splat(lanes, [0.0; 3]));
        let mut octaves = Octaves::new(lanes, &self.octaves, lattice);
        while let Some((octave, noise, gradient)) = octaves.next(lanes) {
            let ridge = lanes.positive_part(one - lanes.abs(noise) * lanes.splat(SCALE));
            let rate = 2.0 * SCALE * octave.strength * octave.frequency;
            let rate = lanes.select(lanes.less(noise, zero), lanes.splat(rate), lanes.splat(-rate));
            let growth = one + (ridge * ridge - lanes.splat(0.5)) * lanes.splat(octave.strength);
            slope = slope.scaled(growth) + gradient.scaled(sum * ridge * rate);
            sum = sum * growth;
        }
        // The cube widens valleys and sharpens peaks.
        (sum * sum * sum, slope.scaled(sum * sum * lanes.splat(3.0)))
    }

    /// A height and a slope for each lane. `x / sqrt(1 + x^2)` bounds the sum without flattening any peak.
    #[inline(always)]
    fn block<L: Arithmetic>(&self, lanes: L, lattice: Lattice<L>) -> (L::Floats, Vector<L>) {
        let (sum, slope) = match self.settings.kind {
            NoiseKind::Fractal => self.fractal(lanes, lattice),
            NoiseKind::Ridged => self.ridged(lanes, lattice),
        };
        let squeeze = lanes.splat(1.0) / lanes.sqrt(lanes.splat(1.0) + sum * sum);
        let scale = squeeze * lanes.splat(self.settings.height);
        let [x, y, z] = self.to_slope;
        let [x, y, z] = [Vector::splat(lanes, x), Vector::splat(lanes, y), Vector::splat(lanes, z)];
        (sum * scale, Vector([x.dot(slope), y.dot(slope), z.dot(slope)]).scaled(scale * squeeze * squeeze))
    }
}

impl HeightSource for Noise {
    fn range(&self) -> HeightRange {
        let max = self.settings.height;
        HeightRange { min: if self.settings.kind == NoiseKind::Ridged { 0.0 } else { -max }, max }
    }

    fn heights(&self, points: &Points, heights: &mut [f32]) {
        points.simd.run_wide(Sample { noise: self, points, outputs: [heights] });
    }

    fn heights_and_slopes(&self, points: &Points, heights: &mut [f32], [x, y, z]: [&mut [f32]; 3]) {
        points.simd.run_wide(Sample { noise: self, points, outputs: [heights, x, y, z] });
    }

    fn ranges(&self, points: &Points, radius: f64, lows: &mut [f32], highs: &mut [f32]) {
        points.simd.run_wide(bounds::Bounds { noise: self, points, radius, outputs: [lows, highs] });
    }

    /// Long octaves dip by their curvature, and short ones by no more than their whole swing.
    fn deepest_dip(&self, _: Shape, spacing: f64) -> f32 {
        let dips = self.octaves.iter().map(|octave| {
            let span = (spacing / self.settings.wavelength) as f32 * octave.frequency;
            let dip = |curvature: f32, swing: f32| octave.strength * (curvature * span * span / 8.0).min(swing);
            match self.settings.kind {
                NoiseKind::Fractal => dip(SHARPEST_BEND, WIDEST_SWING),
                // A crest's crease points up, so only the curve of its flanks counts. The squeezed cube of the sum
                // changes by at most 1.16 times the sum's relative change.
                NoiseKind::Ridged => {
                    dip(2.0 * (STEEPEST * STEEPEST + SHARPEST_BEND), 1.0) * 1.16 / (1.0 - octave.strength / 2.0)
                }
            }
        });
        dips.sum::<f32>() * self.settings.height
    }
}

/// Writes heights, and with four outputs their slopes too.
struct Sample<'a, const OUTPUTS: usize> {
    noise: &'a Noise,
    points: &'a Points<'a>,
    outputs: [&'a mut [f32]; OUTPUTS],
}

impl<const OUTPUTS: usize> WideKernel for Sample<'_, OUTPUTS> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(mut self, lanes: L) {
        let Points { x, y, z, .. } = *self.points;
        let length = x.len();
        assert!(y.len() == length && z.len() == length && self.outputs.iter().all(|output| output.len() == length));
        // Each block's lattice is made a block early, so that its long chain of conversions overlaps other work.
        let mut next = self.noise.lattice(lanes, self.points, 0);
        for start in (0..length).step_by(L::WIDTH) {
            let lattice = next;
            if start + L::WIDTH < length {
                next = self.noise.lattice(lanes, self.points, start + L::WIDTH);
            }
            let (height, Vector([dx, dy, dz])) = self.noise.block(lanes, lattice);
            for (output, values) in self.outputs.iter_mut().zip([height, dx, dy, dz]) {
                store(lanes, values, &mut output[start..]);
            }
        }
    }
}

/// Writes as many lanes as there is room for.
#[inline(always)]
fn store<L: Arithmetic>(lanes: L, values: L::Floats, out: &mut [f32]) {
    if out.len() >= L::WIDTH {
        return lanes.store_to(values, out);
    }
    let mut block = [0.0; WIDEST];
    lanes.store_to(values, &mut block);
    out.copy_from_slice(&block[..out.len()]);
}

fn padded(values: &[f64]) -> [f64; WIDEST] {
    let mut block = [0.0; WIDEST];
    block[..values.len()].copy_from_slice(values);
    block
}
