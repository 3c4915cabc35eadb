//! Collision meshes around bodies. They do not depend on the camera or on culling.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::change::Change;
use super::error::within;
use super::job::{JobId, Purpose, Scheduler};
use super::settings::check_position;
use super::shape::Footprint;
use super::surface::Surface;
use super::tree::Tree;
use super::{CollisionMesh, NodeKey, TerrainError, TerrainSettings};

/// Something that needs ground to collide with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// The position in world space.
    pub position: DVec3,
    /// The distance within which it needs ground. Include how far it may move while a mesh is being built.
    pub radius: f64,
}

impl Body {
    pub(super) fn check(&self) -> Result<(), TerrainError> {
        check_position("a body's position", self.position)?;
        within("a body's radius", self.radius, 0.0..=1e9)
    }
}

#[derive(Debug, Default)]
pub(super) struct CollisionMeshes {
    patches: BTreeMap<NodeKey, Patch>,
    /// The nodes that the bodies need, sorted.
    plan: Vec<NodeKey>,
    /// Counts the changes to the meshes that are ready.
    version: u64,
}

#[derive(Debug, Default)]
struct Patch {
    mesh: Option<Arc<CollisionMesh>>,
    job: Option<JobId>,
    /// Whether its mesh, or the one that it has requested, matches the ground.
    is_current: bool,
}

impl CollisionMeshes {
    /// Works out the meshes that the bodies need, and changes nothing until [`Self::adopt_plan`].
    pub fn plan(&mut self, surface: &Surface, bodies: &[Body], limit: usize) -> Result<(), TerrainError> {
        let TerrainSettings { shape, centre, .. } = surface.settings;
        let (level, range) = (surface.collision_level, surface.edited_range());
        self.plan.clear();
        for body in bodies {
            let (base, height) = (shape.base_under(body.position - centre), shape.height_of(body.position - centre));
            let spread = shape.footprint_scale((height - body.radius).max(range.min.into()));
            let around = Footprint { centre: base, radius: body.radius * spread };
            if height - body.radius <= f64::from(range.max) + shape.node_width(level) || surface.may_be_level(around) {
                let search = Search { surface, around, level, stop_at: self.plan.len() + limit + 1 };
                shape.roots().for_each(|root| self.gather(root, &search));
            }
            // Bodies in a crowd share their meshes, so only a count without repeats is over the limit.
            if self.plan.len() > 2 * limit && self.dedup_plan() > limit {
                break;
            }
        }
        if self.dedup_plan() > limit { Err(TerrainError::TooManyCollisionMeshes { limit }) } else { Ok(()) }
    }

    fn dedup_plan(&mut self) -> usize {
        self.plan.sort_unstable();
        self.plan.dedup();
        self.plan.len()
    }

    fn gather(&mut self, key: NodeKey, search: &Search) {
        let footprint = search.surface.settings.shape.footprint(key);
        // A mesh is kept a little farther out than it is first needed, so that a body that moves back and forth does
        // not rebuild it.
        let kept = Footprint {
            radius: footprint.radius + search.surface.settings.shape.node_width(search.level) / 4.0,
            ..footprint
        };
        if self.plan.len() >= search.stop_at || !kept.touches(search.around) {
            return;
        }
        if key.level < search.level {
            key.children().into_iter().for_each(|child| self.gather(child, search));
        } else if footprint.touches(search.around) || self.patches.contains_key(&key) {
            self.plan.push(key);
        }
    }

    pub fn adopt_plan(&mut self) {
        self.version += self.patches.extract_if(.., |key, _| self.plan.binary_search(key).is_err()).count() as u64;
        self.plan.iter().for_each(|&key| _ = self.patches.entry(key).or_default());
    }

    /// The old meshes stay in use until the new ones are ready. Jobs are not cancelled, or constant changes would let
    /// none finish.
    pub fn mark_stale(&mut self, surface: &Surface, change: Change) {
        let is_touched = |key: NodeKey| match change {
            Change::Around(around) => surface.settings.shape.footprint(key).touches(around),
            Change::Heights { .. } => change.moved_cell(key).is_some(),
        };
        for (_, patch) in self.patches.iter_mut().filter(|(key, _)| is_touched(**key)) {
            patch.is_current = false;
        }
    }

    /// Requests the missing and stale meshes, as long as at most `meshes` are held or requested.
    pub fn request_meshes(&mut self, scheduler: &mut Scheduler, tree: &Tree, meshes: usize) {
        let room = meshes.saturating_sub(self.meshes());
        let due = self.patches.iter_mut().filter(|(_, patch)| !patch.is_current && patch.job.is_none());
        for (key, patch, input) in due.filter_map(|(&key, patch)| Some((key, patch, tree.input_for(key)?))).take(room) {
            patch.job = Some(scheduler.request(key, Purpose::Collision, input));
            patch.is_current = true;
        }
    }

    pub fn awaits(&self, key: NodeKey, job: JobId) -> bool {
        self.patches.get(&key).is_some_and(|patch| patch.job == Some(job))
    }

    /// Returns whether the mesh was still wanted.
    pub fn accept(&mut self, key: NodeKey, job: JobId, mesh: Arc<CollisionMesh>) -> bool {
        let patch = self.patches.get_mut(&key).filter(|patch| patch.job == Some(job));
        self.version += u64::from(patch.is_some());
        patch.map(|patch| (patch.mesh, patch.job) = (Some(mesh), None)).is_some()
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    /// A node's mesh, even if it is stale.
    pub fn get(&self, key: NodeKey) -> Option<&Arc<CollisionMesh>> {
        self.patches.get(&key)?.mesh.as_ref()
    }

    /// A node's mesh, if it matches the ground.
    pub fn current(&self, key: NodeKey) -> Option<&Arc<CollisionMesh>> {
        self.patches.get(&key).filter(|patch| patch.is_current && patch.job.is_none())?.mesh.as_ref()
    }

    pub fn wanted(&self) -> usize {
        self.patches.len()
    }

    /// The number of meshes that are held or requested.
    pub fn meshes(&self) -> usize {
        self.patches.values().map(|patch| usize::from(patch.mesh.is_some()) + usize::from(patch.job.is_some())).sum()
    }

    pub fn are_current(&self) -> bool {
        self.patches.values().all(|patch| patch.is_current)
    }

    pub fn ready(&self) -> impl Iterator<Item = &Arc<CollisionMesh>> {
        self.patches.values().filter_map(|patch| patch.mesh.as_ref())
    }
}

struct Search<'a> {
    surface: &'a Surface,
    around: Footprint,
    level: u8,
    stop_at: usize,
}
