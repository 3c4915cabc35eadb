use bytemuck::{Pod, Zeroable};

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

/// A vertex with a colour of its own, or with separate texture coordinates for emission.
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

#[derive(Debug)]
pub(super) enum Vertices {
    Plain(Vec<MeshVertex>),
    Detailed(Vec<DetailedVertex>),
}

#[derive(Debug, Default)]
pub(super) struct MeshData<V = Vec<MeshVertex>> {
    pub vertices: V,
    pub indices: Vec<u32>,
}
