//! A scene's CRDT state, and the rules by which messages merge into it. Any order of messages gives the same state.
//!
//! Transforms' values live in the store and only their timestamps here, so that there is one copy.

mod budget;
mod cells;
mod value;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

pub(super) use self::budget::{Budget, Quote};
use self::cells::{Cell, Cells};
use super::entity_map::EntityMap;
use crate::protocol::{ComponentId, Entity, Message, Transform};

/// How many values a grow-only set keeps.
const SET_SIZE: usize = 100;

#[derive(Debug, Default)]
pub(super) struct CrdtState {
    records: EntityMap<Record>,
    cells: EntityMap<Cells>,
    sets: BTreeMap<(u16, ComponentId), Set>,
    pub budget: Budget,
}

/// Values ordered as writes are: by timestamp, length and bytes.
type Set = BTreeSet<(u32, usize, Box<[u8]>)>;

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    generation: u16,
    buried: bool,
    transform_writer: Option<Writer>,
    transform_timestamp: u32,
}

#[derive(Clone, Copy, Debug)]
enum Writer {
    Scene,
    Engine,
}

/// What becomes of a message, by its entity's generation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Admission {
    Dropped,
    Current,
    /// It buries whatever had the number before.
    Successor,
}

/// Orders two writes that have the same timestamp. A delete, which is `None`, loses to any put.
pub(super) fn tie_break(one: Option<&[u8]>, other: Option<&[u8]>) -> Ordering {
    one.map(|data| (data.len(), data)).cmp(&other.map(|data| (data.len(), data)))
}

impl CrdtState {
    #[inline]
    pub fn admission(&mut self, entity: Entity) -> Admission {
        let record = &mut self.records[entity.number()];
        match entity.generation().cmp(&record.generation) {
            Ordering::Equal if !record.buried => Admission::Current,
            Ordering::Greater => Admission::Successor,
            _ => Admission::Dropped,
        }
    }

    /// The live entity with this number.
    pub fn current(&self, number: u16) -> Entity {
        Entity::new(number, self.records[number].generation)
    }

    /// Drops all that the number holds and moves it on to the generation of `entity`, which is then live or buried.
    pub fn reset(&mut self, entity: Entity, buried: bool) {
        let number = entity.number();
        self.records[number] = Record { generation: entity.generation(), buried, ..Record::default() };
        for cell in self.cells.take(number).iter() {
            self.budget.release(cell.data);
        }
        let sets = (number, ComponentId(0))..=(number, ComponentId(u32::MAX));
        for (_, _, data) in self.sets.extract_if(sets, |_, _| true).flat_map(|(_, set)| set) {
            self.budget.release(Some(&data));
        }
    }

    /// How a write to a Transform at `timestamp` stands to the last.
    #[inline]
    pub fn transform_order(&self, number: u16, timestamp: u32) -> Ordering {
        let record = &self.records[number];
        match record.transform_writer {
            None => Ordering::Greater,
            Some(Writer::Scene) => timestamp.cmp(&record.transform_timestamp),
            // A tie means that the scene wrote before it heard of the tween's move. Left to the bytes, it would be chance.
            Some(Writer::Engine) => timestamp.cmp(&record.transform_timestamp).then(Ordering::Greater),
        }
    }

    #[inline]
    pub fn stamp_transform(&mut self, number: u16, timestamp: u32) {
        let record = &mut self.records[number];
        (record.transform_writer, record.transform_timestamp) = (Some(Writer::Scene), timestamp);
    }

    /// Moves a Transform's clock on for a write of the engine's, and gives the timestamp.
    pub fn tick_transform(&mut self, number: u16) -> u32 {
        let record = &mut self.records[number];
        record.transform_writer = Some(Writer::Engine);
        record.transform_timestamp = record.transform_timestamp.saturating_add(1);
        record.transform_timestamp
    }

    /// Records a write to any other component if it wins. With no timestamp it is the host's: it always wins, and
    /// leaves the clock where it was so that the scene's next tick does too.
    pub fn merge(&mut self, number: u16, component: ComponentId, timestamp: Option<u32>, data: Option<&[u8]>) -> bool {
        let cells = &mut self.cells[number];
        let held = cells.get(component);
        if let Some(held) = held {
            if timestamp.is_some_and(|new| new.cmp(&held.timestamp).then_with(|| tie_break(data, held.data)).is_le()) {
                return false;
            }
            self.budget.release(held.data);
        }
        cells.set(Cell { component, timestamp: timestamp.or(held.map(|held| held.timestamp)).unwrap_or(0), data });
        self.budget.hold(data);
        true
    }

    pub fn append(&mut self, number: u16, component: ComponentId, timestamp: u32, data: &[u8]) {
        let set = self.sets.entry((number, component)).or_default();
        if set.insert((timestamp, data.len(), data.into())) {
            self.budget.hold(Some(data));
        }
        if set.len() > SET_SIZE
            && let Some((_, _, oldest)) = set.pop_first()
        {
            self.budget.release(Some(&oldest));
        }
    }

    pub fn component(&self, number: u16, component: ComponentId) -> Option<&[u8]> {
        self.cells[number].get(component)?.data
    }

    pub fn timestamp(&self, number: u16, component: ComponentId) -> u32 {
        self.cells[number].get(component).map_or(0, |cell| cell.timestamp)
    }

    /// Writes messages that rebuild this state, in an order that depends on nothing else.
    pub fn write(&self, transform: impl Fn(u16) -> Option<Transform>, out: &mut Vec<u8>) {
        for (number, record) in self.records.iter().filter(|&(number, _)| number >= Entity::FIRST_NUMBER) {
            let entity = self.current(number);
            if record.buried {
                Message::DeleteEntity { entity }.write(out);
            }
            let data = transform(number).map(|transform| transform.to_bytes());
            if record.transform_writer.is_some() || data.is_some() {
                Message::write_of(
                    entity,
                    ComponentId::TRANSFORM,
                    record.transform_timestamp,
                    data.as_ref().map(|data| &data[..]),
                )
                .write(out);
            }
        }
        for (number, cells) in self.cells.iter() {
            for cell in cells.iter() {
                Message::write_of(self.current(number), cell.component, cell.timestamp, cell.data).write(out);
            }
        }
        for (&(number, component), set) in &self.sets {
            for &(timestamp, _, ref data) in set {
                Message::Append { entity: self.current(number), component, timestamp, data }.write(out);
            }
        }
    }
}
