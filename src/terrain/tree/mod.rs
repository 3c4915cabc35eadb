//! The quadtrees' nodes. What is wanted, what is loaded and what is shown are three separate things.
//!
//! `select` decides which nodes should be split, and orders their children. `fade` shows children once all four are
//! ready. `remake` replaces meshes whose ground has changed. Children are freed only when neither wanted nor shown.

mod fade;
mod remake;
mod select;

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;

use self::fade::Transition;
use self::select::Candidate;
use super::draw::MeshTable;
use super::job::{Start, Ticket};
use super::shape::Footprint;
use super::{MeshId, NodeKey, Shape, TerrainMesh};

#[derive(Debug, Default)]
pub(super) struct Tree {
    /// The roots, and then families of four.
    nodes: Vec<Node>,
    roots: usize,
    free_families: Vec<usize>,
    /// Nodes whose meshes no longer match the ground. It may also have some that were freed since.
    stale: Vec<usize>,
    /// How many of those have a second mesh, ordered or ready.
    remaking: usize,
    /// Where the ground has changed since this round of remaking began.
    changes: Vec<Footprint>,
    candidates: Vec<Candidate>,
}

#[derive(Debug, Default)]
struct Node {
    key: NodeKey,
    parent: Option<u32>,
    first_child: Option<u32>,
    footprint: Footprint,
    /// Its mesh's origin and radius, kept here so that selection reads no mesh. Until that lands they are a guess.
    origin: DVec3,
    radius: f64,
    mesh: Option<(MeshId, Arc<TerrainMesh>)>,
    ticket: Option<Ticket>,
    wants_split: bool,
    /// Whether its children are shown, wholly or in a fade.
    is_split: bool,
    transition: Option<Transition>,
    is_stale: bool,
    replacement: Option<Arc<TerrainMesh>>,
}

impl Node {
    fn children(&self) -> Range<usize> {
        self.first_child.map_or(0..0, |first| first as usize..first as usize + 4)
    }

    fn distance(&self, camera: DVec3) -> f64 {
        (self.origin.distance(camera) - self.radius).max(0.0)
    }

    fn is_being_remade(&self) -> bool {
        self.is_stale && (self.ticket.is_some() || self.replacement.is_some())
    }

    fn set_mesh(&mut self, mesh: Option<Arc<TerrainMesh>>, table: &mut MeshTable) {
        if let Some((id, _)) = self.mesh.take() {
            table.remove(id);
        }
        if let Some(mesh) = mesh {
            (self.origin, self.radius) = (mesh.origin, mesh.radius.into());
            self.mesh = Some((table.insert(mesh.clone()), mesh));
        }
    }
}

impl Tree {
    pub fn new(shape: Shape, roots: impl Iterator<Item = TerrainMesh>, table: &mut MeshTable) -> Self {
        let root = |mesh: TerrainMesh| {
            let mut node = Node { key: mesh.key, footprint: shape.footprint(mesh.key), ..Node::default() };
            node.set_mesh(Some(Arc::new(mesh)), table);
            node
        };
        let nodes: Vec<_> = roots.map(root).collect();
        Self { roots: nodes.len(), nodes, ..Self::default() }
    }

    /// Meshes that are held or ordered.
    pub fn meshes(&self) -> usize {
        self.nodes.len() - 4 * self.free_families.len() + self.remaking
    }

    pub fn release_all(&mut self, table: &mut MeshTable) {
        self.nodes.iter_mut().for_each(|node| node.set_mesh(None, table));
    }

    /// The rank of a node's job, or `None` if it is no longer wanted.
    pub fn rank(&self, index: usize, ticket: Ticket, camera: DVec3) -> Option<f32> {
        let node = Some(&self.nodes[index]).filter(|node| node.ticket == Some(ticket))?;
        Some(if node.is_stale { -1.0 } else { node.distance(camera) as f32 })
    }

    /// Says whether the mesh was still wanted.
    pub fn land(&mut self, index: usize, ticket: Ticket, mesh: Arc<TerrainMesh>, table: &mut MeshTable) -> bool {
        let node = &mut self.nodes[index];
        if node.ticket.take_if(|held| *held == ticket).is_none() {
            return false;
        }
        if node.is_stale {
            node.replacement = Some(mesh);
        } else {
            node.set_mesh(Some(mesh), table);
        }
        true
    }

    /// The most that the tree can give a job for this node.
    pub fn start_for(&self, key: NodeKey) -> Start {
        let mut node = &self.nodes[usize::from(key.face)];
        for below in (0..key.level).rev() {
            let quarter = (key.x >> below & 1) + 2 * (key.y >> below & 1);
            let Some(child) = node.children().nth(quarter as usize) else { return Start::Nothing };
            node = &self.nodes[child];
        }
        let is_current = !node.is_stale && !self.changes.iter().any(|changed| changed.touches(node.footprint));
        match &node.mesh {
            Some((_, mesh)) if is_current => Start::Mesh(mesh.clone()),
            _ => self.start_from(node.parent),
        }
    }

    fn start_from(&self, parent: Option<u32>) -> Start {
        let mesh = parent.and_then(|parent| self.nodes[parent as usize].mesh.as_ref());
        mesh.map_or(Start::Nothing, |(_, mesh)| Start::Parent(mesh.clone()))
    }

    fn free_children(&mut self, index: usize, table: &mut MeshTable) {
        for child in self.nodes[index].children() {
            self.free_children(child, table);
            let mut child = std::mem::take(&mut self.nodes[child]);
            self.remaking -= usize::from(child.is_being_remade());
            child.set_mesh(None, table);
        }
        self.free_families.extend(self.nodes[index].first_child.take().map(|first| first as usize));
    }
}
