//! Passes each accepted write on to the transforms, the systems and the change feed, whoever made it.

use super::systems::flags::ComponentFlags;
use super::systems::models::State as ModelState;
use super::systems::shapes::Class;
use super::systems::{DecodedComponent, Systems};
use super::{Change, ChangeKinds, Scene};
use crate::crdt::Admission;
use crate::protocol::{ComponentId, Entity, Transform};

impl Scene {
    /// Whether the entity is alive, once it has deleted any earlier generation.
    #[inline(always)]
    pub(super) fn admit(&mut self, entity: Entity) -> bool {
        let admission = self.state.admission(entity);
        if admission == Admission::New {
            self.reset(entity, false);
        }
        admission != Admission::Dropped
    }

    /// Deletes whatever has the entity's number, and gives the number to the entity.
    #[inline(never)]
    pub(super) fn reset(&mut self, entity: Entity, is_deleted: bool) {
        let number = entity.number();
        if let Some(before) = self.state.live(number) {
            // A player's matrix is not the scene's to remove.
            if !entity.is_host() {
                for (component, _) in self.state.components(number) {
                    self.systems.dispatch(before, component, None);
                }
                self.systems.shapes.resolve(number, ComponentFlags::empty(), false, None, &self.systems.models);
                self.systems.tweens.iter_mut().for_each(|tweens| tweens.forget(number));
                self.unplace(before);
                self.needs_systems = true;
            }
            if !entity.is_host() || self.state.has_data(number) {
                self.feed.push_deleted(before);
            }
        }
        self.state.reset(entity, is_deleted);
    }

    #[inline(always)]
    pub(super) fn write_transform(&mut self, entity: Entity, transform: Option<&Transform>) {
        if !transform.is_some_and(|transform| self.transforms.try_move(entity, transform)) {
            self.reparent(entity, transform);
        }
    }

    /// Sets or removes a Transform when more than its values change.
    #[inline(never)]
    fn reparent(&mut self, entity: Entity, transform: Option<&Transform>) {
        self.needs_systems = true;
        let had_transform = self.transforms.hierarchy().named_parent(entity.number()).is_some();
        self.transforms.set(entity, transform);
        match transform {
            Some(transform) => self.systems.anchors.note_parent(transform.parent),
            None => self.systems.tweens.iter_mut().for_each(|tweens| tweens.note_transform_removed(entity.number())),
        }
        if had_transform != transform.is_some() {
            self.refresh(entity);
        }
    }

    /// `value` is `None` for a delete, and for a component that no system listens to.
    #[inline]
    pub(super) fn write_component(&mut self, entity: Entity, id: ComponentId, value: Option<&DecodedComponent>) {
        self.feed.mark(entity.number(), Systems::kind_of_change(id));
        if Systems::listens_to(id) && !entity.is_host() {
            self.needs_systems = true;
            self.systems.dispatch(entity, id, value);
            self.refresh(entity);
        } else if id == ComponentId::RAYCAST {
            self.note_host_raycast(entity);
        }
    }

    /// Works out from the entity's components whether it has a matrix, whether it is in the world, and its shape.
    pub(super) fn refresh(&mut self, entity: Entity) {
        let (number, Systems { flags, shapes, models, bounds, .. }) = (entity.number(), &mut self.systems);
        let (flags, hierarchy) = (flags[number], self.transforms.hierarchy());
        let (has_transform, is_ui) = (hierarchy.named_parent(number).is_some(), flags.contains(ComponentFlags::UI));
        let model = flags.contains(ComponentFlags::MODEL).then(|| models.handle(number)).flatten().filter(|_| !is_ui);
        let has_primitives = !is_ui && (has_transform || flags.contains(ComponentFlags::ATTACHED));
        let loaded = model.filter(|&handle| models.loaded(handle).is_some());
        if shapes.resolve(number, flags, has_primitives, loaded, models) {
            self.feed.mark(number, ChangeKinds::SHAPE);
        }

        if !has_transform && !flags.intersects(ComponentFlags::NEEDS_MATRIX) {
            if hierarchy.placed(number).is_none() {
                return;
            }
            // It is removed in the step. If it is filled again before that, its verdict has not changed.
            self.emptied.insert(number);
        }
        self.transforms.place(entity);
        if is_ui {
            return self.leave_world(entity);
        }
        if !bounds.is_in_world(number) {
            self.feed.unmark(number, ChangeKinds::REMOVED);
        }
        let class = shapes.get(number).class_under(self.fit);
        let is_waiting = model.is_some() && matches!(models.of(number), Some((_, ModelState::Loading)));
        bounds.set_shape(number, Some(class).filter(|_| class != Class::Point || !is_waiting));
    }

    pub(super) fn remove_emptied(&mut self) {
        while let Some(number) = self.emptied.pop_first() {
            if let Some(entity) = self.transforms.hierarchy().placed(number)
                && self.transforms.hierarchy().named_parent(number).is_none()
                && !self.systems.flags[number].intersects(ComponentFlags::NEEDS_MATRIX)
            {
                self.unplace(entity);
            }
        }
    }

    fn unplace(&mut self, entity: Entity) {
        self.leave_world(entity);
        self.transforms.remove(entity.number());
    }

    fn leave_world(&mut self, entity: Entity) {
        if let Some(was_outside) = self.systems.bounds.remove(entity.number()) {
            self.feed.mark(entity.number(), ChangeKinds::REMOVED);
            if was_outside {
                self.feed.push_verdict(entity, Change::Removed);
            }
        }
    }
}
