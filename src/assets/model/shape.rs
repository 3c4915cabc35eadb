//! A model's parts, as the tests against the land see them.

use std::borrow::Cow;

use glam::{Affine3A, Vec3};

use super::{MeshPrimitive, Model, ModelPart};
use crate::bounds::{PartShape, Surface, Triangles};
use crate::bvh::MeshTree;
use crate::math::Aabb;

impl Model {
    /// The shape of one of its parts, in the rest pose.
    pub fn part_shape(&self, part: &ModelPart) -> PartShape<'_> {
        self.posed_part_shape(part, self.rest_matrix(part), self.rest_positions(part))
    }

    /// The shape of one of its parts, with the vertices at `positions` under `matrix`.
    ///
    /// Panics unless there is one position for each of the part's vertices.
    pub fn posed_part_shape<'a>(
        &'a self,
        part: &ModelPart,
        matrix: Affine3A,
        positions: Cow<'a, [Vec3]>,
    ) -> PartShape<'a> {
        let primitive = self.primitive(part);
        assert_eq!(positions.len(), primitive.positions.len(), "each vertex needs one position");
        let is_rigid = std::ptr::eq(&*positions, &*primitive.positions);
        let bounds = if is_rigid { primitive.bounds } else { Aabb::around(&positions) }.unwrap_or_default();
        let surface = match &*primitive.triangles {
            // Points and lines are judged by their box.
            [] => Surface::Box,
            indices => {
                let tree = if is_rigid { primitive.tree() } else { None };
                Surface::Triangles(Triangles { positions, indices, tree })
            }
        };
        PartShape { surface, bounds, matrix, needs_box_on_land: part.is_collider }
    }

    /// Builds now what the first test by geometry would, so that no step waits for it.
    pub(in crate::assets) fn build_trees(&self) {
        let primitives = self.meshes.iter().flat_map(|mesh| &mesh.primitives);
        primitives.filter(|primitive| !primitive.is_skinned()).for_each(|primitive| _ = primitive.tree());
    }
}

impl MeshPrimitive {
    fn tree(&self) -> Option<&MeshTree> {
        let bounds = self.bounds.filter(|it| it.is_valid() && self.triangles.len() >= MeshTree::MIN_TRIANGLES)?;
        Some(self.tree.get_or_init(|| MeshTree::new(&self.positions, &self.triangles, &bounds)))
    }
}
