//! Arbitrary colliders, trigger areas, rays, sweeps and overlaps, against brute force and on every back end.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    metes_testkit::spatial_trial::run(&mut metes_testkit::dice::Dice(bytes));
});
