//! The background job that builds one mesh, for drawing or for collision.

use std::num::NonZeroU64;
use std::sync::Arc;

use super::surface::Surface;
use super::{CollisionMesh, NodeKey, TerrainId, TerrainMesh, mesher};
use crate::jobs::{PriorityQueue, Task};

/// Identifies a job within its terrain. The requester stores it, and clears it to cancel the job or discard its result.
pub(super) type JobId = NonZeroU64;

#[derive(Clone, Copy, Debug)]
pub(super) struct MeshRequest {
    pub terrain: TerrainId,
    pub key: NodeKey,
    pub job: JobId,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Purpose {
    /// The mesh is for the tree's node at this index.
    Drawing(usize),
    Collision,
}

/// An existing mesh that a job can use.
pub(super) enum JobInput {
    Nothing,
    /// The parent's mesh, which is the fallback if the height source fails.
    Parent(Arc<TerrainMesh>),
    /// The node's own mesh, so that only the collision data is left to build.
    Mesh(Arc<TerrainMesh>),
}

pub(super) struct Job {
    pub request: MeshRequest,
    surface: Arc<Surface>,
    input: JobInput,
}

pub(super) struct JobResult {
    pub request: MeshRequest,
    pub output: JobOutput,
    pub fault: Option<String>,
}

pub(super) enum JobOutput {
    Drawing(usize, Arc<TerrainMesh>),
    Collision(Arc<CollisionMesh>),
}

impl Task for Job {
    type Output = JobResult;

    fn run(self) -> JobResult {
        crate::profile::zone!("job: terrain mesh");
        let make = |parent| {
            let (mesh, fault) = mesher::make(&self.surface, self.request.key, parent);
            (Arc::new(mesh), fault)
        };
        let (mesh, fault) = match &self.input {
            JobInput::Nothing => make(None),
            JobInput::Parent(parent) => make(Some(parent)),
            JobInput::Mesh(mesh) => (mesh.clone(), None),
        };
        let output = match self.request.purpose {
            Purpose::Drawing(node) => JobOutput::Drawing(node, mesh),
            Purpose::Collision => JobOutput::Collision(Arc::new(CollisionMesh::new(mesh))),
        };
        JobResult { request: self.request, output, fault }
    }
}

/// Queues one terrain's jobs.
pub(super) struct Scheduler<'a> {
    pub terrain: TerrainId,
    pub surface: &'a Arc<Surface>,
    pub next_job: &'a mut JobId,
    pub queue: &'a mut PriorityQueue<Job>,
}

impl Scheduler<'_> {
    pub fn request(&mut self, key: NodeKey, purpose: Purpose, input: JobInput) -> JobId {
        let job = std::mem::replace(self.next_job, self.next_job.saturating_add(1));
        let request = MeshRequest { terrain: self.terrain, key, job, purpose };
        self.queue.add(Job { request, surface: self.surface.clone(), input });
        job
    }
}
