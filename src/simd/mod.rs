//! Eight or sixteen lanes of `f32` or `u32`, on whichever instruction set the CPU has.
//!
//! [`Simd`] selects the back end. No back end fuses a multiply with an add, so all give the same bits.

// A `Kernel` is written once over `Lanes`. A `WideKernel` needs only `Arithmetic`, and gets sixteen lanes on AVX-512.

mod bits;
mod lanes;
mod portable;
mod prefetch;
#[cfg(target_arch = "x86_64")]
mod transpose;
pub(crate) mod vec4;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(target_arch = "x86_64")]
use fearless_simd::Simd as _;

pub(crate) use bits::ones;
pub(crate) use lanes::{Arithmetic, Kernel, LANES, Lanes, WIDEST, WideKernel};
pub(crate) use portable::Portable;
pub(crate) use prefetch::PrefetchQueue;
pub(crate) use vector::Vector;

pub(crate) const CACHE_LINE: usize = 64;

/// A SIMD back end that this CPU can run.
#[derive(Clone, Copy, Debug)]
pub struct Simd(Backend);

#[derive(Clone, Copy, Debug)]
enum Backend {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2, Option<fearless_simd::Avx512>),
}

impl Simd {
    /// The fastest back end that the CPU has, whatever the build's flags: AVX-512, AVX2 or the portable one.
    ///
    /// AVX-512 is used for transforms and terrain. The kernels that work on blocks of eight then still use AVX2.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
            return Self(Backend::Avx2(avx2, fearless_simd::Level::new().as_avx512()));
        }
        Self::portable()
    }

    /// The back end that the build's target guarantees: SSE2 on x86-64, NEON on Arm.
    pub const fn portable() -> Self {
        Self(Backend::Portable)
    }

    /// Every back end that this CPU can run, from the slowest to the fastest.
    pub fn available() -> Vec<Self> {
        let mut backends = vec![Self::portable(), Self::detect().without_avx512(), Self::detect()];
        backends.dedup_by_key(|simd| simd.name());
        backends
    }

    /// The same back end, limited to eight lanes. Some older CPUs lower their clock for AVX-512.
    #[must_use]
    pub const fn without_avx512(self) -> Self {
        match self.0 {
            Backend::Portable => self,
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(avx2, _) => Self(Backend::Avx2(avx2, None)),
        }
    }

    /// `"avx512"`, `"avx2"` or `"portable"`.
    pub const fn name(self) -> &'static str {
        match self.0 {
            Backend::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_, None) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_, Some(_)) => "avx512",
        }
    }

    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Backend::Portable => kernel.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(avx2, _) => avx2.vectorize(
                #[inline(always)]
                || kernel.run(avx2),
            ),
        }
    }

    pub(crate) fn run_wide<K: WideKernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Backend::Portable => kernel.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(avx2, None) => avx2.vectorize(
                #[inline(always)]
                || kernel.run(avx2),
            ),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_, Some(avx512)) => avx512.vectorize(
                #[inline(always)]
                || kernel.run(avx512),
            ),
        }
    }
}

impl Default for Simd {
    fn default() -> Self {
        Self::detect()
    }
}
