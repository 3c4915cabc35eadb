//! Merges a scene's CRDT messages into its state.
//!
//! A batch is read twice. The first pass checks every message, so that a bad batch changes nothing. It keeps the
//! components that it decodes, so the second pass decodes none.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::systems::{DecodedComponent, Systems};
use super::{ChangeKinds, Scene};
use crate::crdt::{Admission, CostEstimate, tie_break};
use crate::protocol::components::{Component, MalformedComponent};
use crate::protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages, Transform};

/// How many of a batch's distinct values are remembered, so that their repeats are not decoded.
const RECENT: usize = 64;

/// The components of a batch that systems listen to.
struct Decoded<'a> {
    distinct: SmallVec<[(ComponentId, &'a [u8], DecodedComponent); 4]>,
    /// An index in `distinct` for each put, in order.
    order: SmallVec<[u32; 32]>,
    /// Indices in `distinct`, by hash.
    recent: [u32; RECENT],
}

impl<'a> Decoded<'a> {
    fn push(&mut self, id: ComponentId, data: &'a [u8]) -> Result<(), MalformedComponent> {
        let recent = &mut self.recent[FxBuildHasher.hash_one((id, data)) as usize % RECENT];
        if self.distinct.get(*recent as usize).is_none_or(|known| (known.0, known.1) != (id, data)) {
            *recent = self.distinct.len() as u32;
            self.distinct.extend(DecodedComponent::read(id, data).transpose()?.map(|value| (id, data, value)));
        }
        self.order.push(*recent);
        Ok(())
    }
}

pub(super) fn malformed(entity: Entity, component: ComponentId) -> impl FnOnce(MalformedComponent) -> CrdtErrorKind {
    move |MalformedComponent(cause)| CrdtErrorKind::BadComponent { entity, component, cause }
}

impl Scene {
    /// Merges a batch of CRDT messages. If any is malformed, none is applied.
    pub fn apply(&mut self, batch: &[u8]) -> Result<(), CrdtError> {
        crate::profile::zone!("ingest");
        let (mut messages, mut estimate) = (Messages::new(batch), CostEstimate::default());
        let mut decoded = Decoded { distinct: SmallVec::new(), order: SmallVec::new(), recent: [u32::MAX; RECENT] };
        while let Some(message) = messages.next() {
            let checked = self.check(message?, &mut estimate, &mut decoded);
            checked.map_err(|kind| CrdtError { offset: messages.offset(), kind })?;
        }
        self.state.accept(estimate);

        let mut values = decoded.order.iter().map(|&index| &decoded.distinct[index as usize].2);
        for message in Messages::new(batch).flatten() {
            match message {
                Message::Put { entity, component: Transform::ID, timestamp, data } => {
                    self.merge_transform(entity, timestamp, data.first_chunk());
                }
                Message::DeleteComponent { entity, component: Transform::ID, timestamp } => {
                    self.merge_transform(entity, timestamp, None);
                }
                Message::Put { component, .. } if Systems::listens_to(component) => self.merge(message, values.next()),
                _ => self.merge(message, None),
            }
        }
        self.systems.tweens.iter_mut().for_each(|tweens| tweens.is_overwritten |= !batch.is_empty());
        Ok(())
    }

    #[inline(always)]
    fn check<'a>(
        &self,
        message: Message<'a>,
        estimate: &mut CostEstimate,
        decoded: &mut Decoded<'a>,
    ) -> Result<(), CrdtErrorKind> {
        match message {
            Message::Put { component: Transform::ID, data, .. } if data.len() == Transform::BYTES => Ok(()),
            Message::DeleteEntity { .. } | Message::DeleteComponent { component: Transform::ID, .. } => Ok(()),
            Message::Put { entity, component: component @ Transform::ID, data, .. } => {
                Transform::read(data).map(drop).map_err(malformed(entity, component))
            }
            Message::Put { entity, component, data, .. } => {
                self.state.estimate(estimate, entity.number(), component, data)?;
                if Systems::listens_to(component) {
                    decoded.push(component, data).map_err(malformed(entity, component))?;
                }
                Ok(())
            }
            Message::Append { entity, component, data, .. } => {
                self.state.estimate(estimate, entity.number(), component, data)
            }
            Message::DeleteComponent { entity, component, .. } => {
                self.state.estimate(estimate, entity.number(), component, &[])
            }
        }
    }

    #[inline(always)]
    fn merge_transform(&mut self, entity: Entity, timestamp: u32, data: Option<&[u8; Transform::BYTES]>) {
        if !self.may_write(entity, Transform::ID, timestamp) {
            return;
        }
        let tie = || {
            let held = self.transforms.get(entity.number()).map(|held| held.to_bytes());
            tie_break(data.map(|data| &data[..]), held.as_ref().map(|held| &held[..]))
        };
        if self.state.merge_transform(entity.number(), timestamp, tie) {
            self.write_transform(entity, data.map(Transform::from_bytes).as_ref());
        }
    }

    #[inline(never)]
    fn merge(&mut self, message: Message, value: Option<&DecodedComponent>) {
        let (entity, component, timestamp, data) = match message {
            Message::Put { entity, component, timestamp, data } => (entity, component, timestamp, Some(data)),
            Message::DeleteComponent { entity, component, timestamp } => (entity, component, timestamp, None),
            Message::DeleteEntity { entity } => {
                if !entity.is_host() && self.state.admission(entity) != Admission::Dropped {
                    self.reset(entity, true);
                }
                return;
            }
            Message::Append { entity, component, timestamp, data } => {
                if self.may_write(entity, component, timestamp)
                    && self.state.append(entity.number(), component, timestamp, data)
                {
                    self.feed.mark(entity.number(), ChangeKinds::COMPONENT);
                }
                return;
            }
        };
        if self.may_write(entity, component, timestamp) && self.state.merge(entity.number(), component, timestamp, data)
        {
            self.write_component(entity, component, value);
        }
    }

    #[inline(always)]
    fn may_write(&mut self, entity: Entity, component: ComponentId, timestamp: u32) -> bool {
        if !entity.is_host() {
            self.admit(entity)
        } else if component.is_host_data() {
            self.known_players.note_overwrite(entity, timestamp);
            false
        } else {
            self.admit_host_entity(entity)
        }
    }

    /// Only the host moves its numbers on to new generations.
    pub(super) fn admit_host_entity(&mut self, entity: Entity) -> bool {
        self.state.current(entity.number()) == entity && self.admit(entity)
    }
}
