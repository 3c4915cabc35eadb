use std::arch::x86_64::{__m256, _MM_HINT_T0, _mm_prefetch, _mm256_shuffle_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps};

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, f32x4, f32x8, i32x8, mask32x8, u32x8};

use super::{LANES, Lanes};

const CACHE_LINE: usize = 64;

type Floats = f32x8<Avx2>;
type Mask = mask32x8<Avx2>;

impl Lanes for Avx2 {
    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> Floats {
        Floats::from_slice(self, values)
    }

    #[inline(always)]
    fn store(self, values: Floats) -> [f32; LANES] {
        values.into()
    }

    #[inline(always)]
    fn bits(self, mask: Mask) -> u8 {
        mask.to_bitmask() as u8
    }

    #[inline(always)]
    fn mask(self, bits: u8) -> Mask {
        Mask::from_bitmask(self, bits.into())
    }

    #[inline(always)]
    fn indices(self, values: Floats) -> [u32; LANES] {
        values.to_int::<i32x8<Avx2>>().bitcast::<u32x8<Avx2>>().into()
    }

    #[inline(always)]
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [Floats; 4] {
        transpose_halves(
            self,
            [
                join(self, rows[0], rows[4]),
                join(self, rows[1], rows[5]),
                join(self, rows[2], rows[6]),
                join(self, rows[3], rows[7]),
            ],
        )
    }

    #[inline(always)]
    fn rows(self, columns: [Floats; 4]) -> [[f32; 4]; LANES] {
        let [a, b, c, d] = transpose_halves(self, columns);
        let [(a, e), (b, f), (c, g), (d, h)] = [a.split(), b.split(), c.split(), d.split()];
        [a.into(), b.into(), c.into(), d.into(), e.into(), f.into(), g.into(), h.into()]
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        let start = std::ptr::from_ref(value).cast::<i8>();
        for line in 0..size_of::<T>().div_ceil(CACHE_LINE) {
            prefetch_line(self, start.wrapping_add(line * CACHE_LINE));
        }
        if align_of::<T>() < CACHE_LINE {
            prefetch_line(self, start.wrapping_add(size_of::<T>() - 1));
        }
    }
}

#[inline(always)]
fn join(avx2: Avx2, low: &[f32; 4], high: &[f32; 4]) -> Floats {
    f32x4::from_slice(avx2, low).combine(f32x4::from_slice(avx2, high))
}

fearless_simd::kernel!(
    /// Transposes the four low halves, and the four high ones. No shuffle crosses a half, which would be slower.
    #[inline(always)]
    fn transpose_halves(avx2: Avx2, vectors: [Floats; 4]) -> [Floats; 4] {
        let [a, b, c, d]: [__m256; 4] = [vectors[0].into(), vectors[1].into(), vectors[2].into(), vectors[3].into()];
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(ab_low, cd_low).simd_into(avx2),
            _mm256_shuffle_ps::<0xEE>(ab_low, cd_low).simd_into(avx2),
            _mm256_shuffle_ps::<0x44>(ab_high, cd_high).simd_into(avx2),
            _mm256_shuffle_ps::<0xEE>(ab_high, cd_high).simd_into(avx2),
        ]
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch_line(_avx2: Avx2, address: *const i8) {
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);
