use glam::{Affine3A, Quat, Vec3};

/// A node of a model's tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// Its name in the file. A node with none takes its mesh's name, as in the official client.
    pub name: Option<String>,
    /// An index into [`Model::nodes`](super::Model::nodes).
    pub parent: Option<u32>,
    /// Its position at rest, relative to its parent.
    pub translation: Vec3,
    /// Its rotation at rest, relative to its parent, of unit length.
    pub rotation: Quat,
    /// Its scale at rest, relative to its parent.
    pub scale: Vec3,
    /// Its transform relative to its parent, if the file gives that as a matrix. It then replaces the three fields
    /// above, and glTF forbids animating the node.
    pub matrix: Option<Affine3A>,
    /// The matrix from this node to the entity's space, in the rest pose.
    pub rest_matrix: Affine3A,
    /// An index into [`Model::meshes`](super::Model::meshes). A node outside the file's default scene has none.
    pub mesh: Option<u32>,
    /// An index into [`Model::skins`](super::Model::skins), if its mesh is skinned.
    pub skin: Option<u32>,
    /// The weight at rest of each of its mesh's morph targets.
    pub morph_weights: Box<[f32]>,
    /// Where each copy of its mesh is, under `EXT_mesh_gpu_instancing`. If this is empty, there is one at its origin.
    pub instances: Box<[Affine3A]>,
    /// Whether its name or its parent's contains `_collider`, which makes its mesh an invisible collider.
    pub is_collider: bool,
    /// Whether `KHR_node_visibility` leaves it and all its ancestors visible. This affects only drawing.
    pub is_visible: bool,
}

/// The joints that deform a skinned mesh.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skin {
    /// Each joint's index into [`Model::nodes`](super::Model::nodes).
    pub joints: Box<[u32]>,
    /// The matrix from the mesh's space to each joint's.
    pub inverse_bind_matrices: Box<[Affine3A]>,
}

impl Skin {
    /// Each joint's skinning matrix, given the matrix from any node to the entity's space.
    pub fn joint_matrices(&self, node_matrix: impl Fn(u32) -> Affine3A) -> impl Iterator<Item = Affine3A> {
        self.joints.iter().zip(&self.inverse_bind_matrices).map(move |(&node, &inverse)| node_matrix(node) * inverse)
    }
}
