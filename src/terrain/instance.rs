//! One terrain, and its share of an update.

use std::fmt;
use std::sync::Arc;

use glam::DVec3;

use super::collision::Colliders;
use super::draw::MeshTable;
use super::job::{Job, Order, Orders, Product, Purpose, Ticket};
use super::level_ground::{Area, LevelGround};
use super::surface::Surface;
use super::tree::Tree;
use super::{
    Body, CollisionMesh, Ground, NodeKey, RayHit, TerrainError, TerrainFault, TerrainMesh, TerrainSettings, mesher,
};
use crate::jobs::Ranked;

/// A terrain among [`Terrains`](super::Terrains). The id of a removed terrain never means another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TerrainId(pub(super) u64);

impl fmt::Display for TerrainId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A flat terrain or a planet, to query.
#[derive(Debug)]
pub struct Terrain {
    id: TerrainId,
    pub(super) surface: Arc<Surface>,
    /// The surface as it was when the tree last took in changes, so that all of its new meshes meet.
    tree_surface: Arc<Surface>,
    pub(super) tree: Tree,
    pub(super) colliders: Colliders,
    deepest: u8,
    next_ticket: Ticket,
}

impl Terrain {
    /// Its id.
    pub fn id(&self) -> TerrainId {
        self.id
    }

    /// What it was made from.
    pub fn settings(&self) -> &TerrainSettings {
        &self.surface.settings
    }

    /// The true surface straight above or below a position. It asks the height source, so it needs no mesh.
    ///
    /// `None` beyond the edge of flat terrain, for a position that is not finite, and where the source fails.
    pub fn ground_at(&self, position: DVec3) -> Option<Ground> {
        self.surface.ground_at(position)
    }

    /// The first hit on a collision mesh within `reach`. There are such meshes only around the bodies.
    pub fn raycast(&self, origin: DVec3, direction: DVec3, reach: f64) -> Option<RayHit> {
        self.colliders.ready().fold(None, |nearest: Option<RayHit>, mesh| {
            mesh.raycast(origin, direction, nearest.map_or(reach, |hit| hit.distance)).or(nearest)
        })
    }

    /// The collision meshes that are ready. One that has been remade is a new `Arc`.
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
            next_ticket: Ticket::MIN,
        }
    }

    pub(super) fn plan_collision(&mut self, bodies: &[Body]) -> Result<(), TerrainError> {
        self.colliders.plan(&self.surface, bodies, self.surface.settings.mesh_capacity() / 2)
    }

    pub(super) fn change_ground(&mut self, level_ground: &Arc<LevelGround>, changed: &[Area]) {
        Arc::make_mut(&mut self.surface).level_ground = level_ground.clone();
        for reach in changed.iter().filter_map(|&area| self.surface.reach_of(area)) {
            self.tree.note_change(reach);
            self.colliders.mark_stale(&self.surface, reach);
        }
    }

    /// Says whether the product was still wanted.
    pub(super) fn land(&mut self, order: Order, product: Product, table: &mut MeshTable) -> bool {
        match product {
            Product::Drawing(node, mesh) => self.tree.land(node, order.ticket, mesh, table),
            Product::Collision(mesh) => self.colliders.land(order.key, order.ticket, mesh),
        }
    }

    /// Collision goes first, then remade meshes, then the nearest. `None` cancels the job.
    pub(super) fn rank(&self, order: Order, camera: DVec3) -> Option<f32> {
        match order.purpose {
            Purpose::Drawing(node) => self.tree.rank(node, order.ticket, camera),
            Purpose::Collision => self.colliders.awaits(order.key, order.ticket).then_some(-2.0),
        }
    }

    /// Says whether it has more to do even if no job lands.
    pub(super) fn update(
        &mut self,
        camera: Option<DVec3>,
        seconds: f32,
        table: &mut MeshTable,
        queue: &mut Ranked<Job>,
    ) -> bool {
        let Self { id, surface, tree_surface, tree, colliders, deepest, next_ticket } = self;
        // Not straight after a swap, which would leave no frame in which nodes are free to split.
        if tree.begin_round() {
            tree_surface.clone_from(surface);
        }
        let (settings, capacity) = (&surface.settings, surface.settings.mesh_capacity());
        let mut orders = Orders { terrain: *id, surface: tree_surface, next_ticket, queue };
        // An eighth is kept from detail, so that collision and remade meshes need not wait for a fade to free room.
        let for_detail = (capacity - capacity / 8).saturating_sub(colliders.wanted().max(colliders.meshes()));

        tree.remake(&mut orders, table, capacity - colliders.meshes());
        tree.select(settings, *deepest, camera, for_detail);
        let is_fading = tree.advance_fades(if settings.fade.is_zero() {
            f32::INFINITY
        } else {
            seconds / settings.fade.as_secs_f32()
        });
        tree.prune(table);
        tree.grow(&mut orders, for_detail);
        colliders.order(&mut Orders { surface, ..orders }, tree, capacity - tree.meshes());
        is_fading || tree.has_stale() || !colliders.are_current()
    }

    pub(super) fn bytes(&self) -> usize {
        (self.tree.meshes() + self.colliders.meshes()) * self.settings().grid.mesh_bytes()
    }
}
