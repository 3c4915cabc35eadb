//! Brings the store up to date from the roots down, doing only what changed and what hangs from it.

use super::Store;
use super::group::GROUP;
use super::inherit::pass_changes_down;
use super::kernel::{ByGroup, BySlot, Scratch};
use super::level::Level;
use super::parts::TestParts;
use super::stretch::{Stretch, groups_of};
use crate::bounds::{BoxLanes, Land, Test};
use crate::jobs::Jobs;
use crate::protocol::Entity;
use crate::scene::body::Bodies;
use crate::scene::hierarchy::Hierarchy;
use crate::simd::{Arithmetic, Simd, ones};

/// Fewer changes than this are done sooner than they are shared out.
const CHANGES_WORTH_SPLITTING: usize = 4096;
/// With fewer than one slot in this many changed, picking them out costs less than doing their neighbours too.
const SLOTS_PER_SCATTERED_CHANGE: usize = 2;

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
    pub(super) fn test<L: Arithmetic>(&self, lanes: L, boxes: &BoxLanes<L>) -> u16 {
        match self.land {
            Some(land) => land.test_lanes(lanes, boxes, self.test),
            None => L::ALL,
        }
    }
}

/// Hears of verdicts, by depth and slot, so in an order that no thread affects.
pub(in crate::scene) trait Judge {
    /// These have new matrices and boxes.
    fn updated(&mut self, entities: impl Iterator<Item = Entity>);
    fn changed(&mut self, entity: Entity, outside: bool);
    /// The entity passed the outer test, and keeps its verdict until the rest is done.
    fn deferred(&mut self, entity: Entity);
}

impl Store {
    pub fn update(&mut self, rules: &Rules, hierarchy: &Hierarchy, scratch: &mut Scratch, judge: &mut impl Judge) {
        self.changed_levels.sort_unstable();
        for first in self.changed_levels.drain(..) {
            for depth in usize::from(first).. {
                let Some((above, [level, below @ ..])) = self.levels.split_at_mut_checked(depth) else { break };
                if !level.has_changes() {
                    break;
                }
                let (parents, changes) = (above.last().map_or(&[][..], |above| &above.matrices), level.changes());
                let scattered = changes * SLOTS_PER_SCATTERED_CHANGE < level.slots();
                let stretch = Stretch::new(level, parents, rules);
                // Each part starts on cold memory, so splitting is a loss unless it gains a thread.
                if changes >= CHANGES_WORTH_SPLITTING && rules.jobs.may_have_idle_threads() {
                    split(stretch, Some(scratch), changes, scattered);
                } else {
                    run_kernels(stretch, scratch, scattered);
                }
                if let Some(children) = below.first_mut() {
                    pass_changes_down(level, children, hierarchy);
                }
                settle_verdicts(level, rules.test, judge);
            }
        }
    }
}

fn split(stretch: Stretch, scratch: Option<&mut Scratch>, changes: usize, scattered: bool) {
    let jobs = stretch.rules.jobs;
    if changes >= CHANGES_WORTH_SPLITTING && stretch.changed_spans.count_ones() >= 2 {
        crate::profile::zone!("job: split scene");
        let (first, second) = stretch.halves();
        jobs.join(|| split(first, scratch, changes / 2, scattered), || split(second, None, changes / 2, scattered));
    } else if let Some(scratch) = scratch {
        run_kernels(stretch, scratch, scattered);
    } else {
        run_with_own_scratch(stretch, scattered);
    }
}

/// Apart, so that each halving does not hold a scratch on the stack while it waits in its join.
#[inline(never)]
fn run_with_own_scratch(stretch: Stretch, scattered: bool) {
    run_kernels(stretch, &mut Scratch::default(), scattered);
}

#[inline]
fn run_kernels(mut stretch: Stretch, scratch: &mut Scratch, scattered: bool) {
    let simd = stretch.rules.simd;
    if scattered {
        simd.run_wide(BySlot(&mut stretch, scratch));
    } else {
        simd.run_wide(ByGroup(&mut stretch, scratch));
    }
    if stretch.hulls_failed {
        simd.run(TestParts(&mut stretch));
    }
}

fn settle_verdicts(level: &mut Level, test: Test, judge: &mut impl Judge) {
    for index in groups_of(level.changed_spans, level.groups.len()) {
        let (group, entity) = (&mut level.groups[index], |offset| level.entities[index * GROUP + offset]);
        judge.updated(ones(group.changed).map(entity));
        let passed = group.changed & group.judged & !group.failed;
        let mut flipped = group.failed & !group.outside;
        match test {
            Test::Whole => flipped |= passed & group.outside,
            Test::Outer => ones(passed).for_each(|offset| judge.deferred(entity(offset))),
        }
        group.outside ^= flipped;
        ones(flipped).for_each(|offset| judge.changed(entity(offset), group.outside >> offset & 1 == 1));
        group.fresh &= !group.changed;
        (group.changed, group.failed) = (0, 0);
    }
    (level.changed_spans, level.changed_count) = (0, 0);
}
