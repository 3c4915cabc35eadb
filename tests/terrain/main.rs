//! Terrain, through the public API.

mod collision;
mod culling;
mod detail;
mod edits;
mod fades;
mod faults;
mod files;
mod flights;
mod formats;
mod geography;
mod heightmaps;
mod level_ground;
mod mips;
mod noise;
mod placement;
mod queries;
mod scheduling;
mod seams;

use metes_testkit::terrain::{picture, rig, trial};
use metes_testkit::{backends, dice};

#[track_caller]
fn assert_mentions(error: impl ToString, words: &[&str]) {
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} should mention {words:?}");
}
