//! The merge rules as a definition over all messages at once, so with no order to get wrong.

use std::collections::{BTreeMap, BTreeSet};

use metes::{ComponentId, Entity, Message, Messages};

/// A timestamp, and data with its length before it, which sort as the rules say.
type Write<'a> = (u32, Option<(usize, &'a [u8])>);

const PLAYER_DATA: [u32; 5] = [1, 1087, 1088, 1089, 1091];

#[derive(Debug, Default, PartialEq)]
pub struct ReferenceCrdt<'a> {
    pub deleted: BTreeSet<Entity>,
    pub components: BTreeMap<(Entity, ComponentId), Write<'a>>,
    pub sets: BTreeMap<(Entity, ComponentId), BTreeSet<Write<'a>>>,
}

fn entity_of(message: &Message) -> Entity {
    let (Message::Put { entity, .. }
    | Message::Append { entity, .. }
    | Message::DeleteComponent { entity, .. }
    | Message::DeleteEntity { entity }) = *message;
    entity
}

impl<'a> ReferenceCrdt<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let messages: Vec<Message> = Messages::new(bytes).map(Result::unwrap).collect();
        let mut latest = BTreeMap::new();
        for entity in messages.iter().map(entity_of).filter(|entity| !entity.is_host()) {
            latest.entry(entity.number()).and_modify(|known| *known = entity.max(*known)).or_insert(entity);
        }
        let is_latest = |entity: Entity| latest.get(&entity.number()) == Some(&entity);
        let deletes = messages.iter().filter(|message| matches!(message, Message::DeleteEntity { .. }));
        let mut state =
            Self { deleted: deletes.map(entity_of).filter(|&entity| is_latest(entity)).collect(), ..Self::default() };

        for message in &messages {
            let (component, write) = match *message {
                Message::Put { component, timestamp, data, .. }
                | Message::Append { component, timestamp, data, .. } => {
                    (component, (timestamp, Some((data.len(), data))))
                }
                Message::DeleteComponent { component, timestamp, .. } => (component, (timestamp, None)),
                Message::DeleteEntity { .. } => continue,
            };
            let entity = entity_of(message);
            let allowed = match entity.is_host() {
                true => entity.generation() == 0 && !PLAYER_DATA.contains(&component.0),
                false => is_latest(entity) && !state.deleted.contains(&entity),
            };
            if allowed && matches!(message, Message::Append { .. }) {
                state.sets.entry((entity, component)).or_default().insert(write);
            } else if allowed {
                state
                    .components
                    .entry((entity, component))
                    .and_modify(|held| *held = write.max(*held))
                    .or_insert(write);
            }
        }
        for set in state.sets.values_mut() {
            *set = set.iter().rev().take(100).copied().collect();
        }
        state
    }

    pub fn get(&self, entity: Entity, component: ComponentId) -> Option<&'a [u8]> {
        Some(self.components.get(&(entity, component))?.1?.1)
    }
}
