//! Marks the children of every changed slot, by the cheapest of three ways.

use super::group::GROUP;
use super::level::Level;
use super::stretch::groups_of;
use crate::scene::hierarchy::Hierarchy;
use crate::simd::ones;

/// Following one parent's links to its children costs about as much as asking this many children about their parents.
const LOOKUPS_PER_LINK: usize = 256;
/// Up to this many parents, a small table will do, which is quicker to clear.
const FEW_PARENTS: usize = 512;

#[inline]
pub(super) fn pass_changes_down(level: &Level, children: &mut Level, hierarchy: &Hierarchy) {
    if level.changes() == 0 || children.changes() == children.len() {
        return;
    }
    if level.changes() == level.len() {
        children.groups.iter_mut().for_each(|group| group.changed = group.live);
        (children.changed_count, children.changed_spans) = (children.len() as u32, children.all_spans());
    } else if level.changes() * LOOKUPS_PER_LINK < children.slots() {
        for index in groups_of(level.changed_spans, level.groups.len()) {
            for offset in ones(level.groups[index].changed) {
                let parent = level.entities[index * GROUP + offset];
                hierarchy.places_of_children(parent.number()).for_each(|child| children.mark(child.slot));
            }
        }
    } else if level.slots() <= FEW_PARENTS {
        ask_parents::<FEW_PARENTS>(level, children);
    } else {
        ask_parents::<{ 1 << u16::BITS }>(level, children);
    }
}

/// A byte for each parent makes a question one load, where a bit would take shifts as well.
#[inline(never)]
fn ask_parents<const SLOTS: usize>(level: &Level, children: &mut Level) {
    let mut changed = [0u8; SLOTS];
    for index in groups_of(level.changed_spans, level.groups.len()) {
        ones(level.groups[index].changed).for_each(|offset| changed[(index * GROUP + offset) % SLOTS] = 1);
    }
    let mut count = 0;
    for group in &mut children.groups {
        let mut inherited = [0; GROUP / 8];
        for (bits, parents) in inherited.iter_mut().zip(group.parents.as_chunks::<8>().0) {
            *bits = parents.iter().rfold(0u8, |bits, &parent| 2 * bits + changed[usize::from(parent) % SLOTS]);
        }
        group.changed |= u64::from_le_bytes(inherited) & group.live;
        count += group.changed.count_ones();
    }
    if count > 0 {
        (children.changed_count, children.changed_spans) = (count, children.all_spans());
    }
}
