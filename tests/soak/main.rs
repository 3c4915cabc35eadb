//! A long life for one world: its memory stays flat, and its past leaves no mark on its state.

#[path = "../support/counting_allocator.rs"]
mod counting_allocator;
#[path = "../support/mod.rs"]
mod support;

mod afresh;
mod client;
mod tenant;

use client::Client;
use counting_allocator::bytes_held;
use metes::Jobs;

const LAPS: usize = 10;
const FRAMES_IN_A_LAP: u32 = 10_000;
/// Lists keep their greatest size, which a late frame may still raise. It is under a byte for each frame of the second
/// half, and a few for each scene, player or model.
const GROWTH_AT_REST: usize = 16 << 10;

/// Bytes held in a lap: the most in any frame, and then with only the lasting scenes left.
#[derive(Debug)]
struct Held {
    peak: usize,
    at_rest: usize,
}

fn lap(client: &mut Client, frames: u32) -> Held {
    let peak = (0..frames).map(|_| (client.frame(), bytes_held()).1).max().unwrap();
    afresh::assert_same_as_built_afresh(client);
    client.rest();
    Held { peak, at_rest: bytes_held() }
}

#[test]
fn after_100_000_frames_memory_is_flat_and_the_world_equals_one_built_afresh() {
    // On one thread, loads and meshes land in the same frames in every run, and so the bytes are the same too.
    let mut client = Client::new(8, Jobs::single_threaded());
    let laps = [(); LAPS].map(|()| lap(&mut client, FRAMES_IN_A_LAP));
    println!("{laps:#?}\n{:#?}", client.tally);
    client.assert_was_busy();

    let (early, late) = laps.split_at(LAPS / 2);
    let most = |laps: &[Held], bytes: fn(&Held) -> usize| laps.iter().map(bytes).max().unwrap();
    assert!(most(late, |held| held.at_rest) <= most(early, |held| held.at_rest) + GROWTH_AT_REST);
    assert!(most(late, |held| held.peak) <= most(early, |held| held.peak) * 21 / 20);

    // With real threads they land at any time, which must not change the state either.
    lap(&mut Client::new(9, Jobs::with_threads(2.try_into().unwrap()).unwrap()), FRAMES_IN_A_LAP / 4);
}
