//! Which nodes should be split.
//!
//! Every split that the camera is near enough for is scored, and the best that fit the budget are wanted. A child never
//! scores better than its parent, and a wanted split scores better than it would unwanted. So under a still camera a
//! split that has been pushed out never comes back, and nothing is loaded and evicted in a loop.

use super::detail::{Detail, Eye};
use super::{Node, Tree};
use crate::terrain::draw::MeshTable;
use crate::terrain::job::{Purpose, Scheduler};
use crate::terrain::surface::Surface;

/// A split lasts until the camera is this many times as far as where it began.
const HYSTERESIS: f64 = 1.2;

/// A possible split. The best sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    /// The bits of the distance divided by the split distance. Floats that are not negative sort like their bits.
    score: u32,
    level: u8,
    /// The position in the traversal, which breaks ties. A node's index would not do, because it depends on past frees.
    visit: u32,
    node: u32,
}

impl Tree {
    /// Marks the wanted splits. With the roots, they need at most `meshes` meshes.
    pub fn select(&mut self, surface: &Surface, eye: Option<Eye>, meshes: usize) {
        self.candidates.clear();
        if let Some(eye) = eye {
            let (detail, width) = (Detail::new(surface, eye), surface.settings.shape.node_width(0));
            (0..self.roots).for_each(|root| self.score(root, 0.0, width, &detail, surface.deepest));
        }
        let splits = meshes.saturating_sub(self.roots) / 4;
        if self.candidates.len() > splits {
            self.candidates.select_nth_unstable(splits);
            self.candidates.truncate(splits);
        }
        self.nodes.iter_mut().for_each(|node| node.wants_split = false);
        self.candidates.iter().for_each(|candidate| self.nodes[candidate.node as usize].wants_split = true);
    }

    fn score(&mut self, index: usize, parent_score: f32, width: f64, detail: &Detail, deepest: u8) {
        let node = &self.nodes[index];
        if node.mesh.is_none() || node.key.level >= deepest {
            return;
        }
        let share = detail.distance_share(node, width) / if node.wants_split { HYSTERESIS } else { 1.0 };
        let score = (share as f32).max(parent_score);
        if score < 1.0 {
            let (level, visit) = (node.key.level, self.candidates.len() as u32);
            self.candidates.push(Candidate { score: score.to_bits(), level, visit, node: index as u32 });
            node.children().for_each(|child| self.score(child, score, width / 2.0, detail, deepest));
        }
    }

    /// Frees the children that are neither wanted nor shown, which cancels their jobs.
    pub fn prune(&mut self, table: &mut MeshTable) {
        for index in 0..self.nodes.len() {
            let node = &self.nodes[index];
            if node.first_child.is_some() && !node.wants_split && !node.is_split {
                self.free_children(index, table);
            }
        }
    }

    /// Requests the children of wanted splits, best first, while the tree has at most `meshes` meshes.
    pub fn grow(&mut self, scheduler: &mut Scheduler, meshes: usize) {
        self.candidates.retain(|candidate| self.nodes[candidate.node as usize].first_child.is_none());
        self.candidates.sort_unstable();
        for place in 0..self.candidates.len().min(meshes.saturating_sub(self.meshes()) / 4) {
            self.add_children(self.candidates[place].node, scheduler);
        }
    }

    fn add_children(&mut self, parent: u32, scheduler: &mut Scheduler) {
        let first = self.free_blocks.pop().unwrap_or_else(|| {
            self.nodes.resize_with(self.nodes.len() + 4, Node::default);
            self.nodes.len() - 4
        });
        let node = &mut self.nodes[parent as usize];
        node.first_child = Some(first as u32);
        let (keys, lift, radius) = (node.key.children(), node.origin - node.footprint.centre, node.radius / 2.0);
        for (key, index) in keys.into_iter().zip(first..) {
            let node = Node::new(scheduler.surface.settings.shape, key);
            let job = Some(scheduler.request(key, Purpose::Drawing(index), self.input_from_parent(Some(parent))));
            let origin = node.footprint.centre + lift;
            self.nodes[index] = Node { parent: Some(parent), origin, radius, job, ..node };
        }
    }
}
