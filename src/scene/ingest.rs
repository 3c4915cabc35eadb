//! Merges a scene's CRDT messages into its state.

use super::crdt::{Admission, Quote};
use super::facet::Facet;
use super::{Scene, transform_of};
use crate::protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages, Transform};

impl Scene {
    /// Merges a batch of CRDT messages. If any is malformed, none is applied.
    pub fn apply(&mut self, batch: &[u8]) -> Result<(), CrdtError> {
        let (mut messages, mut quote) = (Messages::new(batch), Quote::default());
        while let Some(message) = messages.next() {
            self.validate(message?, &mut quote).map_err(|kind| CrdtError { offset: messages.offset(), kind })?;
        }
        self.crdt.budget.accept(quote);
        Messages::new(batch).flatten().for_each(|message| self.merge(message));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn validate(&self, message: Message, quote: &mut Quote) -> Result<(), CrdtErrorKind> {
        match message {
            Message::Put { component: ComponentId::TRANSFORM, data, .. } if data.len() == Transform::BYTES => Ok(()),
            Message::DeleteEntity { .. } | Message::DeleteComponent { component: ComponentId::TRANSFORM, .. } => Ok(()),
            Message::Put { entity, component, data, .. } => {
                validate_data(component, data).map_err(|cause| CrdtErrorKind::BadComponent {
                    entity,
                    component,
                    cause,
                })?;
                self.crdt.budget.quote(quote, component, Some(data))
            }
            Message::Append { component, data, .. } => self.crdt.budget.quote(quote, component, Some(data)),
            Message::DeleteComponent { component, .. } => self.crdt.budget.quote(quote, component, None),
        }
    }

    #[inline(always)]
    fn merge(&mut self, message: Message) {
        match message {
            Message::Put { entity, component, timestamp, data } => self.write(entity, component, timestamp, Some(data)),
            Message::DeleteComponent { entity, component, timestamp } => self.write(entity, component, timestamp, None),
            Message::DeleteEntity { entity } => self.bury(entity),
            Message::Append { entity, component, timestamp, data } => {
                if self.may_write(entity, component) {
                    self.crdt.append(entity.number(), component, timestamp, data);
                }
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, entity: Entity, component: ComponentId, timestamp: u32, data: Option<&[u8]>) {
        if !self.may_write(entity, component) {
            return;
        }
        let number = entity.number();
        if component != ComponentId::TRANSFORM {
            self.write_component(entity, component, Some(timestamp), data);
        } else if self
            .crdt
            .merge_transform(number, timestamp, data, || transform_of(&self.hierarchy, &self.store, number))
        {
            match data.and_then(<[u8]>::first_chunk) {
                Some(bytes) => self.write_transform(entity, &Transform::from_bytes(bytes)),
                None => self.clear_transform(entity),
            }
        }
    }

    #[inline(always)]
    fn may_write(&mut self, entity: Entity, component: ComponentId) -> bool {
        if entity.is_host() {
            // Only the host moves its numbers on to new generations.
            return !component.is_host_data() && self.crdt.admission(entity) == Admission::Current;
        }
        self.admit(entity)
    }
}

fn validate_data(component: ComponentId, data: &[u8]) -> Result<(), String> {
    if component == ComponentId::TRANSFORM {
        return Err(format!("it has {} bytes, not {}", data.len(), Transform::BYTES));
    }
    Facet::decode(component, Some(data)).map(drop).map_err(|error| error.to_string())
}
