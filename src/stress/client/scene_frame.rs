//! A client's whole frame for one scene.

use std::time::{Duration, Instant};

use glam::Affine3A;

use crate::Scene;
use crate::scene::{Changes, Prefetcher};
use crate::stress::workload::Writes;
use crate::world::SceneClient;

/// One scene's input for a frame, and the arrays that get its results.
pub(super) struct SceneFrame<'a> {
    /// CRDT bytes that delete, spawn and reparent entities.
    pub churn: &'a [u8],
    /// Moves as CRDT bytes.
    pub batch: &'a [u8],
    /// Moves to write directly.
    pub writes: Option<&'a Writes>,
    /// Gets the replies.
    pub replies: &'a mut Vec<u8>,
    /// Gets the changed world matrices.
    pub matrices: &'a mut Vec<Affine3A>,
    /// Gets the time that the churn took.
    pub churn_time: Duration,
}

impl SceneClient for SceneFrame<'_> {
    fn has_writes(&self) -> bool {
        !self.churn.is_empty() || !self.batch.is_empty() || self.writes.is_some_and(|it| !it.entities.is_empty())
    }

    fn prefetch(&self, memory: &mut Prefetcher) {
        memory.input(self.churn);
        memory.input(self.batch);
        if let Some(Writes { entities, transforms }) = self.writes {
            memory.input(entities);
            memory.input(transforms);
        }
        memory.by_entity(self.matrices);
    }

    fn write(&mut self, scene: &mut Scene) {
        if !self.churn.is_empty() {
            let start = Instant::now();
            scene.apply(self.churn).expect("the messages are well formed");
            self.churn_time = start.elapsed();
        }
        match self.writes {
            Some(it) => scene.set_transforms(&it.entities, &it.transforms).expect("their generations are the latest"),
            None => scene.apply(self.batch).expect("the messages are well formed"),
        }
    }

    fn replies(&mut self) -> Option<&mut Vec<u8>> {
        Some(self.replies)
    }

    fn read(&mut self, changes: Changes) {
        changes.copy_matrices(self.matrices);
    }
}
