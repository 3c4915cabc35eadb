//! Simplex noise (Perlin, 2001) with its gradient, on a fixed-point lattice.
//!
//! An `f32` position is half a metre coarse on the Earth. So a point is skewed once, in `f64`, and split into its cell
//! and a 30-bit fraction. The next octave is then a doubling of integers, which is exact: a height depends on the
//! point alone, whatever batch it is in, and no octave needs a floor or a skew of its own.
//!
//! The low two bits of each fraction hold the number of its axis. So no two are equal, and the greatest and the least
//! of them index small tables of the simplex's corners, which takes no comparison and no mask.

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

/// Makes a shift for [`Lattice::doubled`] out of random bits. It leaves each fraction the number of its axis.
pub(super) fn shift(random: [u32; 3]) -> [u32; 3] {
    [0, 1, 2].map(|axis| random[axis] >> 2 & !3 | (axis as u32).wrapping_neg() & 3)
}

/// A point for each lane, on one octave's lattice.
#[derive(Clone, Copy)]
pub(super) struct Lattice<L: Arithmetic> {
    cell_hash: L::Words,
    fractions: [L::Words; 3],
    scramble: L::Words,
}

impl<L: Arithmetic> Lattice<L> {
    /// `skew` has a row for each axis of the lattice.
    #[inline(always)]
    pub fn new(lanes: L, skew: &[[f64; 3]; 3], [x, y, z]: [&[f64]; 3]) -> Self {
        // Adding these leaves the nearest integer, or the fraction, in the low bits of the mantissa.
        const TO_INTEGER: f64 = (3u64 << 51) as f64;
        const TO_FRACTION: f64 = (3u64 << (51 - FRACTION_BITS)) as f64 + 0.5;
        let (x, y, z) = (&x[..L::WIDTH], &y[..L::WIDTH], &z[..L::WIDTH]);
        // If the compiler knows this factor, it turns each shift of a product into another, slower multiplication.
        let scramble = lanes.splat_word(std::hint::black_box(SCRAMBLE));
        let mut lattice = Self { cell_hash: lanes.splat_word(0), fractions: [lanes.splat_word(0); 3], scramble };
        for (axis, row) in skew.iter().enumerate() {
            let (mut cells, mut fractions) = ([0; WIDEST], [0; WIDEST]);
            for lane in 0..L::WIDTH {
                let along = row[0] * x[lane] + row[1] * y[lane] + row[2] * z[lane];
                let cell = along + TO_INTEGER;
                cells[lane] = cell.to_bits() as u32;
                fractions[lane] = (along - (cell - TO_INTEGER) + TO_FRACTION).to_bits() as u32;
            }
            lattice.cell_hash = lattice.cell_hash + lanes.load_words(&cells) * lanes.splat_word(AXIS_HASHES[axis]);
            let fractions = lanes.load_words(&fractions) & lanes.splat_word((1 << FRACTION_BITS) - 4);
            lattice.fractions[axis] = fractions + lanes.splat_word(axis as u32);
        }
        lattice
    }

    /// The lattice of twice the frequency, shifted so that octaves share no corners. See [`shift`].
    #[inline(always)]
    pub fn doubled(self, lanes: L, shift: &[u32; 3]) -> Self {
        let mut next = Self { cell_hash: self.cell_hash + self.cell_hash, ..self };
        for axis in 0..3 {
            let sum = self.fractions[axis] + self.fractions[axis] + lanes.splat_word(shift[axis]);
            let carried = [0, AXIS_HASHES[axis], AXIS_HASHES[axis].wrapping_mul(2)];
            next.cell_hash = next.cell_hash + lanes.look_up(carried, lanes.shift_right(sum, FRACTION_BITS));
            next.fractions[axis] = sum & lanes.splat_word((1 << FRACTION_BITS) - 1);
        }
        next
    }

    /// Finds the simplex that each point is in.
    #[inline(always)]
    pub fn simplex(self, lanes: L, seed: u32) -> Simplex<L> {
        let [x, y, z] = self.fractions;
        // The simplex runs from the cell's first corner along the largest axis, and reaches its last along the
        // smallest.
        let [low, high] = lanes.sort_words(x, y);
        let (smallest, largest) = (lanes.sort_words(low, z)[0], lanes.sort_words(high, z)[1]);
        let [x, y, z] = [lanes.signed_to_floats(x), lanes.signed_to_floats(y), lanes.signed_to_floats(z)];

        let unskew = (x + y + z) * lanes.splat(1.0 / 6.0);
        let first = Vector([x - unskew, y - unskew, z - unskew]).scaled(lanes.splat(0.5f32.powi(FRACTION_BITS as i32)));
        let hash = self.cell_hash + lanes.splat_word(seed);
        let far_hash = AXIS_HASHES[0].wrapping_add(AXIS_HASHES[1]).wrapping_add(AXIS_HASHES[2]);
        let third_hashes = [
            far_hash.wrapping_sub(AXIS_HASHES[0]),
            far_hash.wrapping_sub(AXIS_HASHES[1]),
            far_hash.wrapping_sub(AXIS_HASHES[2]),
        ];

        let hashes = [
            self.scrambled(lanes, hash),
            self.scrambled(lanes, hash + lanes.look_up(AXIS_HASHES, largest)),
            self.scrambled(lanes, hash + lanes.look_up(third_hashes, smallest)),
            self.scrambled(lanes, hash + lanes.splat_word(far_hash)),
        ];
        Simplex { first, smallest, largest, hashes }
    }

    #[inline(always)]
    fn scrambled(self, lanes: L, hash: L::Words) -> L::Words {
        (hash ^ lanes.shift_right(hash, 16)) * self.scramble
    }
}

/// The first half of an octave's work. It is done beside the second half of the octave before, because either half
/// alone is a chain of results that would leave the CPU's units idle.
#[derive(Clone, Copy)]
pub(super) struct Simplex<L: Arithmetic> {
    /// The offset from the first corner.
    first: Vector<L>,
    smallest: L::Words,
    largest: L::Words,
    hashes: [L::Words; 4],
}

impl<L: Arithmetic> Simplex<L> {
    /// The noise before [`SCALE`], and its gradient in the unskewed space. The compiler drops a gradient that is
    /// unused.
    #[inline(always)]
    pub fn sample(self, lanes: L) -> (L::Floats, Vector<L>) {
        let Self { first, smallest, largest, hashes } = self;
        let a = corner(lanes, first, hashes[0]);
        let b = corner(lanes, first - step(lanes, largest, 5.0 / 6.0, -1.0 / 6.0), hashes[1]);
        let c = corner(lanes, first - step(lanes, smallest, -1.0 / 3.0, 2.0 / 3.0), hashes[2]);
        let d = corner(lanes, first - Vector::splat(lanes, [0.5; 3]), hashes[3]);
        (a.0 + b.0 + c.0 + d.0, a.1 + b.1 + c.1 + d.1)
    }
}

/// A vector that is `along` on the axis of a fraction, and `beside` on the others.
#[inline(always)]
fn step<L: Arithmetic>(lanes: L, fraction: L::Words, along: f32, beside: f32) -> Vector<L> {
    let (along, beside) = (along.to_bits(), beside.to_bits());
    Vector([
        lanes.bits_to_floats(lanes.look_up([along, beside, beside], fraction)),
        lanes.bits_to_floats(lanes.look_up([beside, along, beside], fraction)),
        lanes.bits_to_floats(lanes.look_up([beside, beside, along], fraction)),
    ])
}

/// A corner's contribution to the noise and to its gradient. A squared reach of 0.5 ends it at the simplex's far side.
#[inline(always)]
fn corner<L: Arithmetic>(lanes: L, offset: Vector<L>, hash: L::Words) -> (L::Floats, Vector<L>) {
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
