//! Runs one world for a long time. Its memory must stay flat, and its state must not depend on its history.

mod afresh;
mod client;
mod simulated_scene;

use metes_testkit as support;

use std::sync::{Mutex, MutexGuard, PoisonError};

use client::Client;
use metes::Jobs;
use metes_testkit::counting_allocator::{CountingAllocator, bytes_held};
use metes_testkit::dice::{Dice, seeded_bytes};
use metes_testkit::motion_trial::Trial;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const LAPS: usize = 10;
const FRAMES_IN_A_LAP: u32 = 10_000;
/// What the lasting scenes hold, and hash tables' sizes, vary by 30 KiB from lap to lap. This is still under a byte for
/// each frame of the second half.
const GROWTH_AT_REST: usize = 40 << 10;

/// Bytes held in a lap: the most in any frame, and then with only the lasting scenes left.
#[derive(Debug)]
struct Held {
    peak: usize,
    at_rest: usize,
}

/// The allocator counts the whole process, and `cargo test` runs tests side by side in one.
fn run_alone() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

fn lap(client: &mut Client, frames: u32) -> Held {
    let peak = (0..frames).map(|_| (client.frame(), bytes_held()).1).max().unwrap();
    afresh::assert_same_as_built_afresh(client);
    client.rest();
    Held { peak, at_rest: bytes_held() }
}

#[test]
fn after_100_000_frames_memory_is_flat_and_the_world_equals_one_built_afresh() {
    let _alone = run_alone();
    // On one thread, loads and meshes finish in the same frames in every run.
    let mut client = Client::new(8, Jobs::single_threaded());
    let laps = [(); LAPS].map(|()| lap(&mut client, FRAMES_IN_A_LAP));
    println!("{laps:#?}\n{:#?}", client.tally);
    client.assert_was_busy();

    let (early, late) = laps.split_at(LAPS / 2);
    // A leak would raise the floor.
    let floor = |laps: &[Held]| laps.iter().map(|held| held.at_rest).min().unwrap();
    let peak = |laps: &[Held]| laps.iter().map(|held| held.peak).max().unwrap();
    assert!(floor(late) <= floor(early) + GROWTH_AT_REST);
    assert!(peak(late) <= peak(early) * 21 / 20);
}

/// Loads and meshes finish at any time here, which must not change the state.
#[test]
fn after_2_500_frames_on_two_threads_the_world_equals_one_built_afresh() {
    let _alone = run_alone();
    lap(&mut Client::new(9, Jobs::with_threads(2.try_into().unwrap()).unwrap()), FRAMES_IN_A_LAP / 4);
}

#[test]
fn after_10_000_frames_of_tweens_billboards_and_attachments_memory_is_flat_and_they_equal_the_reference() {
    let _alone = run_alone();
    let (mut trial, mut seeds) = (Trial::new(support::settings(|_| ()), 100, true), 0..);
    let laps = [(); LAPS].map(|()| {
        for seed in seeds.by_ref().take(1000) {
            trial.frame(&mut Dice(&seeded_bytes(seed, 4096)), 8);
        }
        trial.check_against_new_world();
        trial.delete_all();
        bytes_held()
    });
    let (early, late) = laps.split_at(LAPS / 2);
    assert!(*late.iter().min().unwrap() <= early.iter().max().unwrap() + GROWTH_AT_REST, "{laps:?}");
    trial.counts.assert_are_ample();
}
