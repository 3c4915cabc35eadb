//! The enters and exits that a scene has yet to hear of.

use crate::crdt::{CostEstimate, CrdtState};
use crate::protocol::components::pb_trigger_area_result::Trigger;
use crate::protocol::components::{Component, TriggerAreaEventType, TriggerAreaResult};
use crate::protocol::{Entity, EntityMap, Transform};
use crate::scene::Scene;
use crate::spatial::Layers;

/// With this many waiting, nothing more is looked up until the scene collects. So no event is ever lost.
const MAX_WAITING: usize = 8192;
const MAX_PER_TICK: usize = 2048;
/// The SDK keeps only this many of an area's results.
const MAX_PER_AREA_AND_TICK: u8 = 100;

/// What entered or left.
pub(super) struct Party {
    pub entity: Entity,
    pub layers: Layers,
    pub transform: Transform,
}

#[derive(Debug, Default)]
pub(super) struct Events {
    waiting: Vec<TriggerAreaResult>,
    timestamp: u32,
    /// How many events each area has in the batch that is being written, and the areas that have any.
    counts: EntityMap<u8>,
    counted: Vec<u16>,
    data: Vec<u8>,
}

impl Events {
    #[inline]
    pub fn is_full(&self) -> bool {
        self.waiting.len() >= MAX_WAITING
    }

    pub fn push(&mut self, scene: &Scene, area: Entity, Party { entity, layers, transform }: Party, is_enter: bool) {
        let of_area = scene.transforms.get(area.number()).unwrap_or_default();
        let event_type = if is_enter { TriggerAreaEventType::TaetEnter } else { TriggerAreaEventType::TaetExit };
        self.waiting.push(TriggerAreaResult {
            triggered_entity: area.to_bits(),
            triggered_entity_position: Some(of_area.position.into()),
            triggered_entity_rotation: Some(of_area.rotation.into()),
            event_type: event_type.into(),
            timestamp: 0,
            trigger: Some(Trigger {
                entity: entity.to_bits(),
                layers: layers.bits(),
                position: Some(transform.position.into()),
                rotation: Some(transform.rotation.into()),
                scale: Some(transform.scale.into()),
            }),
        });
    }

    pub fn report(&mut self, state: &mut CrdtState) {
        let mut room = MAX_PER_TICK;
        self.waiting.retain_mut(|event| {
            let area = Entity::from_bits(event.triggered_entity);
            if state.live(area.number()) != Some(area) {
                return false;
            }
            let count = &mut self.counts[area.number()];
            if room == 0 || *count == MAX_PER_AREA_AND_TICK {
                return true;
            }
            event.timestamp = self.timestamp.wrapping_add(1);
            self.data.clear();
            event.write(&mut self.data);
            if state.estimate(&mut CostEstimate::default(), area.number(), TriggerAreaResult::ID, &self.data).is_err() {
                room = 0;
                return true;
            }
            state.send_append(area.number(), TriggerAreaResult::ID, &self.data);
            self.counted.extend((*count == 0).then_some(area.number()));
            (*count, room, self.timestamp) = (*count + 1, room - 1, event.timestamp);
            false
        });
        self.counted.drain(..).for_each(|number| self.counts[number] = 0);
    }
}

/// Replaces one sorted list by another. `changed` gets those that left, and then those that entered.
#[inline]
pub(super) fn diff(
    held: &mut Vec<(Entity, Layers)>,
    now: &[(Entity, Layers)],
    mut changed: impl FnMut(Entity, Layers, bool),
) {
    if held[..] == *now {
        return;
    }
    for (from, other, is_enter) in [(&held[..], now, false), (now, &held[..], true)] {
        let is_missing = |it: &&(Entity, Layers)| other.binary_search_by_key(&it.0, |&(entity, _)| entity).is_err();
        from.iter().filter(is_missing).for_each(|&(entity, layers)| changed(entity, layers, is_enter));
    }
    held.clear();
    held.extend(now);
}
