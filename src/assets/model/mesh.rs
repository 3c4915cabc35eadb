use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3};

use crate::assets::gltf::RenderAttributes;
use crate::bvh::MeshTree;
use crate::math::Aabb;

/// Geometry that any number of nodes may show.
#[derive(Debug)]
#[non_exhaustive]
pub struct Mesh {
    /// Its name in the file.
    pub name: Option<String>,
    /// Its primitives, in the file's order.
    pub primitives: Box<[MeshPrimitive]>,
}

/// Vertices and triangles with one material, in their node's space.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct MeshPrimitive {
    /// The vertices that it uses, before morphing and skinning. Those that its indices never name are left out.
    pub positions: Arc<[Vec3]>,
    /// Indices into `positions`, clockwise when seen from the front. Strips and fans are converted to this.
    pub triangles: Arc<[[u32; 3]]>,
    /// The box around `positions`. It is `None` if there are none, and NaN if any is not finite.
    pub bounds: Option<Aabb>,
    /// Whether it is made of points or lines, and so has no triangles.
    pub is_points_or_lines: bool,
    /// One for each vertex if it is skinned, and otherwise none.
    pub influences: Box<[Influence]>,
    /// Its morph targets, in the order of [`Node::morph_weights`](super::Node::morph_weights).
    pub morph_targets: Box<[MorphTarget]>,
    /// An index into [`Model::materials`](super::Model::materials).
    pub material: Option<u32>,
    pub(in crate::assets) render_attributes: RenderAttributes,
    /// For fit by geometry. Primitives that share their triangles share it.
    pub(in crate::assets) tree: Arc<OnceLock<MeshTree>>,
}

/// The joints that move one vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Influence {
    /// Indices into [`Skin::joints`](super::Skin::joints).
    pub joints: [u16; 4],
    /// Each joint's share. The file's weights are divided by their sum, if that is positive.
    pub weights: [f32; 4],
}

/// How a morph target moves vertices. It lists only those that move, since most targets move few.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MorphTarget {
    /// Indices into the primitive's positions.
    pub vertices: Box<[u32]>,
    /// How far each of those moves at a weight of 1.
    pub offsets: Box<[Vec3]>,
}

impl MeshPrimitive {
    /// Whether joints place its vertices. If so, glTF says that its node's own matrix is ignored.
    pub fn is_skinned(&self) -> bool {
        !self.influences.is_empty()
    }

    /// The positions after morphing and then skinning.
    ///
    /// Panics if the primitive is skinned and `joint_matrices` lacks one of its joints.
    pub fn deformed_positions(&self, morph_weights: &[f32], joint_matrices: &[Affine3A]) -> Cow<'_, [Vec3]> {
        let mut positions = Cow::Borrowed(&*self.positions);
        if self.is_skinned() || morph_weights.iter().take(self.morph_targets.len()).any(|&weight| weight != 0.0) {
            self.deform(positions.to_mut(), morph_weights, joint_matrices);
        }
        positions
    }

    /// Morphs and then skins a copy of the positions.
    pub(crate) fn deform(&self, positions: &mut [Vec3], morph_weights: &[f32], joint_matrices: &[Affine3A]) {
        self.morph(positions, morph_weights);
        self.skin(positions, joint_matrices, Affine3A::transform_point3);
    }

    pub(crate) fn morph(&self, positions: &mut [Vec3], morph_weights: &[f32]) {
        for (target, &weight) in self.morph_targets.iter().zip(morph_weights).filter(|&(_, &weight)| weight != 0.0) {
            for (&vertex, &offset) in target.vertices.iter().zip(&target.offsets) {
                positions[vertex as usize] += offset * weight;
            }
        }
    }

    /// Blends a position or a normal of each vertex over its joints.
    pub(in crate::assets) fn skin(
        &self,
        vectors: &mut [Vec3],
        joint_matrices: &[Affine3A],
        transform: impl Fn(&Affine3A, Vec3) -> Vec3,
    ) {
        for (vector, Influence { joints, weights }) in vectors.iter_mut().zip(&self.influences) {
            let shares = joints.iter().zip(weights).filter(|&(_, &weight)| weight != 0.0);
            let moved =
                shares.map(|(&joint, &weight)| transform(&joint_matrices[usize::from(joint)], *vector) * weight);
            *vector = moved.sum();
        }
    }
}
