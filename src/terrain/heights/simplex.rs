//! Simplex noise (Perlin, 2001) with its gradient, on a fixed-point lattice.
//!
//! An `f32` position is half a metre coarse on the Earth. So a point is skewed once, in `f64`, and split into its cell
//! and a 30-bit fraction. The next octave is then a doubling of integers, which is exact: a height depends on the
//! point alone, whatever batch it is in, and no octave needs a floor or a skew of its own.

use crate::simd::{Arithmetic, Vector, WIDEST};

const FRACTION_BITS: u32 = 30;
/// Odd constants with well-mixed bits. A cell's hash is its dot product with these.
const AXIS_HASHES: [u32; 3] = [0x8DA6_B343, 0xD816_3841, 0xCB1A_B31F];
const SCRAMBLE: u32 = 0x2C1B_3C6D;
/// Brings the noise to a standard deviation near 0.4. Its gradients are signed words.
pub(super) const SCALE: f32 = 100.0 / (1u32 << 31) as f32;
/// Generous estimates of the scaled noise's range, gradient and second derivative. The tests check the dips they give.
pub(super) const WIDEST_SWING: f32 = 4.0;
pub(super) const STEEPEST: f32 = 14.0;
pub(super) const SHARPEST_BEND: f32 = 130.0;

/// A point for each lane, on one octave's lattice.
#[derive(Clone, Copy)]
pub(super) struct Lattice<L: Arithmetic> {
    cell_hash: L::Words,
    fractions: [L::Words; 3],
}

impl<L: Arithmetic> Lattice<L> {
    /// `skew` has a row for each axis of the lattice.
    #[inline(always)]
    pub fn new(lanes: L, skew: &[[f64; 3]; 3], [x, y, z]: [&[f64]; 3]) -> Self {
        // Adding these leaves the nearest integer, or the fraction, in the low bits of the mantissa.
        const TO_INTEGER: f64 = (3u64 << 51) as f64;
        const TO_FRACTION: f64 = (3u64 << (51 - FRACTION_BITS)) as f64 + 0.5;
        let (x, y, z) = (&x[..L::WIDTH], &y[..L::WIDTH], &z[..L::WIDTH]);
        let mut lattice = Self { cell_hash: lanes.splat_word(0), fractions: [lanes.splat_word(0); 3] };
        for (axis, row) in skew.iter().enumerate() {
            let (mut cells, mut fractions) = ([0; WIDEST], [0; WIDEST]);
            for lane in 0..L::WIDTH {
                let along = row[0] * x[lane] + row[1] * y[lane] + row[2] * z[lane];
                let cell = along + TO_INTEGER;
                cells[lane] = cell.to_bits() as u32;
                fractions[lane] = (along - (cell - TO_INTEGER) + TO_FRACTION).to_bits() as u32;
            }
            lattice.cell_hash = lattice.cell_hash + lanes.load_words(&cells) * lanes.splat_word(AXIS_HASHES[axis]);
            lattice.fractions[axis] = lanes.load_words(&fractions);
        }
        lattice
    }

    /// The lattice of twice the frequency, shifted so that octaves share no corners.
    #[inline(always)]
    pub fn doubled(self, lanes: L, shift: &[u32; 3]) -> Self {
        let mut next = Self { cell_hash: self.cell_hash + self.cell_hash, ..self };
        for axis in 0..3 {
            let sum = self.fractions[axis] + self.fractions[axis] + lanes.splat_word(shift[axis]);
            next.cell_hash =
                next.cell_hash + lanes.shift_right(sum, FRACTION_BITS) * lanes.splat_word(AXIS_HASHES[axis]);
            next.fractions[axis] = sum & lanes.splat_word((1 << FRACTION_BITS) - 1);
        }
        next
    }

    /// The noise before [`SCALE`], and its gradient in the unskewed space. The compiler drops a gradient that is
    /// unused.
    #[inline(always)]
    pub fn sample(self, lanes: L, seed: u32) -> (L::Floats, Vector<L>) {
        let [x, y, z] = self.fractions;
        let [x, y, z] = [lanes.signed_to_floats(x), lanes.signed_to_floats(y), lanes.signed_to_floats(z)];
        let (xy, yz, xz) = (lanes.at_most(y, x), lanes.at_most(z, y), lanes.at_most(z, x));
        let (yx, zy, zx) = (lanes.less(x, y), lanes.less(y, z), lanes.less(x, z));
        // The simplex runs from the cell's first corner along the largest axis, and reaches its last along the
        // smallest.
        let (to_second, second_hash) = step(lanes, [xy & xz, yx & yz, zx & zy]);
        let (to_last, last_hash) = step(lanes, [yx & zx, xy & zy, xz & yz]);

        let unskew = (x + y + z) * lanes.splat(1.0 / 6.0);
        let first = Vector([x - unskew, y - unskew, z - unskew]).scaled(lanes.splat(0.5f32.powi(FRACTION_BITS as i32)));
        let last = first - Vector::splat(lanes, [0.5; 3]);
        let hash = self.cell_hash + lanes.splat_word(seed);
        let far_hash =
            hash + lanes.splat_word(AXIS_HASHES[0].wrapping_add(AXIS_HASHES[1]).wrapping_add(AXIS_HASHES[2]));

        let a = corner(lanes, first, hash);
        let b = corner(lanes, first - to_second, hash + second_hash);
        let c = corner(lanes, last + to_last, far_hash - last_hash);
        let d = corner(lanes, last, far_hash);
        (a.0 + b.0 + c.0 + d.0, a.1 + b.1 + c.1 + d.1)
    }
}

/// One step along the axis whose mask is set: how far it goes unskewed, and what it adds to the hash.
#[inline(always)]
fn step<L: Arithmetic>(lanes: L, [x, y, z]: [L::Mask; 3]) -> (Vector<L>, L::Words) {
    let (along, beside) = (lanes.splat(5.0 / 6.0), lanes.splat(-1.0 / 6.0));
    let offset =
        Vector([lanes.select(x, along, beside), lanes.select(y, along, beside), lanes.select(z, along, beside)]);
    let hash = lanes.keep_words(x, lanes.splat_word(AXIS_HASHES[0]))
        + lanes.keep_words(y, lanes.splat_word(AXIS_HASHES[1]))
        + lanes.keep_words(z, lanes.splat_word(AXIS_HASHES[2]));
    (offset, hash)
}

/// A corner's contribution to the noise and to its gradient. A squared reach of 0.5 ends it at the simplex's far side.
#[inline(always)]
fn corner<L: Arithmetic>(lanes: L, offset: Vector<L>, hash: L::Words) -> (L::Floats, Vector<L>) {
    let hash = (hash ^ lanes.shift_right(hash, 16)) * lanes.splat_word(SCRAMBLE);
    let gradient = Vector([
        lanes.signed_to_floats(hash),
        lanes.signed_to_floats(lanes.shift_left(hash, 8)),
        lanes.signed_to_floats(lanes.shift_left(hash, 16)),
    ]);
    let ramp = gradient.dot(offset);
    let near = lanes.positive_part(lanes.splat(0.5) - offset.dot(offset));
    let squared = near * near;
    let weight = squared * squared;
    (weight * ramp, gradient.scaled(weight) - offset.scaled(squared * near * ramp * lanes.splat(8.0)))
}
