//! Arbitrary operations on a live scene, against the references and a newly built scene.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::store_trial::run(&mut metes_testkit::dice::Dice(bytes)));
