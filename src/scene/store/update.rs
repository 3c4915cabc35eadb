//! Brings the store up to date from the roots down, doing only what changed and what hangs from it.

use super::Store;
use super::group::{GROUP, bit};
use super::kernel::{ByBlock, BySlot};
use super::level::Level;
use super::stretch::{Stretch, groups_of};
use crate::bounds::{BoxLanes, Land, Test};
use crate::jobs::Jobs;
use crate::protocol::Entity;
use crate::scene::body::Bodies;
use crate::scene::hierarchy::Hierarchy;
use crate::simd::{Lanes, Simd, ones};

/// Fewer changes than this are done sooner than they are shared out.
const CHANGES_WORTH_SPLITTING: usize = 4096;
/// Following one parent's links to its children costs about as much as asking this many children about their parents.
const LOOKUPS_PER_LINK: usize = 256;
/// With fewer than one slot in this many changed, packing them costs less than doing their whole blocks.
const SLOTS_PER_SCATTERED_CHANGE: usize = 4;

/// What changed entities are tested against.
pub(in crate::scene) struct Rules<'a> {
    /// `None` for a global scene.
    pub land: Option<&'a Land>,
    pub test: Test,
    pub bodies: &'a Bodies,
    pub simd: Simd,
    pub jobs: &'a Jobs,
}

impl Rules<'_> {
    #[inline(always)]
    pub(super) fn test<L: Lanes>(&self, lanes: L, boxes: &BoxLanes<L>) -> u8 {
        match self.land {
            Some(land) => land.test_lanes(lanes, boxes, self.test),
            None => u8::MAX,
        }
    }
}

/// Hears of verdicts, by depth and slot, so in an order that no thread affects.
pub(in crate::scene) trait Judge {
    fn changed(&mut self, entity: Entity, outside: bool);
    /// The entity passed the outer test, and keeps its verdict until the rest is done.
    fn deferred(&mut self, entity: Entity);
}

impl Store {
    pub fn update(&mut self, rules: &Rules, hierarchy: &Hierarchy, judge: &mut impl Judge) {
        self.changed_levels.sort_unstable();
        for first in self.changed_levels.drain(..) {
            for depth in usize::from(first).. {
                let Some((above, [level, below @ ..])) = self.levels.split_at_mut_checked(depth) else { break };
                if !level.has_changes() {
                    break;
                }
                let (parents, changes) = (above.last().map_or(&[][..], |above| &above.matrices), level.changes());
                let scattered = changes * SLOTS_PER_SCATTERED_CHANGE < level.len();
                run(Stretch::new(level, parents, rules), changes, scattered);
                if let Some(children) = below.first_mut() {
                    pass_changes_down(level, children, hierarchy);
                }
                settle_verdicts(level, rules.test, judge);
            }
        }
    }
}

fn run(stretch: Stretch, changes: usize, scattered: bool) {
    let rules = stretch.rules;
    if changes < CHANGES_WORTH_SPLITTING || stretch.changed_spans.count_ones() < 2 {
        return if scattered { rules.simd.run(BySlot(stretch)) } else { rules.simd.run(ByBlock(stretch)) };
    }
    let (first, second) = stretch.halves();
    rules.jobs.join(|| run(first, changes / 2, scattered), || run(second, changes / 2, scattered));
}

/// Marks the children of every changed slot, by the cheaper of two ways.
fn pass_changes_down(level: &Level, children: &mut Level, hierarchy: &Hierarchy) {
    if level.changes() * LOOKUPS_PER_LINK < children.groups.len() * GROUP {
        for group in groups_of(level.changed_spans, level.groups.len()).map(|index| &level.groups[index]) {
            for slot in ones(group.changed) {
                hierarchy.places_of_children(group.entities[slot].number()).for_each(|child| children.mark(child.slot));
            }
        }
    } else if level.changes() > 0 {
        let all_changed = level.changes() == level.len();
        let parent_changed = |parent: u16| u64::from(level.group(parent).changed & bit(parent) != 0);
        let mut count = 0;
        for group in &mut children.groups {
            if all_changed {
                group.changed = group.live;
            } else if group.changed != group.live {
                let parents = &group.parents[..GROUP - group.live.leading_zeros() as usize];
                group.changed |=
                    parents.iter().rfold(0, |bits, &parent| bits << 1 | parent_changed(parent)) & group.live;
            }
            count += group.changed.count_ones() as usize;
        }
        if count > 0 {
            (children.changed_count, children.changed_spans) = (count, children.all_spans());
        }
    }
}

fn settle_verdicts(level: &mut Level, test: Test, judge: &mut impl Judge) {
    for index in groups_of(level.changed_spans, level.groups.len()) {
        let group = &mut level.groups[index];
        let passed = group.changed & group.judged & !group.failed;
        let mut flipped = group.failed & !group.outside;
        match test {
            Test::Whole => flipped |= passed & group.outside,
            Test::Outer => ones(passed).for_each(|slot| judge.deferred(group.entities[slot])),
        }
        group.outside ^= flipped;
        ones(flipped).for_each(|slot| judge.changed(group.entities[slot], group.outside >> slot & 1 == 1));
        group.fresh &= !group.changed;
        (group.changed, group.failed) = (0, 0);
    }
    (level.changed_spans, level.changed_count) = (0, 0);
}
