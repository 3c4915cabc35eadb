//! Models' boxes: sound and damaged glTF in every encoding, and arbitrary bytes as a file, as Draco and as meshopt.
#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| support::model_trial::run(&mut support::dice::Dice(bytes)));
