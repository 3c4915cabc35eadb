//! Arbitrary bytes as a `scene.json`. Its land must match a simple reference, and a world must accept it or say why
//! not.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::manifest_trial::run(bytes));
