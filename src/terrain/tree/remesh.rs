//! Rebuilds the meshes whose ground has changed. They are swapped in as one batch, because a new mesh beside an
//! old one could leave a crack.
//!
//! Changes that arrive during a batch wait for the next. If they restarted it, a change in every frame would delay the
//! swap for ever, and no stale node could split.

use super::Tree;
use crate::terrain::change::Change;
use crate::terrain::draw::MeshTable;
use crate::terrain::job::{Purpose, Scheduler};

impl Tree {
    /// Queues a change for the next batch.
    pub fn queue_change(&mut self, change: Change) {
        self.changes.push(change);
    }

    /// Marks the nodes that the queued changes touch as stale, and cancels their jobs. Returns false if a batch is in
    /// progress.
    pub fn begin_batch(&mut self) -> bool {
        if !self.stale.is_empty() {
            return false;
        }
        self.batch += 1;
        while let Some(change) = self.changes.pop() {
            (0..self.roots).for_each(|root| self.mark(root, change, 0.0));
        }
        true
    }

    /// If an ancestor's vertex has moved, `margin` is that ancestor's cell, since skirts that far off reach under it.
    fn mark(&mut self, index: usize, change: Change, margin: f64) {
        let node = &mut self.nodes[index];
        if !change.is_near(node.key, node.footprint, margin) {
            return;
        }
        let is_stale = change.makes_stale(node.key, node.footprint);
        if is_stale || change.is_near(node.key, node.footprint, 0.0) {
            node.batch = self.batch;
        }
        if is_stale {
            node.job = None;
            if !std::mem::replace(&mut node.is_stale, true) {
                self.stale.push(index);
            }
        }
        let margin = margin.max(change.moved_cell(node.key).unwrap_or(0.0));
        node.children().for_each(|child| self.mark(child, change, margin));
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
