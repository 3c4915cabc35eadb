use std::collections::VecDeque;
use std::ops::RangeInclusive;

use crate::protocol::Entity;

pub(crate) const REMOTE_NUMBERS: RangeInclusive<u16> = 32..=255;
const SLOTS: usize = (*REMOTE_NUMBERS.end() - *REMOTE_NUMBERS.start() + 1) as usize;
pub(super) const IDS: usize = SLOTS << u16::BITS;

/// The ids for remote players. None is given twice.
#[derive(Debug)]
pub(super) struct Slots {
    /// A ring, so that the slot freed longest ago is used first: generations then wear evenly.
    free: VecDeque<Entity>,
    retired: usize,
}

impl Default for Slots {
    fn default() -> Self {
        Self { free: REMOTE_NUMBERS.map(|number| Entity::new(number, 0)).collect(), retired: 0 }
    }
}

impl Slots {
    pub fn take(&mut self) -> Option<Entity> {
        self.free.pop_front()
    }

    pub fn give_back(&mut self, entity: Entity) {
        match entity.generation().checked_add(1) {
            Some(generation) => self.free.push_back(Entity::new(entity.number(), generation)),
            None => self.retired += 1,
        }
    }

    pub fn are_exhausted(&self) -> bool {
        self.retired == SLOTS
    }
}
