//! Meshes around bodies. They owe nothing to the camera or to culling.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::error::within;
use super::job::{Orders, Purpose, Ticket};
use super::settings::check_position;
use super::shape::Footprint;
use super::surface::Surface;
use super::tree::Tree;
use super::{CollisionMesh, NodeKey, TerrainError, TerrainSettings};

/// Something that needs ground to collide with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// In the world.
    pub position: DVec3,
    /// How far around it the ground is needed. Include the way that it may go before a job lands.
    pub radius: f64,
}

impl Body {
    pub(super) fn check(&self) -> Result<(), TerrainError> {
        check_position("a body's position", self.position)?;
        within("a body's radius", self.radius, 0.0..=1e9)
    }
}

#[derive(Debug, Default)]
pub(super) struct Colliders {
    patches: BTreeMap<NodeKey, Patch>,
    /// What the last plan asked for, sorted.
    plan: Vec<NodeKey>,
}

#[derive(Debug, Default)]
struct Patch {
    mesh: Option<Arc<CollisionMesh>>,
    ticket: Option<Ticket>,
    /// Whether its mesh, or the one that it has ordered, matches the ground.
    is_current: bool,
}

impl Colliders {
    /// Works out the meshes that the bodies need, and changes nothing until [`Self::adopt_plan`].
    pub fn plan(&mut self, surface: &Surface, bodies: &[Body], limit: usize) -> Result<(), TerrainError> {
        let TerrainSettings { shape, centre, collision_level, .. } = surface.settings;
        let level = collision_level.unwrap_or_else(|| surface.settings.deepest_level());
        self.plan.clear();
        for body in bodies {
            let (base, height) = (shape.base_under(body.position - centre), shape.height_of(body.position - centre));
            // Under the base surface, a body's footprint on it is larger than the body.
            let spread = (1.0 + (height - body.radius).max(surface.range.min.into()) * shape.curvature()).recip();
            let around = Footprint { centre: base, radius: body.radius * spread.max(1.0) };
            if height - body.radius <= f64::from(surface.range.max) + shape.node_width(level)
                || surface.may_be_level(around)
            {
                let search = Search { surface, around, level, stop_at: self.plan.len() + limit + 1 };
                shape.roots().for_each(|root| self.gather(root, &search));
            }
            // Bodies in a crowd share their meshes, so only a count without repeats is over the limit.
            if self.plan.len() > 2 * limit && self.tidy_plan() > limit {
                break;
            }
        }
        if self.tidy_plan() > limit { Err(TerrainError::TooManyCollisionMeshes { limit }) } else { Ok(()) }
    }

    fn tidy_plan(&mut self) -> usize {
        self.plan.sort_unstable();
        self.plan.dedup();
        self.plan.len()
    }

    fn gather(&mut self, key: NodeKey, search: &Search) {
        let footprint = search.surface.settings.shape.footprint(key);
        // A mesh is kept a little farther out than it is first needed, so that a pacing body does not churn it.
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
        self.patches.retain(|key, _| self.plan.binary_search(key).is_ok());
        self.plan.iter().for_each(|&key| _ = self.patches.entry(key).or_default());
    }

    /// The old meshes serve until the new ones land. Jobs are left to finish, or steady changes would let none land.
    pub fn mark_stale(&mut self, surface: &Surface, changed: Footprint) {
        let is_touched = |key: NodeKey| surface.settings.shape.footprint(key).touches(changed);
        for (_, patch) in self.patches.iter_mut().filter(|(key, _)| is_touched(**key)) {
            patch.is_current = false;
        }
    }

    /// Orders what is missing or stale, while at most `meshes` are held or ordered.
    pub fn order(&mut self, orders: &mut Orders, tree: &Tree, meshes: usize) {
        let room = meshes.saturating_sub(self.meshes());
        let due = self.patches.iter_mut().filter(|(_, patch)| !patch.is_current && patch.ticket.is_none());
        for (&key, patch) in due.take(room) {
            patch.ticket = Some(orders.place(key, Purpose::Collision, tree.start_for(key)));
            patch.is_current = true;
        }
    }

    pub fn awaits(&self, key: NodeKey, ticket: Ticket) -> bool {
        self.patches.get(&key).is_some_and(|patch| patch.ticket == Some(ticket))
    }

    /// Says whether the mesh was still wanted.
    pub fn land(&mut self, key: NodeKey, ticket: Ticket, mesh: Arc<CollisionMesh>) -> bool {
        let patch = self.patches.get_mut(&key).filter(|patch| patch.ticket == Some(ticket));
        patch.map(|patch| (patch.mesh, patch.ticket) = (Some(mesh), None)).is_some()
    }

    pub fn wanted(&self) -> usize {
        self.patches.len()
    }

    /// Meshes that are held or ordered.
    pub fn meshes(&self) -> usize {
        self.patches.values().map(|patch| usize::from(patch.mesh.is_some()) + usize::from(patch.ticket.is_some())).sum()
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
