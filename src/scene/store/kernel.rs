//! Two ways to cut a stretch into batches. Both run the same arithmetic.
//!
//! Where many slots changed, whole groups are done in place. Where few did, that would mostly wait for the memory of
//! slots that did not, so the changed ones are copied side by side.

use super::batch::{Batch, Relay};
use super::group::GROUP;
use super::level::StoredBox;
use super::local::Local;
use super::stretch::{Stretch, groups_of};
use crate::bounds::Matrix;
use crate::protocol::Transform;
use crate::simd::{Arithmetic, PrefetchQueue, WideKernel, ones};

/// Room for the batch in hand, the one whose memory is on its way, and what a group adds beyond that.
const QUEUE: usize = 4 * GROUP;
/// Flags and links are requested this many groups before their turn.
const GROUPS_AHEAD: usize = 4;

/// One thread's working memory, which is too much to clear for each small scene.
pub(crate) struct Scratch {
    relay: Relay,
    packed: Packed,
    slots: [u16; QUEUE],
    parents: [u16; QUEUE],
}

/// Copies of scattered slots. The lanes beyond them work on whatever was there before.
#[repr(C, align(64))]
struct Packed {
    locals: [Local; GROUP],
    matrices: [Matrix; GROUP],
    boxes: [StoredBox; GROUP],
}

impl Default for Scratch {
    fn default() -> Self {
        let locals = [Transform::IDENTITY.floats(); GROUP];
        let packed = Packed { locals, matrices: bytemuck::Zeroable::zeroed(), boxes: [[0.0; 6]; GROUP] };
        Self { relay: Relay::EMPTY, packed, slots: [0; QUEUE], parents: [0; QUEUE] }
    }
}

/// Does every group that has a changed slot. Its other slots come out as they were.
pub(super) struct ByGroup<'a, 'b>(pub &'b mut Stretch<'a>, pub &'b mut Scratch);

/// Does the changed slots alone.
pub(super) struct BySlot<'a, 'b>(pub &'b mut Stretch<'a>, pub &'b mut Scratch);

impl WideKernel for ByGroup<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self(stretch, Scratch { relay, packed, .. }) = self;
        for index in groups_of(stretch.changed_spans, stretch.groups.len()) {
            lanes.prefetch(stretch.groups.get(index + GROUPS_AHEAD..=index + GROUPS_AHEAD).unwrap_or_default());
            let (group, first) = (&stretch.groups[index], index * GROUP);
            if group.changed == 0 {
                continue;
            }
            let (mut locals, mut matrices) = (&stretch.locals[first..], &mut stretch.matrices[first..]);
            let (mut boxes, len) = (stretch.boxes.get(first..).unwrap_or_default(), locals.len().min(GROUP));
            if len < L::WIDTH {
                packed.locals[..len].copy_from_slice(locals);
                packed.boxes.iter_mut().zip(boxes).for_each(|(copy, stored)| *copy = *stored);
                (locals, matrices, boxes) = (&packed.locals, &mut packed.matrices, &packed.boxes);
            }
            let batch = Batch {
                len,
                locals,
                matrices,
                boxes,
                points: group.points(),
                has_stored_box: group.has_stored_box,
                parents: &group.parents[..len],
                above: stretch.parents,
                next_parents: stretch.groups.get(index + 1).map(|next| &next.parents),
            };
            let passed = batch.run(lanes, stretch.rules, relay);
            if len < L::WIDTH {
                stretch.matrices[first..].copy_from_slice(&packed.matrices[..len]);
            }
            let group = &mut stretch.groups[index];
            group.failed = group.changed & group.judged & !passed;
            stretch.hulls_failed |= group.failed & group.hulls() != 0;
        }
    }
}

impl WideKernel for BySlot<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self(stretch, scratch) = self;
        let mut groups = groups_of(stretch.changed_spans, stretch.groups.len());
        let (mut added, mut taken, mut only_cubes) = (0, 0, true);
        loop {
            while added < taken + 2 * GROUP
                && let Some(index) = groups.next()
            {
                let group = &stretch.groups[index];
                only_cubes &= group.changed & (group.points() | group.has_stored_box) == 0;
                for offset in ones(group.changed) {
                    let (slot, parent) = (index * GROUP + offset, group.parents[offset % GROUP]);
                    if added < GROUP {
                        lanes.prefetch_item(stretch.locals, slot);
                        lanes.prefetch_item(stretch.matrices, slot);
                        lanes.prefetch_item(stretch.parents, parent.into());
                    }
                    (scratch.slots[added % QUEUE], scratch.parents[added % QUEUE]) = (slot as u16, parent);
                    added += 1;
                }
            }
            if added <= taken {
                break;
            }
            scratch.run_queued(lanes, stretch, taken % QUEUE, (added - taken).min(GROUP), only_cubes);
            taken += GROUP;
        }
    }
}

impl Scratch {
    pub fn wishes(&mut self) -> &mut PrefetchQueue {
        &mut self.relay.wishes
    }

    #[inline(always)]
    fn run_queued<L: Arithmetic>(
        &mut self,
        lanes: L,
        stretch: &mut Stretch,
        first: usize,
        len: usize,
        only_cubes: bool,
    ) {
        let Self { relay, packed, slots, parents } = self;
        let next = (first + GROUP) % QUEUE / GROUP;
        let (slots, next_slots) = (&slots[first..][..len], &slots.as_chunks::<GROUP>().0[next]);
        for ((copy, &slot), &next) in packed.locals.iter_mut().zip(slots).zip(next_slots) {
            lanes.prefetch_item(stretch.locals, next.into());
            *copy = stretch.locals[usize::from(slot)];
        }
        let (mut points, mut has_stored_box) = (0, 0);
        if !only_cubes {
            for (lane, (copy, &slot)) in packed.boxes.iter_mut().zip(slots).enumerate() {
                let (group, offset) = (&stretch.groups[usize::from(slot) / GROUP], usize::from(slot) % GROUP);
                points |= (group.points() >> offset & 1) << lane;
                has_stored_box |= (group.has_stored_box >> offset & 1) << lane;
                *copy = stretch.boxes.get(usize::from(slot)).copied().unwrap_or_default();
            }
        }
        let batch = Batch {
            len: len.next_multiple_of(L::WIDTH),
            locals: &packed.locals,
            matrices: &mut packed.matrices,
            boxes: &packed.boxes,
            points,
            has_stored_box,
            parents: &parents[first..][..len],
            above: stretch.parents,
            next_parents: (len == GROUP).then_some(&parents.as_chunks().0[next]),
        };
        let failed = !batch.run(lanes, stretch.rules, relay) & u64::MAX >> (GROUP - len);
        for ((matrix, &slot), &next) in packed.matrices.iter().zip(slots).zip(next_slots) {
            lanes.prefetch_item(stretch.matrices, next.into());
            matrix.copy_to(&mut stretch.matrices[usize::from(slot)]);
        }
        for slot in ones(failed).map(|lane| usize::from(slots[lane])) {
            let group = &mut stretch.groups[slot / GROUP];
            group.failed |= 1 << (slot % GROUP) & group.judged;
            stretch.hulls_failed |= !only_cubes && group.failed & group.hulls() != 0;
        }
    }
}
