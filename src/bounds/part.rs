//! A part of an entity, as the tests against the land see it.

use std::borrow::Cow;

use glam::{Affine3A, Vec3};

use crate::bvh::MeshTree;
use crate::math::{Aabb, Matrix};

/// What must be on the land for a part to be inside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Fit {
    /// Its axis-aligned box, as in ADR-192.
    #[default]
    Boxes,
    /// Its surface: a model's triangles, or a primitive's true shape. This is tested only if its box is outside.
    Geometry,
}

/// A part's true shape and its box, before its entity's matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartShape<'a> {
    /// Its shape, in its own space.
    pub surface: Surface<'a>,
    /// The box around `surface`, in its own space.
    pub bounds: Aabb,
    /// The matrix from its own space to its entity's.
    pub matrix: Affine3A,
    /// Whether it is a collider or a text. The official client turns those off when their box is more than
    /// [`Land::CLIENT_BOX_SLACK`](super::Land::CLIENT_BOX_SLACK) past the land's outer rectangle.
    pub needs_box_on_land: bool,
}

/// The shape that fills a part's [`bounds`](PartShape::bounds).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Surface<'a> {
    /// The box itself, which may be flat.
    Box,
    /// A sphere, which an uneven scale stretches.
    Sphere,
    /// A sphere that takes the largest of its scales in the world on every axis, as a collider does.
    RoundSphere,
    /// A cylinder or a cone along Y.
    Cylinder {
        /// The radius at the top.
        top: f32,
        /// The radius at the bottom.
        bottom: f32,
    },
    /// A mesh.
    Triangles(Triangles<'a>),
}

/// The triangles of one part of a model.
#[derive(Clone, Debug)]
pub struct Triangles<'a> {
    pub(crate) positions: Cow<'a, [Vec3]>,
    pub(crate) indices: &'a [[u32; 3]],
    /// A deformed mesh has none.
    pub(crate) tree: Option<&'a MeshTree>,
}

impl Triangles<'_> {
    /// Each triangle's corners, in the part's own space.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = [Vec3; 3]> {
        self.indices.iter().map(|triangle| triangle.map(|vertex| self.positions[vertex as usize]))
    }
}

impl<'a> PartShape<'a> {
    /// A part that fills `bounds`, in its entity's own space.
    pub fn new(surface: Surface<'a>, bounds: Aabb) -> Self {
        Self { surface, bounds, matrix: Affine3A::IDENTITY, needs_box_on_land: false }
    }

    /// The matrix from its own space to the scene's, when its entity has the matrix `world`.
    pub fn world_matrix(&self, world: &Affine3A) -> Affine3A {
        let matrix = *world * self.matrix;
        let Surface::RoundSphere = self.surface else { return matrix };
        Affine3A { translation: matrix.translation, ..Affine3A::from_scale(Vec3::splat(largest_scale(&matrix))) }
    }

    /// Its axis-aligned box in the scene, when its entity has the matrix `world`.
    pub fn world_box(&self, world: &Affine3A) -> Aabb {
        Matrix::from(self.world_matrix(world)).transform_aabb(&self.bounds)
    }

    /// The units of a [`Budget`](super::Budget) that it took to deform its vertices.
    pub(crate) fn cost_of_posing(&self) -> usize {
        match &self.surface {
            Surface::Triangles(Triangles { positions: Cow::Owned(positions), .. }) => 2 * positions.len(),
            _ => 0,
        }
    }
}

/// The length of the longest axis, or NaN if any is.
pub(crate) fn largest_scale(matrix: &Affine3A) -> f32 {
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    // Comparing bits keeps a NaN.
    f32::from_bits(axes.map(|axis| axis.length().abs().to_bits()).into_iter().max().unwrap_or(0))
}
