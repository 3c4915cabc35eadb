//! Arbitrary joins, updates, scene loads and collections, against a plain model of who is where.
#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

use support::players_trial::{PlainListener, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| run::<PlainListener>(&mut support::dice::Dice(bytes)));
