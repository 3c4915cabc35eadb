use smallvec::SmallVec;

use super::budget::Budget;
use super::export::Edits;
use super::link::Link;
use super::{ComponentId, tie_break};
use crate::protocol::{EntityMap, EntitySet, Keyed, PAGE, Pool, locate};
use crate::simd::{Arithmetic, ones};

// The bits of a cell's state.
const EXISTS: u8 = 1;
const HAS_VALUE: u8 = 2;
/// Its timestamp is 1, whatever `timestamps` says.
const IS_FIRST_WRITE: u8 = 4;

/// One component of all a scene's entities. Equal values are stored once.
#[derive(Debug)]
pub(super) struct Column {
    pub component: ComponentId,
    cells: EntityMap<Cell>,
    /// Most components are written just once, and so need no page here.
    timestamps: EntityMap<u32>,
    values: Pool<Value>,
    pub edits: Edits,
    /// What the host has sent, and the scene has not collected.
    pub unsent: EntitySet,
}

/// The last write to one entity's component. It has no value if it was a delete.
#[derive(Clone, Copy, Debug, Default)]
struct Cell {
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

impl Cell {
    #[inline(always)]
    fn timestamp(&self, number: u16, timestamps: &EntityMap<u32>) -> u32 {
        if self.link.state() & IS_FIRST_WRITE != 0 { 1 } else { timestamps[number] }
    }

    #[inline(always)]
    fn stamp(&mut self, number: u16, timestamp: u32, timestamps: &mut EntityMap<u32>) {
        self.link.set_state(self.link.state() & !IS_FIRST_WRITE | if timestamp == 1 { IS_FIRST_WRITE } else { 0 });
        if timestamp != 1 {
            timestamps[number] = timestamp;
        }
    }

    #[inline(always)]
    fn value<'a>(&self, values: &'a Pool<Value>) -> Option<&'a [u8]> {
        (self.link.state() & HAS_VALUE != 0).then(|| values[self.value].key())
    }

    #[inline(always)]
    fn set_value(
        &mut self,
        data: Option<&[u8]>,
        is_shared: bool,
        values: &mut Pool<Value>,
        component: ComponentId,
        budget: &mut Budget,
    ) {
        let mut released = None;
        if self.link.state() & HAS_VALUE != 0 {
            budget.release(component, &values[self.value].0);
            released = values.release(self.value).map(|_| self.value);
        }
        self.link.set_state(self.link.state() & !HAS_VALUE | if data.is_some() { HAS_VALUE } else { 0 });
        if let Some(data) = data {
            budget.hold(component, data);
            let fill = |value: &mut Value| value.set(data);
            self.value = if is_shared { values.acquire(data, fill) } else { values.acquire_unshared(fill) };
        }
        // A new value takes the buffer of the one just released. Otherwise that buffer is freed.
        if let Some(released) = released.filter(|&released| data.is_none() || released != self.value) {
            values[released] = Value::default();
        }
    }
}

impl Column {
    pub fn new(component: ComponentId) -> Self {
        let (cells, timestamps, values, edits, unsent) = Default::default();
        Self { component, cells, timestamps, values, edits, unsent }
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
        self.cells[number] = Cell { value: 0, link: Link::new(next_column, EXISTS) };
    }

    pub fn next_column(&self, number: u16) -> Option<usize> {
        self.cells[number].link.column()
    }

    #[inline]
    pub fn value(&self, number: u16) -> Option<&[u8]> {
        self.cells[number].value(&self.values)
    }

    #[inline]
    pub fn timestamp(&self, number: u16) -> u32 {
        self.cells[number].timestamp(number, &self.timestamps)
    }

    /// Requests what messages to a page's entities read.
    #[inline(always)]
    pub fn prefetch_page(&self, lanes: impl Arithmetic, page: usize) {
        self.cells.page(page).into_iter().for_each(|cells| lanes.prefetch(cells));
        self.timestamps.page(page).into_iter().for_each(|timestamps| lanes.prefetch(timestamps));
    }

    pub fn values(&self) -> impl Iterator<Item = (u16, u16, &[u8])> {
        self.cells.iter().filter_map(|(number, cell)| Some((number, cell.value, cell.value(&self.values)?)))
    }

    /// Every cell's number, deletes included.
    pub fn numbers(&self) -> impl Iterator<Item = u16> {
        self.cells.iter().filter(|(_, cell)| cell.link.state() & EXISTS != 0).map(|(number, _)| number)
    }

    #[inline(always)]
    pub fn merge(
        &mut self,
        number: u16,
        timestamp: u32,
        data: Option<&[u8]>,
        hint: &mut u16,
        budget: &mut Budget,
    ) -> bool {
        let cell = &mut self.cells[number];
        let held = cell.timestamp(number, &self.timestamps);
        // The host's write is ordered after all that the scene sends before it collects.
        if self.unsent.contains(number) {
            cell.stamp(number, held.max(timestamp), &mut self.timestamps);
            return false;
        }
        // A tie with the host's write is settled by the bytes too, since the scene settles it so in its own copy.
        let wins = timestamp.cmp(&held).then_with(|| tie_break(data, cell.value(&self.values))).is_gt();
        if wins {
            cell.stamp(number, timestamp, &mut self.timestamps);
            self.values.look_first_at(*hint);
            cell.set_value(data, true, &mut self.values, self.component, budget);
            *hint = cell.value;
        }
        wins
    }

    #[inline]
    pub fn stamp(&mut self, number: u16, timestamp: u32) {
        self.cells[number].stamp(number, timestamp, &mut self.timestamps);
    }

    #[inline]
    pub fn set_value(&mut self, number: u16, data: Option<&[u8]>, is_shared: bool, budget: &mut Budget) {
        self.cells[number].set_value(data, is_shared, &mut self.values, self.component, budget);
    }

    /// Sets a page's `chosen` values in place where they are unshared and as long as the new ones, and gives the
    /// others. `changed` gets the offset and the timestamp of each that is different.
    #[inline(always)]
    pub fn overwrite_page<const N: usize>(
        &mut self,
        page: usize,
        chosen: u64,
        data: &[[u8; N]; PAGE],
        mut changed: impl FnMut(usize, &mut u32),
    ) -> u64 {
        let (Some(cells), Some(timestamps)) = (self.cells.page(page), self.timestamps.existing_page_mut(page)) else {
            return chosen;
        };
        let (mut left, mut written) = (chosen, 0);
        for offset in ones(chosen).map(|offset| offset % PAGE) {
            if cells[offset].link.state() & (HAS_VALUE | IS_FIRST_WRITE) == HAS_VALUE
                && let Some(held) = self.values.unshared_mut(cells[offset].value)
                && let Some(held) = held.0.as_mut_array::<N>()
            {
                left ^= 1 << offset;
                if *held != data[offset] {
                    *held = data[offset];
                    written |= 1 << offset;
                    changed(offset, &mut timestamps[offset]);
                }
            }
        }
        self.edits.take_word(page, written);
        left
    }

    /// Removes an entity's cell, and gives the column of its next.
    pub fn remove(&mut self, number: u16, budget: &mut Budget) -> Option<usize> {
        self.set_value(number, None, true, budget);
        self.unsent.remove(number);
        self.edits.take(number);
        self.timestamps.take(number);
        self.cells.take(number).link.column()
    }
}
