//! The CRDT messages that a scene and its host exchange (ADR-117), and the state that they merge into.
//!
//! Any order of a scene's messages gives the same state. Read a batch with [`Messages`], and write one with
//! [`Message::write`].

// Each number has a `Record`, and each component a `Column` with a cell for each number. An entity's cells are linked
// from its record. Transforms' values live in the transform store, and only their timestamps here.
//
// Three writers change the state. The scene's messages bring their own timestamps. The host's writes toward the scene
// are stamped when the scene collects them (`outbox`). Direct edits are stamped when the state is saved (`export`).

mod budget;
mod column;
mod export;
mod link;
mod outbox;
mod prefetch;
mod sets;

use std::cmp::Ordering;
use std::sync::Mutex;

use self::budget::Budget;
pub(crate) use self::budget::{CostEstimate, greatest_cost};
use self::column::Column;
use self::export::{EditCounts, Edits};
use self::link::Link;
pub(crate) use self::outbox::Outbox;
use self::sets::Sets;
pub use crate::protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages};
use crate::protocol::{EntityMap, EntitySet, PAGE};

// What a write to a Transform reads comes first.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct CrdtState {
    records: EntityMap<Record>,
    transform_edits: Edits,
    /// Transforms that the host has sent, and the scene has not collected.
    unsent_transforms: EntitySet,
    /// In the order of their first use.
    columns: Vec<Column>,
    /// Each component's index in `columns`, sorted.
    column_indices: Vec<(ComponentId, u16)>,
    sets: Sets,
    /// Whether any column or set has something for the scene to collect.
    has_unsent: bool,
    budget: Budget,
    edit_counts: Mutex<EditCounts>,
    /// The deleted numbers that have a generation left.
    reusable: EntitySet,
    /// How many numbers the search for an unused one has passed, from the bottom and from the top.
    searched: [u16; 2],
}

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    transform_timestamp: u32,
    generation: u16,
    /// The column of the entity's first cell, and its `Life`.
    link: Link,
}

/// The generations of one page's entities.
#[derive(Clone, Copy, Default)]
pub(crate) struct Generations<'a>(Option<&'a [Record; PAGE]>);

impl Generations<'_> {
    #[inline(always)]
    pub fn at(self, offset: usize) -> u16 {
        self.0.map_or(0, |records| records[offset % PAGE].generation)
    }
}

/// The states of a [`Record`].
mod life {
    pub const UNUSED: u8 = 0;
    pub const DELETED: u8 = 1;
    /// No message has written its Transform.
    pub const LIVE: u8 = 2;
    pub const TRANSFORM_BY_SCENE: u8 = 3;
    pub const TRANSFORM_BY_HOST: u8 = 4;
}

/// What becomes of a message, by its entity's generation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Admission {
    Dropped,
    Current,
    /// It is the first for its entity, and deletes any earlier generation.
    New,
}

/// Orders two writes that have the same timestamp. A delete, which is `None`, loses to any put.
pub(crate) fn tie_break(one: Option<&[u8]>, other: Option<&[u8]>) -> Ordering {
    one.map(|data| (data.len(), data)).cmp(&other.map(|data| (data.len(), data)))
}

impl CrdtState {
    #[inline(always)]
    pub fn admission(&self, entity: Entity) -> Admission {
        let record = &self.records[entity.number()];
        match (entity.generation().cmp(&record.generation), record.link.state()) {
            (Ordering::Greater, _) | (Ordering::Equal, life::UNUSED) => Admission::New,
            (Ordering::Less, _) | (Ordering::Equal, life::DELETED) => Admission::Dropped,
            (Ordering::Equal, _) => Admission::Current,
        }
    }

    /// The latest entity with this number.
    #[inline(always)]
    pub fn current(&self, number: u16) -> Entity {
        Entity::new(number, self.records[number].generation)
    }

    /// The entity with this number, unless it is unused or deleted.
    pub fn live(&self, number: u16) -> Option<Entity> {
        (self.records[number].link.state() >= life::LIVE).then(|| self.current(number))
    }

    #[inline(always)]
    pub fn generations(&self, page: usize) -> Generations<'_> {
        Generations(self.records.page(page))
    }

    /// Whether the entity has any component but the Transform, or any grow-only set.
    pub fn has_data(&self, number: u16) -> bool {
        self.components(number).next().is_some() || self.sets.has_any(number)
    }

    pub fn live_entities(&self) -> impl Iterator<Item = Entity> {
        self.records.iter().filter_map(|(number, _)| self.live(number))
    }

    /// Drops all that the number holds, and gives it to `entity`, which is then live or deleted.
    pub fn reset(&mut self, entity: Entity, is_deleted: bool) {
        let (number, life) = (entity.number(), if is_deleted { life::DELETED } else { life::LIVE });
        let record = Record { transform_timestamp: 0, generation: entity.generation(), link: Link::new(None, life) };
        let before = std::mem::replace(&mut self.records[number], record).link;
        self.reusable.set(number, is_deleted && !entity.is_host() && entity.generation() < u16::MAX);
        if before.state() >= life::LIVE {
            let mut next = before.column();
            while let Some(index) = next {
                self.take_lead(number, self.columns[index].component);
                next = self.columns[index].remove(number, &mut self.budget);
            }
            self.sets.remove(number, &mut self.budget);
            self.unsent_transforms.remove(number);
            self.transform_edits.take(number);
            self.take_lead(number, ComponentId::TRANSFORM);
        }
    }

    /// An id that no entity has had. A scene's code counts up from 512, so `from_the_top` keeps out of its way.
    pub fn unused_entity(&mut self, from_the_top: bool) -> Option<Entity> {
        let searched = &mut self.searched[usize::from(from_the_top)];
        let reusable = if from_the_top { self.reusable.last() } else { self.reusable.iter().next() };
        let reused = reusable.map(|number| Entity::new(number, self.records[number].generation + 1));
        // The code takes its own deleted numbers again, so only those that this search has passed are safe.
        if reusable.is_some_and(|number| !from_the_top || u16::MAX - number <= *searched) {
            return reused;
        }
        let count = u16::MAX - Entity::FIRST_NUMBER + 1;
        let number = |nth| if from_the_top { u16::MAX - nth } else { Entity::FIRST_NUMBER + nth };
        let is_unused = |&nth: &u16| self.records[number(nth)].link.state() == life::UNUSED;
        let unused = (*searched..count).find(is_unused);
        *searched = unused.unwrap_or(count);
        unused.map(|nth| Entity::new(number(nth), 0)).or(reused)
    }

    /// Records the scene's write to a Transform, and says whether it wins. `tie` compares it with the held value.
    #[inline(always)]
    pub fn merge_transform(&mut self, number: u16, timestamp: u32, tie: impl FnOnce() -> Ordering) -> bool {
        let record = &mut self.records[number];
        let order = timestamp.cmp(&record.transform_timestamp);
        if self.unsent_transforms.contains(number) {
            record.transform_timestamp = record.transform_timestamp.max(timestamp);
            return false;
        }
        let wins = match record.link.state() {
            life::TRANSFORM_BY_SCENE => order.then_with(tie).is_gt(),
            // A tie means that the scene wrote before it heard from the host. The bytes would decide by chance.
            life::TRANSFORM_BY_HOST if order.is_eq() => {
                self.transform_edits.mark(number);
                true
            }
            _ => order.is_ge(),
        };
        if wins {
            record.transform_timestamp = timestamp;
            record.link.set_state(life::TRANSFORM_BY_SCENE);
        }
        wins
    }

    /// Records the scene's write to any other component, and says whether it wins. `column` is from `add_column`.
    ///
    /// `hint` is the handle that the same data last got, if it has been merged before.
    #[inline(always)]
    pub fn merge(&mut self, number: u16, column: usize, timestamp: u32, data: Option<&[u8]>, hint: &mut u16) -> bool {
        let (column, budget) = self.column_at(number, column);
        column.merge(number, timestamp, data, hint, budget)
    }

    /// Records a direct edit, which always wins and leaves the timestamp alone.
    pub fn edit(&mut self, number: u16, component: ComponentId, data: Option<&[u8]>) {
        let (column, budget) = self.column_for(number, component);
        column.set_value(number, data, true, budget);
        column.edits.mark(number);
    }

    /// Adds the scene's value to a grow-only set, and says whether it is new.
    pub fn append(&mut self, number: u16, component: ComponentId, timestamp: u32, data: &[u8]) -> bool {
        self.sets.insert(number, component, timestamp, data, false, &mut self.budget)
    }

    #[inline]
    pub fn component(&self, number: u16, component: ComponentId) -> Option<&[u8]> {
        self.column(component)?.value(number)
    }

    /// An entity's components but the Transform, the latest to be added first.
    pub fn components(&self, number: u16) -> impl Iterator<Item = (ComponentId, &[u8])> {
        let column = |index: Option<usize>| index.map(|index| &self.columns[index]);
        std::iter::successors(column(self.records[number].link.column()), move |last| column(last.next_column(number)))
            .filter_map(move |column| Some((column.component, column.value(number)?)))
    }

    /// Every value of a component, with its entity's number and its handle. Equal values share a handle.
    pub fn values(&self, component: ComponentId) -> impl Iterator<Item = (u16, u16, &[u8])> {
        self.column(component).into_iter().flat_map(Column::values)
    }

    /// The values of a grow-only set, oldest first.
    pub fn appended(&self, number: u16, component: ComponentId) -> impl Iterator<Item = &[u8]> {
        self.sets.values(number, component)
    }

    #[inline]
    fn column(&self, component: ComponentId) -> Option<&Column> {
        Some(&self.columns[self.column_index(component)?])
    }

    #[inline]
    pub fn column_index(&self, component: ComponentId) -> Option<usize> {
        Some(self.column_indices[self.search(component).ok()?].1.into())
    }

    /// The component's column, with a cell for the entity. Both are added if they are missing.
    #[inline]
    fn column_for(&mut self, number: u16, component: ComponentId) -> (&mut Column, &mut Budget) {
        let index = self.add_column(component);
        self.column_at(number, index)
    }

    #[inline(always)]
    fn column_at(&mut self, number: u16, index: usize) -> (&mut Column, &mut Budget) {
        let column = &mut self.columns[index];
        if !column.has_cell(number) {
            let link = &mut self.records[number].link;
            column.add_cell(number, link.column(), &mut self.budget);
            *link = Link::new(Some(index), link.state().max(life::LIVE));
        }
        (column, &mut self.budget)
    }

    #[inline]
    pub fn add_column(&mut self, component: ComponentId) -> usize {
        let position = self.search(component).unwrap_or_else(|position| {
            self.column_indices.insert(position, (component, self.columns.len() as u16));
            if self.columns.len() < 16 {
                self.columns.reserve_exact(1);
            }
            self.columns.push(Column::new(component));
            position
        });
        self.column_indices[position].1.into()
    }

    #[inline]
    fn search(&self, component: ComponentId) -> Result<usize, usize> {
        self.column_indices.binary_search_by_key(&component, |&(id, _)| id)
    }
}
