//! A tree over triangles, and the watertight ray test of Woop, Benthin and Wald (2013).

use glam::{Vec3, Vec3A};

use super::{Bvh, Child, Entry, Extent};
use crate::simd::{LANES, Lanes};

/// Beyond this, the products of the ray test could overflow.
const MAX_COORDINATE: f32 = 1e12;

/// The leaves of its tree are indices into its blocks.
#[derive(Debug)]
pub(crate) struct TriangleTree {
    pub tree: Bvh,
    pub blocks: Box<[TriangleBlock]>,
}

/// Up to eight triangles by lane. Spare lanes repeat the last.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct TriangleBlock {
    /// By axis, and then by corner.
    pub coordinates: [[[f32; LANES]; 3]; 3],
    pub tags: [u32; LANES],
}

impl TriangleTree {
    /// Each triangle comes with a tag of the caller's. Those with a corner that is not finite are left out.
    pub fn new(triangles: impl Iterator<Item = ([Vec3; 3], u32)>) -> Self {
        let is_sound = |corner: &Vec3| corner.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
        let triangles: Vec<_> = triangles.filter(|(corners, _)| corners.iter().all(is_sound)).collect();
        let leaves = (0..).zip(&triangles).map(|(index, (corners, _))| Entry {
            extent: Extent::of_triangle(corners.map(Vec3A::from)),
            child: Child::leaf(index),
            layers: 1,
        });
        let (mut tree, mut blocks) = (Bvh::default(), Vec::new());
        tree.build(&mut leaves.collect::<Vec<_>>(), &mut |_, group| {
            let mut block = TriangleBlock { coordinates: [[[0.0; LANES]; 3]; 3], tags: [0; LANES] };
            for lane in 0..LANES {
                let (corners, tag) = triangles[group[lane.min(group.len() - 1)].child.index()];
                for (axis, coordinates) in block.coordinates.iter_mut().enumerate() {
                    coordinates.iter_mut().zip(corners).for_each(|(lanes, corner)| lanes[lane] = corner[axis]);
                }
                block.tags[lane] = tag;
            }
            blocks.push(block);
            Child::leaf(blocks.len() as u32 - 1)
        });
        tree.nodes.shrink_to_fit();
        Self { tree, blocks: blocks.into() }
    }
}

impl TriangleBlock {
    #[inline(always)]
    pub fn corners(&self, lane: usize) -> [Vec3A; 3] {
        let [x, y, z] = &self.coordinates;
        let corner = |corner: usize| Vec3A::new(x[corner][lane], y[corner][lane], z[corner][lane]);
        [corner(0), corner(1), corner(2)]
    }

    /// The box of each triangle, laid out as in a node.
    #[inline(always)]
    pub fn planes<L: Lanes>(&self, lanes: L) -> [[f32; LANES]; 6] {
        let mut planes = [[0.0; LANES]; 6];
        for (axis, [a, b, c]) in self.coordinates.iter().enumerate() {
            let (a, b, c) = (lanes.load(a), lanes.load(b), lanes.load(c));
            planes[axis] = lanes.store(lanes.min(lanes.min(a, b), c));
            planes[axis + 3] = lanes.store(lanes.max(lanes.max(a, b), c));
        }
        planes
    }
}

/// A ray, with the shear that turns it into the Z axis.
///
/// Two triangles that share an edge get exactly opposite values for it, so no ray passes between them.
pub(crate) struct ShearedRay<L: Lanes> {
    axes: [usize; 3],
    origin: [L::Floats; 3],
    shear: [L::Floats; 3],
}

impl<L: Lanes> ShearedRay<L> {
    #[inline(always)]
    pub fn new(lanes: L, origin: Vec3A, direction: Vec3A) -> Self {
        let (size, origin, direction) = (direction.abs(), origin.to_array(), direction.to_array());
        let z = if size.z >= size.x.max(size.y) { 2 } else { usize::from(size.y >= size.x) };
        // Swapping the other two axes keeps the winding when the ray runs backwards.
        let [x, y] = [[[1, 2], [2, 1]], [[2, 0], [0, 2]], [[0, 1], [1, 0]]][z][usize::from(direction[z] < 0.0)];
        let scale = direction[z].recip();
        Self {
            axes: [x, y, z],
            origin: [lanes.splat(origin[x]), lanes.splat(origin[y]), lanes.splat(origin[z])],
            shear: [lanes.splat(direction[x] * scale), lanes.splat(direction[y] * scale), lanes.splat(scale)],
        }
    }

    /// A bit for each triangle whose front the ray meets within `reach`, and the distances.
    #[inline(always)]
    pub fn test(&self, lanes: L, block: &TriangleBlock, reach: f32) -> (u8, [f32; LANES]) {
        let mut corners = [self.origin; 3];
        for (corner, [x, y, z]) in corners.iter_mut().enumerate() {
            *z = lanes.load(&block.coordinates[self.axes[2]][corner]) - *z;
            *x = lanes.load(&block.coordinates[self.axes[0]][corner]) - *x - self.shear[0] * *z;
            *y = lanes.load(&block.coordinates[self.axes[1]][corner]) - *y - self.shear[1] * *z;
        }
        let ([a, b, c], zero) = (corners, lanes.splat(0.0));
        let (u, v, w) = (c[0] * b[1] - c[1] * b[0], a[0] * c[1] - a[1] * c[0], b[0] * a[1] - b[1] * a[0]);
        let is_within = lanes.at_most(zero, u) & lanes.at_most(zero, v) & lanes.at_most(zero, w);
        if lanes.bits(is_within) == 0 {
            return (0, [0.0; LANES]);
        }
        // A triangle that is seen edge on gives 0 over 0, which fails both comparisons.
        let distance = (u * a[2] + v * b[2] + w * c[2]) * self.shear[2] / (u + v + w);
        let is_hit = is_within & lanes.at_most(zero, distance) & lanes.at_most(distance, lanes.splat(reach));
        (lanes.bits(is_hit), lanes.store(distance))
    }
}
