//! The terrains' meshes, for a renderer and for a physics engine.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use engine::terrain::CollisionChange;
use engine::{Fade, MeshChange, MeshId, NodeKey, TerrainId, TerrainMesh, Terrains};

use crate::error::{MetesStatus, Result, call};
use crate::handles::{Kind, MetesMesh, MetesTerrain, MetesWorld, Table};
use crate::math::{MetesPoint, MetesVec3, not_a_constant};
use crate::pointers::{Buffer, output};
use crate::state::{change_world, read_world};

/// The meshes that are drawn.
pub const METES_MESHES_DRAWN: u32 = 0;
/// The meshes around the bodies, for a physics engine. They have no skirts.
pub const METES_MESHES_COLLISION: u32 = 1;

/// A vertex of a terrain's mesh.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesVertex {
    /// Relative to the mesh's origin.
    pub position: MetesVec3,
    /// Of unit length.
    pub normal: MetesVec3,
}

/// A mesh to upload or to release.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesMeshChange {
    /// The mesh. If it is released, the handle is already stale.
    pub mesh: MetesMesh,
    /// 1 for a new mesh, and 0 for one to release.
    pub is_new: u32,
}

/// A mesh's place and size.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesMeshInfo {
    /// The point that its vertices are relative to.
    pub origin: MetesPoint,
    /// How many vertices it has.
    pub vertex_count: u32,
    /// How many indices it has. Meshes with equal counts have the same indices.
    pub index_count: u32,
}

/// One mesh to draw.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MetesDraw {
    /// The mesh.
    pub mesh: MetesMesh,
    /// Its terrain.
    pub terrain: MetesTerrain,
    /// The point that its vertices are relative to.
    pub origin: MetesPoint,
    /// Meshes fade by dithering. With a value d from 0 up to 1 for each pixel, draw those where d is at least this.
    pub dither_from: f32,
    /// Draw only the pixels where d is under this. It is 1 for a mesh that is not fading in.
    pub dither_to: f32,
}

struct Mesh {
    source: Arc<TerrainMesh>,
    vertex_count: usize,
    indices: &'static [u16],
}

/// The handles of one set of meshes by the engine's keys, and the changes that the caller has yet to take.
struct Feed<K> {
    handles: HashMap<K, MetesMesh>,
    changes: Vec<MetesMeshChange>,
}

impl<K: Eq + Hash> Feed<K> {
    fn new() -> Self {
        Self { handles: HashMap::new(), changes: Vec::new() }
    }

    fn add(&mut self, key: K, mesh: Mesh, table: &mut Table<Mesh>) {
        let mesh = table.insert(mesh);
        self.handles.insert(key, mesh);
        self.changes.push(MetesMeshChange { mesh, is_new: 1 });
    }

    fn release(&mut self, key: &K, table: &mut Table<Mesh>) {
        let Some(mesh) = self.handles.remove(key) else { return };
        drop(table.remove(mesh));
        // The caller never hears of a mesh that came and went between two calls.
        match self.changes.iter().position(|change| change.mesh == mesh) {
            Some(index) => drop(self.changes.remove(index)),
            None => self.changes.push(MetesMeshChange { mesh, is_new: 0 }),
        }
    }
}

pub(crate) struct Meshes {
    table: Table<Mesh>,
    drawn: Feed<MeshId>,
    collision: Feed<(TerrainId, NodeKey)>,
}

impl Default for Meshes {
    fn default() -> Self {
        Self { table: Table::new(Kind::Mesh), drawn: Feed::new(), collision: Feed::new() }
    }
}

impl Meshes {
    fn update_drawn(&mut self, terrains: &mut Terrains) -> &mut Feed<MeshId> {
        let mut changes = Vec::new();
        terrains.take_mesh_changes(&mut changes);
        for change in changes {
            match change {
                MeshChange::Upload(id, source) => {
                    let (vertex_count, indices) = (source.vertices.len(), source.grid.indices());
                    self.drawn.add(id, Mesh { source, vertex_count, indices }, &mut self.table);
                }
                MeshChange::Release(id) => self.drawn.release(&id, &mut self.table),
            }
        }
        &mut self.drawn
    }

    fn update_collision(&mut self, terrains: &mut Terrains) -> &mut Feed<(TerrainId, NodeKey)> {
        let mut changes = Vec::new();
        terrains.take_collision_changes(&mut changes);
        for change in changes {
            match change {
                CollisionChange::Add(terrain, node, mesh) => {
                    let source = mesh.mesh().clone();
                    let (vertex_count, indices) = (source.grid.side().pow(2), source.grid.surface_indices());
                    self.collision.add((terrain, node), Mesh { source, vertex_count, indices }, &mut self.table);
                }
                CollisionChange::Remove(terrain, node) => self.collision.release(&(terrain, node), &mut self.table),
            }
        }
        &mut self.collision
    }
}

fn read_mesh(world: MetesWorld, mesh: MetesMesh, read: impl FnOnce(&Mesh) -> Result) -> Result {
    read_world(world, |state| read(state.meshes.table.get(mesh)?))
}

/// Takes the changes since the last call to the meshes that a `METES_MESHES_` constant names. If they do not fit, they
/// are kept for the next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_terrains_take_mesh_changes(
    world: MetesWorld,
    which: u32,
    changes: *mut MetesMeshChange,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let changes = Buffer::new(changes, capacity, count, "changes")?;
        change_world(world, |state| match which {
            METES_MESHES_DRAWN => changes.take_from(&mut state.meshes.update_drawn(state.world.terrains_mut()).changes),
            METES_MESHES_COLLISION => {
                changes.take_from(&mut state.meshes.update_collision(state.world.terrains_mut()).changes)
            }
            _ => Err(not_a_constant("which", which, "METES_MESHES_")),
        })
    })
}

/// Lists the meshes in the camera's view as of the last step: terrain by terrain, and in each the nearest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_terrains_draws(
    world: MetesWorld,
    draws: *mut MetesDraw,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let draws = Buffer::new(draws, capacity, count, "draws")?;
        change_world(world, |state| {
            state.meshes.update_drawn(state.world.terrains_mut());
            draws.fill(state.world.terrains().draws().iter().map(|draw| {
                let (dither_from, dither_to) = match draw.fade {
                    Fade::Solid => (0.0, 1.0),
                    Fade::In(progress) => (0.0, progress),
                    Fade::Out(progress) => (progress, 1.0),
                };
                let (mesh, terrain) = (state.meshes.drawn.handles[&draw.mesh], state.terrain_handle(draw.terrain));
                MetesDraw { mesh, terrain, origin: draw.origin.into(), dither_from, dither_to }
            }))
        })
    })
}

/// Gives a mesh's place and size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_mesh_info(world: MetesWorld, mesh: MetesMesh, info: *mut MetesMeshInfo) -> MetesStatus {
    call(|| {
        read_mesh(world, mesh, |mesh| {
            let (vertex_count, index_count) = (mesh.vertex_count as u32, mesh.indices.len() as u32);
            output(info, "info")?.set(MetesMeshInfo { origin: mesh.source.origin.into(), vertex_count, index_count });
            Ok(())
        })
    })
}

/// Gives a mesh's vertices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_mesh_vertices(
    world: MetesWorld,
    mesh: MetesMesh,
    vertices: *mut MetesVertex,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        // A `TerrainVertex` is laid out as a `MetesVertex` is.
        let vertices = Buffer::new(vertices.cast(), capacity, count, "vertices")?;
        read_mesh(world, mesh, |mesh| vertices.copy_from(&mesh.source.vertices[..mesh.vertex_count]))
    })
}

/// Gives a mesh's indices: three for each triangle, clockwise when seen from outside.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_mesh_indices(
    world: MetesWorld,
    mesh: MetesMesh,
    indices: *mut u16,
    capacity: u32,
    count: *mut u32,
) -> MetesStatus {
    call(|| {
        let indices = Buffer::new(indices, capacity, count, "indices")?;
        read_mesh(world, mesh, |mesh| indices.copy_from(mesh.indices))
    })
}

const _: () = assert!(size_of::<MetesVertex>() == size_of::<engine::TerrainVertex>());
