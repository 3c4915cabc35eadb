//! Every player id is given once, and using them all leaks nothing.

use metes::{PlayerError, PlayerUpdate, Pose, Profile};
use metes_testkit::Stage;
use metes_testkit::counting_allocator::{self, CountingAllocator};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const IDS: usize = 14_680_064;

#[test]
fn there_are_exactly_14_680_064_ids_and_memory_stays_flat() {
    let mut stage = Stage::new("0,0");
    // This one never collects after its first batch.
    let slow = stage.world.add_global_scene(metes::MemoryFiles::default());
    let (mut seen, mut batch) = (vec![false; 256 << 16], Vec::with_capacity(1 << 20));
    stage.world.collect(slow, &mut batch).unwrap();
    let (nowhere, mut profile) = (Pose::at([-99.0, 0.0, -99.0]), Profile::new("a", ""));
    profile.avatar.body_shape.clear();

    let mut held_early = 0;
    for count in 0..IDS {
        let players = stage.world.players_mut();
        let id = players.join(profile.clone(), nowhere).unwrap();
        let entity = players.get(id).unwrap().entity().unwrap();
        assert!((32..=255).contains(&entity.number()));
        assert!(!std::mem::replace(
            &mut seen[usize::from(entity.number()) << 16 | usize::from(entity.generation())],
            true
        ));
        let waiter = (count == IDS - 1).then(|| players.join(Profile::new("b", ""), nowhere).unwrap());
        if count % 10_000 == 0 {
            batch.clear();
            stage.step();
            stage.world.collect(stage.id, &mut batch).unwrap();
            match count {
                ..=10_000 => held_early = counting_allocator::bytes_held(),
                _ => assert!(counting_allocator::bytes_held() <= held_early + 1024, "at {count}"),
            }
        }
        stage.world.players_mut().update(id, PlayerUpdate::Leave).unwrap();
        if let Some(waiter) = waiter {
            assert_eq!(stage.world.players().refusals(), [(waiter, PlayerError::IdsExhausted)]);
        }
    }
    let error = stage.world.players_mut().join(profile, nowhere).unwrap_err();
    assert_eq!(error.to_string(), "all 14680064 player ids have been used");
    assert_eq!(stage.world.players().iter().count(), 0);
}
