//! Merges a scene's CRDT messages into its state.

use super::Scene;
use super::crdt::{Admission, Quote, tie_break};
use super::facet::Facet;
use crate::protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages, Transform};

impl Scene {
    /// Merges a batch of CRDT messages. If any is malformed, none is applied.
    pub fn apply(&mut self, batch: &[u8]) -> Result<(), CrdtError> {
        crate::profile::zone!("ingest");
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
                if self.may_write(entity, component, timestamp) {
                    self.crdt.append(entity.number(), component, timestamp, data);
                }
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, entity: Entity, component: ComponentId, timestamp: u32, data: Option<&[u8]>) {
        if !self.may_write(entity, component, timestamp) {
            return;
        }
        if component != ComponentId::TRANSFORM {
            return self.write_component(entity, component, Some(timestamp), data);
        }
        let order = self.crdt.transform_order(entity.number(), timestamp);
        let tie = || {
            tie_break(
                data,
                self.written_transform(entity.number()).map(|held| held.to_bytes()).as_ref().map(|held| &held[..]),
            )
        };
        if order.then_with(tie).is_gt() {
            self.crdt.stamp_transform(entity.number(), timestamp);
            match data.and_then(<[u8]>::first_chunk) {
                Some(bytes) => self.write_transform(entity, &Transform::from_bytes(bytes)),
                None => self.rehang(entity, None),
            }
        }
    }

    #[inline(always)]
    fn may_write(&mut self, entity: Entity, component: ComponentId, timestamp: u32) -> bool {
        if !entity.is_host() {
            self.admit(entity)
        } else if component.is_host_data() {
            self.view.note_overwrite(entity, timestamp);
            false
        } else {
            // Only the host moves its numbers on to new generations.
            self.crdt.admission(entity) == Admission::Current
        }
    }
}

fn validate_data(component: ComponentId, data: &[u8]) -> Result<(), String> {
    if component == ComponentId::TRANSFORM {
        return Err(format!("it has {} bytes, not {}", data.len(), Transform::BYTES));
    }
    Facet::decode(component, Some(data)).map(drop).map_err(|error| error.to_string())
}
