//! Saving the state as messages.
//!
//! A direct edit leaves its component's timestamp alone, so that the scene's next message still wins. But a replica
//! takes only a later timestamp. So each save counts which components were edited since the last, and adds that count,
//! the component's lead, to its timestamp.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use super::{ComponentId, CrdtState, Entity, Message, life};
use crate::jobs::lock;
use crate::protocol::{EntityMap, EntitySet, PAGE, Transform, locate, number_at};
use crate::simd::ones;

/// The entities whose component has been edited since the state was last saved. Saving clears it through `&self`.
#[derive(Debug, Default)]
pub(super) struct Edits(pub(super) Vec<AtomicU64>);

/// Each component's leads, by entity number. It stays empty unless edited state is saved.
pub(super) type EditCounts = BTreeMap<ComponentId, EntityMap<u32>>;

impl Edits {
    #[inline(always)]
    pub fn mark(&mut self, number: u16) {
        let (page, offset) = locate(number);
        self.mark_word(page, 1 << offset);
    }

    #[inline(always)]
    fn mark_word(&mut self, page: usize, bits: u64) {
        match self.0.get_mut(page) {
            Some(word) => *word.get_mut() |= bits,
            None => self.grow(page, bits),
        }
    }

    #[inline(always)]
    pub fn take(&mut self, number: u16) {
        let (page, offset) = locate(number);
        self.take_word(page, 1 << offset);
    }

    #[inline(always)]
    pub fn take_word(&mut self, page: usize, bits: u64) {
        if let Some(word) = self.0.get_mut(page) {
            *word.get_mut() &= !bits;
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, page: usize, bits: u64) {
        self.0.resize_with(page, AtomicU64::default);
        self.0.push(bits.into());
    }

    fn count_into(&self, component: ComponentId, counts: &mut EditCounts) {
        for (page, word) in self.0.iter().enumerate() {
            for offset in ones(word.swap(0, Ordering::Relaxed)) {
                let lead = &mut counts.entry(component).or_default()[number_at(page, offset)];
                *lead = lead.saturating_add(1);
            }
        }
    }
}

impl CrdtState {
    /// Notes that something other than a message has changed the entity's Transform.
    #[inline(always)]
    pub fn edit_transform(&mut self, number: u16) {
        self.transform_edits.mark(number);
    }

    #[inline(always)]
    pub fn edit_page_of_transforms(&mut self, page: usize, bits: u64) {
        self.transform_edits.mark_word(page, bits);
    }

    pub fn edit_transforms(&mut self, numbers: &EntitySet) {
        numbers.words().for_each(|(page, word)| self.transform_edits.mark_word(page, word));
    }

    /// Writes messages that rebuild this state, in an order that depends on nothing else.
    ///
    /// `unreported` has the values that the engine has yet to write, such as the progress of tweens.
    pub fn write(
        &self,
        transform_of: impl Fn(u16) -> Option<Transform>,
        unreported: impl Iterator<Item = (u16, ComponentId, Vec<u8>)>,
        out: &mut Vec<u8>,
    ) {
        let mut counts = lock(&self.edit_counts);
        self.transform_edits.count_into(ComponentId::TRANSFORM, &mut counts);
        self.columns.iter().for_each(|column| column.edits.count_into(column.component, &mut counts));
        let lead = |number, component| counts.get(&component).map_or(0, |leads| leads[number]);

        for (number, record) in self.records.iter().filter(|&(number, _)| number >= Entity::FIRST_NUMBER) {
            let (entity, component) = (self.current(number), ComponentId::TRANSFORM);
            let (data, lead) = (transform_of(number).map(|transform| transform.to_bytes()), lead(number, component));
            if record.link.state() == life::DELETED {
                Message::DeleteEntity { entity }.write(out);
            } else if record.link.state() > life::LIVE || lead > 0 || data.is_some() {
                let timestamp = record.transform_timestamp.saturating_add(lead);
                Message::write_of(entity, component, timestamp, data.as_ref().map(|data| &data[..])).write(out);
            }
        }
        for &(component, index) in &self.column_indices {
            let column = &self.columns[usize::from(index)];
            for number in column.numbers() {
                let timestamp = column.timestamp(number).saturating_add(lead(number, component));
                Message::write_of(self.current(number), component, timestamp, column.value(number)).write(out);
            }
        }
        for (number, component, data) in unreported {
            if self.component(number, component) != Some(&data) {
                let held = self.column(component).map_or(0, |column| column.timestamp(number));
                let timestamp = next_timestamp(held, lead(number, component));
                Message::Put { entity: self.current(number), component, timestamp, data: &data }.write(out);
            }
        }
        for (number, component, timestamp, data) in self.sets.iter() {
            Message::Append { entity: self.current(number), component, timestamp, data }.write(out);
        }
    }

    /// Clears a component's lead, which the caller adds to its timestamp.
    #[inline(always)]
    pub(super) fn take_lead(&mut self, number: u16, component: ComponentId) -> u32 {
        let (page, offset) = locate(number);
        leads_in(&mut self.edit_counts, component, page)(offset)
    }
}

/// Takes the leads of a page's entities, by offset.
#[inline(always)]
pub(super) fn leads_in(
    counts: &mut Mutex<EditCounts>,
    component: ComponentId,
    page: usize,
) -> impl FnMut(usize) -> u32 {
    let counts = counts.get_mut().unwrap_or_else(PoisonError::into_inner);
    let mut leads = counts.get_mut(&component).and_then(|leads| leads.existing_page_mut(page));
    move |offset| leads.as_mut().map_or(0, |leads| std::mem::take(&mut leads[offset % PAGE]))
}

/// The timestamp that wins over `held` in the scene and in every replica.
#[inline(always)]
pub(super) fn next_timestamp(held: u32, lead: u32) -> u32 {
    held.saturating_add(lead).saturating_add(1)
}
