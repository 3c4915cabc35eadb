use std::sync::Arc;

use crate::render::mesh::MeshData;
use crate::render::retained::VertexKind;
use crate::render::{Blob, ResourceChange, ResourceId};

/// Gives out resource ids, and keeps the changes for the next list.
#[derive(Default)]
pub(super) struct ResourceIds {
    pub changes: Vec<ResourceChange>,
    free: Vec<ResourceId>,
    made: u32,
    /// Counts the releases.
    pub releases: u64,
    /// By the id of a mesh's vertices.
    vertex_kinds: Vec<VertexKind>,
}

/// A mesh's vertices and indices.
pub(super) type MeshIds = [ResourceId; 2];

impl ResourceIds {
    pub fn add(&mut self, upload: impl FnOnce(ResourceId) -> ResourceChange) -> ResourceId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.made += 1;
            ResourceId(self.made - 1)
        });
        self.changes.push(upload(id));
        id
    }

    pub fn add_mesh(
        &mut self,
        MeshData { vertices, indices }: MeshData<impl Blob + 'static>,
        upload: fn(ResourceId, Arc<dyn Blob>) -> ResourceChange,
    ) -> MeshIds {
        let kind = match vertices.has_details() {
            _ if vertices.is_skinned() => VertexKind::Skinned,
            true => VertexKind::Detailed,
            false => VertexKind::Plain,
        };
        let mesh = [self.add(|id| upload(id, Arc::new(vertices))), self.add(|id| upload(id, Arc::new(indices)))];
        self.vertex_kinds.resize(self.made as usize, VertexKind::Plain);
        self.vertex_kinds[mesh[0].0 as usize] = kind;
        mesh
    }

    pub fn vertex_kind(&self, [vertices, _]: MeshIds) -> VertexKind {
        self.vertex_kinds[vertices.0 as usize]
    }

    pub fn release(&mut self, id: ResourceId) {
        self.changes.push(ResourceChange::Release(id));
        self.free.push(id);
        self.releases += 1;
    }
}
