use smallvec::SmallVec;

use super::budget::Budget;
use super::export::Edits;
use super::link::Link;
use super::{ComponentId, tie_break};
use crate::protocol::{EntityMap, EntitySet, Keyed, Pool, locate};

// The bits of a cell's state.
const EXISTS: u8 = 1;
const HAS_VALUE: u8 = 2;

/// One component of all a scene's entities. Equal values are stored once.
#[derive(Debug)]
pub(super) struct Column {
    pub component: ComponentId,
    cells: EntityMap<Cell>,
    values: Pool<Value>,
    pub edits: Edits,
    /// What the host has sent, and the scene has not collected.
    pub unsent: EntitySet,
}

/// The last write to one entity's component. It has no value if it was a delete.
#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    timestamp: u32,
    value: u16,
    link: Link,
}

#[derive(Debug, Default)]
struct Value(SmallVec<[u8; 16]>);

impl Keyed for Value {
    type Key = [u8];

    #[inline]
    fn key(&self) -> &[u8] {
        &self.0
    }
}

impl Value {
    #[inline]
    fn set(&mut self, data: &[u8]) {
        if self.0.len() == data.len() {
            self.0.copy_from_slice(data);
        } else if (data.len()..=2 * data.len() + 16).contains(&self.0.capacity()) {
            self.0.clear();
            self.0.extend_from_slice(data);
        } else {
            self.0 = SmallVec::from_slice(data);
        }
    }
}

impl Column {
    pub fn new(component: ComponentId) -> Self {
        let (cells, values, edits, unsent) = Default::default();
        Self { component, cells, values, edits, unsent }
    }

    #[inline]
    pub fn has_page(&self, number: u16) -> bool {
        self.cells.page(locate(number).0).is_some()
    }

    #[inline]
    pub fn has_cell(&self, number: u16) -> bool {
        self.cells[number].link.state() & EXISTS != 0
    }

    #[inline]
    pub fn add_cell(&mut self, number: u16, next_column: Option<usize>, budget: &mut Budget) {
        if !self.has_page(number) {
            budget.hold_page();
        }
        self.cells[number] = Cell { timestamp: 0, value: 0, link: Link::new(next_column, EXISTS) };
    }

    pub fn next_column(&self, number: u16) -> Option<usize> {
        self.cells[number].link.column()
    }

    #[inline]
    pub fn value(&self, number: u16) -> Option<&[u8]> {
        self.value_of(&self.cells[number])
    }

    pub fn timestamp(&self, number: u16) -> u32 {
        self.cells[number].timestamp
    }

    pub fn values(&self) -> impl Iterator<Item = (u16, u16, &[u8])> {
        self.cells.iter().filter_map(|(number, cell)| Some((number, cell.value, self.value_of(cell)?)))
    }

    /// Every cell's number, deletes included.
    pub fn numbers(&self) -> impl Iterator<Item = u16> {
        self.cells.iter().filter(|(_, cell)| cell.link.state() & EXISTS != 0).map(|(number, _)| number)
    }

    #[inline]
    pub fn merge(&mut self, number: u16, timestamp: u32, data: Option<&[u8]>, budget: &mut Budget) -> bool {
        let cell = self.cells[number];
        // The host's write is ordered after all that the scene sends before it collects.
        if self.unsent.contains(number) {
            self.cells[number].timestamp = cell.timestamp.max(timestamp);
            return false;
        }
        // A tie with the host's write is settled by the bytes too, since the scene settles it so in its own copy.
        let wins = timestamp.cmp(&cell.timestamp).then_with(|| tie_break(data, self.value_of(&cell))).is_gt();
        if wins {
            self.set_value(number, data, true, budget);
            self.stamp(number, timestamp);
        }
        wins
    }

    #[inline]
    pub fn stamp(&mut self, number: u16, timestamp: u32) {
        self.cells[number].timestamp = timestamp;
    }

    #[inline]
    pub fn set_value(&mut self, number: u16, data: Option<&[u8]>, is_shared: bool, budget: &mut Budget) {
        let cell = &mut self.cells[number];
        let mut released = None;
        if cell.link.state() & HAS_VALUE != 0 {
            budget.release(self.component, &self.values[cell.value].0);
            released = self.values.release(cell.value).map(|_| cell.value);
        }
        cell.link.set_state(cell.link.state() & !HAS_VALUE | if data.is_some() { HAS_VALUE } else { 0 });
        if let Some(data) = data {
            budget.hold(self.component, data);
            let fill = |value: &mut Value| value.set(data);
            cell.value = if is_shared { self.values.acquire(data, fill) } else { self.values.acquire_unshared(fill) };
        }
        // A new value takes the buffer of the one just released. Otherwise that buffer is freed.
        if let Some(released) = released.filter(|&released| data.is_none() || released != cell.value) {
            self.values[released] = Value::default();
        }
    }

    /// Sets a value in place, if the entity has an unshared one of the same length. It says whether it did.
    #[inline(always)]
    pub fn overwrite_unshared(&mut self, number: u16, data: &[u8]) -> bool {
        let cell = self.cells[number];
        let held = (cell.link.state() & HAS_VALUE != 0).then(|| self.values.unshared_mut(cell.value)).flatten();
        held.filter(|held| held.0.len() == data.len()).map(|held| held.0.copy_from_slice(data)).is_some()
    }

    /// Removes an entity's cell, and gives the column of its next.
    pub fn remove(&mut self, number: u16, budget: &mut Budget) -> Option<usize> {
        self.set_value(number, None, true, budget);
        self.unsent.remove(number);
        self.edits.take(number);
        self.cells.take(number).link.column()
    }

    #[inline]
    fn value_of(&self, cell: &Cell) -> Option<&[u8]> {
        (cell.link.state() & HAS_VALUE != 0).then(|| self.values[cell.value].key())
    }
}
