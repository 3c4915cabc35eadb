//! The part of a draw list that refers to what stays on the GPU.
//!
//! All of that is in one buffer of 16-byte rows, the *records*. An address is a row's index. The painter allocates
//! rows and sends only those that change. records.wgsl reads them.
//!
//! ```text
//! eye      the camera's parcel | its position in that parcel                          (always at address 0)
//! scene    base parcel, mask, ceiling
//! mask     count | a row for each tile of 8 by 8 parcels: its 64 bits, its place      (sorted by place)
//! page     drawn and clipped bits | centre, scene | half size | 64 looks or poses | up to 64 matrices
//! look     centre, rest pose | half size, morph deltas | for each part: matrix, material
//! pose     look | joint matrices | morph weights
//! cluster  the 64 bits of a page's entities that draw one mesh in one style, the page, the part's offset in their looks
//! ```
//!
//! A compute pass culls each batch's clusters, and writes an indirect command and the *entries* of what is left. An
//! entry is a cluster's address times 64, plus an entity's lane in its page. No atomic counter decides their order,
//! so surfaces that coincide do not flicker.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::mesh::{DetailedVertex, MeshVertex, SkinnedVertex};
use super::{ResourceId, Style};

pub(super) type Row = [u32; 4];

/// The camera's view, and one for each shadow cascade.
pub(super) const MAX_VIEWS: usize = 8;
/// One workgroup culls a batch, and holds this many clusters' results.
pub(super) const CLUSTERS_IN_BATCH: u32 = 64;
/// Every device can bind a storage buffer of this size.
pub(super) const MAX_BINDING: usize = 1 << 27;
pub(super) const ROWS_ON_ANY_DEVICE: u32 = (MAX_BINDING / size_of::<Row>()) as u32;
/// With these, a frame's batches and their entries each fit in a binding on any device.
pub(super) const MAX_BATCHES: usize = MAX_BINDING / 128;
pub(super) const MAX_ENTRIES: u32 = (MAX_BINDING as u32 - 32 * MAX_BATCHES as u32) / 4;
/// An entry has room for no larger address.
pub(super) const MAX_ROWS: u32 = 1 << 26;

/// The scenes' entities, which stay on the GPU: what has changed, and what to draw. Only a [`Painter`](super::Painter) fills it.
#[derive(Debug, Default)]
pub struct Retained {
    /// Submitting moves these to `spare_blocks`.
    pub(super) blocks: Vec<Block>,
    pub(super) spare_blocks: Vec<Block>,
    /// How many rows are in use, and how many the last submitter's device could bind.
    pub(super) rows: u32,
    pub(super) device_rows: u32,
    /// Whether any entity may be clipped to its land.
    pub(super) clips: bool,
    pub(super) volumes: Vec<Volume>,
    /// Sorted by view.
    pub(super) runs: Vec<Run>,
    pub(super) batches: Vec<ClusterBatch>,
    /// The transparent meshes, the furthest first, each with its range in `sorted_entries`.
    pub(super) sorted_batches: Vec<(DrawState, [ResourceId; 2], Range<u32>)>,
    pub(super) sorted_entries: Vec<u32>,
}

impl Retained {
    /// How many meshes the entities of the scenes in the camera's view have. The GPU may cull some of them.
    pub fn instances(&self) -> usize {
        let batches = self.runs.iter().filter(|run| run.view == 0).flat_map(|run| &self.batches[run.batches.clone()]);
        batches.map(|batch| usize::from(batch.instances)).sum::<usize>() + self.sorted_entries.len()
    }

    /// Whether the submitter must leave out the last batches.
    pub(super) fn is_over_limits(&self) -> bool {
        let entries = || self.batches.iter().map(|batch| u64::from(batch.instances)).sum::<u64>();
        self.batches.len() > MAX_BATCHES || entries() > MAX_ENTRIES.into()
    }
}

/// Writes to the records. One paint writes no row twice, so its blocks may be applied in any order.
#[derive(Debug, Default)]
pub(super) struct Block {
    /// Whether it must wait for the blocks before it.
    pub starts_paint: bool,
    pub writes: Vec<Write>,
    pub rows: Vec<Row>,
}

/// Copies an item to each lane of `mask`. The items are packed at `source`, and a lane's is at `target + lane * stride`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Write {
    pub mask: u64,
    pub target: u32,
    /// `source * 4 + stride`.
    pub source_and_stride: u32,
}

/// What a view can show, relative to the camera.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Volume {
    /// A point is inside if `plane.dot(point.extend(1.0))` is negative for none.
    pub planes: [Vec4; 5],
    /// The radius under which an entity is left out.
    pub smallest: f32,
}

/// The state that cannot change within a draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct DrawState {
    pub style: Style,
    pub vertex_kind: VertexKind,
    /// Whether it is opaque, and no alpha test can fail. Its shader then needs no `discard`, which delays depth tests.
    pub is_solid: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum VertexKind {
    #[default]
    Plain,
    Detailed,
    Skinned,
}

impl VertexKind {
    pub fn stride(self) -> usize {
        match self {
            Self::Plain => size_of::<MeshVertex>(),
            Self::Detailed => size_of::<DetailedVertex>(),
            Self::Skinned => size_of::<SkinnedVertex>(),
        }
    }
}

/// Batches that share a draw call.
#[derive(Debug)]
pub(super) struct Run {
    pub view: usize,
    pub state: DrawState,
    pub batches: Range<usize>,
}

/// One indirect command: consecutive clusters of one mesh.
#[derive(Clone, Copy, Debug)]
pub(super) struct ClusterBatch {
    pub mesh: [ResourceId; 2],
    pub first_cluster: u32,
    pub clusters: u16,
    /// How many entities the clusters have.
    pub instances: u16,
}
