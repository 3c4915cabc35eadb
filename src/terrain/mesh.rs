use glam::{DVec3, Vec3};

use super::{Grid, HeightRange, NodeKey};

/// A vertex of 24 bytes, with no padding.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct TerrainVertex {
    /// The position relative to the mesh's origin, along the world's axes.
    pub position: [f32; 3],
    /// The unit normal. A skirt has the normals of the border that it hangs from.
    pub normal: [f32; 3],
}

/// One node's surface and skirt.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TerrainMesh {
    /// The node.
    pub key: NodeKey,
    /// The grid, which gives the order of the vertices, and the triangles.
    pub grid: Grid,
    /// A world position near the middle of the surface.
    pub origin: DVec3,
    /// The vertices of the surface and then of the skirt, [`Grid::vertex_count`] in all.
    pub vertices: Vec<TerrainVertex>,
    /// The range of the heights of the surface's vertices.
    pub heights: HeightRange,
    /// For each child's quarter of the node, an estimate of how far the triangles are from the exact surface at most.
    pub errors: [f32; 4],
    /// The surface is within this distance of the origin.
    pub radius: f32,
    /// The skirt is within `radius` of the segment from `origin` to `origin + skirt_drop`.
    pub skirt_drop: Vec3,
}

impl TerrainMesh {
    /// Where a vertex is in the world.
    pub fn position(&self, vertex: usize) -> DVec3 {
        self.origin + self.local(vertex).as_dvec3()
    }

    /// The vertices as a GPU takes them.
    pub fn vertex_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.vertices)
    }

    pub(super) fn local(&self, vertex: usize) -> Vec3 {
        self.vertices[vertex].position.into()
    }
}
