//! The first pass over a batch, which checks every message and decodes each distinct value once.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Scene;
use super::ingest::malformed;
use super::systems::DecodedComponent;
use crate::crdt::{CostEstimate, CrdtState, greatest_cost};
use crate::protocol::components::Component;
use crate::protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages, Transform};
use crate::simd::{Arithmetic, WideKernel, ones};

/// How many of a batch's distinct writes are remembered, so that their repeats are not decoded.
const RECENT: usize = 64;
/// What a longer batch prefetched would leave the cache before it was merged.
const MAX_PREFETCHED_BYTES: usize = 256 << 10;
const BYTES_AHEAD: usize = 1024;

/// A batch's writes to components other than the Transform.
pub(super) struct CheckedBatch<'a> {
    distinct: SmallVec<[DistinctWrite<'a>; 4]>,
    /// An index in `distinct` for each write, in order.
    order: SmallVec<[u32; 32]>,
    taken: usize,
    /// A bit for each of the first 64 columns that is written.
    columns: u64,
    /// Indices in `distinct`, by hash.
    recent: [u32; RECENT],
    /// The most that the writes so far could add, or `None` once the whole batch is known to be within the limits.
    greatest_bytes: Option<usize>,
    /// The most kinds of component that they could add.
    new_kinds: usize,
}

/// What writes of the same data to the same component share, whatever their entities.
pub(super) struct DistinctWrite<'a> {
    pub component: ComponentId,
    /// `None` for a delete.
    pub data: Option<&'a [u8]>,
    /// The value of a put that a system listens to.
    pub decoded: Option<DecodedComponent>,
    pub column: usize,
    /// The handle that the data last got in that column.
    pub handle: u16,
    is_append: bool,
    greatest_cost: usize,
}

impl Default for CheckedBatch<'_> {
    #[inline]
    fn default() -> Self {
        let (distinct, order) = Default::default();
        Self { distinct, order, taken: 0, columns: 0, recent: [0; RECENT], greatest_bytes: Some(0), new_kinds: 0 }
    }
}

impl<'a> CheckedBatch<'a> {
    pub fn check(&mut self, batch: &'a [u8], scene: &Scene) -> Result<(), CrdtError> {
        scene.simd.run_wide(Check { checked: self, batch, scene })
    }

    /// A kind of component that is only appended to gets a column too, so that it counts against the limit.
    pub fn add_columns(&mut self, state: &mut CrdtState) {
        for write in &mut self.distinct {
            write.column = state.add_column(write.component);
            self.columns |= 1_u64.unbounded_shl(write.column as u32);
        }
    }

    /// The columns that are worth prefetching.
    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        ones(self.columns)
    }

    /// Call this once for each put, delete or append, in order, but not for puts and deletes of Transforms.
    #[inline(always)]
    pub fn next_write(&mut self) -> &mut DistinctWrite<'a> {
        self.taken += 1;
        &mut self.distinct[self.order[self.taken - 1] as usize]
    }

    #[inline(never)]
    fn push(&mut self, write: Write<'a>, batch: &[u8], offset: usize, state: &CrdtState) -> Result<(), CrdtError> {
        let Write { entity, component, data, is_append } = write;
        let slot = FxBuildHasher.hash_one((component, data)) as usize % RECENT;
        let known = self.distinct.get(self.recent[slot] as usize);
        let known = known.filter(|it| (it.component, it.is_append, it.data) == (component, is_append, data));
        let greatest_cost =
            known.map_or_else(|| greatest_cost(component, data.unwrap_or_default()), |it| it.greatest_cost);
        let is_known = known.is_some();
        if let Some(bytes) = &mut self.greatest_bytes {
            *bytes += greatest_cost;
            self.new_kinds += usize::from(!is_known && state.column_index(component).is_none());
            if !state.has_room_for(*bytes, self.new_kinds) {
                check_limits(batch, state)?;
                self.greatest_bytes = None;
            }
        }
        if !is_known {
            let decoded = data.filter(|_| !is_append).and_then(|data| DecodedComponent::read(component, data));
            let decoded = decoded.transpose().map_err(malformed(entity, component));
            let decoded = decoded.map_err(|kind| CrdtError { offset, kind })?;
            self.recent[slot] = self.distinct.len() as u32;
            self.distinct.push(DistinctWrite {
                component,
                data,
                decoded,
                column: 0,
                handle: 0,
                is_append,
                greatest_cost,
            });
        }
        self.order.push(self.recent[slot]);
        Ok(())
    }
}

/// A put, a delete or an append that has a cost.
struct Write<'a> {
    entity: Entity,
    component: ComponentId,
    data: Option<&'a [u8]>,
    is_append: bool,
}

impl<'a> Write<'a> {
    #[inline(always)]
    fn of(message: Message<'a>) -> Option<Self> {
        let (entity, component, data, is_append) = match message {
            Message::Put { entity, component, data, .. } => (entity, component, Some(data), false),
            Message::DeleteComponent { entity, component, .. } => (entity, component, None, false),
            Message::Append { entity, component, data, .. } => (entity, component, Some(data), true),
            Message::DeleteEntity { .. } => return None,
        };
        (is_append || component != Transform::ID).then_some(Self { entity, component, data, is_append })
    }
}

/// The closer count, for the rare batch that comes near a limit.
#[cold]
fn check_limits(batch: &[u8], state: &CrdtState) -> Result<(), CrdtError> {
    let (mut messages, mut estimate) = (Messages::new(batch), CostEstimate::default());
    while let Some(message) = messages.next() {
        if let Some(Write { entity, component, data, .. }) = Write::of(message?) {
            let added = state.estimate(&mut estimate, entity.number(), component, data.unwrap_or_default());
            added.map_err(|kind| CrdtError { offset: messages.offset(), kind })?;
        }
    }
    Ok(())
}

struct Check<'a, 'b> {
    checked: &'b mut CheckedBatch<'a>,
    batch: &'a [u8],
    scene: &'b Scene,
}

impl WideKernel for Check<'_, '_> {
    type Output = Result<(), CrdtError>;

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) -> Self::Output {
        let Self { checked, batch, scene } = self;
        let mut messages = Messages::new(batch);
        lanes.prefetch(&batch[..batch.len().min(BYTES_AHEAD)]);
        while let Some(message) = messages.next() {
            // Each message's place depends on the last one's length, so misses could not otherwise overlap.
            lanes.prefetch_lines(batch.as_ptr().wrapping_add(messages.offset() + BYTES_AHEAD), 2);
            let message = message?;
            if let Message::Put { entity, component: Transform::ID, data, .. } = message {
                if data.len() != Transform::BYTES {
                    check_transform(entity, data).map_err(|kind| CrdtError { offset: messages.offset(), kind })?;
                } else if batch.len() <= MAX_PREFETCHED_BYTES {
                    scene.state.prefetch_record(lanes, entity.number());
                    scene.transforms.prefetch_transform(lanes, entity.number());
                }
            } else if let Some(write) = Write::of(message) {
                checked.push(write, batch, messages.offset(), &scene.state)?;
            }
        }
        Ok(())
    }
}

#[cold]
fn check_transform(entity: Entity, data: &[u8]) -> Result<(), CrdtErrorKind> {
    Transform::read(data).map(drop).map_err(malformed(entity, Transform::ID))
}
