//! Arbitrary operations on a live scene, against the references and a scene built afresh.
#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| support::store_trial::run(&mut support::dice::Dice(bytes)));
