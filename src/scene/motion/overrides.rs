//! Entities that the engine places otherwise than their Transforms say.

use crate::protocol::{Entity, Transform};
use crate::scene::Scene;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::scene) struct Override {
    /// The Transform that the scene wrote, which is still its CRDT state.
    pub written: Option<Transform>,
    /// Where an AvatarAttach holds the entity instead.
    pub held: Option<Transform>,
    /// Whether a Billboard turns it.
    pub turned: bool,
}

impl Override {
    /// What places the entity, before any Billboard.
    pub fn transform(&self) -> Option<Transform> {
        self.held.or(self.written)
    }
}

impl Scene {
    pub(in crate::scene) fn change_override(&mut self, entity: Entity, change: impl FnOnce(&mut Override)) {
        let number = entity.number();
        let unforced = || Override { written: self.written_transform(number), ..Override::default() };
        let before = self.overridden.get(&number).copied().unwrap_or_else(unforced);
        let mut after = before;
        change(&mut after);
        let is_overridden = after.held.is_some() || after.turned;
        if is_overridden {
            self.overridden.insert(number, after);
        } else {
            self.overridden.remove(&number);
        }
        if after != before {
            self.position(entity, after.transform().as_ref());
            self.hierarchy.set_overridden(number, is_overridden);
        }
    }
}
