//! Merges a scene's CRDT messages into its state.
//!
//! A batch is read twice: `checked_batch` checks every message first, so that a bad batch changes nothing.

use super::checked_batch::{CheckedBatch, DistinctWrite};
use super::{ChangeKinds, Scene};
use crate::crdt::{Admission, tie_break};
use crate::protocol::components::{Component, MalformedComponent};
use crate::protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages, Transform};

pub(super) fn malformed(entity: Entity, component: ComponentId) -> impl FnOnce(MalformedComponent) -> CrdtErrorKind {
    move |MalformedComponent(cause)| CrdtErrorKind::BadComponent { entity, component, cause }
}

impl Scene {
    /// Merges a batch of CRDT messages. If any is malformed, none is applied.
    pub fn apply(&mut self, batch: &[u8]) -> Result<(), CrdtError> {
        crate::profile::zone!("ingest");
        let mut checked = CheckedBatch::default();
        checked.check(batch, self)?;
        checked.add_columns(&mut self.state);
        for message in Messages::new(batch).flatten() {
            match message {
                Message::Put { entity, component: Transform::ID, timestamp, data } => {
                    self.merge_transform(entity, timestamp, data.first_chunk());
                }
                Message::DeleteComponent { entity, component: Transform::ID, timestamp } => {
                    self.merge_transform(entity, timestamp, None);
                }
                Message::Put { entity, timestamp, .. } | Message::DeleteComponent { entity, timestamp, .. } => {
                    self.merge(entity, timestamp, checked.next_write());
                }
                Message::Append { entity, timestamp, .. } => self.append(entity, timestamp, checked.next_write()),
                Message::DeleteEntity { entity } => {
                    if !entity.is_host() && self.state.admission(entity) != Admission::Dropped {
                        self.reset(entity, true);
                    }
                }
            }
        }
        self.systems.tweens.iter_mut().for_each(|tweens| tweens.is_overwritten |= !batch.is_empty());
        Ok(())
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
    fn merge(&mut self, entity: Entity, timestamp: u32, write: &mut DistinctWrite) {
        if self.may_write(entity, write.component, timestamp)
            && self.state.merge(entity.number(), write.column, timestamp, write.data, &mut write.handle)
        {
            self.write_component(entity, write.component, write.decoded.as_ref());
        }
    }

    #[inline(never)]
    fn append(&mut self, entity: Entity, timestamp: u32, write: &DistinctWrite) {
        if self.may_write(entity, write.component, timestamp)
            && self.state.append(entity.number(), write.component, timestamp, write.data.unwrap_or_default())
        {
            self.feed.mark(entity.number(), ChangeKinds::COMPONENT);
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
