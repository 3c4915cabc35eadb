//! Clips, the Animator and sweeps, through the public API.

mod animator;
mod check;
mod poses;
mod sweeps;

use metes::Transform;
use metes::glam::Vec3;
use metes_testkit as support;
use support::dice::{Dice, seeded_bytes};
use support::glb::Glb;
use support::{Stage, pose_trial, settings};

/// One parcel, with the model as entity 512 at (8, 1, 8). It has not stepped.
fn stage_of(model: &Glb) -> Stage {
    pose_trial::stage_with(settings(|_| ()), "0,0", model, Transform::at(Vec3::new(8.0, 1.0, 8.0)))
}

fn for_seeds(seeds: u64, mut trial: impl FnMut(&mut Dice)) {
    for seed in 0..seeds {
        println!("seed {seed}");
        trial(&mut Dice(&seeded_bytes(seed, 16_384)));
    }
}

#[track_caller]
fn assert_near(found: f32, expected: f32, within: f32) {
    assert!((found - expected).abs() <= within, "{found} should be within {within} of {expected}");
}
