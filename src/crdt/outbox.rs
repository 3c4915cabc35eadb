//! The host's writes toward a scene.
//!
//! A write is stamped when the scene collects it, one tick after the latest timestamp that the component has had. So
//! it wins in the scene's own copy, a slow scene gets only the latest value, and the clock never runs away from it.

use std::borrow::Borrow;

use super::export::{leads_in, next_timestamp};
use super::{ComponentId, CrdtState, Entity, Message, Record, life};
use crate::protocol::components::Component;
use crate::protocol::{PAGE, Puts, Transform, number_at};
use crate::simd::ones;

impl CrdtState {
    /// Sets or deletes any component but the Transform, and queues that for the scene.
    pub fn send(&mut self, number: u16, component: ComponentId, data: Option<&[u8]>) {
        self.edit(number, component, data);
        self.column_for(number, component).0.unsent.insert(number);
        self.has_unsent = true;
    }

    /// Queues the entity's Transform for the scene. The caller sets its value.
    pub fn send_transform(&mut self, number: u16) {
        self.transform_edits.mark(number);
        self.unsent_transforms.insert(number);
    }

    /// Adds a value to a grow-only set, and queues it for the scene.
    pub fn send_append(&mut self, number: u16, component: ComponentId, data: &[u8]) {
        let timestamp = self.sets.latest_timestamp(number, component).saturating_add(1);
        self.sets.insert(number, component, timestamp, data, true, &mut self.budget);
        self.has_unsent = true;
    }
}

impl Record {
    /// Notes the host's write to the Transform, and gives that write's entity and timestamp.
    #[inline(always)]
    fn stamp_by_host(&mut self, number: u16, lead: u32) -> (Entity, u32) {
        // This is read first, since a wide load just after a narrow store stalls.
        let entity = Entity::new(number, self.generation);
        let timestamp = next_timestamp(self.transform_timestamp, lead);
        self.transform_timestamp = timestamp;
        self.link.set_state(life::TRANSFORM_BY_HOST);
        (entity, timestamp)
    }
}

/// The batch that a scene is collecting.
pub(crate) struct Outbox<'a> {
    pub state: &'a mut CrdtState,
    pub out: &'a mut Vec<u8>,
}

impl Outbox<'_> {
    /// Writes what was queued by the `send` calls.
    #[inline]
    pub fn write_queued(&mut self, transform_of: impl Fn(u16) -> Option<Transform>) {
        while let Some(number) = self.state.unsent_transforms.pop_first() {
            self.put_transform(number, transform_of(number));
        }
        if !std::mem::take(&mut self.state.has_unsent) {
            return;
        }
        for index in 0..self.state.columns.len() {
            while let Some(number) = self.state.columns[index].unsent.pop_first() {
                self.write_cell(number, index);
            }
        }
        let CrdtState { sets, records, .. } = self.state;
        sets.take_unsent(|number, component, timestamp, data| {
            let entity = Entity::new(number, records[number].generation);
            Message::Append { entity, component, timestamp, data }.write(self.out);
        });
    }

    /// Tells the scene of the value that the transform store holds. `None` is a delete.
    pub fn put_transform(&mut self, number: u16, transform: Option<Transform>) {
        let lead = self.state.take_lead(number, Transform::ID);
        let (entity, timestamp) = self.state.records[number].stamp_by_host(number, lead);
        self.state.transform_edits.take(number);
        let data = transform.map(|transform| transform.to_bytes());
        Message::write_of(entity, Transform::ID, timestamp, data.as_ref().map(|data| &data[..])).write(self.out);
    }

    /// The same for those of one page's `chosen` entities that have a Transform.
    #[inline(always)]
    pub fn put_transforms(&mut self, (page, chosen): (usize, u64), transform_at: impl Fn(usize) -> Option<Transform>) {
        let CrdtState { records, edit_counts, transform_edits, .. } = self.state;
        let (records, mut leads) = (records.page_mut(page), leads_in(edit_counts, Transform::ID, page));
        let mut written = 0;
        Puts::append(
            self.out,
            Transform::ID,
            chosen.count_ones(),
            #[inline(always)]
            |puts| {
                for offset in ones(chosen).map(|offset| offset % PAGE) {
                    let Some(transform) = transform_at(offset) else { continue };
                    let (entity, timestamp) = records[offset].stamp_by_host(number_at(page, offset), leads(offset));
                    puts.put(entity, timestamp, &transform.to_bytes());
                    written |= 1 << offset;
                }
            },
        );
        transform_edits.take_word(page, written);
    }

    /// The fast path of [`put_all`](Self::put_all), for values that change in every frame and keep their length.
    ///
    /// It overwrites what it can of one page's `chosen` values in place, and gives the others.
    #[inline(always)]
    pub fn overwrite<const N: usize>(
        &mut self,
        component: ComponentId,
        (page, chosen): (usize, u64),
        data: &[[u8; N]; PAGE],
    ) -> u64 {
        let Some(index) = self.state.column_index(component) else { return chosen };
        let CrdtState { records, edit_counts, columns, .. } = self.state;
        let (records, mut leads) = (records.page_mut(page), leads_in(edit_counts, component, page));
        let mut left = chosen;
        Puts::append(
            self.out,
            component,
            chosen.count_ones(),
            #[inline(always)]
            |puts| {
                left = columns[index].overwrite_page(page, chosen, data, |offset, timestamp| {
                    *timestamp = next_timestamp(*timestamp, leads(offset));
                    puts.put(
                        Entity::new(number_at(page, offset), records[offset].generation),
                        *timestamp,
                        &data[offset],
                    );
                });
            },
        );
        left
    }

    /// Sets a component that the engine owns, unless the scene already has that value.
    pub fn put<C: Component + prost::Message>(&mut self, number: u16, value: &C) {
        self.put_all::<C>([(number, Some(value))].into_iter(), false);
    }

    /// The same for many entities, where `None` deletes the component.
    ///
    /// Values that `are_shared` are stored once for all their entities. That is not worth it if they change often.
    #[inline]
    pub fn put_all<C: Component + prost::Message>(
        &mut self,
        values: impl Iterator<Item = (u16, Option<impl Borrow<C>>)>,
        are_shared: bool,
    ) {
        let (mut short, mut long, mut index) = ([0; 32], Vec::new(), None);
        values.for_each(|(number, value)| {
            let data = value.map(|value| match short.get_mut(..value.borrow().encoded_len()) {
                Some(short) => {
                    value.borrow().encode_raw(&mut &mut *short);
                    &*short
                }
                None => {
                    long = value.borrow().to_data();
                    &long[..]
                }
            });
            if index.is_none() && data.is_none() && self.state.column(C::ID).is_none() {
                return;
            }
            let index = *index.get_or_insert_with(|| self.state.add_column(C::ID));
            if self.state.columns[index].value(number) == data {
                return;
            }
            let (column, budget) = self.state.column_at(number, index);
            column.set_value(number, data, are_shared, budget);
            self.write_cell(number, index);
        });
    }

    #[inline(always)]
    fn write_cell(&mut self, number: u16, index: usize) {
        let (entity, component) = (self.state.current(number), self.state.columns[index].component);
        let lead = self.state.take_lead(number, component);
        let column = &mut self.state.columns[index];
        let timestamp = next_timestamp(column.timestamp(number), lead);
        column.edits.take(number);
        column.stamp(number, timestamp);
        Message::write_of(entity, component, timestamp, column.value(number)).write(self.out);
    }
}
