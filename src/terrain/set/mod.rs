//! All of a world's terrains, and their update.

mod ground;
#[cfg(feature = "render")]
mod painting;

use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;

use super::collision_changes::CollisionTable;
use super::cull::Culler;
use super::draw::MeshTable;
use super::job::{Job, JobResult};
use super::level_ground::{Area, LevelGround};
use super::surface::Surface;
use super::tree::Eye;
use super::{
    Body, CollisionChange, MeshChange, MeshId, NodeDraw, RayHit, Terrain, TerrainError, TerrainFault, TerrainId,
    TerrainMesh, TerrainSettings, TerrainStats, View,
};
use crate::jobs::{Jobs, PriorityQueue};
use crate::math::Camera;
use crate::simd::Simd;

const MAX_FAULTS_KEPT: usize = 64;

/// Any number of terrains, seen by one camera. A [`World`](crate::World) has one of these, and it also works alone.
///
/// ```
/// use metes::{Camera, TerrainSettings, Terrains};
///
/// let mut terrains = Terrains::default();
/// terrains.add(TerrainSettings::flat())?;
/// terrains.set_view(Camera::default())?;
/// terrains.settle();
/// assert!(terrains.draws().iter().all(|node| terrains.mesh(node.mesh).is_some()));
/// # Ok::<(), metes::TerrainError>(())
/// ```
pub struct Terrains {
    simd: Simd,
    jobs: Jobs,
    /// Sorted by id.
    terrains: Vec<Terrain>,
    next_id: u64,
    /// The sum of every update's time.
    elapsed: Duration,
    view: Option<View>,
    screen_height: u32,
    bodies: Vec<Body>,
    level_ground: Arc<LevelGround>,
    ground_changes: Vec<Area>,
    has_new_scenes: bool,
    queue: PriorityQueue<Job>,
    meshes_per_update: usize,
    /// Whether the next update has work even if no job finishes.
    is_dirty: bool,
    table: MeshTable,
    collision_table: CollisionTable,
    culler: Culler,
    draws: Vec<NodeDraw>,
    stats: TerrainStats,
    faults: Vec<TerrainFault>,
}

impl Terrains {
    /// Creates an empty set, which will build its meshes on the background threads of `jobs`.
    pub fn new(simd: Simd, jobs: Jobs) -> Self {
        let (terrains, bodies, level_ground, ground_changes, table, culler, draws, stats, faults) = Default::default();
        Self {
            simd,
            jobs,
            terrains,
            next_id: 0,
            elapsed: Duration::ZERO,
            view: None,
            screen_height: 1080,
            has_new_scenes: false,
            collision_table: CollisionTable::default(),
            bodies,
            level_ground,
            ground_changes,
            queue: PriorityQueue::new(),
            meshes_per_update: 256,
            is_dirty: false,
            table,
            culler,
            draws,
            stats,
            faults,
        }
    }

    /// Adds a terrain, and makes its one or six root meshes on this thread.
    pub fn add(&mut self, settings: TerrainSettings) -> Result<TerrainId, TerrainError> {
        settings.check()?;
        let (id, mut faults) = (TerrainId(self.next_id), Vec::new());
        let surface = Surface::new(settings, self.simd, self.level_ground.clone());
        let mut terrain = Terrain::new(id, surface, &mut self.table, &mut faults);
        terrain.plan_collision(&self.bodies).inspect_err(|_| terrain.tree.release_all(&mut self.table))?;
        terrain.colliders.adopt_plan();
        self.stats.meshes_made += terrain.tree.meshes() as u64;
        faults.into_iter().for_each(|fault| self.report(fault));
        self.terrains.push(terrain);
        (self.next_id, self.is_dirty) = (self.next_id + 1, true);
        Ok(id)
    }

    /// Removes a terrain, releases its meshes and cancels its jobs.
    pub fn remove(&mut self, id: TerrainId) -> Result<(), TerrainError> {
        let index = find(&self.terrains, id).ok_or(TerrainError::UnknownTerrain(id))?;
        self.terrains.remove(index).tree.release_all(&mut self.table);
        self.draws.retain(|node| node.terrain != id);
        self.is_dirty = true;
        Ok(())
    }

    /// The terrain with this id.
    pub fn get(&self, id: TerrainId) -> Result<&Terrain, TerrainError> {
        find(&self.terrains, id).map(|index| &self.terrains[index]).ok_or(TerrainError::UnknownTerrain(id))
    }

    /// Every terrain, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Terrain> {
        self.terrains.iter()
    }

    /// The first hit on any terrain, as [`Terrain::raycast`] finds them.
    pub fn raycast(&self, origin: DVec3, direction: DVec3, reach: f64) -> Option<(TerrainId, RayHit)> {
        let hits = self.iter().filter_map(|terrain| Some((terrain.id(), terrain.raycast(origin, direction, reach)?)));
        hits.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance))
    }

    /// Whether there is no terrain.
    pub fn is_empty(&self) -> bool {
        self.terrains.is_empty()
    }

    /// Sets the camera for the next updates. Until there is one, as on a server, nothing is split or drawn.
    pub fn set_view(&mut self, view: impl Into<View>) -> Result<(), TerrainError> {
        let view = view.into();
        view.camera.check()?;
        view.culling_camera().check()?;
        self.is_dirty |= self.view.replace(view) != Some(view);
        Ok(())
    }

    /// Moves the camera, and keeps the current view's culling options.
    pub fn set_camera(&mut self, camera: Camera) -> Result<(), TerrainError> {
        self.set_view(self.view.map_or(camera.into(), |view| View { camera, ..view }))
    }

    /// Sets the height of the picture in pixels, by which [`pixel_error`](TerrainSettings::pixel_error) is judged. The
    /// default is 1,080.
    pub fn set_screen_height(&mut self, pixels: NonZeroU32) {
        self.is_dirty |= std::mem::replace(&mut self.screen_height, pixels.get()) != pixels.get();
    }

    /// The current view.
    pub fn view(&self) -> Option<&View> {
        self.view.as_ref()
    }

    /// Replaces the bodies around which every terrain keeps collision meshes.
    pub fn set_bodies(&mut self, bodies: &[Body]) -> Result<(), TerrainError> {
        if bodies != self.bodies {
            bodies.iter().try_for_each(Body::check)?;
            self.terrains.iter_mut().try_for_each(|terrain| terrain.plan_collision(bodies))?;
            self.terrains.iter_mut().for_each(|terrain| terrain.colliders.adopt_plan());
            bodies.clone_into(&mut self.bodies);
            self.is_dirty = true;
        }
        Ok(())
    }

    /// Limits how many finished meshes an update accepts, and so how many a frame must upload. The default is 256.
    ///
    /// Meshes that are rebuilt for changed ground are accepted at that rate, but reach the renderer together.
    pub fn set_meshes_per_update(&mut self, meshes: NonZeroUsize) {
        self.meshes_per_update = meshes.get();
    }

    /// Runs one frame, `dt` after the last. It never makes a mesh, and never waits for one.
    pub fn update(&mut self, dt: Duration) {
        self.elapsed = self.elapsed.saturating_add(dt);
        self.apply_ground_changes();
        for _ in 0..self.meshes_per_update {
            let Some(result) = self.queue.poll() else { break };
            self.accept(result);
        }
        self.advance(dt.as_secs_f32());
    }

    /// Blocks until every wanted mesh is built, and ends every fade. Call it before drawing a single picture.
    pub fn settle(&mut self) {
        self.apply_ground_changes();
        while !self.is_settled() {
            self.advance(f32::INFINITY);
            while let Some(result) = self.queue.wait() {
                self.accept(result);
            }
        }
    }

    /// Whether updates would change nothing until the view, the bodies or the ground does.
    pub fn is_settled(&self) -> bool {
        !self.is_dirty && self.ground_changes.is_empty() && self.queue.outstanding() == 0
    }

    /// The nodes to draw, as of the last update: terrain by terrain, and in each the nearest first.
    pub fn draws(&self) -> &[NodeDraw] {
        &self.draws
    }

    /// Appends what has changed since the last call, however many updates ago: first releases, and then uploads.
    /// After applying them, a renderer has every mesh that [`draws`](Self::draws) names.
    pub fn take_mesh_changes(&mut self, changes: &mut Vec<MeshChange>) {
        self.table.take_changes(changes);
    }

    /// Makes the next [`take_mesh_changes`](Self::take_mesh_changes) upload every mesh, for a new renderer.
    pub fn resend_meshes(&mut self) {
        self.table.forget_renderer();
    }

    /// Appends how the collision meshes have changed since the last call, however many updates ago: first those to
    /// remove, and then those to add. After applying them, a physics engine has every terrain's collision meshes.
    pub fn take_collision_changes(&mut self, changes: &mut Vec<CollisionChange>) {
        self.collision_table.take_changes(&self.terrains, changes);
    }

    /// The mesh that an id names now.
    pub fn mesh(&self, id: MeshId) -> Option<&Arc<TerrainMesh>> {
        self.table.get(id)
    }

    /// Statistics, as of the last update.
    pub fn stats(&self) -> TerrainStats {
        self.stats
    }

    /// The first 64 failures of height sources since the last call. [`TerrainStats::faults`] counts them all.
    pub fn take_faults(&mut self) -> Vec<TerrainFault> {
        std::mem::take(&mut self.faults)
    }

    /// How many jobs have not begun.
    pub fn jobs_waiting(&self) -> usize {
        self.queue.waiting()
    }

    /// Runs a waiting job on this thread, and returns whether there was one. Place 0 is the most urgent.
    ///
    /// With no background threads, this is how meshes get made between updates.
    pub fn run_job(&self, place: usize) -> bool {
        self.queue.run_at(place)
    }

    fn accept(&mut self, JobResult { request, output, fault }: JobResult) {
        self.is_dirty = true;
        let terrain = find(&self.terrains, request.terrain);
        if terrain.is_some_and(|index| self.terrains[index].accept(request, output, &mut self.table)) {
            self.stats.meshes_made += 1;
            if let Some(cause) = fault {
                self.report(TerrainFault { terrain: request.terrain, node: request.key, cause });
            }
        }
    }

    fn report(&mut self, fault: TerrainFault) {
        self.stats.faults += 1;
        if self.faults.len() < MAX_FAULTS_KEPT {
            self.faults.push(fault);
        }
    }

    fn advance(&mut self, seconds: f32) {
        let eye = self.view.map(|View { camera, .. }| Eye {
            position: camera.position,
            pixels_per_metre: f64::from(self.screen_height) / (2.0 * libm::tan(f64::from(camera.vertical_fov) / 2.0)),
        });
        if std::mem::take(&mut self.is_dirty) {
            let TerrainStats { meshes_made, faults, .. } = self.stats;
            self.stats = TerrainStats { meshes_made, faults, ..TerrainStats::default() };
            self.draws.clear();
            for terrain in &mut self.terrains {
                self.is_dirty |= terrain.update(eye, seconds, &mut self.table, &mut self.queue);
                self.stats.bytes += terrain.bytes();
                self.stats.collision_meshes += terrain.collision_meshes().count();
                if let Some(view) = &self.view {
                    self.culler.cull(terrain, view, &mut self.draws, &mut self.stats);
                }
            }
        }
        self.queue.reprioritise(self.jobs.background(), |job| {
            self.terrains[find(&self.terrains, job.request.terrain)?]
                .priority(job.request, eye.map_or(DVec3::ZERO, |eye| eye.position))
        });
        self.stats.jobs = self.queue.outstanding();
    }
}

fn find(terrains: &[Terrain], id: TerrainId) -> Option<usize> {
    terrains.binary_search_by_key(&id, Terrain::id).ok()
}

impl Default for Terrains {
    fn default() -> Self {
        Self::new(Simd::default(), Jobs::default())
    }
}

impl fmt::Debug for Terrains {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Terrains")
            .field("terrains", &self.terrains.len())
            .field("stats", &self.stats)
            .finish_non_exhaustive()
    }
}
