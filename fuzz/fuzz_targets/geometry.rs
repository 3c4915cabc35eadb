//! Fit by geometry against exact clipping, on arbitrary shapes, matrices and land.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    metes_testkit::geometry_trial::run(&mut metes_testkit::dice::Dice(bytes));
});
