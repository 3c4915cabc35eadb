//! Sweeps of arbitrary clips, tweens and billboards, against playing them in small steps.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = metes_testkit::sweep_trial::run(&mut metes_testkit::dice::Dice(bytes));
});
