//! A model as typed data. Every index in it is valid, so code that poses or queries it needs no checks of its own.

mod clip;
mod collision;
mod material;
mod mesh;
mod node;
mod shape;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3};

pub use self::clip::{Channel, Clip, Interpolation, KeyValues};
pub(crate) use self::collision::{Body, BodyKinds, placed_triangles};
pub use self::material::{AlphaMode, Material, Sampler, TextureRef, Wrap};
pub use self::mesh::{Influence, Mesh, MeshPrimitive, MorphTarget};
pub use self::node::{Node, Skin};
use super::gltf::{RenderDataReader, RenderSource};
use crate::animation::{ModelPose, Rig};
use crate::math::{Aabb, PartBlock};

/// A glTF model, in the space of the entity that shows it.
///
/// It holds all that posing, bounds and collision need. Normals, texture coordinates and images stay encoded until
/// [`render_data`](Self::render_data) reads them.
#[derive(Debug)]
pub struct Model {
    pub(crate) parts: Box<[ModelPart]>,
    /// The parts' boxes in the rest pose, in the same order.
    pub(crate) blocks: Box<[PartBlock]>,
    /// A box around every part in every pose, if there is any part.
    pub(crate) hull: Option<Aabb>,
    /// It has one if it has any clip.
    pub(crate) rig: Option<Box<Rig>>,
    pub(crate) has_visible_parts: bool,
    pub(crate) has_colliders: bool,
    pub(crate) cost: Cost,
    /// Its invisible and its visible bodies, from when a scene first gives them a layer.
    pub(super) bodies: [OnceLock<Box<[Arc<Body>]>>; 2],
    pub(super) nodes: Box<[Node]>,
    pub(super) node_order: Box<[u32]>,
    pub(super) meshes: Box<[Mesh]>,
    pub(super) skins: Box<[Skin]>,
    pub(super) clips: Box<[Clip]>,
    pub(super) materials: Box<[Material]>,
    pub(super) notes: Vec<String>,
    pub(super) render_source: RenderSource,
    /// An estimate of its memory, which counts against the limit of each scene that uses it.
    pub(super) bytes: usize,
}

/// What a model counts for in a scene's budget.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub triangles: u64,
    pub bodies: u64,
    pub materials: u64,
    pub textures: u64,
}

/// One primitive of one node's mesh. Each part is tested against the scene's land by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelPart {
    /// An index into [`Model::nodes`].
    pub node: u32,
    /// An index into the primitives of that node's mesh.
    pub primitive: u32,
    /// An index into [`Node::instances`], or 0 if there are none.
    pub instance: u32,
    /// Whether the part is an invisible collider.
    pub is_collider: bool,
}

impl Model {
    pub(crate) const MAX_PARTS: usize = 1 << 17;

    /// All the file's nodes, in the file's order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The index of every node, with each parent before its children.
    pub fn node_order(&self) -> &[u32] {
        &self.node_order
    }

    /// The name of a node, by its index in the file.
    pub fn node_name(&self, node: u32) -> Option<&str> {
        self.nodes.get(node as usize)?.name.as_deref()
    }

    /// The meshes that the nodes use.
    pub fn meshes(&self) -> &[Mesh] {
        &self.meshes
    }

    /// The skins that the nodes use.
    pub fn skins(&self) -> &[Skin] {
        &self.skins
    }

    /// All the file's animations, in the file's order.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// All the file's materials, in the file's order.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// The parts, sorted by node, primitive and instance.
    pub fn parts(&self) -> &[ModelPart] {
        &self.parts
    }

    /// The vertices and triangles of one of this model's parts.
    pub fn primitive(&self, part: &ModelPart) -> &MeshPrimitive {
        let mesh = self.nodes[part.node as usize].mesh.expect("a part's node has a mesh");
        &self.meshes[mesh as usize].primitives[part.primitive as usize]
    }

    /// A part's vertices in the rest pose, after morphing and skinning. [`rest_matrix`](Self::rest_matrix) takes them
    /// to the entity's space.
    pub fn rest_positions(&self, part: &ModelPart) -> Cow<'_, [Vec3]> {
        ModelPose::rest(self).part_positions(part)
    }

    /// The matrix from a part's [`rest_positions`](Self::rest_positions) to the entity's space.
    pub fn rest_matrix(&self, part: &ModelPart) -> Affine3A {
        ModelPose::rest(self).part_matrix(part)
    }

    /// Where a part's copy of its mesh is, in its node's space.
    pub(crate) fn instance_matrix(&self, part: &ModelPart) -> Affine3A {
        self.nodes[part.node as usize].instances.get(part.instance as usize).copied().unwrap_or_default()
    }

    /// The matrices that skin a part in the rest pose. There are none if the part is not skinned.
    pub fn rest_joint_matrices(&self, part: &ModelPart) -> Vec<Affine3A> {
        ModelPose::rest(self).part_joints(part).collect()
    }

    /// A reader of what only drawing needs.
    pub fn render_data(&self) -> RenderDataReader<'_> {
        RenderDataReader::new(&self.render_source)
    }

    /// What the model's author should know, although it loaded. Each note is a clause that calls the model "it".
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}
