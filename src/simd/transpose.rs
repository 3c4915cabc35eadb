//! What `fearless_simd` has no operation for: transposes, permutes and prefetching.

use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, f32x4, f32x8, f32x16, u32x8, u32x16};

use super::Arithmetic;

/// The floats in four records of twelve.
const STRIDE: usize = 48;

/// A vector as runs of four lanes, each of which holds a row.
pub(super) trait Quads: Arithmetic {
    /// The rows `first`, `first + 4` and so on.
    fn join<'a>(self, first: usize, row: &impl Fn(usize) -> &'a [f32; 4]) -> Self::Floats;
    /// Run `n` of the four vectors is the sixteen floats from `n * STRIDE`.
    fn load_quads(self, floats: &[f32]) -> [Self::Floats; 4];
    /// The inverse of [`Quads::load_quads`].
    fn store_quads(self, vectors: [Self::Floats; 4], floats: &mut [f32]);
    /// Transposes the first runs of the four, and the second runs, and so on.
    fn transpose(self, vectors: [Self::Floats; 4]) -> [Self::Floats; 4];
    /// Each lane takes the lane of its own run that the low two bits of its index name.
    fn permute(self, values: Self::Floats, indices: Self::Words) -> Self::Floats;
    fn prefetch_address(self, address: *const i8);
}

macro_rules! permute {
    ($level:ident, $floats:ident, $words:ident, $permute:ident) => {
        #[inline(always)]
        fn permute(self, values: Self::Floats, indices: Self::Words) -> Self::Floats {
            fearless_simd::kernel!(
                #[inline(always)]
                fn kernel(level: $level, values: $floats<$level>, indices: $words<$level>) -> $floats<$level> {
                    $permute(values.into(), indices.into()).simd_into(level)
                }
            );
            kernel(self, values, indices)
        }
    };
}

macro_rules! intrinsics {
    ($level:ident, $floats:ident, $raw:ident, $low:ident, $high:ident, $shuffle:ident) => {
        #[inline(always)]
        fn transpose(self, vectors: [Self::Floats; 4]) -> [Self::Floats; 4] {
            fearless_simd::kernel!(
                #[inline(always)]
                fn kernel(level: $level, vectors: [$floats<$level>; 4]) -> [$floats<$level>; 4] {
                    let [a, b, c, d]: [$raw; 4] =
                        [vectors[0].into(), vectors[1].into(), vectors[2].into(), vectors[3].into()];
                    let (ab_low, ab_high, cd_low, cd_high) = ($low(a, b), $high(a, b), $low(c, d), $high(c, d));
                    [
                        $shuffle::<0x44>(ab_low, cd_low).simd_into(level),
                        $shuffle::<0xEE>(ab_low, cd_low).simd_into(level),
                        $shuffle::<0x44>(ab_high, cd_high).simd_into(level),
                        $shuffle::<0xEE>(ab_high, cd_high).simd_into(level),
                    ]
                }
            );
            kernel(self, vectors)
        }

        #[inline(always)]
        fn prefetch_address(self, address: *const i8) {
            fearless_simd::kernel!(
                #[inline(always)]
                fn kernel(_level: $level, address: *const i8) {
                    _mm_prefetch::<_MM_HINT_T0>(address);
                }
            );
            kernel(self, address);
        }
    };
}

impl Quads for Avx2 {
    intrinsics!(Avx2, f32x8, __m256, _mm256_unpacklo_ps, _mm256_unpackhi_ps, _mm256_shuffle_ps);
    permute!(Avx2, f32x8, u32x8, _mm256_permutevar_ps);

    #[inline(always)]
    fn join<'a>(self, first: usize, row: &impl Fn(usize) -> &'a [f32; 4]) -> f32x8<Self> {
        f32x4::from_slice(self, row(first)).combine(f32x4::from_slice(self, row(first + 4)))
    }

    #[inline(always)]
    fn load_quads(self, floats: &[f32]) -> [f32x8<Self>; 4] {
        let row = |quad: usize| &floats[quad / 4 * STRIDE + quad % 4 * 4..].as_chunks().0[0];
        [self.join(0, &row), self.join(1, &row), self.join(2, &row), self.join(3, &row)]
    }

    #[inline(always)]
    fn store_quads(self, [a, b, c, d]: [f32x8<Self>; 4], floats: &mut [f32]) {
        let (a, b, c, d) = (a.split(), b.split(), c.split(), d.split());
        self.store_to(a.0.combine(b.0), floats);
        self.store_to(c.0.combine(d.0), &mut floats[8..]);
        self.store_to(a.1.combine(b.1), &mut floats[STRIDE..]);
        self.store_to(c.1.combine(d.1), &mut floats[STRIDE + 8..]);
    }
}

impl Quads for Avx512 {
    intrinsics!(Avx512, f32x16, __m512, _mm512_unpacklo_ps, _mm512_unpackhi_ps, _mm512_shuffle_ps);
    permute!(Avx512, f32x16, u32x16, _mm512_permutevar_ps);

    #[inline(always)]
    fn join<'a>(self, first: usize, row: &impl Fn(usize) -> &'a [f32; 4]) -> f32x16<Self> {
        let low = f32x4::from_slice(self, row(first)).combine(f32x4::from_slice(self, row(first + 4)));
        low.combine(f32x4::from_slice(self, row(first + 8)).combine(f32x4::from_slice(self, row(first + 12))))
    }

    #[inline(always)]
    fn load_quads(self, floats: &[f32]) -> [f32x16<Self>; 4] {
        let (a, b) = (self.load_from(floats), self.load_from(&floats[STRIDE..]));
        transpose_quads(self, [a, b, self.load_from(&floats[2 * STRIDE..]), self.load_from(&floats[3 * STRIDE..])])
    }

    #[inline(always)]
    fn store_quads(self, vectors: [f32x16<Self>; 4], floats: &mut [f32]) {
        for (run, vector) in transpose_quads(self, vectors).into_iter().enumerate() {
            self.store_to(vector, &mut floats[run * STRIDE..]);
        }
    }
}

fearless_simd::kernel!(
    /// Transposes whole runs of four lanes.
    #[inline(always)]
    fn transpose_quads(level: Avx512, vectors: [f32x16<Avx512>; 4]) -> [f32x16<Avx512>; 4] {
        let [a, b, c, d]: [__m512; 4] = [vectors[0].into(), vectors[1].into(), vectors[2].into(), vectors[3].into()];
        let (ab_low, ab_high) = (_mm512_shuffle_f32x4::<0x44>(a, b), _mm512_shuffle_f32x4::<0xEE>(a, b));
        let (cd_low, cd_high) = (_mm512_shuffle_f32x4::<0x44>(c, d), _mm512_shuffle_f32x4::<0xEE>(c, d));
        [
            _mm512_shuffle_f32x4::<0x88>(ab_low, cd_low).simd_into(level),
            _mm512_shuffle_f32x4::<0xDD>(ab_low, cd_low).simd_into(level),
            _mm512_shuffle_f32x4::<0x88>(ab_high, cd_high).simd_into(level),
            _mm512_shuffle_f32x4::<0xDD>(ab_high, cd_high).simd_into(level),
        ]
    }
);
