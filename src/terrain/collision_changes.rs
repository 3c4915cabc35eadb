//! What a physics engine must do to keep its copies of the collision meshes in sync.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::{CollisionMesh, NodeKey, Terrain, TerrainId};

/// A change to the collision meshes. A mesh that was made again is removed, and then added.
#[derive(Clone, Debug)]
pub enum CollisionChange {
    /// This node has a new collision mesh.
    Add(TerrainId, NodeKey, Arc<CollisionMesh>),
    /// The mesh that was added for this node is gone.
    Remove(TerrainId, NodeKey),
}

/// The meshes that the caller has been told of. Changes are a difference from these, so they stay bounded.
#[derive(Debug, Default)]
pub(super) struct CollisionTable {
    known: BTreeMap<(TerrainId, NodeKey), Weak<CollisionMesh>>,
    /// Each terrain's count of changes, when they were last taken.
    versions: Vec<(TerrainId, u64)>,
}

impl CollisionTable {
    pub fn take_changes(&mut self, terrains: &[Terrain], changes: &mut Vec<CollisionChange>) {
        let versions = terrains.iter().map(|terrain| (terrain.id(), terrain.colliders.version()));
        if versions.clone().eq(self.versions.iter().copied()) {
            return;
        }
        self.versions.clear();
        self.versions.extend(versions);
        let is_gone = |&(id, key): &(TerrainId, NodeKey), known: &mut Weak<CollisionMesh>| {
            let mesh =
                terrains.iter().find(|terrain| terrain.id() == id).and_then(|terrain| terrain.colliders.get(key));
            mesh.is_none_or(|mesh| Arc::as_ptr(mesh) != known.as_ptr())
        };
        changes.extend(self.known.extract_if(.., is_gone).map(|((id, key), _)| CollisionChange::Remove(id, key)));
        for (id, mesh) in
            terrains.iter().flat_map(|terrain| terrain.collision_meshes().map(|mesh| (terrain.id(), mesh)))
        {
            self.known.entry((id, mesh.mesh().key)).or_insert_with(|| {
                changes.push(CollisionChange::Add(id, mesh.mesh().key, mesh.clone()));
                Arc::downgrade(mesh)
            });
        }
    }
}
