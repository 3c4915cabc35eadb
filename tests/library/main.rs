//! The library, through its public API.

mod bounds;
mod bulk;
mod cases;
mod changes;
mod check;
mod clients;
mod constraints;
mod crdt;
mod determinism;
mod effects;
mod files;
mod fuzz_seeds;
mod input;
mod loading;
mod loading_async;
mod manifests;
mod model_data;
mod model_sharing;
mod models;
mod models_client;
mod models_packed;
mod motion;
mod players;
mod players_anchors;
mod players_feed;
mod queries;
mod saving;
mod sending;
mod session;
mod store;
mod stress;
mod throttling;
mod tweens;
mod world;

use metes_testkit as support;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// Runs `trial` on seeded random bytes. A failure is shrunk to the fewest bytes that show it.
fn for_all_dice(cases: u32, most_bytes: usize, trial: impl Fn(&mut support::dice::Dice)) {
    let config =
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(192), failure_persistence: None, ..Default::default() };
    let run = |bytes: Vec<u8>| {
        trial(&mut support::dice::Dice(&bytes));
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..most_bytes), run).unwrap();
}

#[track_caller]
fn assert_box(found: metes::Aabb, min: [f32; 3], max: [f32; 3]) {
    let close = found.min.abs_diff_eq(min.into(), 1e-3) && found.max.abs_diff_eq(max.into(), 1e-3);
    assert!(close, "{found:?} should be from {min:?} to {max:?}");
}

#[track_caller]
fn assert_mentions(error: impl ToString, words: &[&str]) {
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} should mention {words:?}");
}
