//! The bounds kernels against the reference, on arbitrary floats and land.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::bounds_trial::run(&mut metes_testkit::dice::Dice(bytes)));
