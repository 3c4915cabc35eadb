//! The last part of a client's frame: copying the changed world matrices into arrays of its own.

use glam::Affine3A;

use super::workload::{Workload, index_of};
use crate::{SceneId, World};

/// The client's copy of every generated entity's world matrix.
pub struct Readback {
    /// Each array is indexed by [`index_of`].
    scenes: Vec<(SceneId, Vec<Affine3A>)>,
}

impl Readback {
    /// Creates the arrays, filled with the identity.
    pub fn new(workload: &Workload) -> Self {
        Self { scenes: workload.scenes().map(|(id, entities)| (id, vec![Affine3A::IDENTITY; entities])).collect() }
    }

    /// Copies the matrices that the last step changed.
    pub fn update(&mut self, world: &World) {
        world.read_changes(&mut self.scenes, |changes, matrices| changes.copy_matrices(matrices));
    }

    /// Each scene's id and array.
    pub fn arrays(&mut self) -> impl Iterator<Item = (SceneId, &mut Vec<Affine3A>)> {
        self.scenes.iter_mut().map(|(id, matrices)| (*id, matrices))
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
