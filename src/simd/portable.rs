use wide::{f32x4, f32x8, i32x8, u32x8};

use super::{Arithmetic, LANES, Lanes};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Arithmetic for Portable {
    const WIDTH: usize = LANES;
    type Floats = f32x8;
    type Mask = f32x8;
    type Words = u32x8;

    #[inline(always)]
    fn splat(self, value: f32) -> f32x8 {
        f32x8::splat(value)
    }

    #[inline(always)]
    fn abs(self, values: f32x8) -> f32x8 {
        values.abs()
    }

    #[inline(always)]
    fn sqrt(self, values: f32x8) -> f32x8 {
        values.sqrt()
    }

    #[inline(always)]
    fn positive_part(self, values: f32x8) -> f32x8 {
        values.fast_max(f32x8::ZERO)
    }

    #[inline(always)]
    fn less(self, left: f32x8, right: f32x8) -> f32x8 {
        left.simd_lt(right)
    }

    #[inline(always)]
    fn at_most(self, left: f32x8, right: f32x8) -> f32x8 {
        left.simd_le(right)
    }

    #[inline(always)]
    fn select(self, mask: f32x8, set: f32x8, clear: f32x8) -> f32x8 {
        mask.select(set, clear)
    }

    #[inline(always)]
    fn splat_word(self, value: u32) -> u32x8 {
        u32x8::splat(value)
    }

    #[inline(always)]
    fn load_words(self, values: &[u32]) -> u32x8 {
        u32x8::from_array(std::array::from_fn(|lane| values[..LANES][lane]))
    }

    #[inline(always)]
    fn shift_left(self, words: u32x8, bits: u32) -> u32x8 {
        words << bits
    }

    #[inline(always)]
    fn shift_right(self, words: u32x8, bits: u32) -> u32x8 {
        words >> bits
    }

    #[inline(always)]
    fn keep_words(self, mask: f32x8, words: u32x8) -> u32x8 {
        mask.to_bits() & words
    }

    #[inline(always)]
    fn signed_to_floats(self, words: u32x8) -> f32x8 {
        words.cast_signed().round_float()
    }

    #[inline(always)]
    fn load_from(self, values: &[f32]) -> f32x8 {
        f32x8::from_array(std::array::from_fn(|lane| values[..LANES][lane]))
    }

    #[inline(always)]
    fn store_to(self, values: f32x8, out: &mut [f32]) {
        out[..LANES].copy_from_slice(&values.to_array());
    }
}

impl Lanes for Portable {
    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> f32x8 {
        f32x8::from_array(*values)
    }

    #[inline(always)]
    fn store(self, values: f32x8) -> [f32; LANES] {
        values.to_array()
    }

    #[inline(always)]
    fn bits(self, mask: f32x8) -> u8 {
        mask.to_bitmask() as u8
    }

    #[inline(always)]
    fn mask(self, bits: u8) -> f32x8 {
        let own_bit = i32x8::from_array([1, 2, 4, 8, 16, 32, 64, 128]);
        f32x8::from_bits((i32x8::splat(bits.into()) & own_bit).simd_eq(own_bit).cast_unsigned())
    }

    #[inline(always)]
    fn indices(self, values: f32x8) -> [u32; LANES] {
        values.fast_trunc_int().cast_unsigned().to_array()
    }

    #[inline(always)]
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [f32x8; 4] {
        let low = transpose([*rows[0], *rows[1], *rows[2], *rows[3]]);
        let high = transpose([*rows[4], *rows[5], *rows[6], *rows[7]]);
        [join(low[0], high[0]), join(low[1], high[1]), join(low[2], high[2]), join(low[3], high[3])]
    }

    #[inline(always)]
    fn rows(self, columns: [f32x8; 4]) -> [[f32; 4]; LANES] {
        let [a, b, c, d] = [split(columns[0]), split(columns[1]), split(columns[2]), split(columns[3])];
        let low = transpose([a[0], b[0], c[0], d[0]]);
        let high = transpose([a[1], b[1], c[1], d[1]]);
        [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]]
    }

    #[inline(always)]
    fn prefetch<T>(self, _: &T) {}
}

#[inline(always)]
fn transpose([a, b, c, d]: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    let [a, b, c, d] = f32x4::transpose([a.into(), b.into(), c.into(), d.into()]);
    [a.to_array(), b.to_array(), c.to_array(), d.to_array()]
}

#[inline(always)]
fn join([a, b, c, d]: [f32; 4], [e, f, g, h]: [f32; 4]) -> f32x8 {
    f32x8::from_array([a, b, c, d, e, f, g, h])
}

#[inline(always)]
fn split(values: f32x8) -> [[f32; 4]; 2] {
    let [a, b, c, d, e, f, g, h] = values.to_array();
    [[a, b, c, d], [e, f, g, h]]
}
