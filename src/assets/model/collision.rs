//! A model's triangles as colliders, which all its instances share.
//!
//! Parts that no clip can move apart are merged into one body, since their boxes overlap too much for a tree of parts to
//! be fast. A body's triangle tree is built when a query first reaches its box.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3, Vec3A};

use super::{KeyValues, Model};
use crate::bvh::{Extent, TriangleTree};
use crate::math::Matrix;

/// Parts that move together, and take the same one of a `GltfContainer`'s two masks.
#[derive(Debug)]
pub(crate) struct Body {
    /// The animated node whose space it is in, or `None` for the entity's.
    pub anchor: Option<u32>,
    pub is_invisible: bool,
    pub extent: Extent,
    pub triangle_count: usize,
    pub parts: Vec<BodyPart>,
    tree: OnceLock<TriangleTree>,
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
    pub(crate) fn bodies(&self) -> &[Arc<Body>] {
        self.bodies.get_or_init(|| self.find_bodies())
    }

    fn find_bodies(&self) -> Box<[Arc<Body>]> {
        let placements = self.placements();
        let mut bodies = BTreeMap::new();
        for part in &self.parts {
            let (primitive, (anchor, matrix)) = (self.primitive(part), placements[part.node as usize]);
            let instance = self.nodes[part.node as usize].instances.get(part.instance as usize);
            let matrix = instance.map_or(matrix, |&instance| matrix * instance);
            let bounds = primitive.bounds.map(|bounds| Matrix::from(matrix).transform_aabb(&bounds));
            let Some(bounds) = bounds.filter(|it| it.is_valid() && !primitive.triangles.is_empty()) else { continue };
            // The official client takes a skinned mesh for a visible one, whatever its name.
            let is_invisible = part.is_collider && !primitive.is_skinned();
            let body = bodies.entry((anchor, is_invisible)).or_insert_with(|| {
                let (triangle_count, parts, tree) = Default::default();
                Body { anchor, is_invisible, extent: Extent::EMPTY, triangle_count, parts, tree }
            });
            let extent = Extent::from(bounds);
            let rounding = Vec3A::splat(extent.magnitude() * (8.0 * f32::EPSILON));
            body.extent = body.extent.union(Extent { min: extent.min - rounding, max: extent.max + rounding });
            body.triangle_count = body.triangle_count.saturating_add(primitive.triangles.len());
            let (positions, triangles) = (primitive.positions.clone(), primitive.triangles.clone());
            body.parts.push(BodyPart { node: part.node, positions, triangles, matrix });
        }
        bodies.into_values().map(Arc::new).collect()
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

impl Body {
    /// Each triangle's tag is its node.
    #[inline]
    pub fn tree(&self) -> &TriangleTree {
        self.tree.get_or_init(|| {
            crate::profile::zone!("build triangle tree");
            let triangles = self.parts.iter().flat_map(|part| {
                placed_triangles(&part.positions, &part.triangles, part.matrix).map(|corners| (corners, part.node))
            });
            TriangleTree::new(triangles.filter(|&([a, b, c], _)| (b - a).cross(c - a) != Vec3::ZERO))
        })
    }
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
