//! Arbitrary joins, updates, scene loads and collections, against a plain model of who is where.
#![no_main]

use metes_testkit::players_trial::{PlainListener, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| run::<PlainListener>(&mut metes_testkit::dice::Dice(bytes)));
