//! Arbitrary models and blends of their clips, against the plain reference.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    metes_testkit::pose_trial::run(&mut metes_testkit::dice::Dice(bytes));
});
