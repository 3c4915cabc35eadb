//! The lines of a scene's code that made its entities.

use std::collections::HashMap;

use crate::Entity;

/// Places in the creator's files, for the latest entity of each number.
#[derive(Default)]
pub struct Origins {
    made: HashMap<u16, (Entity, Vec<String>)>,
    handlers: HashMap<u16, (Entity, String)>,
}

impl Origins {
    #[cfg(feature = "script")]
    pub fn insert(&mut self, entity: Entity, places: &[String]) {
        self.made.insert(entity.number(), (entity, places.iter().map(|place| super::short_name(place)).collect()));
    }

    #[cfg(feature = "script")]
    pub fn insert_handler(&mut self, entity: Entity, place: &str) {
        self.handlers.insert(entity.number(), (entity, super::short_name(place)));
    }

    /// As `file:line`: where its pointer handler is written, and then the calls that made it.
    pub fn lines_of(&self, entity: Entity) -> Vec<String> {
        let handler = self.handlers.get(&entity.number()).filter(|(id, _)| *id == entity).map(|(_, place)| place);
        handler.into_iter().chain(self.made_at(entity)).map(|place| super::line_of(place).to_owned()).collect()
    }

    pub(super) fn made_at(&self, entity: Entity) -> &[String] {
        self.made.get(&entity.number()).filter(|(id, _)| *id == entity).map_or(&[], |(_, places)| places)
    }
}
