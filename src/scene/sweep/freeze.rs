//! Puts an entity at one moment of its sweep, so that it can be looked at.

use super::Moment;
use crate::protocol::{ComponentId, Entity, Transform};
use crate::scene::{EditError, Scene};

impl Scene {
    /// From the next step on, holds an entity at a moment of its [`Sweep`](super::Sweep).
    ///
    /// It deletes the entity's Animator, and the tweens and billboards that move it, its ancestors' included.
    pub fn freeze_at(&mut self, entity: Entity, moment: &Moment) -> Result<(), EditError> {
        for &(moved, local) in moment.locals.iter().filter(|(moved, _)| !moved.is_host()) {
            for motion in [ComponentId::TWEEN, ComponentId::TWEEN_SEQUENCE, ComponentId::BILLBOARD] {
                self.set_component(moved, motion, None)?;
            }
            let parent = self.entity(moved).and_then(|it| it.transform()).map_or(Entity::ROOT, |it| it.parent);
            self.set_transform(moved, &Transform { parent, ..local })?;
        }
        self.set_component(entity, ComponentId::ANIMATOR, None)?;
        self.systems.models.freeze(entity.number(), &moment.layers);
        Ok(())
    }
}
