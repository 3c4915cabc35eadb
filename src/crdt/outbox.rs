//! The host's writes toward a scene.
//!
//! A write is stamped when the scene collects it, one tick after the latest timestamp that the component has had. So
//! it wins in the scene's own copy, a slow scene gets only the latest value, and the clock never runs away from it.

use std::borrow::Borrow;

use super::export::leads_of;
use super::{ComponentId, CrdtState, Entity, Message, life};
use crate::protocol::components::Component;
use crate::protocol::{PAGE, Transform, locate, number_at};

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
        let (page, offset) = locate(number);
        self.put_transforms(page, std::iter::once((offset, transform)));
    }

    /// The same for some entities of one page, by their offsets.
    #[inline(always)]
    pub fn put_transforms(&mut self, page: usize, transforms: impl Iterator<Item = (usize, Option<Transform>)>) {
        let CrdtState { records, edit_counts, transform_edits, .. } = self.state;
        let (records, mut leads) = (records.page_mut(page), leads_of(edit_counts, Transform::ID));
        let (component, mut written) = (Transform::ID, 0);
        for (offset, transform) in transforms {
            let (number, record) = (number_at(page, offset), &mut records[offset % PAGE]);
            let lead = leads.as_mut().map_or(0, |leads| leads.take(number));
            let timestamp = record.transform_timestamp.saturating_add(lead).saturating_add(1);
            // This is read first, since a wide load just after a narrow store stalls.
            let entity = Entity::new(number, record.generation);
            record.transform_timestamp = timestamp;
            record.link.set_state(life::TRANSFORM_BY_HOST);
            match transform {
                Some(it) => Message::Put { entity, component, timestamp, data: &it.to_bytes() }.write(self.out),
                None => Message::DeleteComponent { entity, component, timestamp }.write(self.out),
            }
            written |= 1 << offset;
        }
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
        data_at: impl Fn(usize) -> Option<[u8; N]>,
    ) -> u64 {
        let Some(index) = self.state.column_index(component) else { return chosen };
        let CrdtState { records, edit_counts, columns, .. } = self.state;
        let (records, mut leads) = (records.page_mut(page), leads_of(edit_counts, component));
        columns[index].overwrite_page(page, chosen, data_at, |offset, timestamp, data| {
            let entity = Entity::new(number_at(page, offset), records[offset % PAGE].generation);
            let lead = leads.as_mut().map_or(0, |leads| leads.take(entity.number()));
            *timestamp = timestamp.saturating_add(lead).saturating_add(1);
            Message::Put { entity, component, timestamp: *timestamp, data }.write(self.out);
        })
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
        let timestamp = column.timestamp(number).saturating_add(lead).saturating_add(1);
        column.edits.take(number);
        column.stamp(number, timestamp);
        Message::write_of(entity, component, timestamp, column.value(number)).write(self.out);
    }
}
