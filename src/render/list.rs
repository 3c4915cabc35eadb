//! What one frame draws, as plain data. Positions are relative to the camera, along the world's axes.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::mesh::Vertices;
use super::{Cascade, Light, Retained, Texture};
use crate::math::Camera;

/// A queue of resource changes keeps room for this many.
pub(super) const KEPT_UPLOADS: usize = 4096;

/// One frame. Keep it from frame to frame, to reuse its memory.
#[derive(Debug, Default)]
pub struct DrawList {
    /// The camera. Its position only anchors the ground's pattern, since everything else is relative to it.
    pub camera: Camera,
    /// The sun and the atmosphere.
    pub sky: Sky,
    /// The sea, if a terrain has one.
    pub sea: Option<Sea>,
    /// The volumes in which the sun casts shadows, as [`Cascade::around`] gives them. With none there are no shadows.
    pub cascades: Vec<Cascade>,
    /// The terrain nodes that cast shadows.
    pub terrain_casters: Vec<TerrainCaster>,
    /// Tints terrain by its level of detail.
    pub show_levels: bool,
    /// Uploads and releases, which are applied in order before anything is drawn. Submitting empties this list.
    pub changes: Vec<ResourceChange>,
    /// Terrain nodes.
    pub patches: Vec<Patch>,
    /// The scenes' entities.
    pub retained: Retained,
    /// Meshes for this frame alone, in the order in which they are drawn. Neighbours of one [`Style`] and kind of vertex share a draw call.
    pub batches: Vec<Batch>,
    /// The scenes' own lights. The first [`Light::MAX`] are drawn.
    pub lights: Vec<Light>,
    /// What the batches draw.
    pub instances: Vec<Instance>,
    /// The regions that instances are clipped to. Each is the `f32` bits of its south-west corner's X, its ceiling and
    /// that corner's Z, then its width and depth in 16 m squares, then a bit for each square, row by row.
    pub clip_regions: Vec<u32>,
}

impl DrawList {
    /// The style of each batch and run, with repeats.
    pub(super) fn styles(&self) -> impl Iterator<Item = &Style> {
        let sorted = self.retained.sorted_batches.iter().map(|(state, ..)| &state.style);
        let culled = self.retained.runs.iter().map(|run| &run.state.style);
        self.batches.iter().map(|batch| &batch.style).chain(sorted).chain(culled)
    }
}

/// The sun and the atmosphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sky {
    /// The direction of the sun, of unit length.
    pub sun: Vec3,
    /// The upward direction at the camera, of unit length.
    pub up: Vec3,
    /// The camera's height over the bottom of the atmosphere.
    pub altitude: f32,
    /// The radius of the bottom of the atmosphere.
    pub radius: f32,
    /// A background of this linear colour in place of the sky, and no haze.
    pub plain: Option<[f32; 3]>,
}

impl Default for Sky {
    fn default() -> Self {
        Self { sun: Vec3::new(-0.55, 0.66, -0.4).normalize(), up: Vec3::Y, altitude: 0.0, radius: 6.371e6, plain: None }
    }
}

/// The water on one terrain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sea {
    /// The terrain's centre.
    pub centre: Vec3,
    /// The planet's radius, or 0 on flat terrain.
    pub radius: f32,
    /// The height of the surface on that terrain.
    pub level: f32,
    /// The upward direction at the camera, of unit length.
    pub up: Vec3,
    /// The camera's height over the surface.
    pub altitude: f32,
    /// The clock that moves the waves.
    pub time: Duration,
}

/// A terrain node that casts a shadow. It need not be in view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TerrainCaster {
    /// Its [`TerrainVertex`](crate::TerrainVertex) list.
    pub vertices: ResourceId,
    /// Its triangles.
    pub indices: ResourceId,
    /// The point that its vertices are relative to.
    pub origin: Vec3,
    /// Bit `n` draws it into cascade `n`.
    pub cascades: u8,
}

/// Names vertices, indices or a texture from its upload to its release. Ids index an array, so keep them small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub u32);

/// Vertices or `u32` indices, to be shared with the submitter until it has copied them.
pub trait Blob: Send + Sync {
    /// The contents.
    fn bytes(&self) -> &[u8];

    /// Whether it holds [`DetailedVertex`](super::DetailedVertex)es, and not [`MeshVertex`](super::MeshVertex)es.
    fn has_details(&self) -> bool {
        false
    }

    /// Whether it holds the vertices of an animated model, which only the painter makes.
    #[doc(hidden)]
    fn is_skinned(&self) -> bool {
        false
    }
}

impl<T: Pod + Send + Sync> Blob for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

impl Blob for Vertices {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Plain(vertices) => vertices.bytes(),
            Self::Detailed(vertices) => vertices.bytes(),
            Self::Skinned(vertices) => vertices.bytes(),
        }
    }

    fn has_details(&self) -> bool {
        matches!(self, Self::Detailed(_))
    }

    fn is_skinned(&self) -> bool {
        matches!(self, Self::Skinned(_))
    }
}

impl fmt::Debug for dyn Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.bytes().len())
    }
}

/// A change to what the GPU holds. A batch or a patch is not drawn until its uploads have finished.
#[derive(Clone, Debug)]
pub enum ResourceChange {
    /// Uploads a blob as the budget allows, after those before it.
    Blob(ResourceId, Arc<dyn Blob>),
    /// Uploads a blob in this frame, and leaves that much less of the budget for others. Terrain uses this.
    UrgentBlob(ResourceId, Arc<dyn Blob>),
    /// Uploads a texture as the budget allows.
    Texture(ResourceId, Arc<Texture>),
    /// Frees a resource once the GPU is done with it. The id may be used again at once.
    Release(ResourceId),
}

/// One terrain node, with its shader's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Patch {
    /// Its [`TerrainVertex`](crate::TerrainVertex) list.
    pub vertices: ResourceId,
    /// Its triangles.
    pub indices: ResourceId,
    /// The point that its vertices are relative to.
    pub origin: Vec3,
    /// The height of the origin. The centre is too far for `f32` to work that out from.
    pub origin_height: f32,
    /// The planet's centre.
    pub centre: Vec3,
    /// The planet's radius, or 0 on flat terrain.
    pub radius: f32,
    /// The lowest and the highest ground of its terrain.
    pub heights: [f32; 2],
    /// Its level of detail.
    pub level: u8,
    /// It shows the pixels whose dither value, from 0 up to 1, is at least the first of these and under the second.
    pub dither: [f32; 2],
    /// Four numbers for a terrain shader of your own.
    pub values: [f32; 4],
}

/// Which side of a triangle is left undrawn. Its front is where its corners run clockwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cull {
    /// The back is not drawn. This suits closed meshes.
    #[default]
    Back,
    /// The front is not drawn. This suits meshes under a mirroring matrix.
    Front,
    /// Both sides are drawn.
    Neither,
}

/// The state that cannot change within a draw call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Style {
    /// Whether it is transparent. Such batches come last, the furthest first.
    pub blended: bool,
    /// The textures that multiply the colour and the emission. Then come the normal map, and the map of metal and
    /// roughness or of opacity, which only the painter's own materials use.
    pub textures: [Option<ResourceId>; 4],
    /// The side that is not drawn.
    pub cull: Cull,
}

/// Instances of one mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    /// How they are drawn.
    pub style: Style,
    /// Its [`MeshVertex`](super::MeshVertex) list, or that of detailed vertices if the blob [says so](Blob::has_details).
    pub vertices: ResourceId,
    /// Its triangles. No index may be beyond the vertices.
    pub indices: ResourceId,
    /// Its range in [`DrawList::instances`].
    pub instances: Range<u32>,
}

/// One copy of a mesh. Colours are linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// The rows of its matrix.
    pub matrix: [[f32; 4]; 3],
    /// Its colour and opacity.
    pub color: [f32; 4],
    /// The light that it gives off.
    pub emissive: [f32; 3],
    /// Pixels less opaque than this are not drawn.
    pub cutoff: f32,
    /// The scale of its texture coordinates, and then their offset.
    pub uv_transform: [f32; 4],
    /// 1 if the sun and the sky light it, and 0 if its colour is shown as it is. The other bits are the painter's.
    pub lit: u32,
    /// One more than its region's start in [`DrawList::clip_regions`], or 0 if it is not clipped.
    pub clip: u32,
}
