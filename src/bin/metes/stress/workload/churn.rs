//! Deletes, spawns and re-parents random entities in each frame, through CRDT bytes.

use fastrand::Rng;
use metes::{ComponentId, Entity, Message, Transform, World};

use super::{Body, Recipe, Workload, entity};

pub struct Churn {
    scenes: Vec<Population>,
    fraction: f64,
    rng: Rng,
    timestamp: u32,
}

/// An entity keeps the depth that it was planned at, so that no cycle forms and the trees stay as deep as they were.
struct Population {
    transforms: Vec<Transform>,
    depths: Vec<u16>,
    by_depth: Vec<Vec<u16>>,
    body: Body,
    batch: Vec<u8>,
}

impl Churn {
    /// In each frame, `fraction` of the entities will be deleted, as many spawned, and as many given new parents.
    pub fn new(recipe: Recipe, workload: &mut Workload, fraction: f64) -> Self {
        workload.generations = workload.counts.iter().map(|&count| vec![0; count]).collect();
        let scenes = (0..recipe.scenes).map(|scene| Population::new(recipe, scene)).collect();
        Self { scenes, fraction, rng: Rng::with_seed(117), timestamp: 1 }
    }

    /// Writes the next frame's messages, as the scenes' code would.
    pub fn write(&mut self, workload: &mut Workload) {
        self.timestamp += 1;
        for (scene, generations) in self.scenes.iter_mut().zip(&mut workload.generations) {
            scene.batch.clear();
            // Rounded at random, so that small scenes get their share.
            for _ in 0..(generations.len() as f64 * self.fraction + self.rng.f64()) as usize {
                scene.replace_one(&mut self.rng, generations);
                scene.rehang_one(&mut self.rng, generations, self.timestamp);
            }
        }
    }

    pub fn apply(&self, workload: &Workload, world: &mut World) {
        world.for_each_scene_mut(|id, scene| {
            if let Ok(index) = workload.ids.binary_search(&id) {
                scene.apply(&self.scenes[index].batch).expect("the messages are well formed");
            }
        });
    }
}

impl Population {
    fn new(recipe: Recipe, scene: usize) -> Self {
        let plan = recipe.plan(scene);
        let (mut depths, mut by_depth) = (Vec::<u16>::new(), Vec::<Vec<u16>>::new());
        for (index, transform) in (0..).zip(&plan.transforms) {
            let parent = transform.parent.number().checked_sub(Entity::FIRST_NUMBER);
            let depth = parent.map_or(0, |parent| depths[usize::from(parent)] + 1);
            by_depth.resize(by_depth.len().max(usize::from(depth) + 1), Vec::new());
            by_depth[usize::from(depth)].push(index);
            depths.push(depth);
        }
        Self { body: Body::of(&plan), transforms: plan.transforms, depths, by_depth, batch: Vec::new() }
    }

    /// The newcomer takes the same number, as in the SDK. The old one's children fall to the root.
    fn replace_one(&mut self, rng: &mut Rng, generations: &mut [u16]) {
        let index = rng.usize(..generations.len());
        let Some(next) = generations[index].checked_add(1) else { return };
        Message::DeleteEntity { entity: entity(index, generations[index]) }.write(&mut self.batch);
        generations[index] = next;
        let transform = self.under_any_parent(rng, generations, index);
        self.body.spawn(entity(index, next), &transform, &mut self.batch);
    }

    fn rehang_one(&mut self, rng: &mut Rng, generations: &[u16], timestamp: u32) {
        let mut index = rng.usize(..generations.len());
        while self.depths[index] == 0 && self.by_depth.len() > 1 {
            index = rng.usize(..generations.len());
        }
        let (entity, data) =
            (entity(index, generations[index]), &self.under_any_parent(rng, generations, index).to_bytes());
        Message::Put { entity, component: ComponentId::TRANSFORM, timestamp, data }.write(&mut self.batch);
    }

    fn under_any_parent(&self, rng: &mut Rng, generations: &[u16], index: usize) -> Transform {
        let above = self.depths[index].checked_sub(1).and_then(|depth| rng.choice(&self.by_depth[usize::from(depth)]));
        let parent = above.map_or(Entity::ROOT, |&parent| entity(parent.into(), generations[usize::from(parent)]));
        Transform { parent, ..self.transforms[index] }
    }
}
