//! Rebuilds the meshes that level ground has changed. They are swapped in as one batch, because a new mesh beside an
//! old one could leave a crack.
//!
//! Changes that arrive during a batch wait for the next. If they restarted it, a change in every frame would delay the
//! swap for ever, and no stale node could split.

use super::Tree;
use crate::terrain::draw::MeshTable;
use crate::terrain::job::{Purpose, Scheduler};
use crate::terrain::shape::Footprint;

impl Tree {
    /// Queues a change for the next batch.
    pub fn queue_change(&mut self, changed: Footprint) {
        self.changes.push(changed);
    }

    /// Marks the nodes that the queued changes touch as stale, and cancels their jobs. Returns false if a batch is in
    /// progress.
    pub fn begin_batch(&mut self) -> bool {
        if !self.stale.is_empty() {
            return false;
        }
        while let Some(changed) = self.changes.pop() {
            (0..self.roots).for_each(|root| self.mark(root, changed));
        }
        true
    }

    fn mark(&mut self, index: usize, changed: Footprint) {
        let node = &mut self.nodes[index];
        if !node.footprint.touches(changed) {
            return;
        }
        node.job = None;
        if !std::mem::replace(&mut node.is_stale, true) {
            self.stale.push(index);
        }
        node.children().for_each(|child| self.mark(child, changed));
    }

    pub fn has_stale(&self) -> bool {
        !self.stale.is_empty() || !self.changes.is_empty()
    }

    /// Swaps the new meshes in once all are ready, and requests more while the tree has at most `meshes` meshes.
    ///
    /// If the budget cannot hold them all beside the old ones, they are swapped in several batches.
    pub fn remesh(&mut self, scheduler: &mut Scheduler, table: &mut MeshTable, meshes: usize) {
        self.stale.retain(|&index| self.nodes[index].is_stale);
        self.request_replacements(scheduler, meshes);
        if self.stale.iter().all(|&index| self.nodes[index].job.is_none()) {
            for &index in &self.stale {
                let node = &mut self.nodes[index];
                if let Some(mesh) = node.replacement.take() {
                    node.set_mesh(Some(mesh), table);
                    node.is_stale = false;
                    self.remeshing -= 1;
                }
            }
            self.stale.retain(|&index| self.nodes[index].is_stale);
            self.request_replacements(scheduler, meshes);
        }
    }

    fn request_replacements(&mut self, scheduler: &mut Scheduler, meshes: usize) {
        for &index in &self.stale {
            let node = &self.nodes[index];
            if self.meshes() < meshes && !node.is_being_rebuilt() {
                self.nodes[index].job =
                    Some(scheduler.request(node.key, Purpose::Drawing(index), self.input_from_parent(node.parent)));
                self.remeshing += 1;
            }
        }
    }
}
