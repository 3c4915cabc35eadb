//! Arbitrary operations on a live scene, against the references and a scene built afresh.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::store_trial::run(&mut metes_testkit::dice::Dice(bytes)));
