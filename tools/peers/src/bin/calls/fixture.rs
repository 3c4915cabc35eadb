//! The same scenes in Metes and in the plain loop, and the timing of both.

use std::time::Duration;

use metes::stress::workload::{District, Layout, Workload, entity, index_of, plans};
use metes::{ComponentId, Message, Transform, World};
use metes_peers::median;
use metes_peers::plain::{PlainScene, relative_difference};
use metes_testkit::settings;

const ENTITIES_PER_SCENE: usize = 50_000;

/// Milliseconds for one round.
pub struct Times {
    pub metes: f64,
    pub plain: f64,
}

/// The medians of many rounds. Each round times both sides, so that a busy machine slows them alike.
pub fn measure(entities: usize, round: impl FnMut(u32) -> Times) -> Times {
    let rounds = (3_000_000 / entities.max(1)).clamp(11, 1001) as u32 | 1;
    let (metes, plain) = (0..rounds).map(round).map(|times| (times.metes, times.plain)).unzip();
    Times { metes: median(metes), plain: median(plain) }
}

pub fn districts(layout: Layout, entities: usize) -> [District; 1] {
    [District::new(layout, entities, entities.div_ceil(ENTITIES_PER_SCENE))]
}

pub fn empty_world() -> World {
    World::new(settings(|_| ()))
}

/// The standard world's cubes, after one step on each side.
pub struct Fixture {
    pub world: World,
    pub workload: Workload,
    pub plain: Vec<PlainScene>,
}

impl Fixture {
    pub fn new(entities: usize) -> Self {
        let (mut world, districts) = (empty_world(), districts(Layout::Standard, entities));
        let workload = Workload::of(&mut world, &districts).unwrap();
        world.step(Duration::ZERO);
        let mut plain: Vec<_> = plans(&districts).map(|plan| PlainScene::new(&plan.parcels, plan.transforms)).collect();
        plain.iter_mut().for_each(|scene| scene.step(|_, _| ()));
        Self { world, workload, plain }
    }

    /// Gives every entity in Metes a component, whose value may depend on the entity's Transform.
    pub fn put_on_all(&mut self, component: ComponentId, value: impl Fn(&Transform) -> Vec<u8>) {
        let batch = |scene: &PlainScene| {
            let mut batch = Vec::new();
            for (index, local) in scene.locals.iter().enumerate() {
                Message::Put { entity: entity(index, 0), component, timestamp: 1, data: &value(local) }
                    .write(&mut batch);
            }
            batch
        };
        self.workload.apply(&mut self.world, &Vec::from_iter(self.plain.iter().map(batch)));
        self.world.step(Duration::ZERO);
    }
}

pub fn assert_same_matrices(world: &World, plain: &[PlainScene]) {
    assert_eq!(world.scenes().count(), plain.len());
    for ((_, scene), plain) in world.scenes().zip(plain) {
        let mut compared = 0;
        for (index, ours) in scene.entities().filter_map(|it| Some((index_of(it.id())?, it.world_matrix()))) {
            let theirs = plain.matrices[index];
            assert!(relative_difference(&ours, &theirs) < 1e-3, "{ours} is not the plain loop's {theirs}");
            compared += 1;
        }
        assert_eq!(compared, plain.matrices.len());
    }
}
