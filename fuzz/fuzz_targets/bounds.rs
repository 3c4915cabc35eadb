//! The bounds kernels against the reference, on arbitrary floats and land.
#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| support::bounds_trial::run(&mut support::dice::Dice(bytes)));
