//! Changes of verdict as events, and the throttled policy's queue.

use std::collections::VecDeque;

use super::entity_map::EntityMap;
use super::news::News;
use super::store::{Judge, Place, Store};
use crate::protocol::Entity;

/// How an entity's verdict changed. An entity starts as inside, so one that spawns outside has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// It is now outside.
    Left,
    /// It is inside again.
    Returned,
    /// It was outside, and has been deleted or is otherwise no longer in the world.
    Removed,
}

#[derive(Debug, Default)]
pub(super) struct Verdicts {
    pub changes: News<(Entity, Change)>,
    /// First in, first out, and an entity that moves again keeps its turn: so none is starved.
    awaiting_parcel_test: VecDeque<u16>,
    is_awaiting: EntityMap<bool>,
}

impl Verdicts {
    pub fn withdraw(&mut self, store: &mut Store, entity: Entity, place: Place) {
        if store.set_outside(place, false) {
            self.changes.push((entity, Change::Removed));
        }
    }

    pub fn any_awaiting(&self) -> bool {
        !self.awaiting_parcel_test.is_empty()
    }

    pub fn next_awaiting(&mut self) -> Option<u16> {
        self.awaiting_parcel_test.pop_front().inspect(|&number| self.is_awaiting[number] = false)
    }
}

impl Judge for Verdicts {
    fn changed(&mut self, entity: Entity, outside: bool) {
        self.changes.push((entity, if outside { Change::Left } else { Change::Returned }));
    }

    fn deferred(&mut self, entity: Entity) {
        if !std::mem::replace(&mut self.is_awaiting[entity.number()], true) {
            self.awaiting_parcel_test.push_back(entity.number());
        }
    }
}
