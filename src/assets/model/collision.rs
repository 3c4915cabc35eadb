//! A model's triangles as colliders, which all its instances share.
//!
//! Parts that no clip can move apart are merged into one body, since their boxes overlap too much for a tree of parts to
//! be fast. Bodies and their trees are built in the background, as part of a load, so no query waits for one.

use std::collections::BTreeMap;
use std::sync::Arc;

use bitflags::bitflags;
use glam::{Affine3A, Vec3, Vec3A};

use super::{KeyValues, Model, ModelPart};
use crate::bvh::{Extent, TriangleTree};
use crate::math::Matrix;

bitflags! {
    /// A `GltfContainer` has a collision mask for each kind.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct BodyKinds: u8 {
        const INVISIBLE = 1;
        const VISIBLE = 2;
    }
}

/// Parts of one kind that move together.
#[derive(Debug)]
pub(crate) struct Body {
    /// The animated node whose space it is in, or `None` for the entity's.
    pub anchor: Option<u32>,
    pub extent: Extent,
    pub parts: Vec<BodyPart>,
    /// Each triangle's tag is its node.
    pub tree: TriangleTree,
}

#[derive(Debug)]
pub(crate) struct BodyPart {
    pub node: u32,
    /// As the file has them: skins and morph targets never move a collider.
    pub positions: Arc<[Vec3]>,
    pub triangles: Arc<[[u32; 3]]>,
    /// To the body's space.
    pub matrix: Affine3A,
}

impl Model {
    /// The bodies of one kind. The first call builds their trees, so a load must have made it.
    pub(crate) fn bodies(&self, kind: BodyKinds) -> &[Arc<Body>] {
        self.bodies[usize::from(kind == BodyKinds::VISIBLE)].get_or_init(|| self.build_bodies(kind))
    }

    /// How many triangles the bodies of one kind have, at most.
    pub(crate) fn body_triangles(&self, kind: BodyKinds) -> usize {
        self.parts_of(kind).map(|part| self.primitive(part).triangles.len()).fold(0, usize::saturating_add)
    }

    fn parts_of(&self, kind: BodyKinds) -> impl Iterator<Item = &ModelPart> {
        // The official client takes a skinned mesh for a visible one, whatever its name.
        let is_invisible = |part: &ModelPart| part.is_collider && !self.primitive(part).is_skinned();
        self.parts.iter().filter(move |part| is_invisible(part) == (kind == BodyKinds::INVISIBLE))
    }

    fn build_bodies(&self, kind: BodyKinds) -> Box<[Arc<Body>]> {
        crate::profile::zone!("build triangle tree");
        let (placements, mut bodies) = (std::cell::LazyCell::new(|| self.placements()), BTreeMap::new());
        for part in self.parts_of(kind) {
            let (primitive, (anchor, matrix)) = (self.primitive(part), placements[part.node as usize]);
            let matrix = matrix * self.instance_matrix(part);
            let bounds = primitive.bounds.map(|bounds| Matrix::from(matrix).transform_aabb(&bounds));
            let Some(bounds) = bounds.filter(|it| it.is_valid() && !primitive.triangles.is_empty()) else { continue };
            let ((all, parts), extent) =
                (bodies.entry(anchor).or_insert((Extent::EMPTY, Vec::new())), Extent::from(bounds));
            let rounding = Vec3A::splat(extent.magnitude() * (8.0 * f32::EPSILON));
            *all = all.union(Extent { min: extent.min - rounding, max: extent.max + rounding });
            let (positions, triangles) = (primitive.positions.clone(), primitive.triangles.clone());
            parts.push(BodyPart { node: part.node, positions, triangles, matrix });
        }
        let body = |(anchor, (extent, parts)): (_, (_, Vec<_>))| Body { anchor, extent, tree: tree_of(&parts), parts };
        bodies.into_iter().map(body).map(Arc::new).collect()
    }

    /// For each node, the nearest animated node at or above it, and the matrix to that one's space.
    fn placements(&self) -> Vec<(Option<u32>, Affine3A)> {
        let mut placements: Vec<_> = self.nodes.iter().map(|node| (None, node.rest_matrix)).collect();
        for channel in self.clips.iter().flat_map(|clip| &clip.channels) {
            if !matches!(channel.values, KeyValues::MorphWeights(_)) {
                placements[channel.node as usize] = (Some(channel.node), Affine3A::IDENTITY);
            }
        }
        for &index in &self.node_order {
            let node = &self.nodes[index as usize];
            if let Some((anchor @ Some(_), above)) = node.parent.map(|parent| placements[parent as usize])
                && placements[index as usize].0.is_none()
            {
                let stated = || Affine3A::from_scale_rotation_translation(node.scale, node.rotation, node.translation);
                placements[index as usize] = (anchor, above * node.matrix.unwrap_or_else(stated));
            }
        }
        placements
    }
}

fn tree_of(parts: &[BodyPart]) -> TriangleTree {
    let triangles = parts.iter().flat_map(|part| {
        placed_triangles(&part.positions, &part.triangles, part.matrix).map(|corners| (corners, part.node))
    });
    TriangleTree::new(triangles.filter(|&([a, b, c], _)| (b - a).cross(c - a) != Vec3::ZERO))
}

/// The corners of each triangle under a matrix. They stay clockwise from the front, even if it mirrors them.
pub(crate) fn placed_triangles<'a>(
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    matrix: Affine3A,
) -> impl Iterator<Item = [Vec3; 3]> + 'a {
    let is_mirrored = matrix.matrix3.determinant() < 0.0;
    triangles.iter().map(move |&[a, b, c]| {
        let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
        corners.map(|vertex| matrix.transform_point3(positions[vertex as usize]))
    })
}
