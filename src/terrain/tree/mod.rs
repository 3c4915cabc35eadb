//! The quadtrees' nodes. What is wanted, what is loaded and what is shown are three separate things.
//!
//! `select` decides which nodes should be split, and requests their children. `fade` shows children once all four are
//! ready. `remesh` replaces meshes whose ground has changed. Children are freed only when neither wanted nor shown.

mod detail;
mod fade;
mod remesh;
mod select;

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;

pub(super) use self::detail::Eye;
use self::fade::Transition;
use self::select::Candidate;
use super::change::Change;
use super::draw::MeshTable;
use super::job::{JobId, JobInput};
use super::shape::Footprint;
use super::{HeightRange, MeshId, NodeKey, Shape, TerrainMesh};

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
    changes: Vec<Change>,
    /// The number of the latest batch.
    batch: u64,
    candidates: Vec<Candidate>,
}

#[derive(Debug, Default)]
struct Node {
    key: NodeKey,
    parent: Option<u32>,
    first_child: Option<u32>,
    footprint: Footprint,
    /// A tight footprint for each quarter, so that a rough far corner does not count as near.
    quarters: [Footprint; 4],
    /// The mesh's bounds and error, copied here so that selection reads no mesh. The sphere is an estimate until the mesh is
    /// ready.
    origin: DVec3,
    radius: f64,
    heights: HeightRange,
    errors: [f32; 4],
    mesh: Option<(MeshId, Arc<TerrainMesh>)>,
    job: Option<JobId>,
    wants_split: bool,
    /// Whether its children are shown, wholly or in a fade.
    is_split: bool,
    transition: Option<Transition>,
    is_stale: bool,
    /// The latest batch that changed any ground in it.
    batch: u64,
    replacement: Option<Arc<TerrainMesh>>,
}

impl Node {
    fn new(shape: Shape, key: NodeKey) -> Self {
        let quarters = key.children().map(|child| {
            let corner = |[x, y]: [u32; 2]| shape.vertex(key.face, [child.x + x, child.y + y], 1 << child.level);
            let (centre, corners) = (shape.footprint(child).centre, [[0, 0], [1, 0], [0, 1], [1, 1]].map(corner));
            Footprint { centre, radius: corners.iter().map(|corner| corner.distance(centre)).fold(0.0, f64::max) }
        });
        Self { key, footprint: shape.footprint(key), quarters, ..Self::default() }
    }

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
            (self.origin, self.radius, self.heights, self.errors) =
                (mesh.origin, mesh.radius.into(), mesh.heights, mesh.errors);
            self.mesh = Some((table.insert(mesh.clone()), mesh));
        }
    }
}

impl Tree {
    pub fn new(shape: Shape, roots: impl Iterator<Item = TerrainMesh>, table: &mut MeshTable) -> Self {
        let root = |mesh: TerrainMesh| {
            let mut node = Node::new(shape, mesh.key);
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

    /// The best mesh that the tree has for a collision job on this node. It is `None` if a job is already rebuilding
    /// the very mesh that is needed, so that the collision job should wait for it.
    pub fn input_for(&self, key: NodeKey) -> Option<JobInput> {
        let mut node = &self.nodes[usize::from(key.face)];
        for level in 0..key.level {
            let Some(child) = node.children().nth(key.quarter(level)) else { return Some(JobInput::Nothing) };
            node = &self.nodes[child];
        }
        let is_overtaken = self.changes.iter().any(|change| change.makes_stale(key, node.footprint));
        let newest = if node.is_stale { node.replacement.as_ref() } else { node.mesh.as_ref().map(|(_, mesh)| mesh) };
        match newest {
            Some(mesh) if !is_overtaken => Some(JobInput::Mesh(mesh.clone())),
            None if !is_overtaken && node.is_being_rebuilt() => None,
            _ => Some(self.input_from_parent(node.parent)),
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
