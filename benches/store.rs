//! Shows that a few changes cost the same in a full scene as in a small one.

mod ratios;

use criterion::Criterion;
use metes::{Entity, World};
use metes_testkit::batch::{Batch, at};
use metes_testkit::workload::{MAX_ENTITIES_IN_SCENE, Workload};
use metes_testkit::{FRAME, settings};
use ratios::Timings;

/// The numbers at the top of the range, which the benchmark keeps for itself.
const SPARE: usize = 1024;
const CHANGES: usize = 12;

/// Each frame deletes four entities, spawns four under random parents, and gives four others new parents.
fn churn(entities: usize) -> impl FnMut() {
    let mut world = World::new(settings(|_| ()));
    Workload::build(&mut world, entities, 1).unwrap();
    world.step(FRAME);
    let (scene, _) = world.scenes().next().unwrap();
    let (mut batch, mut rng, mut spawned) = (Batch::default(), fastrand::Rng::with_seed(1), 0usize);
    let nth = |n: usize| Entity::new(u16::MAX - (n % SPARE) as u16, (n / SPARE) as u16).to_bits();
    move || {
        let mut anywhere = || at(1.0, 1.0, 1.0).under(512 + rng.u32(..entities as u32));
        for _ in 0..CHANGES / 3 {
            batch.cube(nth(spawned + 16), anywhere()).place(nth(spawned + 8), anywhere()).delete(nth(spawned));
            spawned += 1;
        }
        world.scene_mut(scene).unwrap().apply(&batch.take()).unwrap();
        world.step(FRAME);
        assert!(world.scene(scene).unwrap().entity(Entity::from_bits(nth(spawned + 15))).is_some());
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut timings = Timings::new(&mut criterion, "spawn, delete and reparent", CHANGES);
    for entities in [640, 6400, MAX_ENTITIES_IN_SCENE - SPARE] {
        timings.measure(&format!("among {entities} entities"), churn(entities));
    }
    timings.print_speed_ups("change");
}
