//! Visits the leaves that a moving box may touch, roughly nearest first.
//!
//! A ray is a box of no size, and an overlap is a box that moves no distance.

use glam::Vec3A;

use super::{Bvh, Child, MAX_DEPTH, Node};
use crate::simd::{LANES, Lanes};

const STACK: usize = (MAX_DEPTH * (LANES - 1) + 1).next_power_of_two();
/// A smaller tree is likely to be in the cache.
const NODES_WORTH_PREFETCHING: usize = 1024;
/// Stands in for a direction's zeros, whose reciprocals would make NaNs.
const NEARLY_ZERO: f32 = 1e-30;

/// The entries still to visit: the bits of the distance in the high half, so that they sort by it, and the child.
pub(crate) struct Stack([u64; STACK]);

impl Stack {
    pub const EMPTY: Self = Self([0; STACK]);
}

/// A moving box, made ready for the slab test.
#[derive(Clone, Copy)]
pub(crate) struct Slabs<L: Lanes> {
    /// For each axis, the plane of a box that it enters by, and the one that it leaves by.
    planes: [[usize; 2]; 3],
    /// The positions of its leading and trailing faces.
    faces: [[L::Floats; 2]; 3],
    inverse_direction: [L::Floats; 3],
}

impl<L: Lanes> Slabs<L> {
    /// `half` must include a margin for rounding: see [`Bvh::margin`].
    #[inline(always)]
    pub fn new(lanes: L, centre: Vec3A, half: Vec3A, direction: Vec3A) -> Self {
        let inverse = direction.abs().max(Vec3A::splat(NEARLY_ZERO)).copysign(direction).recip();
        let (ahead, signs) = (half.copysign(direction), direction.is_negative_bitmask() as usize);
        let (leading, trailing, zero) = (centre + ahead, centre - ahead, lanes.splat(0.0));
        let mut slabs = Self { planes: [[0; 2]; 3], faces: [[zero; 2]; 3], inverse_direction: [zero; 3] };
        for axis in 0..3 {
            let flip = 3 * (signs >> axis & 1);
            slabs.planes[axis] = [axis + flip, axis + 3 - flip];
            slabs.faces[axis] = [lanes.splat(leading[axis]), lanes.splat(trailing[axis])];
            slabs.inverse_direction[axis] = lanes.splat(inverse[axis]);
        }
        slabs
    }

    /// How far it moves before it touches each of eight boxes, and whether it does so within `reach`.
    #[inline(always)]
    pub fn test(&self, lanes: L, planes: &[[f32; LANES]; 6], reach: f32) -> (L::Floats, L::Mask) {
        let mut times = self.faces;
        for (axis, times) in times.iter_mut().enumerate() {
            for (side, time) in times.iter_mut().enumerate() {
                *time = (lanes.load(&planes[self.planes[axis][side]]) - *time) * self.inverse_direction[axis];
            }
        }
        let [x, y, z] = times;
        let entry = lanes.max(lanes.max(x[0], y[0]), lanes.max(z[0], lanes.splat(0.0)));
        let exit = lanes.min(lanes.min(x[1], y[1]), lanes.min(z[1], lanes.splat(reach)));
        (entry, lanes.at_most(entry, exit))
    }
}

impl Bvh {
    /// How much to grow a query from `origin`, so that rounding hides no leaf that an exact test would accept.
    #[inline(always)]
    pub fn margin(&self, origin: Vec3A) -> Vec3A {
        Vec3A::splat((origin.abs().max_element() + self.root.extent.magnitude()) * (8.0 * f32::EPSILON) + 1e-20)
    }
}

/// One traversal of a tree.
pub(crate) struct Walk<'a, L: Lanes> {
    nodes: &'a [Node],
    /// Where the caller's leaves are, and the size of one, for prefetching.
    leaves: (*const u8, usize),
    slabs: Slabs<L>,
    layers: Option<L::Words>,
    stack: &'a mut [u64; STACK],
    len: usize,
    /// How many nodes it has tested.
    pub tests: u32,
}

impl<'a, L: Lanes> Walk<'a, L> {
    /// With no `layers`, it visits leaves on any.
    #[inline(always)]
    pub fn new<T>(
        lanes: L,
        tree: &'a Bvh,
        leaves: &[T],
        slabs: Slabs<L>,
        layers: Option<u32>,
        stack: &'a mut Stack,
    ) -> Self {
        stack.0[0] = tree.root.child.0.into();
        let leaves = (leaves.as_ptr().cast(), size_of::<T>());
        let layers = layers.map(
            #[inline(always)]
            |layers| lanes.splat_word(layers),
        );
        Self { nodes: &tree.nodes, leaves, slabs, layers, stack: &mut stack.0, len: 1, tests: 0 }
    }

    /// The next leaf on one of the layers whose box is touched within `reach`, which may shrink between calls.
    #[inline(always)]
    pub fn next(&mut self, lanes: L, reach: f32) -> Option<usize> {
        loop {
            self.len = self.len.checked_sub(1)?;
            let top = self.stack[self.len % STACK];
            if f32::from_bits((top >> 32) as u32) <= reach
                && let Some(leaf) = self.descend(lanes, Child(top as u32), reach)
            {
                return Some(leaf);
            }
        }
    }

    /// Follows the nearest child down to a leaf, and leaves the others on the stack.
    #[inline(always)]
    fn descend(&mut self, lanes: L, mut child: Child, reach: f32) -> Option<usize> {
        while !child.is_leaf() {
            let node = &self.nodes[child.0 as usize];
            self.tests += 1;
            let (entries, mut is_touched) = self.slabs.test(lanes, &node.planes, reach);
            if let Some(layers) = self.layers {
                let shared = lanes.abs(lanes.signed_to_floats(lanes.load_words(&node.layers) & layers));
                is_touched = is_touched & lanes.less(lanes.splat(0.0), shared);
            }
            let mut touched = u32::from(lanes.bits(is_touched));
            if touched == 0 {
                return None;
            }
            let first = touched.trailing_zeros() as usize % LANES;
            touched &= touched - 1;
            child = node.children[first];
            if touched == 0 {
                continue;
            }
            // Back ends differ in the sign of a zero.
            let entries = lanes.store(lanes.abs(entries));
            let key = |lane: usize| u64::from(entries[lane].to_bits()) << 32 | u64::from(node.children[lane].0);
            let (mut nearest, base) = (key(first), self.len);
            while touched != 0 {
                let other = key(touched.trailing_zeros() as usize % LANES);
                touched &= touched - 1;
                let mut farther = nearest.max(other);
                nearest = nearest.min(other);
                if self.nodes.len() > NODES_WORTH_PREFETCHING {
                    self.prefetch(lanes, Child(farther as u32));
                }
                // An insertion sort with no branch on the distances.
                for index in base..self.len {
                    let held = &mut self.stack[index % STACK];
                    (*held, farther) = ((*held).max(farther), (*held).min(farther));
                }
                self.stack[self.len % STACK] = farther;
                self.len += 1;
            }
            child = Child(nearest as u32);
        }
        Some(child.index())
    }

    #[inline(always)]
    fn prefetch(&self, lanes: L, child: Child) {
        let nodes = (self.nodes.as_ptr().cast(), size_of::<Node>());
        let (first, size) = std::hint::select_unpredictable(child.is_leaf(), self.leaves, nodes);
        for line in 0..4 {
            lanes.prefetch_line(first.wrapping_add(child.index() * size + (64 * line).min(size - 1)));
        }
    }
}
