//! Changes of verdict as events, and the throttled policy's queue.

use std::collections::VecDeque;

use super::change_list::ChangeList;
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

#[derive(Debug)]
pub(super) struct Verdicts {
    pub changes: News<(Entity, Change)>,
    pub changed_entities: ChangeList,
    /// First in, first out, and an entity that moves again keeps its turn: so none is starved.
    awaiting_parcel_test: VecDeque<u16>,
    is_awaiting: EntityMap<bool>,
}

impl Verdicts {
    pub fn new(lists_changes: bool) -> Self {
        let (changes, awaiting_parcel_test, is_awaiting) = Default::default();
        Self { changes, changed_entities: ChangeList::new(lists_changes), awaiting_parcel_test, is_awaiting }
    }

    pub fn withdraw(&mut self, store: &mut Store, entity: Entity, place: Place) {
        self.changed_entities.note([entity]);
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
    #[inline]
    fn updated(&mut self, entities: impl Iterator<Item = Entity>) {
        self.changed_entities.note(entities);
    }

    fn changed(&mut self, entity: Entity, outside: bool) {
        self.changes.push((entity, if outside { Change::Left } else { Change::Returned }));
    }

    fn deferred(&mut self, entity: Entity) {
        if !std::mem::replace(&mut self.is_awaiting[entity.number()], true) {
            self.awaiting_parcel_test.push_back(entity.number());
        }
    }
}
