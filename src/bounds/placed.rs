//! A part's surface in a scene. Every test by geometry is a series of one question: does it touch this region?

use glam::{Affine3A, DAffine3, DVec3, Vec3, Vec3A};

use super::convex::{Kind, Primitive, Region, triangle_touches};
use super::{Budget, PartShape, Surface, Triangles};
use crate::bvh::Node;
use crate::math::{Aabb, Matrix, MatrixLanes};
use crate::simd::{Arithmetic, Lanes, Portable};

/// The units of work in one test of a primitive, and of a node's eight boxes.
const CONVEX_COST: usize = 16;
const NODE_COST: usize = 2;
/// Bounds the relative error of a point that went through a matrix in `f32`.
const ROUNDING: f32 = 8.0 * f32::EPSILON;

pub(super) enum Placed<'a> {
    /// With the corners of its box.
    Primitive(Primitive, [DVec3; 2]),
    Mesh(PlacedMesh<'a>),
}

pub(super) struct PlacedMesh<'a> {
    triangles: &'a Triangles<'a>,
    matrix: Affine3A,
    /// How far rounding may move a vertex or a node's box. The tests in `f32` allow for it, so they only cull.
    error: Vec3,
}

impl<'a> Placed<'a> {
    /// The part's box must be finite.
    pub fn new(part: &'a PartShape, world: &Affine3A) -> Self {
        let (matrix, min, max) = (part.world_matrix(world), part.bounds.min, part.bounds.max);
        let half = (max.as_dvec3() - min.as_dvec3()) / 2.0;
        let kind = match &part.surface {
            Surface::Box => Kind::Box,
            Surface::Sphere | Surface::RoundSphere => Kind::Sphere,
            &Surface::Cylinder { top, bottom } => {
                let share = |radius: f32| if half.x > 0.0 { f64::from(radius.abs()) / half.x } else { 0.0 };
                Kind::Cylinder(share(top), share(bottom))
            }
            Surface::Triangles(triangles) => {
                let size = matrix.matrix3.abs() * Vec3A::from(min.abs().max(max.abs())) + matrix.translation.abs();
                return Self::Mesh(PlacedMesh { triangles, matrix, error: (size * ROUNDING).into() });
            }
        };
        let cube_to_box = DAffine3::from_translation(min.as_dvec3() + half) * DAffine3::from_scale(half);
        let convex = Primitive { matrix: matrix.as_daffine3() * cube_to_box, kind };
        // A box's surface reaches the sides of its axis-aligned box, and rounding must not tell the two apart.
        let aabb = matches!(kind, Kind::Box).then(|| part.world_box(world));
        Self::Primitive(convex, aabb.map_or_else(|| convex.corners(), |aabb| [aabb.min.into(), aabb.max.into()]))
    }

    /// The smallest axis-aligned box around the surface. It may be too small if the budget runs out.
    pub fn bounds(&self, budget: &mut Budget) -> Aabb {
        match self {
            Self::Primitive(_, [min, max]) => Aabb::new(min.as_vec3(), max.as_vec3()),
            Self::Mesh(mesh) => mesh.bounds(budget),
        }
    }

    /// Whether some point of the surface is in the region. It is taken to be if the budget runs out.
    pub fn touches(&self, region: &Region, budget: &mut Budget) -> bool {
        match self {
            Self::Primitive(convex, corners) => !budget.spend(CONVEX_COST) || convex.touches(*corners, region),
            Self::Mesh(mesh) => mesh.touches(region, budget),
        }
    }
}

impl PlacedMesh<'_> {
    fn bounds(&self, budget: &mut Budget) -> Aabb {
        let Triangles { positions, indices, tree } = self.triangles;
        let add = |(aabb, budget): &mut (Aabb, &mut Budget), triangle: [u32; 3]| {
            for corner in triangle.map(|vertex| self.matrix.transform_point3(positions[vertex as usize])) {
                (aabb.min, aabb.max) = (aabb.min.min(corner), aabb.max.max(corner));
            }
            !budget.spend(1)
        };
        let state = &mut (Aabb::new(Vec3::INFINITY, Vec3::NEG_INFINITY), budget);
        // A sample gives most of the box, so that the walk of the tree can skip most nodes.
        let stride = if tree.is_some() { indices.len().isqrt() } else { 1 };
        _ = indices.iter().step_by(stride).any(|&triangle| add(state, triangle));
        let matrix = MatrixLanes::splat(Portable, &Matrix::from(self.matrix));
        let sticking_out = |(aabb, budget): &mut (Aabb, &mut Budget), node: &Node| {
            budget.spend(NODE_COST);
            let (boxes, mut sticks_out) = (matrix.transform_aabb(Portable, &node.boxes(Portable)), Portable.mask(0));
            for axis in 0..3 {
                sticks_out = sticks_out
                    | Portable.less(boxes.min[axis], Portable.splat(aabb.min[axis] - self.error[axis]))
                    | Portable.less(Portable.splat(aabb.max[axis] + self.error[axis]), boxes.max[axis]);
            }
            Portable.bits(sticks_out)
        };
        tree.inspect(|tree| _ = tree.any(state, sticking_out, |state, index| add(state, indices[index as usize])));
        state.0
    }

    fn touches(&self, region: &Region, budget: &mut Budget) -> bool {
        let Triangles { positions, indices, tree } = self.triangles;
        let (low, high) = (region.min.as_vec3() - self.error, region.max.as_vec3() + self.error);
        let exact = self.matrix.as_daffine3();
        let is_touched_by = |triangle: [u32; 3]| {
            let corners = triangle.map(|vertex| positions[vertex as usize]);
            let [a, b, c] = corners.map(|corner| self.matrix.transform_point3a(corner.into()));
            (a.min(b).min(c).cmple(high.into()) & a.max(b).max(c).cmpge(low.into())).all()
                && triangle_touches(corners.map(|corner| exact.transform_point3(corner.into())), region)
        };
        let Some(tree) = tree else {
            return indices.iter().any(|&triangle| !budget.spend(1) || is_touched_by(triangle));
        };
        let matrix = MatrixLanes::splat(Portable, &Matrix::from(self.matrix));
        let overlapping = |budget: &mut Budget, node: &Node| {
            budget.spend(NODE_COST);
            let (boxes, mut overlaps) = (matrix.transform_aabb(Portable, &node.boxes(Portable)), Portable.mask(0xFF));
            for axis in 0..3 {
                overlaps = overlaps
                    & Portable.at_most(boxes.min[axis], Portable.splat(high[axis]))
                    & Portable.at_most(Portable.splat(low[axis]), boxes.max[axis]);
            }
            // A spent budget must reach a triangle, which ends the walk.
            if budget.is_spent() { 1 } else { Portable.bits(overlaps) }
        };
        tree.any(budget, overlapping, |budget, index| !budget.spend(1) || is_touched_by(indices[index as usize]))
    }
}
