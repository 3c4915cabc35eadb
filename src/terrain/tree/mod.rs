//! The quadtrees' nodes. What is wanted, what is loaded and what is shown are three separate things.
//!
//! `select` decides which nodes should be split, and requests their children. `fade` shows children once all four are
//! ready. `remesh` replaces meshes whose ground has changed. Children are freed only when neither wanted nor shown.

mod fade;
mod remesh;
mod select;

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;

use self::fade::Transition;
use self::select::Candidate;
use super::draw::MeshTable;
use super::job::{JobId, JobInput};
use super::shape::Footprint;
use super::{MeshId, NodeKey, Shape, TerrainMesh};

#[derive(Debug, Default)]
pub(super) struct Tree {
    /// The roots, followed by blocks of four siblings.
    nodes: Vec<Node>,
    roots: usize,
    free_blocks: Vec<usize>,
    /// Nodes whose meshes no longer match the ground. The list may include nodes that have since been freed.
    stale: Vec<usize>,
    /// The number of stale nodes that have a replacement mesh, requested or ready.
    remeshing: usize,
    /// Where the ground has changed since the current batch began.
    changes: Vec<Footprint>,
    candidates: Vec<Candidate>,
}

#[derive(Debug, Default)]
struct Node {
    key: NodeKey,
    parent: Option<u32>,
    first_child: Option<u32>,
    footprint: Footprint,
    /// The mesh's bounding sphere, copied here so that selection reads no mesh. It is an estimate until the mesh is
    /// ready.
    origin: DVec3,
    radius: f64,
    mesh: Option<(MeshId, Arc<TerrainMesh>)>,
    job: Option<JobId>,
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

    fn is_being_rebuilt(&self) -> bool {
        self.is_stale && (self.job.is_some() || self.replacement.is_some())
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

    /// The number of meshes that are held or requested.
    pub fn meshes(&self) -> usize {
        self.nodes.len() - 4 * self.free_blocks.len() + self.remeshing
    }

    pub fn release_all(&mut self, table: &mut MeshTable) {
        self.nodes.iter_mut().for_each(|node| node.set_mesh(None, table));
    }

    /// The priority of a node's job, or `None` if it is no longer wanted.
    pub fn priority(&self, index: usize, job: JobId, camera: DVec3) -> Option<f32> {
        let node = Some(&self.nodes[index]).filter(|node| node.job == Some(job))?;
        Some(if node.is_stale { -1.0 } else { node.distance(camera) as f32 })
    }

    /// Returns whether the mesh was still wanted.
    pub fn accept(&mut self, index: usize, job: JobId, mesh: Arc<TerrainMesh>, table: &mut MeshTable) -> bool {
        let node = &mut self.nodes[index];
        if node.job.take_if(|held| *held == job).is_none() {
            return false;
        }
        if node.is_stale {
            node.replacement = Some(mesh);
        } else {
            node.set_mesh(Some(mesh), table);
        }
        true
    }

    /// The best mesh that the tree has for a collision job on this node.
    pub fn input_for(&self, key: NodeKey) -> JobInput {
        let mut node = &self.nodes[usize::from(key.face)];
        for below in (0..key.level).rev() {
            let quarter = (key.x >> below & 1) + 2 * (key.y >> below & 1);
            let Some(child) = node.children().nth(quarter as usize) else { return JobInput::Nothing };
            node = &self.nodes[child];
        }
        let is_current = !node.is_stale && !self.changes.iter().any(|changed| changed.touches(node.footprint));
        match &node.mesh {
            Some((_, mesh)) if is_current => JobInput::Mesh(mesh.clone()),
            _ => self.input_from_parent(node.parent),
        }
    }

    fn input_from_parent(&self, parent: Option<u32>) -> JobInput {
        let mesh = parent.and_then(|parent| self.nodes[parent as usize].mesh.as_ref());
        mesh.map_or(JobInput::Nothing, |(_, mesh)| JobInput::Parent(mesh.clone()))
    }

    fn free_children(&mut self, index: usize, table: &mut MeshTable) {
        for child in self.nodes[index].children() {
            self.free_children(child, table);
            let mut child = std::mem::take(&mut self.nodes[child]);
            self.remeshing -= usize::from(child.is_being_rebuilt());
            child.set_mesh(None, table);
        }
        self.free_blocks.extend(self.nodes[index].first_child.take().map(|first| first as usize));
    }
}
