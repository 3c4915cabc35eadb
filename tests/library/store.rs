use metes::{Change, ComponentId, Entity, Transform, Verdict};

use crate::support::batch::{Batch, at};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::store_trial::{self, Trial};
use crate::support::{Stage, backends, settings};
use crate::{assert_box, for_all_dice};

const LAST: u32 = 65_535;

#[test]
fn a_live_world_equals_the_reference_and_one_built_afresh_in_another_order() {
    for_all_dice(400, 5000, store_trial::run);
}

/// Large enough for each way of finding children, and of running the kernel, to be chosen.
#[test]
fn so_does_a_large_one_under_few_and_many_changes() {
    for (seed, simd) in (0..3).zip(backends().into_iter().cycle()) {
        let bytes = seeded_bytes(seed, 4 << 20);
        let mut trial = Trial::new(settings(|it| it.simd = simd), 6000);
        let mut dice = Dice(&bytes);
        for messages in [30_000, 1, 3, 10, 100, 1, 1000, 5, 20_000, 2, 50_000, 30] {
            trial.frame(&mut dice, messages);
            trial.check();
        }
    }
}

#[test]
fn so_does_one_whose_levels_empty_and_fill() {
    let (mut trial, mut batch) = (Trial::new(settings(|_| ()), 1), Batch::default());
    let mut rng = fastrand::Rng::with_seed(3);
    for generation in (0..3).map(|n| n << 16) {
        let mut alive: Vec<u32> = (512 + generation..3000 + generation).collect();
        for (index, &entity) in alive.iter().enumerate() {
            let parent = if index < 1000 { 0 } else { alive[rng.usize(index / 2..index)] };
            batch.cube(entity, at(rng.f32() * 12.0, 0.0, rng.f32() * 12.0).under(parent));
        }
        rng.shuffle(&mut alive);
        while !alive.is_empty() {
            trial.play(&batch.take());
            trial.check();
            for entity in alive.split_off(alive.len() / 5) {
                batch.delete(entity);
            }
            for &entity in alive.iter().step_by(3) {
                batch.place(entity, at(3.0, 0.0, 3.0).under(alive[rng.usize(..alive.len())]));
            }
        }
    }
}

#[test]
fn the_deepest_chain_is_judged_in_either_order_and_as_a_cycle() {
    let link = |entity: u32| at(1.0 / 1024.0, 0.0, 0.0).under(if entity == 512 { 0 } else { entity - 1 });
    for order in [(512..=LAST).collect::<Vec<_>>(), (512..=LAST).rev().collect()] {
        let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
        let left =
            stage.play(&order.into_iter().fold(&mut batch, |batch, entity| batch.place(entity, link(entity))).take());
        assert_box(stage.entity(LAST).bounds(), [63.5, 0.0, 0.0], [63.5, 0.0, 0.0]);
        assert_eq!(left.len(), 65_024 - (16.05 * 1024.0) as usize);

        let returned = stage.play(&batch.place(512, link(512).under(LAST)).take());
        assert_eq!(returned.len(), left.len());
        assert!(stage.scene().entities().all(|entity| entity.verdict() == Verdict::Inside));

        assert_eq!(stage.play(&batch.unset(512, ComponentId::TRANSFORM).take()).len(), left.len() - 1);
    }
}

#[test]
fn a_parent_that_comes_and_goes_all_through_a_batch_costs_its_children_once() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.play(&(513..=LAST).fold(&mut batch, |batch, child| batch.place(child, at(1.0, 0.0, 1.0).under(512))).take());
    for _ in 0..100_000 {
        batch.unset(512, ComponentId::TRANSFORM).place(512, at(-5.0, 0.0, 0.0));
    }
    let events = stage.play(&batch.take());
    assert_eq!(events.iter().filter(|&&(_, change)| change == Change::Left).count(), 65_024);
}

#[test]
fn changing_a_transform_is_reading_it_and_setting_it() {
    let [mut changed, mut set] = [(); 2].map(|()| Stage::new("0,0"));
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let any = |rng: &mut fastrand::Rng| Entity::new(rng.u16(510..520), rng.u16(..2));
        let (entity, parent, step) = (any(&mut rng), rng.bool().then(|| any(&mut rng)), rng.f32() * 4.0 - 2.0);
        let change = |transform: &mut Transform| {
            transform.position.x += step;
            transform.parent = parent.unwrap_or(transform.parent);
        };
        let mut transform = set.scene().entity(entity).and_then(|it| it.transform()).unwrap_or_default();
        change(&mut transform);
        let expected = set.edit().set_transform(entity, &transform);
        assert_eq!(changed.edit().change_transform(entity, change), expected);
        assert_eq!(changed.play(&[]), set.play(&[]));
        assert_eq!(changed.world.state_hash(), set.world.state_hash());
    }
    assert_eq!(changed.scene().entities().count(), 8);
}

/// Each length around the lanes and the groups has its own way through the kernel.
#[test]
fn levels_of_every_length_equal_the_reference() {
    for (simd, length) in backends().into_iter().flat_map(|simd| (1..=145).map(move |length| (simd, length))) {
        let (mut trial, mut batch) = (Trial::new(settings(|it| it.simd = simd), 1), Batch::default());
        let mut rng = fastrand::Rng::with_seed(length.into());
        let mut anywhere = || at(rng.f32() * 12.0, 0.0, rng.f32() * 12.0);
        for index in 0..length {
            batch.cube(512 + index, anywhere()).place(1024 + index, anywhere().under(512 + index * 7 % length));
        }
        for step in [1, 3, 20] {
            trial.play(&batch.take());
            trial.check();
            (0..length).step_by(step).for_each(|index| _ = batch.place(512 + index, anywhere()));
        }
        trial.play(&batch.take());
        trial.check();
    }
}

/// Most changes here keep their parents, so that the store's order for children numbered below their parents is reused.
#[test]
fn so_does_a_large_one_with_parents_numbered_above_their_children_under_sparse_and_dense_moves() {
    const COUNT: usize = 5000;
    for (simd, is_shuffled) in backends().into_iter().flat_map(|simd| [(simd, false), (simd, true)]) {
        let (mut trial, mut batch) = (Trial::new(settings(|it| it.simd = simd), 1), Batch::default());
        let (mut rng, mut entities) = (fastrand::Rng::with_seed(6), Vec::from_iter((512..512 + COUNT as u32).rev()));
        if is_shuffled {
            rng.shuffle(&mut entities);
        }
        let mut parents = vec![None; COUNT];
        for (moves, new_parents) in
            [(COUNT, 0), (1, 0), (20, 0), (40, 0), (2000, 0), (3, 3), (60, 0), (COUNT, 50), (COUNT, 0), (2, 0)]
        {
            for turn in 0..moves {
                let index = if moves == COUNT { turn } else { rng.usize(..COUNT) >> rng.usize(..8) };
                parents[index].take_if(|_| turn < new_parents);
                let parent = *parents[index]
                    .get_or_insert_with(|| if index < 10 { 0 } else { entities[rng.usize(index / 4..index)] });
                batch.cube(
                    entities[index],
                    at(rng.f32() * 4.0, 0.0, rng.f32() * 4.0).turned(rng.f32() * 90.0).under(parent),
                );
            }
            trial.play(&batch.take());
            trial.check();
        }
    }
}
