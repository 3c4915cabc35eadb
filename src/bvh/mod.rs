//! Bounding volume hierarchies with eight children to a node, so that one SIMD test serves a node.
//!
//! A [`Bvh`] is built once, a [`DynamicBvh`] follows leaves that come, move and go, and a [`TriangleTree`] has blocks of
//! triangles for leaves. One traversal, [`Walk`], serves rays, sweeps and overlaps. A [`MeshTree`] is quicker to build, for
//! the test of bounds.

mod build;
mod dynamic;
mod morton;
mod triangles;
mod walk;

use glam::Vec3A;

pub(crate) use self::dynamic::DynamicBvh;
pub(crate) use self::morton::MeshTree;
pub(crate) use self::triangles::{ShearedRay, TriangleTree};
pub(crate) use self::walk::{Slabs, Stack, Walk};
use crate::math::{Aabb, BoxLanes};
use crate::simd::{LANES, Lanes, ones};

/// The most levels of nodes in a tree, which sizes the traversal's stack.
const MAX_DEPTH: usize = 18;

/// An axis-aligned box in SIMD registers. Unlike an [`Aabb`] it may be empty, and is never NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extent {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Extent {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    #[inline(always)]
    pub fn around(centre: Vec3A, half: Vec3A) -> Self {
        Self { min: centre - half, max: centre + half }
    }

    #[inline(always)]
    fn of_triangle([a, b, c]: [Vec3A; 3]) -> Self {
        Self { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn centre(self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    #[inline(always)]
    pub fn half(self) -> Vec3A {
        (self.max - self.min) * 0.5
    }

    /// The greatest magnitude of a coordinate, which bounds the rounding of arithmetic on the box.
    #[inline(always)]
    pub fn magnitude(self) -> f32 {
        (-self.min).max(self.max).max_element().max(0.0)
    }

    /// Half the surface area, to which the chance that a ray hits it is proportional.
    #[inline(always)]
    fn area(self) -> f32 {
        let size = (self.max - self.min).max(Vec3A::ZERO);
        size.x * (size.y + size.z) + size.y * size.z
    }
}

impl From<Aabb> for Extent {
    fn from(aabb: Aabb) -> Self {
        Self { min: aabb.min.into(), max: aabb.max.into() }
    }
}

/// The index of a node or of a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Child(u32);

impl Child {
    const LEAF: u32 = 1 << 31;

    #[inline(always)]
    pub fn leaf(index: u32) -> Self {
        Self(index | Self::LEAF)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & Self::LEAF != 0
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !Self::LEAF) as usize
    }
}

/// What one lane of a node holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub extent: Extent,
    pub child: Child,
    /// The layers of all the leaves under it. An unused lane has none.
    pub layers: u32,
}

impl Entry {
    const UNUSED: Self = Self { extent: Extent::EMPTY, child: Child(0), layers: 0 };
}

/// Eight entries by lane, in four cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Node {
    /// The minima along X, Y and Z, and then the maxima.
    pub planes: [[f32; LANES]; 6],
    children: [Child; LANES],
    layers: [u32; LANES],
}

impl Node {
    const EMPTY: Self = {
        let (min, max) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
        Self { planes: [min, min, min, max, max, max], children: [Child(0); LANES], layers: [0; LANES] }
    };

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Entry {
        let corner = |x: usize| Vec3A::new(self.planes[x][lane], self.planes[x + 1][lane], self.planes[x + 2][lane]);
        let extent = Extent { min: corner(0), max: corner(3) };
        Entry { extent, child: self.children[lane], layers: self.layers[lane] }
    }

    /// Its boxes. Those of unused lanes are not finite.
    #[inline(always)]
    pub fn boxes<L: Lanes>(&self, lanes: L) -> BoxLanes<L> {
        let [a, b, c, x, y, z] = &self.planes;
        BoxLanes {
            min: [lanes.load(a), lanes.load(b), lanes.load(c)],
            max: [lanes.load(x), lanes.load(y), lanes.load(z)],
        }
    }

    /// The lanes that are in use.
    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        ones((0..LANES).fold(0, |used, lane| used | u64::from(self.layers[lane] != 0) << lane))
    }

    fn of(entries: &[Entry]) -> Self {
        let mut node = Self::EMPTY;
        entries.iter().enumerate().for_each(|(lane, entry)| node.set(lane, entry));
        node
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, entry: &Entry) {
        self.set_extent(lane, entry.extent);
        (self.children[lane], self.layers[lane]) = (entry.child, entry.layers);
    }

    #[inline(always)]
    fn set_extent(&mut self, lane: usize, extent: Extent) {
        for axis in 0..3 {
            self.planes[axis][lane] = extent.min[axis];
            self.planes[axis + 3][lane] = extent.max[axis];
        }
    }

    /// The entry that the parent of this node, whose index is `index`, should have.
    #[inline]
    fn summary(&self, index: usize) -> Entry {
        use wide::f32x4;
        let fold = |first: usize, pick: fn(f32x4, f32x4) -> f32x4| {
            let halves = |plane: usize| {
                let (halves, _) = self.planes[plane].as_chunks::<4>();
                pick(halves[0].into(), halves[1].into())
            };
            let [a, b, c, d] = f32x4::transpose([halves(first), halves(first + 1), halves(first + 2), f32x4::ZERO]);
            Vec3A::from_vec4(pick(pick(a, b), pick(c, d)).to_array().into())
        };
        let extent = Extent { min: fold(0, f32x4::fast_min), max: fold(3, f32x4::fast_max) };
        Entry { extent, child: Child(index as u32), layers: self.layers.iter().fold(0, |all, layers| all | layers) }
    }
}

/// A tree over leaves that the caller keeps.
#[derive(Debug)]
pub(crate) struct Bvh {
    pub nodes: Vec<Node>,
    /// The entry for the whole tree. Its child is always a node.
    pub root: Entry,
}

impl Default for Bvh {
    fn default() -> Self {
        Self { nodes: vec![Node::EMPTY], root: Entry::UNUSED }
    }
}
