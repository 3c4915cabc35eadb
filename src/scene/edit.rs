//! Direct changes to entities, for an embedder that has no CRDT bytes.

use super::Scene;
use super::ingest::malformed;
use super::systems::DecodedComponent;
use crate::crdt::CostEstimate;
use crate::protocol::components::{Component, GltfContainer};
use crate::protocol::{ComponentId, CrdtErrorKind, Entity, Primitive, Transform};

/// Why a direct change to an entity was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// Numbers below 512 are not a scene's to change.
    #[error("entity {0} is the host's: a scene's own start at 512")]
    HostEntity(Entity),
    /// It was deleted, or a later generation has its number.
    #[error("entity {0} was deleted")]
    Deleted(Entity),
    /// The component is malformed, or over a limit.
    #[error(transparent)]
    Component(#[from] CrdtErrorKind),
    /// Scenes hear of this from the world's [`Players`](crate::Players).
    #[error("the {1} of entity {0} is a player's or the camera's: change it through `World::players_mut`")]
    PlayerData(Entity, ComponentId),
    /// The scene has no entity number left.
    #[error("all 65,024 of the scene's entity numbers are in use")]
    Full,
}

/// A component's data that has been checked, or its deletion.
pub(super) enum Checked {
    Transform(Option<Transform>),
    Other(Option<DecodedComponent>),
}

/// Direct changes, for an embedder that has no CRDT bytes. Each makes the entity if it is new. They leave timestamps
/// alone, so a message with a later timestamp than the last still wins. The scene's code is not told of them: use
/// [`send`](Self::send) for that.
impl Scene {
    /// Makes an entity with no components, and an id that the scene has never used.
    ///
    /// While a [`SceneSession`](crate::host::SceneSession) runs the scene's code, numbers are taken from the top of the
    /// range, which the code reaches last.
    pub fn spawn(&mut self) -> Result<Entity, EditError> {
        let entity = self.state.unused_entity(self.has_code).ok_or(EditError::Full)?;
        self.open_for_editing(entity).map(|()| entity)
    }

    /// Sets an entity's Transform. [`set_transforms`](Self::set_transforms) is faster for many.
    #[inline]
    pub fn set_transform(&mut self, entity: Entity, transform: &Transform) -> Result<(), EditError> {
        if entity.is_host() || !self.transforms.try_move(entity, transform) {
            self.open_for_editing(entity)?;
            self.write_transform(entity, Some(transform));
        }
        self.state.edit_transform(entity.number());
        Ok(())
    }

    /// Changes an entity's Transform, which starts as the identity if it has none.
    #[inline]
    pub fn change_transform(&mut self, entity: Entity, change: impl FnOnce(&mut Transform)) -> Result<(), EditError> {
        let mut transform = Transform::IDENTITY;
        match self.transforms.hierarchy().parent_named_by(entity).filter(|_| !entity.is_host()) {
            Some(parent) => {
                let local = self.transforms.local_mut(entity.number());
                transform = Transform::from_floats(*local, parent);
                change(&mut transform);
                if transform.parent == parent {
                    *local = transform.floats();
                    self.transforms.mark_moved(entity.number());
                    self.state.edit_transform(entity.number());
                    return Ok(());
                }
            }
            None => self.open_for_editing(entity).map(|()| change(&mut transform))?,
        }
        self.set_component(entity, Transform::ID, Some(&transform.to_bytes()))
    }

    /// Sets an entity's `MeshRenderer`.
    pub fn set_mesh(&mut self, entity: Entity, mesh: Primitive) -> Result<(), EditError> {
        self.set_component(entity, ComponentId::MESH_RENDERER, Some(&mesh.to_mesh_renderer()))
    }

    /// Sets an entity's `MeshCollider`, on the default layers.
    pub fn set_collider(&mut self, entity: Entity, collider: Primitive) -> Result<(), EditError> {
        self.set_component(entity, ComponentId::MESH_COLLIDER, Some(&collider.to_mesh_collider()))
    }

    /// Sets an entity's `GltfContainer`. The model starts loading at the next step.
    pub fn set_model(&mut self, entity: Entity, src: &str) -> Result<(), EditError> {
        self.set(entity, &GltfContainer { src: src.to_owned(), ..Default::default() })
    }

    /// Sets any component.
    pub fn set<C: Component>(&mut self, entity: Entity, value: &C) -> Result<(), EditError> {
        self.set_component(entity, C::ID, Some(&value.to_data()))
    }

    /// Sets any component from its wire form, or removes it with `None`.
    pub fn set_component(&mut self, entity: Entity, id: ComponentId, data: Option<&[u8]>) -> Result<(), EditError> {
        let (checked, estimate) = self.check_edit(entity, id, data)?;
        self.open_for_editing(entity)?;
        self.state.accept(estimate);
        match checked {
            Checked::Transform(transform) => {
                self.state.edit_transform(entity.number());
                self.write_transform(entity, transform.as_ref());
            }
            Checked::Other(value) => {
                self.state.edit(entity.number(), id, data);
                self.write_component(entity, id, value.as_ref());
            }
        }
        Ok(())
    }

    /// Deletes an entity for good. Its children keep their local transforms, under the root.
    pub fn delete_entity(&mut self, entity: Entity) -> Result<(), EditError> {
        self.open_for_editing(entity).map(|()| self.reset(entity, true))
    }

    pub(super) fn check_edit(
        &self,
        entity: Entity,
        id: ComponentId,
        data: Option<&[u8]>,
    ) -> Result<(Checked, CostEstimate), CrdtErrorKind> {
        let mut estimate = CostEstimate::default();
        let checked = if id == Transform::ID {
            data.map(Transform::read).transpose().map(Checked::Transform)
        } else {
            self.state.estimate(&mut estimate, entity.number(), id, data.unwrap_or_default())?;
            data.and_then(|data| DecodedComponent::read(id, data)).transpose().map(Checked::Other)
        };
        Ok((checked.map_err(malformed(entity, id))?, estimate))
    }

    #[inline(never)]
    pub(super) fn open_for_editing(&mut self, entity: Entity) -> Result<(), EditError> {
        if entity.is_host() {
            return Err(EditError::HostEntity(entity));
        }
        if self.admit(entity) { Ok(()) } else { Err(EditError::Deleted(entity)) }
    }
}
