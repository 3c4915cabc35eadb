//! Builds a tree over a mesh's triangles by sorting them along a Morton curve.
//!
//! That is several times quicker than the surface area heuristic, and gives a looser tree. It suits the test of bounds,
//! which needs a tree for every mesh and walks few of them.

use glam::{Vec3, Vec3A};

use super::{Bvh, Child, Entry, Extent, Node};
use crate::math::Aabb;
use crate::simd::{LANES, ones};

const LEAF_TRIANGLES: usize = 4;
const BITS_PER_AXIS: u32 = 10;

/// A tree whose leaves are runs of `order`. It keeps no triangle, so it is a fifth of the size of a `TriangleTree`.
#[derive(Debug)]
pub(crate) struct MeshTree {
    tree: Bvh,
    /// The triangles' indices, along the curve.
    order: Box<[u32]>,
}

impl MeshTree {
    /// Fewer triangles than this are tested sooner one by one.
    pub const MIN_TRIANGLES: usize = 16;

    /// `bounds` is the box around `positions`, which must be finite, and there must be a triangle.
    pub fn new(positions: &[Vec3], triangles: &[[u32; 3]], bounds: &Aabb) -> Self {
        let corners = |index: u32| triangles[index as usize].map(|vertex| Vec3A::from(positions[vertex as usize]));
        let scale = ((1 << BITS_PER_AXIS) - 1) as f32 / (bounds.max - bounds.min).max_element();
        let key = |index: u32| {
            let [a, b, c] = corners(index);
            let cell = (((a + b + c) / 3.0 - Vec3A::from(bounds.min)) * scale).as_uvec3();
            u64::from(spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << 32 | u64::from(index)
        };
        let mut keys: Vec<u64> = (0..triangles.len() as u32).map(key).collect();
        keys.sort_unstable();
        let order: Box<[u32]> = keys.iter().map(|&key| key as u32).collect();
        let leaves = (0..).zip(order.chunks(LEAF_TRIANGLES)).map(|(leaf, indices)| {
            let extents = indices.iter().map(|&index| Extent::of_triangle(corners(index)));
            Entry { extent: extents.fold(Extent::EMPTY, Extent::union), child: Child::leaf(leaf), layers: 1 }
        });
        Self { tree: from_the_bottom(leaves.collect()), order }
    }

    /// Whether `test` holds for some triangle under the boxes that `select` picks, a bit for each. Both get `state`.
    pub fn any<S>(
        &self,
        state: &mut S,
        select: impl Fn(&mut S, &Node) -> u8,
        test: impl Fn(&mut S, u32) -> bool,
    ) -> bool {
        self.any_under(self.tree.root.child, state, &select, &test)
    }

    fn any_under<S>(
        &self,
        child: Child,
        state: &mut S,
        select: &impl Fn(&mut S, &Node) -> u8,
        test: &impl Fn(&mut S, u32) -> bool,
    ) -> bool {
        if child.is_leaf() {
            let indices = self.order[child.index() * LEAF_TRIANGLES..].iter().take(LEAF_TRIANGLES);
            return indices.copied().any(|index| test(state, index));
        }
        let node = &self.tree.nodes[child.index()];
        let mut lanes = ones(select(state, node).into()).take_while(|&lane| node.layers[lane] != 0);
        lanes.any(|lane| self.any_under(node.children[lane], state, select, test))
    }
}

/// Puts each eight neighbours under one node, level by level.
fn from_the_bottom(mut entries: Vec<Entry>) -> Bvh {
    let mut nodes = Vec::new();
    loop {
        let parent = |children: &[Entry]| {
            let index = nodes.len();
            nodes.push_mut(Node::of(children)).summary(index)
        };
        entries = entries.chunks(LANES).map(parent).collect();
        if let [root] = entries[..] {
            nodes.shrink_to_fit();
            return Bvh { nodes, root };
        }
    }
}

/// Puts two zeros after each of the low ten bits.
fn spread(bits: u32) -> u32 {
    let steps = [(16, 0x0300_00FF), (8, 0x0300_F00F), (4, 0x030C_30C3), (2, 0x0924_9249)];
    steps.into_iter().fold(bits & 0x3FF, |bits, (shift, mask)| (bits | bits << shift) & mask)
}
