use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use metes::Change::{Left, Returned};
use metes::{MemoryFiles, Policy};

use crate::support::batch::{At, Batch, at};
use crate::support::{FRAME, Stage, manifest, settings};

fn throttled(frames: u32, budget: usize) -> (Stage, Batch) {
    let policy = Policy::Throttled { interval: frames * FRAME, budget: NonZeroUsize::new(budget).unwrap() };
    (Stage::with(settings(|it| it.policy = policy), &manifest("0,0 0,1 1,1"), MemoryFiles::default()), Batch::default())
}

fn in_the_notch() -> At {
    at(24.0, 1.0, 8.0)
}

#[test]
fn the_outer_test_is_at_once_and_the_parcel_test_waits_its_interval() {
    let (mut stage, mut batch) = throttled(3, 100);
    batch.cube(512, at(40.0, 1.0, 8.0)).cube(513, at(8.0, 99.0, 8.0)).cube(514, in_the_notch());
    assert_eq!(stage.play(&batch.take()), [(512, Left), (513, Left)]);
    assert_eq!(stage.play(&batch.place(512, at(8.0, 1.0, 8.0)).place(513, in_the_notch()).take()), []);
    assert_eq!(stage.step(), [(514, Left), (512, Returned)]);
    assert_eq!(stage.step(), []);
}

#[test]
fn a_turn_keeps_to_its_budget_and_restless_entities_starve_nobody() {
    let (mut stage, mut batch) = throttled(1, 4);
    let mut caught = BTreeSet::new();
    for _ in 0..10 {
        let events =
            stage.play(&(512..552).fold(&mut batch, |batch, entity| batch.cube(entity, in_the_notch())).take());
        assert_eq!(events.len(), 4);
        caught.extend(events.into_iter().map(|(entity, _)| entity));
    }
    assert_eq!(caught, (512..552).collect());
}

#[test]
fn an_entity_deleted_while_it_waits_raises_nothing() {
    let (mut stage, mut batch) = throttled(2, 4);
    assert_eq!(stage.play(&batch.cube(512, in_the_notch()).take()), []);
    assert_eq!(stage.play(&batch.cube(66048, at(8.0, 1.0, 8.0)).take()), []);
}
