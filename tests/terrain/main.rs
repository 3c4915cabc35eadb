//! Terrain, through the public API.

mod collision;
mod culling;
#[path = "../support/dice.rs"]
#[expect(dead_code, reason = "other programs use the rest")]
mod dice;
mod fades;
mod faults;
mod files;
mod flights;
mod heightmaps;
mod level_ground;
mod noise;
mod picture;
mod rig;
mod scheduling;
mod seams;
mod trial;

#[track_caller]
fn assert_mentions(error: impl ToString, words: &[&str]) {
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} should mention {words:?}");
}
