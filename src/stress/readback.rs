//! The last part of a client's frame: copying the changed world matrices into arrays of its own.

use glam::Affine3A;

use super::workload::{Workload, index_of};
use crate::{SceneId, World};

/// The client's copy of every generated entity's world matrix.
pub struct Readback {
    /// Sorted by id. Each array is indexed by [`index_of`].
    scenes: Vec<(SceneId, Vec<Affine3A>)>,
}

impl Readback {
    /// Creates the arrays, filled with the identity.
    pub fn new(workload: &Workload) -> Self {
        Self { scenes: workload.scenes().map(|(id, entities)| (id, vec![Affine3A::IDENTITY; entities])).collect() }
    }

    /// Copies the matrices that the last step changed. The world needs `Settings::lists_changes`.
    pub fn update(&mut self, world: &World) {
        let mut changed = world.changed_entities().peekable();
        while let Some(&(id, _)) = changed.peek() {
            let index = self.scenes.binary_search_by_key(&id, |&(id, _)| id).expect("every scene is generated");
            let (scene, matrices) = (world.scene(id).expect("the scene is loaded"), &mut self.scenes[index].1);
            while let Some((_, entity)) = changed.next_if(|&(other, _)| other == id) {
                if let (Some(index), Some(entity)) = (index_of(entity), scene.entity(entity)) {
                    matrices[index] = entity.world_matrix();
                }
            }
        }
    }

    /// Whether the copy has every entity's current matrix.
    pub fn is_current(&self, world: &World) -> bool {
        self.scenes.iter().all(|(id, matrices)| {
            let mut entities = world.scene(*id).into_iter().flat_map(|scene| scene.entities());
            entities.all(|entity| index_of(entity.id()).is_none_or(|index| matrices[index] == entity.world_matrix()))
        })
    }

    /// The memory that the arrays take.
    pub fn bytes(&self) -> usize {
        self.scenes.iter().map(|(_, matrices)| size_of_val(&**matrices)).sum()
    }
}
