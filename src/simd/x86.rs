//! The arithmetic of AVX2 and of AVX-512, which differ only in width.

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, f32x8, f32x16, i32x8, i32x16, mask32x8, mask32x16, u32x8, u32x16};

use super::transpose::Quads;
use super::{Arithmetic, LANES, Lanes, WIDEST};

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
            fn min(self, left: Self::Floats, right: Self::Floats) -> Self::Floats {
                left.min(right)
            }

            #[inline(always)]
            fn max(self, left: Self::Floats, right: Self::Floats) -> Self::Floats {
                left.max(right)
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
            fn sort_words(self, left: Self::Words, right: Self::Words) -> [Self::Words; 2] {
                [left.min(right), left.max(right)]
            }

            #[inline(always)]
            fn look_up(self, [a, b, c]: [u32; 3], indices: Self::Words) -> Self::Words {
                let table = $words::block_splat(fearless_simd::u32x4::from_slice(self, &[a, b, c, 0]));
                self.permute(table.bitcast(), indices).bitcast()
            }

            #[inline(always)]
            fn bits_to_floats(self, words: Self::Words) -> Self::Floats {
                words.bitcast()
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

            #[inline(always)]
            fn lane_bits(self, mask: Self::Mask) -> u16 {
                mask.to_bitmask() as u16
            }

            #[inline(always)]
            fn mask(self, bits: u16) -> Self::Mask {
                $mask::from_bitmask(self, bits.into())
            }

            #[inline(always)]
            fn indices(self, values: Self::Floats) -> [u32; WIDEST] {
                let mut indices = [0; WIDEST];
                values.to_int::<$signed<Self>>().bitcast::<Self::Words>().store_slice(&mut indices[..Self::WIDTH]);
                indices
            }

            #[inline(always)]
            fn columns<'a>(self, row: impl Fn(usize) -> &'a [f32; 4]) -> [Self::Floats; 4] {
                self.transpose([self.join(0, &row), self.join(1, &row), self.join(2, &row), self.join(3, &row)])
            }

            #[inline(always)]
            fn unpack(self, records: &[[[f32; 4]; 3]]) -> [[Self::Floats; 4]; 3] {
                let floats = records[..Self::WIDTH].as_flattened().as_flattened();
                let [a0, a1, a2, b0] = self.load_quads(floats);
                let [b1, b2, c0, c1] = self.load_quads(&floats[16..]);
                let [c2, d0, d1, d2] = self.load_quads(&floats[32..]);
                [self.transpose([a0, b0, c0, d0]), self.transpose([a1, b1, c1, d1]), self.transpose([a2, b2, c2, d2])]
            }

            #[inline(always)]
            fn pack(self, columns: [[Self::Floats; 4]; 3], records: &mut [[[f32; 4]; 3]]) {
                let floats = records[..Self::WIDTH].as_flattened_mut().as_flattened_mut();
                let [a0, b0, c0, d0] = self.transpose(columns[0]);
                let [a1, b1, c1, d1] = self.transpose(columns[1]);
                let [a2, b2, c2, d2] = self.transpose(columns[2]);
                self.store_quads([a0, a1, a2, b0], floats);
                self.store_quads([b1, b2, c0, c1], &mut floats[16..]);
                self.store_quads([c2, d0, d1, d2], &mut floats[32..]);
            }

            #[inline(always)]
            fn prefetch_line(self, address: *const u8) {
                self.prefetch_address(address.cast());
            }
        }
    };
}

arithmetic!(Avx2, 8, f32x8, mask32x8, u32x8, i32x8);
arithmetic!(Avx512, 16, f32x16, mask32x16, u32x16, i32x16);

impl Lanes for Avx2 {
    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> Self::Floats {
        f32x8::from_slice(self, values)
    }

    #[inline(always)]
    fn store(self, values: Self::Floats) -> [f32; LANES] {
        values.into()
    }
}
