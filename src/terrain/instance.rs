//! One terrain, and its part of an update.

use std::fmt;
use std::sync::Arc;

use glam::DVec3;

use super::collision::Colliders;
use super::draw::MeshTable;
use super::job::{Job, JobId, JobOutput, MeshRequest, Purpose, Scheduler};
use super::level_ground::{Area, LevelGround};
use super::surface::Surface;
use super::tree::Tree;
use super::{
    Body, CollisionMesh, Ground, NodeKey, RayHit, TerrainError, TerrainFault, TerrainMesh, TerrainSettings, mesher,
};
use crate::jobs::PriorityQueue;

/// Identifies a terrain in its [`Terrains`](super::Terrains). Ids are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TerrainId(pub(super) u64);

impl fmt::Display for TerrainId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One flat terrain or planet, and the queries on it.
#[derive(Debug)]
pub struct Terrain {
    id: TerrainId,
    pub(super) surface: Arc<Surface>,
    /// A snapshot of the surface from the start of the tree's current batch of changes, so that its new meshes have no
    /// cracks.
    tree_surface: Arc<Surface>,
    pub(super) tree: Tree,
    pub(super) colliders: Colliders,
    deepest: u8,
    next_job: JobId,
}

impl Terrain {
    /// The terrain's id.
    pub fn id(&self) -> TerrainId {
        self.id
    }

    /// The settings that the terrain was created with.
    pub fn settings(&self) -> &TerrainSettings {
        &self.surface.settings
    }

    /// The exact surface straight above or below a position. It asks the height source, so it needs no mesh.
    ///
    /// Returns `None` beyond the edge of flat terrain, for a position that is not finite, and where the source fails.
    pub fn ground_at(&self, position: DVec3) -> Option<Ground> {
        self.surface.ground_at(position)
    }

    /// The first hit on a collision mesh within `reach`. Collision meshes exist only around the bodies.
    pub fn raycast(&self, origin: DVec3, direction: DVec3, reach: f64) -> Option<RayHit> {
        self.colliders.ready().fold(None, |nearest: Option<RayHit>, mesh| {
            mesh.raycast(origin, direction, nearest.map_or(reach, |hit| hit.distance)).or(nearest)
        })
    }

    /// The collision meshes that are ready. A rebuilt mesh is a new `Arc`.
    pub fn collision_meshes(&self) -> impl Iterator<Item = &Arc<CollisionMesh>> {
        self.colliders.ready()
    }

    /// Makes any node's mesh on this thread, as for an export. It is `None` if there is no such node.
    pub fn make_mesh(&self, key: NodeKey) -> Option<Result<TerrainMesh, TerrainFault>> {
        let has_face = self.settings().shape.roots().any(|root| root.face == key.face);
        (has_face && key.level <= self.deepest && key.x.max(key.y) >> key.level == 0).then(|| {
            let (mesh, fault) = mesher::make(&self.surface, key, None);
            fault.map_or(Ok(mesh), |cause| Err(TerrainFault { terrain: self.id, node: key, cause }))
        })
    }

    /// Makes the roots at once, so that the surface is covered from the first frame.
    pub(super) fn new(id: TerrainId, surface: Surface, table: &mut MeshTable, faults: &mut Vec<TerrainFault>) -> Self {
        let roots = surface.settings.shape.roots().map(|node| {
            let (mesh, fault) = mesher::make(&surface, node, None);
            faults.extend(fault.map(|cause| TerrainFault { terrain: id, node, cause }));
            mesh
        });
        let (tree, deepest) = (Tree::new(surface.settings.shape, roots, table), surface.settings.deepest_level());
        let surface = Arc::new(surface);
        Self {
            id,
            tree_surface: surface.clone(),
            surface,
            tree,
            colliders: Colliders::default(),
            deepest,
            next_job: JobId::MIN,
        }
    }

    pub(super) fn plan_collision(&mut self, bodies: &[Body]) -> Result<(), TerrainError> {
        self.colliders.plan(&self.surface, bodies, self.surface.settings.mesh_capacity() / 2)
    }

    pub(super) fn change_ground(&mut self, level_ground: &Arc<LevelGround>, changed: &[Area]) {
        Arc::make_mut(&mut self.surface).level_ground = level_ground.clone();
        for reach in changed.iter().filter_map(|&area| self.surface.reach_of(area)) {
            self.tree.queue_change(reach);
            self.colliders.mark_stale(&self.surface, reach);
        }
    }

    /// Returns whether the output was still wanted.
    pub(super) fn accept(&mut self, request: MeshRequest, output: JobOutput, table: &mut MeshTable) -> bool {
        match output {
            JobOutput::Drawing(node, mesh) => self.tree.accept(node, request.job, mesh, table),
            JobOutput::Collision(mesh) => self.colliders.accept(request.key, request.job, mesh),
        }
    }

    /// A job's priority: collision goes first, then rebuilt meshes, then the nearest nodes. `None` cancels the job.
    pub(super) fn priority(&self, request: MeshRequest, camera: DVec3) -> Option<f32> {
        match request.purpose {
            Purpose::Drawing(node) => self.tree.priority(node, request.job, camera),
            Purpose::Collision => self.colliders.awaits(request.key, request.job).then_some(-2.0),
        }
    }

    /// Returns whether the next update has work even if no job finishes.
    pub(super) fn update(
        &mut self,
        camera: Option<DVec3>,
        seconds: f32,
        table: &mut MeshTable,
        queue: &mut PriorityQueue<Job>,
    ) -> bool {
        let Self { id, surface, tree_surface, tree, colliders, deepest, next_job } = self;
        // A batch must not start in the update that ends the last one, or stale nodes would never have a frame in which
        // to split.
        if tree.begin_batch() {
            tree_surface.clone_from(surface);
        }
        let (settings, capacity) = (&surface.settings, surface.settings.mesh_capacity());
        let mut scheduler = Scheduler { terrain: *id, surface: tree_surface, next_job, queue };
        // An eighth of the budget is reserved, so that collision and rebuilt meshes need not wait for a fade to free
        // memory.
        let for_detail = (capacity - capacity / 8).saturating_sub(colliders.wanted().max(colliders.meshes()));

        tree.remesh(&mut scheduler, table, capacity - colliders.meshes());
        tree.select(settings, *deepest, camera, for_detail);
        let is_fading = tree.advance_fades(if settings.fade.is_zero() {
            f32::INFINITY
        } else {
            seconds / settings.fade.as_secs_f32()
        });
        tree.prune(table);
        tree.grow(&mut scheduler, for_detail);
        colliders.request_meshes(&mut Scheduler { surface, ..scheduler }, tree, capacity - tree.meshes());
        is_fading || tree.has_stale() || !colliders.are_current()
    }

    pub(super) fn bytes(&self) -> usize {
        (self.tree.meshes() + self.colliders.meshes()) * self.settings().grid.mesh_bytes()
    }
}
