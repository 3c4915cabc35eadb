//! Merges a scene's CRDT messages into its state.
//!
//! A batch is read twice: `checked_batch` checks every message first, so that a bad batch changes nothing.

use super::checked_batch::{CheckedBatch, DistinctWrite};
use super::{ChangeKinds, Scene};
use crate::crdt::{Admission, tie_break};
use crate::protocol::components::{Component, MalformedComponent};
use crate::protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages, PAGE, Transform, locate};
use crate::simd::{Arithmetic, WideKernel};

pub(super) fn malformed(entity: Entity, component: ComponentId) -> impl FnOnce(MalformedComponent) -> CrdtErrorKind {
    move |MalformedComponent(cause)| CrdtErrorKind::BadComponent { entity, component, cause }
}

/// The latest puts in a row whose entities share a page.
#[derive(Default)]
struct PageStreak {
    page: usize,
    puts: usize,
}

impl PageStreak {
    /// A batch that has written much of a page is likely to write much of the next, which this then gives.
    #[inline(always)]
    fn page_after(&mut self, entity: Entity) -> Option<usize> {
        let page = locate(entity.number()).0;
        *self = Self { page, puts: if page == self.page { self.puts + 1 } else { 0 } };
        (self.puts == PAGE / 2).then_some(page + 1)
    }
}

struct PrefetchPage<'a, 'b>(&'a Scene, usize, &'a CheckedBatch<'b>);

impl WideKernel for PrefetchPage<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self(scene, page, checked) = self;
        scene.state.prefetch_page(lanes, page, checked.columns());
        scene.transforms.prefetch_page_of_transforms(lanes, page);
        if checked.columns().next().is_some() {
            scene.systems.flags.page(page).into_iter().for_each(|flags| lanes.prefetch(flags));
            scene.systems.shapes.prefetch_handles(lanes, page);
        }
    }
}

impl Scene {
    /// Merges a batch of CRDT messages. If any is malformed, none is applied.
    pub fn apply(&mut self, batch: &[u8]) -> Result<(), CrdtError> {
        crate::profile::zone!("ingest");
        let mut checked = CheckedBatch::default();
        checked.check(batch, self)?;
        checked.add_columns(&mut self.state);
        let mut streak = PageStreak::default();
        for message in Messages::new(batch).flatten() {
            if let Message::Put { entity, .. } = message
                && let Some(page) = streak.page_after(entity)
            {
                self.simd.run_wide(PrefetchPage(self, page, &checked));
            }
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
