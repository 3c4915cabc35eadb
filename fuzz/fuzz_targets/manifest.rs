//! Arbitrary bytes as a `scene.json`. Its land is what a plain reading says, and a world takes it or says why not.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::manifest_trial::run(bytes));
