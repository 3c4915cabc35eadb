use glam::{Affine3A, Vec3};

use super::{Instance, Layers, Shape};
use crate::assets::placed_triangles;
use crate::math::{Aabb, Matrix};
use crate::protocol::Entity;

/// Names a collider: an entity's `MeshCollider`, or one node of its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColliderId {
    /// The entity that has it.
    pub entity: Entity,
    /// The index of the model's node, or `None` for a `MeshCollider`.
    pub node: Option<u32>,
}

/// A collider as a physics engine wants it. A node whose mesh has several primitives gives one for each.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Collider<'a> {
    /// The entity that has it.
    pub entity: Entity,
    /// The index of the model's node, or `None` for a `MeshCollider`.
    pub node: Option<u32>,
    /// The layers that it is on.
    pub layers: Layers,
    /// From the shape's space to the scene's.
    pub matrix: Affine3A,
    /// What it is.
    pub shape: ColliderShape<'a>,
}

/// A collider's shape, centred on the origin unless it is a mesh.
#[derive(Clone, Copy, Debug)]
pub enum ColliderShape<'a> {
    /// A metre cube. A plane is a box too, which its matrix makes a hundredth as thick.
    Box,
    /// A sphere a metre across. Its matrix scales every axis alike.
    Sphere,
    /// A cylinder or a cone along Y, a metre high.
    Cylinder {
        /// The radius at Y = 0.5.
        top: f32,
        /// The radius at Y = -0.5.
        bottom: f32,
    },
    /// Triangles. Every instance of a model lends the same slices, so their address can key a cache.
    Mesh {
        /// The vertices.
        positions: &'a [Vec3],
        /// Indices into `positions`, clockwise when seen from the front.
        triangles: &'a [[u32; 3]],
    },
}

impl<'a> Collider<'a> {
    /// Its name in hits and overlaps.
    pub fn id(&self) -> ColliderId {
        ColliderId { entity: self.entity, node: self.node }
    }

    /// A mesh's triangles in the scene's coordinates, clockwise when seen from the front. A primitive has none.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + use<'a> {
        match self.shape {
            ColliderShape::Mesh { positions, triangles } => placed_triangles(positions, triangles, self.matrix),
            _ => placed_triangles(&[], &[], self.matrix),
        }
    }

    /// A box around it, in the scene's coordinates.
    pub fn bounds(&self) -> Aabb {
        let half = match self.shape {
            ColliderShape::Box | ColliderShape::Sphere => Vec3::splat(0.5),
            ColliderShape::Cylinder { top, bottom } => Vec3::splat(top.max(bottom)).with_y(0.5),
            ColliderShape::Mesh { positions, .. } => {
                let points = positions.iter().map(|&position| self.matrix.transform_point3(position));
                return points.map(|point| Aabb::new(point, point)).reduce(Aabb::union).unwrap_or_default();
            }
        };
        Matrix::from(self.matrix).transform_aabb(&Aabb::new(-half, half))
    }
}

impl Instance {
    pub(super) fn colliders(&self) -> impl Iterator<Item = Collider<'_>> {
        let (primitive, parts) = match &self.shape {
            Shape::Box | Shape::Plane => (Some(ColliderShape::Box), &[][..]),
            Shape::Sphere => (Some(ColliderShape::Sphere), &[][..]),
            &Shape::Cylinder { top, bottom } => (Some(ColliderShape::Cylinder { top, bottom }), &[][..]),
            Shape::Mesh(body) => (None, &body.parts[..]),
        };
        let collider = |node, matrix, shape| Collider { entity: self.entity, node, layers: self.layers, matrix, shape };
        let meshes = parts.iter().map(move |part| {
            let shape = ColliderShape::Mesh { positions: &part.positions, triangles: &part.triangles };
            collider(Some(part.node), self.matrix() * part.matrix, shape)
        });
        primitive.map(|shape| collider(None, self.matrix(), shape)).into_iter().chain(meshes)
    }
}
