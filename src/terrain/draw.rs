//! The output for a renderer: plain data, with no GPU types.

use std::sync::Arc;

use glam::DVec3;

use super::{Grid, HeightRange, NodeKey, Shape, TerrainId, TerrainMesh};

/// Identifies a mesh until it is released, and may then be reused. Ids are dense, so they can index an array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeshId(pub u32);

/// What a renderer must do to keep its meshes in sync.
#[derive(Clone, Debug)]
pub enum MeshChange {
    /// Keep this mesh under this id, which is not in use.
    Upload(MeshId, Arc<TerrainMesh>),
    /// No later draw list names the mesh.
    Release(MeshId),
}

/// Which pixels a node shows. With a dither value `d` from 0 up to 1 for each pixel, the two patterns are complements.
///
/// Progress runs from 0 to 1, and runs back if the camera turns back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fade {
    /// Every pixel.
    Solid,
    /// The pixels where `d < progress`.
    In(f32),
    /// The pixels where `d >= progress`.
    Out(f32),
}

impl Fade {
    /// Whether a pixel with this dither value is shown.
    pub fn shows(self, dither: f32) -> bool {
        match self {
            Self::Solid => true,
            Self::In(progress) => dither < progress,
            Self::Out(progress) => dither >= progress,
        }
    }
}

/// One node to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeDraw {
    /// The mesh that has the node's vertices.
    pub mesh: MeshId,
    /// The grid, which gives the index list.
    pub grid: Grid,
    /// The world position that the vertices are relative to.
    pub origin: DVec3,
    /// The state of the node's dithered fade.
    pub fade: Fade,
    /// The node, with its level.
    pub key: NodeKey,
    /// The node's terrain.
    pub terrain: TerrainId,
    /// The terrain's render layer.
    pub layer: u8,
    /// The terrain's shape, with a planet's radius.
    pub shape: Shape,
    /// The centre of the planet or square, in world space.
    pub centre: DVec3,
    /// The range of heights that the terrain's source declares.
    pub heights: HeightRange,
}

/// Counts over all terrains, as of the last update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TerrainStats {
    /// Nodes that cover the surface, in the camera's layers.
    pub selected: usize,
    /// Selected nodes that are beyond the horizon.
    pub culled_by_horizon: usize,
    /// Nodes that are within the horizon but outside the frustum.
    pub culled_by_frustum: usize,
    /// Nodes that are left after culling.
    pub drawn: usize,
    /// Selected nodes that are fading in or out.
    pub fading: usize,
    /// Collision meshes that are ready.
    pub collision_meshes: usize,
    /// The vertex memory of every mesh that is held or being built.
    pub bytes: usize,
    /// Jobs that are waiting, running, or finished and not yet accepted.
    pub jobs: usize,
    /// Meshes accepted so far.
    pub meshes_made: u64,
    /// Accepted meshes that use fallback heights, because the height source failed.
    pub faults: u64,
}

/// The meshes that a renderer should have, and how that differs from what it was last told.
///
/// Changes are a difference and not a log, so they stay bounded when there is no renderer or it skips frames.
#[derive(Debug, Default)]
pub(super) struct MeshTable {
    slots: Vec<Slot>,
    free: Vec<MeshId>,
    changed: Vec<MeshId>,
}

#[derive(Debug, Default)]
struct Slot {
    mesh: Option<Arc<TerrainMesh>>,
    renderer_has_one: bool,
    is_changed: bool,
}

impl MeshTable {
    pub fn insert(&mut self, mesh: Arc<TerrainMesh>) -> MeshId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            MeshId(self.slots.len() as u32 - 1)
        });
        self.set(id, Some(mesh));
        id
    }

    pub fn remove(&mut self, id: MeshId) {
        self.set(id, None);
        self.free.push(id);
    }

    pub fn get(&self, id: MeshId) -> Option<&Arc<TerrainMesh>> {
        self.slots.get(id.0 as usize)?.mesh.as_ref()
    }

    pub fn forget_renderer(&mut self) {
        for index in 0..self.slots.len() {
            self.slots[index].renderer_has_one = false;
            self.set(MeshId(index as u32), self.slots[index].mesh.clone());
        }
    }

    pub fn take_changes(&mut self, changes: &mut Vec<MeshChange>) {
        let known = self.changed.iter().filter(|id| self.slots[id.0 as usize].renderer_has_one);
        changes.extend(known.map(|&id| MeshChange::Release(id)));
        for id in self.changed.drain(..) {
            let slot = &mut self.slots[id.0 as usize];
            (slot.renderer_has_one, slot.is_changed) = (slot.mesh.is_some(), false);
            changes.extend(slot.mesh.clone().map(|mesh| MeshChange::Upload(id, mesh)));
        }
    }

    fn set(&mut self, id: MeshId, mesh: Option<Arc<TerrainMesh>>) {
        let slot = &mut self.slots[id.0 as usize];
        slot.mesh = mesh;
        if !std::mem::replace(&mut slot.is_changed, true) {
            self.changed.push(id);
        }
    }
}
