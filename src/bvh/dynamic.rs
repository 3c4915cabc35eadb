//! A tree whose leaves come, move and go.
//!
//! A leaf that moves marks its path to the root, and [`DynamicBvh::commit`] refits only the marked nodes. A leaf that is
//! new, or has jumped clear of its node, is inserted as in an R-tree (Guttman, 1984): a full node splits, so the depth
//! stays logarithmic. The tree is rebuilt when its nodes' total area shows that it has become slow.

use super::build::halve;
use super::{Bvh, Child, Entry, Extent, MAX_DEPTH, Node};
use crate::simd::{Arithmetic, LANES, ones};

/// The slot of the root, and of a leaf that is not in the tree. Any other is a node's index times eight, plus a lane.
const NOWHERE: u32 = u32::MAX;
/// The tree is rebuilt when its area for each leaf has grown by this factor.
const DECAY_WORTH_REBUILDING: f64 = 1.5;

#[derive(Debug)]
pub(crate) struct DynamicBvh {
    tree: Bvh,
    /// By node.
    links: Vec<Link>,
    free_nodes: Vec<u32>,
    /// By leaf.
    slots: Vec<u32>,
    /// The leaves that the next commit inserts.
    pending: Vec<Entry>,
    len: usize,
    /// No leaf is under more nodes than this.
    depth: usize,
    /// The sum of the nodes' areas, and what that was for each leaf after the last rebuild.
    area: f64,
    built_area: f64,
    /// How many leaves have changed since then. A rebuild waits for enough to pay for it.
    changes: usize,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    slot: u32,
    area: f32,
    /// A bit for each lane whose child has changed.
    dirty: u8,
}

impl Link {
    const ROOT: Self = Self { slot: NOWHERE, area: 0.0, dirty: 0 };
}

fn locate(slot: u32) -> (usize, usize) {
    (slot as usize / LANES, slot as usize % LANES)
}

impl Default for DynamicBvh {
    fn default() -> Self {
        let (tree, free_nodes, slots, pending, len, area, built_area, changes) = Default::default();
        Self { tree, links: vec![Link::ROOT], free_nodes, slots, pending, len, depth: 1, area, built_area, changes }
    }
}

impl DynamicBvh {
    /// The tree as of the last commit.
    #[inline(always)]
    pub fn tree(&self) -> &Bvh {
        &self.tree
    }

    /// Adds or moves a leaf, at most once between commits. Its box must be finite, and its layers must not be empty.
    #[inline]
    pub fn set(&mut self, leaf: u32, extent: Extent, layers: u32) {
        let entry = Entry { extent, child: Child::leaf(leaf), layers };
        self.changes += 1;
        if let Some(&slot) = self.slots.get(leaf as usize).filter(|&&slot| slot != NOWHERE) {
            let (node, lane) = locate(slot);
            let jump = self.tree.nodes[node].get(lane).extent.centre().distance_squared(extent.centre());
            if jump <= self.links[node].area {
                self.tree.nodes[node].set(lane, &entry);
                return self.mark(slot);
            }
            self.remove(leaf);
        }
        self.pending.push(entry);
    }

    /// Prefetches what moving a leaf reads.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Arithmetic, leaf: u32) {
        if let Some((node, _)) =
            self.slots.get(leaf as usize).filter(|&&slot| slot != NOWHERE).map(|&slot| locate(slot))
        {
            lanes.prefetch(&self.tree.nodes[node..=node]);
            lanes.prefetch_item(&self.links, node);
        }
    }

    /// Removes a leaf, if the last commit had it.
    pub fn remove(&mut self, leaf: u32) {
        let slot = self.slots.get_mut(leaf as usize).map_or(NOWHERE, |slot| std::mem::replace(slot, NOWHERE));
        if slot != NOWHERE {
            let (node, lane) = locate(slot);
            self.tree.nodes[node].set(lane, &Entry::UNUSED);
            self.mark(slot);
            self.len -= 1;
        }
    }

    /// Brings the tree up to date.
    pub fn commit(&mut self) {
        self.refit();
        let mut pending = std::mem::take(&mut self.pending);
        // A rebuild costs less for each leaf than an insertion.
        if pending.len() <= self.len / 2 {
            pending.drain(..).for_each(|entry| self.insert(entry));
            self.refit();
        }
        let has_decayed = self.area > self.built_area * self.len as f64 * DECAY_WORTH_REBUILDING;
        if !pending.is_empty() || self.depth > MAX_DEPTH || has_decayed && self.changes > self.len / 2 {
            self.rebuild(&mut pending);
        }
        self.pending = pending;
    }

    #[inline]
    fn mark(&mut self, mut slot: u32) {
        while slot != NOWHERE {
            let (node, lane) = locate(slot);
            let link = &mut self.links[node];
            slot = if link.dirty == 0 { link.slot } else { NOWHERE };
            link.dirty |= 1 << lane;
        }
    }

    fn refit(&mut self) {
        let root = self.tree.root.child.index();
        if self.links[root].dirty != 0 {
            self.tree.root = self.refit_node(root);
        }
    }

    fn refit_node(&mut self, index: usize) -> Entry {
        for lane in ones(std::mem::take(&mut self.links[index].dirty).into()) {
            let (child, layers) = (self.tree.nodes[index].children[lane], self.tree.nodes[index].layers[lane]);
            if layers != 0 && !child.is_leaf() {
                let entry = self.refit_node(child.index());
                self.tree.nodes[index].set(lane, &entry);
                self.free_nodes.extend((entry.layers == 0).then_some(child.0));
            }
        }
        self.measure(index)
    }

    /// Records a node's area, and returns its entry.
    #[inline]
    fn measure(&mut self, index: usize) -> Entry {
        let entry = self.tree.nodes[index].summary(index);
        let area = entry.extent.area();
        self.area += f64::from(area) - f64::from(std::mem::replace(&mut self.links[index].area, area));
        entry
    }

    fn insert(&mut self, leaf: Entry) {
        let mut index = self.tree.root.child.index();
        loop {
            let node = &mut self.tree.nodes[index];
            let costs = node.lanes().map(|lane| {
                let extent = node.get(lane).extent;
                // A little of the area itself breaks the tie between nodes that hold the leaf already.
                (extent.union(leaf.extent).area() - extent.area() * 0.99, lane)
            });
            let best = costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, lane)| (lane, node.get(lane)));
            let Some((lane, entry)) = best.filter(|(_, entry)| !entry.child.is_leaf()) else { break };
            node.set_extent(lane, entry.extent.union(leaf.extent));
            index = entry.child.index();
        }
        self.len += 1;
        self.add(index, leaf);
    }

    /// Puts an entry in a node, and splits that if it is full.
    fn add(&mut self, index: usize, entry: Entry) {
        if let Some(lane) = self.tree.nodes[index].layers.iter().position(|&layers| layers == 0) {
            return self.put(index, lane, &entry);
        }
        let node = std::mem::replace(&mut self.tree.nodes[index], Node::EMPTY);
        let mut entries: [Entry; LANES + 1] = std::array::from_fn(|n| if n < LANES { node.get(n) } else { entry });
        let middle = halve(&mut entries);
        let sibling = self.new_node();
        if self.links[index].slot == NOWHERE {
            let root = self.new_node();
            (self.tree.root.child, self.depth) = (Child(root as u32), self.depth + 1);
            self.links[index].slot = (root * LANES) as u32;
        }
        let (parent, lane) = locate(self.links[index].slot);
        let [kept, moved] = [(index, &entries[..middle]), (sibling, &entries[middle..])].map(|(index, entries)| {
            entries.iter().enumerate().for_each(|(lane, entry)| self.put(index, lane, entry));
            self.measure(index)
        });
        self.put(parent, lane, &kept);
        self.add(parent, moved);
    }

    fn put(&mut self, index: usize, lane: usize, entry: &Entry) {
        self.tree.nodes[index].set(lane, entry);
        let slot = (index * LANES + lane) as u32;
        self.link(entry.child, slot);
        self.mark(slot);
    }

    fn link(&mut self, child: Child, slot: u32) {
        if child.is_leaf() {
            self.slots.resize(self.slots.len().max(child.index() + 1), NOWHERE);
            self.slots[child.index()] = slot;
        } else {
            self.links[child.index()].slot = slot;
        }
    }

    fn new_node(&mut self) -> usize {
        let index = self.free_nodes.pop().map_or(self.links.len(), |index| index as usize);
        if index == self.links.len() {
            self.links.push(Link::ROOT);
            self.tree.nodes.push(Node::EMPTY);
        }
        self.links[index] = Link::ROOT;
        index
    }

    /// Builds the tree anew over its own leaves and `leaves`, which it empties.
    fn rebuild(&mut self, leaves: &mut Vec<Entry>) {
        let held = self.slots.iter().filter(|&&slot| slot != NOWHERE).map(|&slot| locate(slot));
        leaves.extend(held.map(|(node, lane)| self.tree.nodes[node].get(lane)));
        self.tree.rebuild(leaves);
        self.links.clear();
        self.links.resize(self.tree.nodes.len(), Link::ROOT);
        self.free_nodes.clear();
        (self.len, self.changes, self.area) = (leaves.len(), 0, 0.0);
        self.depth = self.link_subtree(self.tree.root.child.index());
        self.built_area = self.area / self.len.max(1) as f64;
        leaves.clear();
    }

    /// Returns the subtree's depth.
    fn link_subtree(&mut self, index: usize) -> usize {
        self.measure(index);
        let depths = self.tree.nodes[index].lanes().map(|lane| {
            let child = self.tree.nodes[index].children[lane];
            self.link(child, (index * LANES + lane) as u32);
            if child.is_leaf() { 0 } else { self.link_subtree(child.index()) }
        });
        1 + depths.max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use glam::Vec3A;

    use super::*;

    /// Asserts that every entry is exactly the box around its children. Returns the depth.
    fn check(tree: &Bvh, entry: Entry, leaves: &mut BTreeMap<u32, (Extent, u32)>) -> usize {
        if entry.child.is_leaf() {
            assert!(leaves.insert(entry.child.index() as u32, (entry.extent, entry.layers)).is_none());
            return 0;
        }
        let node = &tree.nodes[entry.child.index()];
        let children = node.lanes().map(|lane| node.get(lane));
        let whole = children.fold((Extent::EMPTY, 0), |all, it| (all.0.union(it.extent), all.1 | it.layers));
        assert_eq!((entry.extent, entry.layers), whole);
        1 + node.lanes().map(|lane| check(tree, node.get(lane), leaves)).max().unwrap_or(0)
    }

    #[test]
    fn it_stays_tight_and_shallow_under_any_changes() {
        for seed in 0..12 {
            let (mut rng, mut tree, mut wanted) =
                (fastrand::Rng::with_seed(seed), DynamicBvh::default(), BTreeMap::new());
            for round in 0..120 {
                let mut leaves: Vec<u32> =
                    (0..rng.u32(..[4, 60, 400][seed as usize % 3])).map(|_| rng.u32(..900)).collect();
                leaves.sort_unstable();
                leaves.dedup();
                for leaf in leaves {
                    if rng.u32(..10) < [1, 9][round / 40 % 2] {
                        tree.remove(leaf);
                        wanted.remove(&leaf);
                        continue;
                    }
                    let centre = match seed % 4 {
                        0 => Vec3A::new(rng.f32(), rng.f32(), rng.f32()) * 100.0,
                        1 => Vec3A::X * (round as f32 + rng.f32()),
                        2 => Vec3A::splat(1.05_f32.powi(leaf as i32 - 600)),
                        _ => Vec3A::ONE,
                    };
                    let (extent, layers) = (Extent::around(centre, centre * 0.01), 1 << rng.u32(..32));
                    tree.set(leaf, extent, layers);
                    wanted.insert(leaf, (extent, layers));
                }
                tree.commit();
                let mut found = BTreeMap::new();
                assert!(check(tree.tree(), tree.tree().root, &mut found) <= tree.depth && tree.depth <= MAX_DEPTH);
                assert_eq!((tree.len, &found), (wanted.len(), &wanted));
            }
        }
    }
}
