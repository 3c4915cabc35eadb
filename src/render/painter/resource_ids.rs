use std::sync::Arc;

use crate::render::mesh::MeshData;
use crate::render::{Blob, ResourceChange, ResourceId};

/// Gives out resource ids, and keeps the changes for the next list.
#[derive(Default)]
pub(super) struct ResourceIds {
    pub changes: Vec<ResourceChange>,
    free: Vec<ResourceId>,
    made: u32,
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
        [self.add(|id| upload(id, Arc::new(vertices))), self.add(|id| upload(id, Arc::new(indices)))]
    }

    pub fn release(&mut self, id: ResourceId) {
        self.changes.push(ResourceChange::Release(id));
        self.free.push(id);
    }
}
