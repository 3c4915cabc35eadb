//! Deletes, spawns and re-parents random entities in each frame, through CRDT bytes.

use fastrand::Rng;

use crate::{ComponentId, Entity, Message, Transform, World};

use super::{Body, District, Plan, Workload, entity, index_of, plans};

/// Generates batches that delete, spawn and reparent the entities of a [`Workload`].
pub struct Churn {
    scenes: Vec<Population>,
    fraction: f64,
    rng: Rng,
}

/// An entity is always hung at the depth that it was planned for. So no cycle forms, and the world keeps its shape.
struct Population {
    transforms: Vec<Transform>,
    depths: Vec<u16>,
    by_depth: Vec<Vec<u16>>,
    body: Body,
    batch: Vec<u8>,
    timestamp: u32,
}

impl Churn {
    /// In each frame, `fraction` of the entities will be deleted, as many spawned, and as many given new parents.
    pub fn new(districts: &[District], workload: &mut Workload, fraction: f64) -> Self {
        workload.generations = workload.counts.iter().map(|&count| vec![0; count]).collect();
        Self { scenes: plans(districts).map(Population::new).collect(), fraction, rng: Rng::with_seed(117) }
    }

    /// Writes the next frame's messages, as the scenes' code would.
    pub fn write(&mut self, workload: &mut Workload) {
        for (scene, generations) in self.scenes.iter_mut().zip(&mut workload.generations) {
            scene.batch.clear();
            scene.rehang_orphans(&mut self.rng, generations);
            // Rounded at random, so that small scenes get their share.
            for _ in 0..(generations.len() as f64 * self.fraction + self.rng.f64()) as usize {
                scene.replace_one(&mut self.rng, generations);
                scene.rehang_one(&mut self.rng, generations);
            }
        }
    }

    /// Applies the messages that [`Churn::write`] prepared.
    pub fn apply(&self, workload: &Workload, world: &mut World) {
        world.for_each_scene_mut(|id, scene| {
            if let Ok(index) = workload.ids.binary_search(&id) {
                scene.apply(&self.scenes[index].batch).expect("the messages are well formed");
            }
        });
    }
}

impl Population {
    fn new(plan: Plan) -> Self {
        let (mut depths, mut by_depth) = (Vec::<u16>::new(), Vec::<Vec<u16>>::new());
        for (index, transform) in (0..).zip(&plan.transforms) {
            let depth = index_of(transform.parent).map_or(0, |parent| depths[parent] + 1);
            by_depth.resize(by_depth.len().max(usize::from(depth) + 1), Vec::new());
            by_depth[usize::from(depth)].push(index);
            depths.push(depth);
        }
        Self { body: Body::of(&plan), transforms: plan.transforms, depths, by_depth, batch: Vec::new(), timestamp: 1 }
    }

    /// The newcomer takes the same number, as in the SDK. The old one's children fall to the root for a frame.
    fn replace_one(&mut self, rng: &mut Rng, generations: &mut [u16]) {
        let index = rng.usize(..generations.len());
        let Some(next) = generations[index].checked_add(1) else { return };
        Message::DeleteEntity { entity: entity(index, generations[index]) }.write(&mut self.batch);
        generations[index] = next;
        self.choose_parent(rng, generations, index);
        self.body.spawn(entity(index, next), &self.transforms[index], &mut self.batch);
    }

    fn rehang_orphans(&mut self, rng: &mut Rng, generations: &[u16]) {
        for index in 0..self.transforms.len() {
            let parent = self.transforms[index].parent;
            if index_of(parent).is_some_and(|parent_index| generations[parent_index] != parent.generation()) {
                self.rehang(rng, generations, index);
            }
        }
    }

    fn rehang_one(&mut self, rng: &mut Rng, generations: &[u16]) {
        let mut index = rng.usize(..generations.len());
        while self.depths[index] == 0 && self.by_depth.len() > 1 {
            index = rng.usize(..generations.len());
        }
        self.rehang(rng, generations, index);
    }

    fn rehang(&mut self, rng: &mut Rng, generations: &[u16], index: usize) {
        self.choose_parent(rng, generations, index);
        self.timestamp = self.timestamp.saturating_add(1);
        let (entity, data) = (entity(index, generations[index]), &self.transforms[index].to_bytes());
        Message::Put { entity, component: ComponentId::TRANSFORM, timestamp: self.timestamp, data }
            .write(&mut self.batch);
    }

    fn choose_parent(&mut self, rng: &mut Rng, generations: &[u16], index: usize) {
        let above = self.depths[index].checked_sub(1).and_then(|depth| rng.choice(&self.by_depth[usize::from(depth)]));
        self.transforms[index].parent =
            above.map_or(Entity::ROOT, |&parent| entity(parent.into(), generations[usize::from(parent)]));
    }
}
