use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

use super::CACHE_LINE;

pub(crate) const LANES: usize = 8;
/// The greatest [`Arithmetic::WIDTH`].
pub(crate) const WIDEST: usize = 16;

/// The operations of a back end that mean the same at any width. Holding a value proves that the CPU has them.
pub(crate) trait Arithmetic: Copy {
    const WIDTH: usize;
    /// A bit for each lane.
    const ALL: u16 = u16::MAX >> (WIDEST - Self::WIDTH);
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
    /// Clamps negative lanes to zero. No lane may be NaN, and the sign of a zero is not defined.
    fn positive_part(self, values: Self::Floats) -> Self::Floats;
    /// No lane may be NaN, and the sign of a zero is not defined.
    fn min(self, left: Self::Floats, right: Self::Floats) -> Self::Floats;
    /// No lane may be NaN, and the sign of a zero is not defined.
    fn max(self, left: Self::Floats, right: Self::Floats) -> Self::Floats;
    /// The result is false where either side is NaN.
    fn less(self, left: Self::Floats, right: Self::Floats) -> Self::Mask;
    /// The result is false where either side is NaN.
    fn at_most(self, left: Self::Floats, right: Self::Floats) -> Self::Mask;
    fn select(self, mask: Self::Mask, set: Self::Floats, clear: Self::Floats) -> Self::Floats;

    fn splat_word(self, value: u32) -> Self::Words;
    /// Reads the start of the slice.
    fn load_words(self, values: &[u32]) -> Self::Words;
    fn shift_left(self, words: Self::Words, bits: u32) -> Self::Words;
    fn shift_right(self, words: Self::Words, bits: u32) -> Self::Words;
    /// The lesser and the greater of each pair. Words must be below 2^31.
    fn sort_words(self, left: Self::Words, right: Self::Words) -> [Self::Words; 2];
    /// The entry that each word's low two bits index. Those must not be 3.
    fn look_up(self, table: [u32; 3], indices: Self::Words) -> Self::Words;
    /// Reads each word as the bits of a float.
    fn bits_to_floats(self, words: Self::Words) -> Self::Floats;
    /// Reads each word as an `i32`, and rounds it to the nearest float.
    fn signed_to_floats(self, words: Self::Words) -> Self::Floats;

    /// Lane `n` becomes bit `n`.
    fn lane_bits(self, mask: Self::Mask) -> u16;
    /// Bit `n` becomes lane `n`.
    fn mask(self, bits: u16) -> Self::Mask;
    /// Every lane must hold a whole number from 0 to 2^24.
    fn indices(self, values: Self::Floats) -> [u32; WIDEST];
    /// Turns a row for each lane into four columns.
    fn columns<'a>(self, row_of_lane: impl Fn(usize) -> &'a [f32; 4]) -> [Self::Floats; 4];
    /// Turns the first records of the slice, one for each lane, into twelve columns.
    fn unpack(self, records: &[[[f32; 4]; 3]]) -> [[Self::Floats; 4]; 3];
    /// The inverse of [`Arithmetic::unpack`].
    fn pack(self, columns: [[Self::Floats; 4]; 3], records: &mut [[[f32; 4]; 3]]);

    /// Prefetches the cache line at `address`, if the back end can. The address need not be valid.
    fn prefetch_line(self, address: *const u8);

    #[inline(always)]
    fn prefetch_lines(self, address: *const u8, count: usize) {
        for line in 0..count {
            self.prefetch_line(address.wrapping_add(line * CACHE_LINE));
        }
    }

    /// Prefetches `items` in steps of one cache line. If they are not aligned, the last line may be missed.
    #[inline(always)]
    fn prefetch<T>(self, items: &[T]) {
        self.prefetch_lines(items.as_ptr().cast(), size_of_val(items).div_ceil(CACHE_LINE));
    }

    /// Prefetches an item that is no larger than a cache line. `index` may be out of bounds.
    #[inline(always)]
    fn prefetch_item<T>(self, items: &[T], index: usize) {
        let start = items.as_ptr().wrapping_add(index).cast::<u8>();
        self.prefetch_line(start);
        self.prefetch_line(start.wrapping_add(size_of::<T>() - 1));
    }
}

/// A back end of eight lanes, which is the width of the blocks that data is kept in.
pub(crate) trait Lanes: Arithmetic {
    fn load(self, values: &[f32; LANES]) -> Self::Floats;
    fn store(self, values: Self::Floats) -> [f32; LANES];

    /// [`Arithmetic::lane_bits`] as a byte.
    #[inline(always)]
    fn bits(self, mask: Self::Mask) -> u8 {
        self.lane_bits(mask) as u8
    }
}

/// Work to be compiled once for each back end.
///
/// `run` and all that it calls with lanes must be `#[inline(always)]`: a function or closure left out of line is
/// compiled without the back end's instructions, and pays a call for each operation.
pub(crate) trait Kernel {
    type Output;

    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

/// A [`Kernel`] whose data is not stored in blocks of eight, so that it can use the CPU's full width.
pub(crate) trait WideKernel {
    type Output;

    fn run<L: Arithmetic>(self, lanes: L) -> Self::Output;
}
