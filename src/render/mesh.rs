use bytemuck::{Pod, Zeroable};

use super::Blob;

/// A multiple of the sizes of an index and of every kind of vertex, so that an offset is a whole number of each.
pub(super) const BLOB_UNIT: usize = 192;

/// A vertex of a mesh, whose triangles run clockwise when seen from the front.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MeshVertex {
    /// Its position in the mesh's space.
    pub position: [f32; 3],
    /// Its normal, or zero for flat shading.
    pub normal: [f32; 3],
    /// Its texture coordinates, from the top left.
    pub uv: [f32; 2],
}

/// A vertex with a colour of its own, as in text, or with separate texture coordinates for emission.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DetailedVertex {
    /// The fields of every vertex. Its `uv` is for the colour texture.
    pub vertex: MeshVertex,
    /// Its coordinates in the emissive texture.
    pub emissive_uv: [f32; 2],
    /// A linear colour and opacity that multiply the material's, where 65,535 means 1.
    pub color: [u16; 4],
}

/// `Skin` in mesh.wgsl.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Skin {
    pub joints: [u16; 4],
    pub weights: u32,
    pub morphs: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SkinnedVertex(pub DetailedVertex, pub Skin);

#[derive(Debug)]
pub(super) enum Vertices {
    Plain(Vec<MeshVertex>),
    Detailed(Vec<DetailedVertex>),
    Skinned(Vec<SkinnedVertex>),
}

#[derive(Debug, Default)]
pub(super) struct MeshData<V = Vec<MeshVertex>> {
    pub vertices: V,
    pub indices: Vec<u32>,
}

impl<V: Blob> MeshData<V> {
    /// Each blob takes whole units of the geometry buffer, so a small mesh costs more than its size.
    pub fn gpu_bytes(&self) -> usize {
        [self.vertices.bytes(), self.indices.bytes()].map(|bytes| bytes.len().next_multiple_of(BLOB_UNIT)).iter().sum()
    }
}
