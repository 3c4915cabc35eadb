//! Reading a scene's entities and components.

use super::entity_iter::EntityIter;
use super::{EntityRef, Scene};
use crate::protocol::components::Component;
use crate::protocol::{ComponentId, Entity, Transform};

impl Scene {
    /// An entity that is in the world: one with a Transform, or with something to see, hit or hear.
    ///
    /// The host's entities and UI entities are not, and a client should draw no mesh that a scene puts on them.
    #[inline]
    pub fn entity(&self, entity: Entity) -> Option<EntityRef<'_>> {
        let is_in_world = self.systems.bounds.is_in_world(entity.number()) && self.is_current(entity);
        is_in_world.then_some(EntityRef { scene: self, entity })
    }

    #[cfg(feature = "render")]
    #[inline]
    pub(crate) fn entity_by_number(&self, number: u16) -> Option<EntityRef<'_>> {
        self.systems.bounds.is_in_world(number).then(|| EntityRef { scene: self, entity: self.state.current(number) })
    }

    /// Every entity that is in the world, by number.
    #[inline]
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        let pages = self.systems.bounds.pages().iter().map(|flags| flags.in_world).enumerate();
        let entities = EntityIter::new(&self.state, std::iter::empty(), pages.filter(|&(_, word)| word != 0));
        entities.map(move |entity| EntityRef { scene: self, entity })
    }

    /// Every entity that exists, by number. That includes UI entities, and the host's that have components.
    pub fn all_entities(&self) -> impl Iterator<Item = Entity> {
        self.state.live_entities().filter(|entity| !entity.is_host() || self.state.has_data(entity.number()))
    }

    /// The entities that have a `UiTransform`, by number.
    pub fn ui_entities(&self) -> impl Iterator<Item = Entity> {
        self.entities_with(ComponentId::UI_TRANSFORM)
    }

    /// The entities that have a component, by number.
    pub fn entities_with(&self, component: ComponentId) -> impl Iterator<Item = Entity> {
        let all = (component == Transform::ID).then(|| self.state.live_entities()).into_iter().flatten();
        let with_transforms = all.filter(|&entity| self.transform(entity).is_some());
        with_transforms.chain(self.state.values(component).map(|(number, ..)| self.state.current(number)))
    }

    /// Each entity that has the component `C`, with its value, by number. Malformed values are left out.
    pub fn query<C: Component>(&self) -> impl Iterator<Item = (Entity, C)> {
        self.entities_with(C::ID).filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    /// An entity's component, or `None` if it has none or that is malformed.
    pub fn get<C: Component>(&self, entity: Entity) -> Option<C> {
        match C::ID {
            Transform::ID => C::read(&self.transform(entity)?.to_bytes()).ok(),
            id => C::read(self.component(entity, id)?).ok(),
        }
    }

    /// The data of any component but the Transform, as the scene sent it.
    #[inline]
    pub fn component(&self, entity: Entity, component: ComponentId) -> Option<&[u8]> {
        self.state.component(entity.number(), component).filter(|_| self.is_current(entity))
    }

    /// The ids of an entity's components, in order. Grow-only sets are not among them.
    pub fn components(&self, entity: Entity) -> Vec<ComponentId> {
        let others = self.state.components(entity.number()).filter(|_| self.is_current(entity)).map(|(id, _)| id);
        let mut ids: Vec<_> = self.transform(entity).map(|_| Transform::ID).into_iter().chain(others).collect();
        ids.sort_unstable();
        ids
    }

    /// The data of the values in a grow-only set, oldest first.
    pub fn appended(&self, entity: Entity, component: ComponentId) -> impl Iterator<Item = &[u8]> {
        self.state.appended(entity.number(), component).filter(move |_| self.is_current(entity))
    }

    /// The parent that the entity's Transform names, or `None` if it has no Transform.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.transforms.hierarchy().parent_named_by(entity).filter(|_| !entity.is_host())
    }

    /// The entities whose Transforms name `parent`, in no particular order.
    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        // The root's children are not linked, so they take a pass over the scene.
        let all = (parent.number() == Entity::ROOT.number()).then(|| self.state.live_entities()).into_iter().flatten();
        let linked = self.transforms.hierarchy().naming(parent).map(|number| self.state.current(number));
        all.filter(move |&entity| self.parent(entity) == Some(parent)).chain(linked)
    }

    fn transform(&self, entity: Entity) -> Option<Transform> {
        self.parent(entity).and_then(|_| self.transforms.get(entity.number()))
    }

    #[inline(always)]
    fn is_current(&self, entity: Entity) -> bool {
        self.state.current(entity.number()) == entity
    }
}
