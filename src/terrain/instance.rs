//! One terrain, and its part of an update.

use std::fmt;
use std::sync::Arc;

use glam::DVec3;

use super::change::Change;
use super::collision::CollisionMeshes;
use super::draw::MeshTable;
use super::heights::SLOPE_STEP;
use super::job::{Job, JobId, JobOutput, MeshRequest, Purpose, Scheduler};
use super::level_ground::{Area, LevelGround};
use super::shape::Footprint;
use super::surface::Surface;
use super::tree::{Eye, Tree};
use super::{
    Body, CollisionMesh, Edit, Ground, NodeKey, RayHit, TerrainError, TerrainFault, TerrainMesh, TerrainSettings,
    mesher, raycast,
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
    pub(super) colliders: CollisionMeshes,
    /// Whether it is left to scenes to set its height.
    is_movable: bool,
    pub(super) has_met_scenes: bool,
    next_job: JobId,
}

impl Terrain {
    /// The terrain's id.
    pub fn id(&self) -> TerrainId {
        self.id
    }

    /// The terrain's settings, with its edits so far, and its centre where scenes have moved it.
    pub fn settings(&self) -> &TerrainSettings {
        &self.surface.settings
    }

    /// The exact surface straight above or below a position. It asks the height source, so it needs no mesh.
    ///
    /// Returns `None` beyond the edge of flat terrain, for a position that is not finite, and where the source fails.
    pub fn ground_at(&self, position: DVec3) -> Option<Ground> {
        self.surface.ground_at(position)
    }

    /// Writes the [`height`](Ground::height) that [`ground_at`](Self::ground_at) gives for each position, or NaN where
    /// that gives `None`. It is many times as fast.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn heights_at(&self, positions: &[DVec3], heights: &mut [f32]) {
        assert_eq!(positions.len(), heights.len(), "there must be one height for each position");
        self.surface.heights_under(positions, self.settings().centre, heights);
    }

    /// The first hit within `reach`, from above or below. `direction` need not be of unit length.
    ///
    /// It hits the triangles that collision meshes have, anywhere, whether or not there is a body or a mesh there.
    pub fn raycast(&self, origin: DVec3, direction: DVec3, reach: f64) -> Option<RayHit> {
        raycast::cast(&self.surface, &self.colliders, origin, direction, reach)
    }

    /// The collision meshes that are ready. A rebuilt mesh is a new `Arc`.
    pub fn collision_meshes(&self) -> impl Iterator<Item = &Arc<CollisionMesh>> {
        self.colliders.ready()
    }

    /// Makes any node's mesh on this thread, as for an export. It is `None` if there is no such node.
    pub fn make_mesh(&self, key: NodeKey) -> Option<Result<TerrainMesh, TerrainFault>> {
        (key.level <= self.surface.deepest && self.settings().shape.has_node(key)).then(|| {
            let (mesh, fault) = mesher::make(&self.surface, key, None);
            fault.map_or(Ok(mesh), |cause| Err(TerrainFault { terrain: self.id, node: key, cause }))
        })
    }

    /// Makes the roots at once, so that the surface is covered from the first frame.
    pub(super) fn new(id: TerrainId, surface: Surface, table: &mut MeshTable, faults: &mut Vec<TerrainFault>) -> Self {
        let TerrainSettings { shape, centre, moves_to_scenes, level_under_scenes, .. } = surface.settings;
        let is_movable = moves_to_scenes && level_under_scenes && centre == shape.default_centre();
        let moved = is_movable.then(|| moved_to_scenes(&surface)).flatten();
        let (has_met_scenes, surface) = (moved.is_some(), moved.unwrap_or(surface));
        let roots = surface.settings.shape.roots().map(|node| {
            let (mesh, fault) = mesher::make(&surface, node, None);
            faults.extend(fault.map(|cause| TerrainFault { terrain: id, node, cause }));
            mesh
        });
        let tree = Tree::new(shape, roots, table);
        let surface = Arc::new(surface);
        Self {
            id,
            tree_surface: surface.clone(),
            surface,
            tree,
            colliders: CollisionMeshes::default(),
            is_movable,
            has_met_scenes,
            next_job: JobId::MIN,
        }
    }

    pub(super) fn plan_collision(&mut self, bodies: &[Body]) -> Result<(), TerrainError> {
        self.colliders.plan(&self.surface, bodies, self.surface.settings.mesh_capacity() / 2)
    }

    /// Changed ground may be near a body that needed no mesh before. If the new plan is over the limit, the old stays.
    pub(super) fn replan_collision(&mut self, bodies: &[Body]) {
        if self.plan_collision(bodies).is_ok() {
            self.colliders.adopt_plan();
        }
    }

    pub(super) fn change_ground(&mut self, level_ground: &Arc<LevelGround>, changed: &[Area]) {
        Arc::make_mut(&mut self.surface).level_ground = level_ground.clone();
        if let Some(moved) = (self.is_movable && !self.has_met_scenes).then(|| moved_to_scenes(&self.surface)).flatten()
        {
            self.has_met_scenes = true;
            if moved.settings.centre != self.settings().centre {
                return self.replace_surface(moved);
            }
        }
        for &area in changed {
            self.surface.reach_of(area).into_iter().for_each(|reach| self.mark_stale(Change::Around(reach)));
        }
    }

    pub(super) fn edit(&mut self, edit: &Edit) -> Result<(), TerrainError> {
        let (edits, changes) = edit.apply(&self.surface)?;
        Arc::make_mut(&mut self.surface).settings.edits = edits;
        changes.into_iter().for_each(|change| self.mark_stale(change));
        Ok(())
    }

    pub(super) fn invalidate(&mut self, position: DVec3, radius: f64) -> Result<(), TerrainError> {
        let settings = self.settings();
        if settings.heights.range() != self.surface.range || radius > 4.0 * settings.shape.node_width(0) {
            settings.check()?;
            self.replace_surface(self.surface.with_settings(settings.clone()));
        } else {
            let around = Footprint {
                centre: settings.shape.base_under(position - settings.centre),
                radius: radius + SLOPE_STEP,
            };
            Change::of_heights(settings, around, f64::INFINITY).for_each(|change| self.mark_stale(change));
        }
        Ok(())
    }

    fn replace_surface(&mut self, surface: Surface) {
        self.surface = Arc::new(surface);
        self.mark_stale(Change::EVERYWHERE);
    }

    fn mark_stale(&mut self, change: Change) {
        self.tree.queue_change(change);
        self.colliders.mark_stale(&self.surface, change);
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
        eye: Option<Eye>,
        seconds: f32,
        table: &mut MeshTable,
        queue: &mut PriorityQueue<Job>,
    ) -> bool {
        let Self { id, surface, tree_surface, tree, colliders, next_job, .. } = self;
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
        tree.select(tree_surface, eye, for_detail);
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

/// The surface, moved up or down to meet the scenes, if any is over it.
fn moved_to_scenes(surface: &Surface) -> Option<Surface> {
    let mut settings = surface.settings.clone();
    settings.centre.y = surface.centre_height_for(surface.level_ground.scene_parcels().collect())?;
    Some(surface.with_settings(settings))
}
