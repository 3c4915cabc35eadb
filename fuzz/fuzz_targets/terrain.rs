//! Arbitrary terrains, flights and orders of jobs, against plain rays and a terrain that has no past.
#![no_main]
#![allow(dead_code, reason = "the tests use more of these modules")]

#[path = "../../tests/support/dice.rs"]
mod dice;
#[path = "../../tests/terrain/picture.rs"]
mod picture;
#[path = "../../tests/terrain/rig.rs"]
mod rig;
#[path = "../../tests/terrain/trial.rs"]
mod trial;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| trial::run(&mut dice::Dice(bytes)));
