use std::num::NonZeroU64;
use std::sync::Arc;

use super::surface::Surface;
use super::{CollisionMesh, NodeKey, TerrainId, TerrainMesh, mesher};
use crate::jobs::{Ranked, Task};

/// Tells a job from every other. Whoever asked keeps it, and drops it to cancel the job or to disown its result.
pub(super) type Ticket = NonZeroU64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    pub terrain: TerrainId,
    pub key: NodeKey,
    pub ticket: Ticket,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Purpose {
    /// For the node at this index of the tree.
    Drawing(usize),
    Collision,
}

/// What a job can start from.
pub(super) enum Start {
    Nothing,
    /// It gives the shape if the height source fails.
    Parent(Arc<TerrainMesh>),
    /// The node's mesh is made already, and only what follows is left.
    Mesh(Arc<TerrainMesh>),
}

pub(super) struct Job {
    pub order: Order,
    surface: Arc<Surface>,
    start: Start,
}

pub(super) struct Landing {
    pub order: Order,
    pub product: Product,
    pub fault: Option<String>,
}

pub(super) enum Product {
    Drawing(usize, Arc<TerrainMesh>),
    Collision(Arc<CollisionMesh>),
}

impl Task for Job {
    type Output = Landing;

    fn run(self) -> Landing {
        crate::profile::zone!("job: terrain mesh");
        let make = |parent| {
            let (mesh, fault) = mesher::make(&self.surface, self.order.key, parent);
            (Arc::new(mesh), fault)
        };
        let (mesh, fault) = match &self.start {
            Start::Nothing => make(None),
            Start::Parent(parent) => make(Some(parent)),
            Start::Mesh(mesh) => (mesh.clone(), None),
        };
        let product = match self.order.purpose {
            Purpose::Drawing(node) => Product::Drawing(node, mesh),
            Purpose::Collision => Product::Collision(Arc::new(CollisionMesh::new(mesh))),
        };
        Landing { order: self.order, product, fault }
    }
}

/// Places one terrain's orders.
pub(super) struct Orders<'a> {
    pub terrain: TerrainId,
    pub surface: &'a Arc<Surface>,
    pub next_ticket: &'a mut Ticket,
    pub queue: &'a mut Ranked<Job>,
}

impl Orders<'_> {
    pub fn place(&mut self, key: NodeKey, purpose: Purpose, start: Start) -> Ticket {
        let ticket = std::mem::replace(self.next_ticket, self.next_ticket.saturating_add(1));
        let order = Order { terrain: self.terrain, key, ticket, purpose };
        self.queue.add(Job { order, surface: self.surface.clone(), start });
        ticket
    }
}
