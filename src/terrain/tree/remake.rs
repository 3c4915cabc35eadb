//! Replacing the meshes that level ground has changed. They are swapped together, since a new mesh need not meet an
//! old one.
//!
//! Changes that come during a round wait for the next. If they restarted it, a change in every frame would put off the
//! swap for ever, and with it every split of a stale node.

use super::Tree;
use crate::terrain::draw::MeshTable;
use crate::terrain::job::{Orders, Purpose};
use crate::terrain::shape::Footprint;

impl Tree {
    /// Keeps a change for the next round.
    pub fn note_change(&mut self, changed: Footprint) {
        self.changes.push(changed);
    }

    /// Unless a round is under way, marks the nodes that the changes touch and disowns their jobs. Says whether it did.
    pub fn begin_round(&mut self) -> bool {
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
        node.ticket = None;
        if !std::mem::replace(&mut node.is_stale, true) {
            self.stale.push(index);
        }
        node.children().for_each(|child| self.mark(child, changed));
    }

    pub fn has_stale(&self) -> bool {
        !self.stale.is_empty() || !self.changes.is_empty()
    }

    /// Swaps the new meshes in once none is awaited, and orders more while the tree has at most `meshes` meshes.
    ///
    /// If the budget cannot hold them all beside the old ones, they are swapped in several rounds.
    pub fn remake(&mut self, orders: &mut Orders, table: &mut MeshTable, meshes: usize) {
        self.stale.retain(|&index| self.nodes[index].is_stale);
        self.order_replacements(orders, meshes);
        if self.stale.iter().all(|&index| self.nodes[index].ticket.is_none()) {
            for &index in &self.stale {
                let node = &mut self.nodes[index];
                if let Some(mesh) = node.replacement.take() {
                    node.set_mesh(Some(mesh), table);
                    node.is_stale = false;
                    self.remaking -= 1;
                }
            }
            self.stale.retain(|&index| self.nodes[index].is_stale);
            self.order_replacements(orders, meshes);
        }
    }

    fn order_replacements(&mut self, orders: &mut Orders, meshes: usize) {
        for &index in &self.stale {
            let node = &self.nodes[index];
            if self.meshes() < meshes && !node.is_being_remade() {
                self.nodes[index].ticket =
                    Some(orders.place(node.key, Purpose::Drawing(index), self.start_from(node.parent)));
                self.remaking += 1;
            }
        }
    }
}
