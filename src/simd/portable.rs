use wide::{f32x4, f32x8, i32x8, u32x8};

use super::{Arithmetic, LANES, Lanes, WIDEST};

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
    fn min(self, left: f32x8, right: f32x8) -> f32x8 {
        left.fast_min(right)
    }

    #[inline(always)]
    fn max(self, left: f32x8, right: f32x8) -> f32x8 {
        left.fast_max(right)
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
    fn sort_words(self, left: u32x8, right: u32x8) -> [u32x8; 2] {
        let (left, right) = (left.cast_signed(), right.cast_signed());
        [left.min(right).cast_unsigned(), left.max(right).cast_unsigned()]
    }

    #[inline(always)]
    fn look_up(self, [a, b, c]: [u32; 3], indices: u32x8) -> u32x8 {
        let is = |index: u32| (indices & u32x8::splat(3)).simd_eq(u32x8::splat(index));
        u32x8::splat(a) ^ (is(1) & u32x8::splat(a ^ b)) ^ (is(2) & u32x8::splat(a ^ c))
    }

    #[inline(always)]
    fn bits_to_floats(self, words: u32x8) -> f32x8 {
        f32x8::from_bits(words)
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

    #[inline(always)]
    fn lane_bits(self, mask: f32x8) -> u16 {
        mask.to_bitmask() as u16
    }

    #[inline(always)]
    fn mask(self, bits: u16) -> f32x8 {
        let own_bit = i32x8::from_array([1, 2, 4, 8, 16, 32, 64, 128]);
        f32x8::from_bits((i32x8::splat(bits.into()) & own_bit).simd_eq(own_bit).cast_unsigned())
    }

    #[inline(always)]
    fn indices(self, values: f32x8) -> [u32; WIDEST] {
        let mut indices = [0; WIDEST];
        indices[..LANES].copy_from_slice(&values.fast_trunc_int().cast_unsigned().to_array());
        indices
    }

    #[inline(always)]
    fn columns<'a>(self, row: impl Fn(usize) -> &'a [f32; 4]) -> [f32x8; 4] {
        let low = transpose([*row(0), *row(1), *row(2), *row(3)]);
        let high = transpose([*row(4), *row(5), *row(6), *row(7)]);
        [join(low[0], high[0]), join(low[1], high[1]), join(low[2], high[2]), join(low[3], high[3])]
    }

    #[inline(always)]
    fn unpack(self, records: &[[[f32; 4]; 3]]) -> [[f32x8; 4]; 3] {
        let records = &records[..LANES];
        [
            self.columns(|lane| &records[lane][0]),
            self.columns(|lane| &records[lane][1]),
            self.columns(|lane| &records[lane][2]),
        ]
    }

    #[inline(always)]
    fn pack(self, columns: [[f32x8; 4]; 3], records: &mut [[[f32; 4]; 3]]) {
        for (row, [a, b, c, d]) in columns.into_iter().enumerate() {
            let [a, b, c, d] = [split(a), split(b), split(c), split(d)];
            for (half, records) in records[..LANES].chunks_exact_mut(4).enumerate() {
                for (record, values) in records.iter_mut().zip(transpose([a[half], b[half], c[half], d[half]])) {
                    record[row] = values;
                }
            }
        }
    }

    #[cfg(target_arch = "aarch64")]
    #[expect(unsafe_code, reason = "the intrinsic for this is not stable")]
    #[inline(always)]
    fn prefetch_line(self, address: *const u8) {
        // SAFETY: a prefetch is a hint. It changes no memory, and does not fault on any address.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
        }
    }

    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    fn prefetch_line(self, _: *const u8) {}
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
