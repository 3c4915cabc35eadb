use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

pub(crate) const LANES: usize = 8;
/// The greatest [`Arithmetic::WIDTH`].
pub(crate) const WIDEST: usize = 16;

/// The operations of a back end that mean the same at any width. Holding a value proves that the CPU has them.
pub(crate) trait Arithmetic: Copy {
    const WIDTH: usize;
    type Floats: Copy
        + Add<Output = Self::Floats>
        + Sub<Output = Self::Floats>
        + Mul<Output = Self::Floats>
        + Div<Output = Self::Floats>;
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask>;
    /// Lanes of `u32`, whose arithmetic wraps.
    type Words: Copy
        + Add<Output = Self::Words>
        + Sub<Output = Self::Words>
        + Mul<Output = Self::Words>
        + BitAnd<Output = Self::Words>
        + BitXor<Output = Self::Words>;

    fn splat(self, value: f32) -> Self::Floats;
    /// Reads the start of the slice.
    fn load_from(self, values: &[f32]) -> Self::Floats;
    /// Writes the start of the slice.
    fn store_to(self, values: Self::Floats, out: &mut [f32]);
    fn abs(self, values: Self::Floats) -> Self::Floats;
    fn sqrt(self, values: Self::Floats) -> Self::Floats;
    /// Zero where a lane is negative. No lane may be NaN, and the sign of a zero is not defined.
    fn positive_part(self, values: Self::Floats) -> Self::Floats;
    /// False where either side is NaN.
    fn less(self, left: Self::Floats, right: Self::Floats) -> Self::Mask;
    /// False where either side is NaN.
    fn at_most(self, left: Self::Floats, right: Self::Floats) -> Self::Mask;
    fn select(self, mask: Self::Mask, set: Self::Floats, clear: Self::Floats) -> Self::Floats;

    fn splat_word(self, value: u32) -> Self::Words;
    /// Reads the start of the slice.
    fn load_words(self, values: &[u32]) -> Self::Words;
    fn shift_left(self, words: Self::Words, bits: u32) -> Self::Words;
    fn shift_right(self, words: Self::Words, bits: u32) -> Self::Words;
    /// Zero where the mask is clear.
    fn keep_words(self, mask: Self::Mask, words: Self::Words) -> Self::Words;
    /// Reads each word as an `i32`, and rounds it to the nearest float.
    fn signed_to_floats(self, words: Self::Words) -> Self::Floats;
}

/// A back end of eight lanes, which is the width of the blocks that data is kept in.
pub(crate) trait Lanes: Arithmetic {
    fn load(self, values: &[f32; LANES]) -> Self::Floats;
    fn store(self, values: Self::Floats) -> [f32; LANES];
    /// Lane `n` becomes bit `n`.
    fn bits(self, mask: Self::Mask) -> u8;
    fn mask(self, bits: u8) -> Self::Mask;
    /// Every lane must hold a whole number from 0 to 2^24.
    fn indices(self, values: Self::Floats) -> [u32; LANES];
    /// Turns a row for each lane into four columns.
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [Self::Floats; 4];
    /// The inverse of [`Lanes::columns`].
    fn rows(self, columns: [Self::Floats; 4]) -> [[f32; 4]; LANES];
    /// Starts to bring the cache lines of `value` nearer, if the back end can.
    fn prefetch<T>(self, value: &T);
}

/// Work to be compiled once for each back end.
///
/// `run` and all that it calls with lanes must be `#[inline(always)]`: a function or closure left out of line is
/// compiled without the back end's instructions, and pays a call for each operation.
pub(crate) trait Kernel {
    type Output;

    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

/// A [`Kernel`] whose data has no width of its own, so that it can use all that the CPU has.
pub(crate) trait WideKernel {
    type Output;

    fn run<L: Arithmetic>(self, lanes: L) -> Self::Output;
}
