//! Changes to entities, whether a message or the embedder asks for them.

use prost::Message as _;

use super::Scene;
use super::crdt::{Admission, Quote};
use super::facet::{Detail, Facet, Traits};
use super::replies::Reply;
use super::store::Shape;
use crate::protocol::{ComponentId, CrdtErrorKind, Entity, Message, Primitive, Transform, pb};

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
}

/// Direct changes, for an embedder that has no CRDT bytes. Each makes the entity if it is new. They leave timestamps
/// alone, so a message with a later timestamp than the last still wins.
impl Scene {
    /// Sets an entity's Transform.
    #[inline]
    pub fn set_transform(&mut self, entity: Entity, transform: &Transform) -> Result<(), EditError> {
        match self.hierarchy.place_if_under(entity, transform.parent) {
            Some(place) if !entity.is_host() => self.store.set_local(place, transform),
            _ => self.open_for_editing(entity).map(|()| self.rehang(entity, Some(transform)))?,
        }
        Ok(())
    }

    /// Changes an entity's Transform, which starts as the identity if it has none. It is faster than reading and setting it.
    #[inline]
    pub fn change_transform(&mut self, entity: Entity, change: impl FnOnce(&mut Transform)) -> Result<(), EditError> {
        let Some((place, parent)) = self.hierarchy.plainly_placed(entity).filter(|_| !entity.is_host()) else {
            self.open_for_editing(entity)?;
            let mut transform = self.written_transform(entity.number()).unwrap_or_default();
            change(&mut transform);
            return self.set_transform(entity, &transform);
        };
        let transform = self.store.change_local(place, parent, change);
        if transform.parent != parent {
            self.rehang(entity, Some(&transform));
        }
        Ok(())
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
        let container = pb::PbGltfContainer { src: src.to_owned(), ..Default::default() };
        self.set_component(entity, ComponentId::GLTF_CONTAINER, Some(&container.encode_to_vec()))
    }

    /// Sets any component from its wire form, or removes it with `None`.
    pub fn set_component(
        &mut self,
        entity: Entity,
        component: ComponentId,
        data: Option<&[u8]>,
    ) -> Result<(), EditError> {
        let mut quote = Quote::default();
        self.validate(Message::write_of(entity, component, 0, data), &mut quote)?;
        self.open_for_editing(entity)?;
        self.crdt.budget.accept(quote);
        match (component, data.and_then(<[u8]>::first_chunk)) {
            (ComponentId::TRANSFORM, Some(bytes)) => self.write_transform(entity, &Transform::from_bytes(bytes)),
            (ComponentId::TRANSFORM, None) => self.rehang(entity, None),
            _ => self.write_component(entity, component, None, data),
        }
        Ok(())
    }

    /// Deletes an entity for good. Its children keep their local transforms, under the root.
    pub fn delete_entity(&mut self, entity: Entity) -> Result<(), EditError> {
        self.open_for_editing(entity).map(|()| self.bury(entity))
    }
}

impl Scene {
    fn open_for_editing(&mut self, entity: Entity) -> Result<(), EditError> {
        if entity.is_host() {
            return Err(EditError::HostEntity(entity));
        }
        if self.admit(entity) { Ok(()) } else { Err(EditError::Deleted(entity)) }
    }

    /// Whether the entity is alive, once it has buried any earlier generation.
    #[inline]
    pub(super) fn admit(&mut self, entity: Entity) -> bool {
        let admission = self.crdt.admission(entity);
        if admission == Admission::Successor {
            self.reset(entity, false);
        }
        admission != Admission::Dropped
    }

    pub(super) fn bury(&mut self, entity: Entity) {
        if !entity.is_host() && self.crdt.admission(entity) != Admission::Dropped {
            self.reset(entity, true);
        }
    }

    fn reset(&mut self, entity: Entity, buried: bool) {
        self.has_chores = true;
        self.crdt.reset(entity, buried);
        self.bodies.clear(entity.number(), &mut self.models);
        self.anchors.set_attachment(entity.number(), None);
        self.tweens.set(entity.number(), None);
        self.billboards.set(entity.number(), None);
        self.replies.forget(entity.number());
        self.overridden.remove(&entity.number());
        self.unplace(entity.number());
    }

    #[inline]
    pub(super) fn write_transform(&mut self, entity: Entity, transform: &Transform) {
        match self.hierarchy.place_if_under(entity, transform.parent) {
            Some(place) => self.store.set_local(place, transform),
            None => self.rehang(entity, Some(transform)),
        }
    }

    /// Sets or removes a Transform when more than its values may change.
    pub(super) fn rehang(&mut self, entity: Entity, transform: Option<&Transform>) {
        self.has_chores = true;
        if self.overridden.contains_key(&entity.number()) {
            self.change_override(entity, |it| it.written = transform.copied());
        } else {
            self.position(entity, transform);
        }
    }

    pub(super) fn position(&mut self, entity: Entity, transform: Option<&Transform>) {
        let is_new = self.hierarchy.placed(entity.number()).is_none();
        if is_new && transform.is_none() {
            return;
        }
        let local = transform.unwrap_or(&Transform::IDENTITY);
        let place = self.hierarchy.place(&mut self.store, entity, local.parent);
        self.hierarchy.set_parent(entity.number(), transform.map(|transform| transform.parent));
        self.store.set_local(place, local);
        self.anchors.note_parent(local.parent);
        if is_new || transform.is_none() {
            self.refresh(entity);
        }
    }

    pub(super) fn write_component(
        &mut self,
        entity: Entity,
        id: ComponentId,
        timestamp: Option<u32>,
        data: Option<&[u8]>,
    ) {
        if self.crdt.merge(entity.number(), id, timestamp, data) && !entity.is_host() {
            self.verdicts.changed_entities.note([entity]);
            if let Ok(Some(facet)) = Facet::decode(id, data) {
                self.adopt(entity, facet);
            }
        }
    }

    fn adopt(&mut self, entity: Entity, facet: Facet) {
        self.has_chores = true;
        let number = entity.number();
        match facet.detail {
            Detail::Attachment(attachment) => self.anchors.set_attachment(number, attachment),
            Detail::Tween(tween) => {
                self.tweens.set(number, tween);
                self.replies.owe(number, Reply::TWEEN_STATE);
            }
            Detail::Billboard(billboard) => {
                self.billboards.set(number, billboard);
                self.change_override(entity, |it| it.turned = billboard.is_some());
            }
            _ => {
                if matches!(facet.detail, Detail::Model(_)) {
                    self.replies.owe(number, Reply::LOADING_STATE);
                }
                if self.bodies.apply(number, facet, &mut self.models) {
                    self.landings.push(entity);
                }
                self.refresh(entity);
            }
        }
    }

    /// Tells the store and the hierarchy what the entity's components now come to.
    pub(super) fn refresh(&mut self, entity: Entity) {
        let number = entity.number();
        if !self.needs_place(number) {
            if self.hierarchy.placed(number).is_none() {
                return;
            }
            // Not at once: if the same frame fills it again, its verdict has not changed and raises no event.
            self.emptied.push(number);
        }
        let (place, traits) = (self.hierarchy.place(&mut self.store, entity, Entity::ROOT), self.bodies.traits(number));
        let shape = self.bodies.shape(number).filter(|_| self.is_in_world(entity));
        self.store.set_shape(place, shape.unwrap_or(Shape::Point), shape.is_some());
        if traits.contains(Traits::UI) {
            self.verdicts.withdraw(&mut self.store, entity, place);
        }
        let propagated = traits.contains(Traits::PROPAGATES).then_some(!traits.contains(Traits::HIDDEN));
        self.hierarchy.set_propagated_visibility(number, propagated);
    }

    pub(super) fn needs_place(&self, number: u16) -> bool {
        self.hierarchy.asked_parent(number).is_some()
            || self.bodies.traits(number).intersects(Traits::CONTENT | Traits::PROPAGATES)
    }

    pub(super) fn unplace(&mut self, number: u16) {
        if let Some((entity, place)) = self.hierarchy.placed(number) {
            self.verdicts.withdraw(&mut self.store, entity, place);
            self.hierarchy.remove(&mut self.store, number);
        }
    }
}
