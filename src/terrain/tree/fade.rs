//! Which nodes are shown, and how they dither.
//!
//! A fade is between one node and a set of its descendants that covers it, however deep they are. That set is fixed
//! until the fade ends, and no fade starts inside another. So each point has one solid mesh or one fading pair, and a
//! jump of many levels takes one fade.

use super::{Node, Tree};
use crate::terrain::{Fade, MeshId, TerrainMesh};

/// A fade runs this many times as fast while it blocks another, or detail would lag far behind a fast camera.
const SPEED_UP: f32 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Transition {
    progress: f32,
    /// Whether it began as a split. The two sides keep their patterns if it turns back, so no pixel jumps.
    splitting: bool,
}

impl Tree {
    /// Advances every fade by `step`, a fraction of its length, and starts those that are due. Returns whether any ran.
    pub fn advance_fades(&mut self, step: f32) -> bool {
        (0..self.roots).fold(false, |fading, root| self.advance(root, step, false) | fading)
    }

    /// Calls `show` for each node that covers the surface.
    pub fn for_each_shown<'a>(&'a self, show: &mut impl FnMut(MeshId, &'a TerrainMesh, Fade)) {
        self.nodes[..self.roots].iter().for_each(|root| self.show(root, Fade::Solid, show));
    }

    /// `blocks_merge` says that an ancestor is waiting for the fades under it to end.
    fn advance(&mut self, index: usize, step: f32, blocks_merge: bool) -> bool {
        let node = &self.nodes[index];
        if node.first_child.is_none() {
            return false;
        }
        let wants_split = node.wants_split;
        if node.transition.is_none() {
            if node.is_split {
                let merge_waits = blocks_merge || !wants_split;
                let fading =
                    node.children().fold(false, |fading, child| self.advance(child, step, merge_waits) | fading);
                if fading || wants_split || blocks_merge {
                    return fading;
                }
            } else if self.can_split(node) {
                self.split_all(index);
            } else {
                return false;
            }
            self.nodes[index].transition = Some(Transition { progress: 0.0, splitting: wants_split });
        }

        let is_blocking = blocks_merge || self.blocks_split(&self.nodes[index]);
        let step = if is_blocking { step * SPEED_UP } else { step };
        let ended = self.nodes[index].transition.take_if(|transition| {
            let forward = transition.splitting == wants_split;
            transition.progress += if forward { step } else { -step };
            if forward { transition.progress >= 1.0 } else { transition.progress <= 0.0 }
        });
        if ended.is_some() && !wants_split {
            self.merge_all(index);
        }
        // Even if it has ended, what it blocked needs another update to start.
        true
    }

    /// A node cannot split while a batch changes its ground, because new children would leave cracks beside stale meshes.
    fn can_split(&self, node: &Node) -> bool {
        let is_ready = node.first_child.is_some() && node.children().all(|child| self.nodes[child].mesh.is_some());
        node.wants_split && (node.batch != self.batch || self.stale.is_empty()) && is_ready
    }

    fn blocks_split(&self, node: &Node) -> bool {
        match node.is_split {
            true => node.children().any(|child| self.blocks_split(&self.nodes[child])),
            false => self.can_split(node),
        }
    }

    fn split_all(&mut self, index: usize) {
        if self.can_split(&self.nodes[index]) {
            self.nodes[index].is_split = true;
            self.nodes[index].children().for_each(|child| self.split_all(child));
        }
    }

    fn merge_all(&mut self, index: usize) {
        if std::mem::take(&mut self.nodes[index].is_split) {
            self.nodes[index].children().for_each(|child| self.merge_all(child));
        }
    }

    fn show<'a>(&'a self, node: &'a Node, fade: Fade, show: &mut impl FnMut(MeshId, &'a TerrainMesh, Fade)) {
        let (own, children) = match node.transition {
            Some(Transition { progress, splitting: true }) => (Some(Fade::Out(progress)), Fade::In(progress)),
            Some(Transition { progress, splitting: false }) => (Some(Fade::In(progress)), Fade::Out(progress)),
            None => ((!node.is_split).then_some(fade), fade),
        };
        if let (Some(fade), Some((id, mesh))) = (own, &node.mesh) {
            show(*id, mesh, fade);
        }
        if node.is_split {
            self.nodes[node.children()].iter().for_each(|child| self.show(child, children, show));
        }
    }
}
