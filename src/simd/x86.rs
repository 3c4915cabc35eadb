//! The arithmetic of AVX2 and of AVX-512, which differ only in width.

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, f32x8, f32x16, i32x8, i32x16, mask32x8, mask32x16, u32x8, u32x16};

use super::Arithmetic;

macro_rules! arithmetic {
    ($level:ty, $width:literal, $floats:ident, $mask:ident, $words:ident, $signed:ident) => {
        impl Arithmetic for $level {
            const WIDTH: usize = $width;
            type Floats = $floats<Self>;
            type Mask = $mask<Self>;
            type Words = $words<Self>;

            #[inline(always)]
            fn splat(self, value: f32) -> Self::Floats {
                $floats::splat(self, value)
            }

            #[inline(always)]
            fn abs(self, values: Self::Floats) -> Self::Floats {
                values.abs()
            }

            #[inline(always)]
            fn sqrt(self, values: Self::Floats) -> Self::Floats {
                values.sqrt()
            }

            #[inline(always)]
            fn positive_part(self, values: Self::Floats) -> Self::Floats {
                values.max($floats::splat(self, 0.0))
            }

            #[inline(always)]
            fn less(self, left: Self::Floats, right: Self::Floats) -> Self::Mask {
                left.simd_lt(right)
            }

            #[inline(always)]
            fn at_most(self, left: Self::Floats, right: Self::Floats) -> Self::Mask {
                left.simd_le(right)
            }

            #[inline(always)]
            fn select(self, mask: Self::Mask, set: Self::Floats, clear: Self::Floats) -> Self::Floats {
                mask.select(set, clear)
            }

            #[inline(always)]
            fn splat_word(self, value: u32) -> Self::Words {
                $words::splat(self, value)
            }

            #[inline(always)]
            fn load_words(self, values: &[u32]) -> Self::Words {
                $words::from_slice(self, &values[..Self::WIDTH])
            }

            #[inline(always)]
            fn shift_left(self, words: Self::Words, bits: u32) -> Self::Words {
                words << bits
            }

            #[inline(always)]
            fn shift_right(self, words: Self::Words, bits: u32) -> Self::Words {
                words >> bits
            }

            #[inline(always)]
            fn keep_words(self, mask: Self::Mask, words: Self::Words) -> Self::Words {
                mask.select(words, $words::splat(self, 0))
            }

            #[inline(always)]
            fn signed_to_floats(self, words: Self::Words) -> Self::Floats {
                words.bitcast::<$signed<Self>>().to_float()
            }

            #[inline(always)]
            fn load_from(self, values: &[f32]) -> Self::Floats {
                $floats::from_slice(self, &values[..Self::WIDTH])
            }

            #[inline(always)]
            fn store_to(self, values: Self::Floats, out: &mut [f32]) {
                values.store_slice(&mut out[..Self::WIDTH]);
            }
        }
    };
}

arithmetic!(Avx2, 8, f32x8, mask32x8, u32x8, i32x8);
arithmetic!(Avx512, 16, f32x16, mask32x16, u32x16, i32x16);
