//! Deletes, spawns and reparents random entities in each frame, through CRDT bytes.

use fastrand::Rng;

use super::{District, Plan, Workload, entity, index_of, plans, write_transform};
use crate::{Entity, Message, World};

/// Generates batches that delete, spawn and reparent the entities of a [`Workload`].
pub struct Churn {
    scenes: Vec<SceneTree>,
    batches: Vec<Vec<u8>>,
    fraction: f64,
    rng: Rng,
}

/// A scene's hierarchy. An entity always keeps its planned depth, so no cycle forms and the world keeps its shape.
struct SceneTree {
    plan: Plan,
    depths: Vec<u16>,
    by_depth: Vec<Vec<u16>>,
}

/// Writes one scene's batch for one frame.
struct Writer<'a> {
    tree: &'a mut SceneTree,
    generations: &'a mut [u16],
    timestamp: &'a mut u32,
    rng: &'a mut Rng,
    batch: &'a mut Vec<u8>,
}

impl Churn {
    /// In each frame, `fraction` of the entities will be deleted, as many spawned, and as many given new parents.
    pub fn new(districts: &[District], workload: &mut Workload, fraction: f64) -> Self {
        workload.generations = workload.counts.iter().map(|&count| vec![0; count]).collect();
        let scenes: Vec<_> = plans(districts).map(SceneTree::new).collect();
        Self { batches: vec![Vec::new(); scenes.len()], scenes, fraction, rng: Rng::with_seed(117) }
    }

    /// Writes the next frame's messages, as the scenes' code would.
    pub fn write(&mut self, workload: &mut Workload) {
        for (index, (tree, batch)) in self.scenes.iter_mut().zip(&mut self.batches).enumerate() {
            batch.clear();
            let (generations, timestamp) = (&mut workload.generations[index], &mut workload.timestamps[index]);
            Writer { tree, generations, timestamp, rng: &mut self.rng, batch }.write(self.fraction);
        }
    }

    /// The messages that [`Churn::write`] prepared, for each scene.
    pub fn batches(&self) -> &[Vec<u8>] {
        &self.batches
    }

    /// Applies the messages that [`Churn::write`] prepared.
    pub fn apply(&self, workload: &Workload, world: &mut World) {
        workload.apply(world, &self.batches);
    }
}

impl SceneTree {
    fn new(plan: Plan) -> Self {
        let (mut depths, mut by_depth) = (Vec::<u16>::new(), Vec::<Vec<u16>>::new());
        for (index, transform) in (0..).zip(&plan.transforms) {
            let depth = index_of(transform.parent).map_or(0, |parent| depths[parent] + 1);
            by_depth.resize(by_depth.len().max(usize::from(depth) + 1), Vec::new());
            by_depth[usize::from(depth)].push(index);
            depths.push(depth);
        }
        Self { plan, depths, by_depth }
    }
}

impl Writer<'_> {
    fn write(&mut self, fraction: f64) {
        self.reparent_orphans();
        // The count is rounded at random, so that small scenes have churn too.
        for _ in 0..(self.generations.len() as f64 * fraction + self.rng.f64()) as usize {
            self.replace_one();
            self.reparent_one();
        }
    }

    /// The new entity reuses the number, as in the SDK. The old one's children are under the root for one frame.
    fn replace_one(&mut self) {
        let index = self.rng.usize(..self.generations.len());
        let Some(next) = self.generations[index].checked_add(1) else { return };
        Message::DeleteEntity { entity: entity(index, self.generations[index]) }.write(self.batch);
        self.generations[index] = next;
        self.choose_parent(index);
        self.tree.plan.write_entity(index, next, 1, self.batch);
    }

    fn reparent_orphans(&mut self) {
        for index in 0..self.generations.len() {
            let parent = self.tree.plan.transforms[index].parent;
            if index_of(parent).is_some_and(|parent_index| self.generations[parent_index] != parent.generation()) {
                self.reparent(index);
            }
        }
    }

    fn reparent_one(&mut self) {
        let mut index = self.rng.usize(..self.generations.len());
        while self.tree.depths[index] == 0 && self.tree.by_depth.len() > 1 {
            index = self.rng.usize(..self.generations.len());
        }
        self.reparent(index);
    }

    fn reparent(&mut self, index: usize) {
        self.choose_parent(index);
        *self.timestamp = self.timestamp.saturating_add(1);
        let entity = entity(index, self.generations[index]);
        write_transform(entity, &self.tree.plan.transforms[index], *self.timestamp, self.batch);
    }

    fn choose_parent(&mut self, index: usize) {
        let SceneTree { plan, depths, by_depth } = self.tree;
        let parent = depths[index].checked_sub(1).and_then(|depth| self.rng.choice(&by_depth[usize::from(depth)]));
        plan.transforms[index].parent =
            parent.map_or(Entity::ROOT, |&parent| entity(parent.into(), self.generations[usize::from(parent)]));
    }
}
