//! One scene's share of the frame: its systems, in the order in which data flows through them.

use std::time::Duration;

use super::systems::Systems;
use super::systems::bounds::{Rules, Tester};
use super::{Change, ChangeKinds, Scene};
use crate::bounds::{Budget, Fit, Test};
use crate::jobs::{Background, Jobs};
use crate::players::{NumberSet, Players};
use crate::profile::zone;
use crate::protocol::components::{Animator, Component};
use crate::protocol::{FIRST_PAGE, number_at};
use crate::simd::{Simd, ones};
use crate::transforms::Scratch;

/// What every scene needs to know of a frame.
pub(crate) struct Frame<'a> {
    pub dt: Duration,
    pub simd: Simd,
    pub jobs: &'a Jobs,
    pub players: &'a Players,
    /// When throttled: how many queued parcel tests each scene may do in this frame.
    pub parcel_tests: Option<usize>,
}

/// What a step leaves for the world to know, so that it need not fetch the scene again to ask.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// How many entities have matrices.
    pub entities: u16,
    pub has_changes: bool,
    /// It has changes other than moves.
    pub has_lists: bool,
    /// It needs another step even if nothing changes.
    pub is_busy: bool,
    /// It needs a step when one of these players moves. The camera counts as one.
    pub follows: NumberSet,
    /// It needs a step when any player joins or leaves.
    pub follows_roster: bool,
}

impl Scene {
    /// Whether the step has more to do than [`judge`](Self::judge).
    #[inline]
    pub(crate) fn needs_systems(&self) -> bool {
        self.needs_systems
    }

    /// How many entities have matrices.
    pub(crate) fn placed_entities(&self) -> usize {
        self.transforms.count()
    }

    /// About how many entities the next step will touch.
    pub(crate) fn workload(&self) -> usize {
        let Systems { tweens, constraints, .. } = &self.systems;
        let tweens = tweens.as_ref().map_or(0, |tweens| tweens.workload());
        let posed = self.systems.models.animators.as_ref().map_or(0, |animators| animators.workload);
        self.transforms.dirty_count() + tweens + posed + constraints.as_ref().map_or(0, |constraints| constraints.len())
    }

    /// Takes in the models that have loaded, plays the tweens, and moves the players that entities depend on.
    pub(crate) fn animate(&mut self, frame: &Frame) {
        zone!("motion");
        let origin = self.origin();
        let Self { systems, transforms, state, feed, stale, .. } = self;
        systems.models.update(frame.jobs.background(), stale, |number| feed.mark(number, ChangeKinds::SHAPE));
        systems.preloads.iter_mut().for_each(|it| it.update(frame.jobs.background(), &mut systems.models.table, state));
        let retest = |page, word| systems.bounds.retest(page, word);
        systems.models.play((frame.simd, frame.dt.as_secs_f64()), retest, |number, animator| {
            state.send(number, Animator::ID, Some(&animator.to_data()));
            feed.mark(number, ChangeKinds::COMPONENT);
        });
        systems.models.take_finished(|number| {
            feed.mark(number, ChangeKinds::SHAPE);
            feed.push_loaded(state.current(number));
        });
        if let Some(tweens) = &mut systems.tweens {
            tweens.play(frame, transforms, state, feed, stale);
        }
        let mut targets = systems.billboards.as_mut().map_or_else(NumberSet::default, |it| it.players());
        if let Some(attachments) = &mut systems.attachments {
            attachments.find_avatars(frame.players);
            attachments.changed.iter().filter(|&number| state.live(number).is_some()).for_each(|number| {
                feed.mark(number, ChangeKinds::SHAPE);
            });
            targets = targets | attachments.players;
        }
        systems.anchors.update(frame.players, origin, targets, transforms);

        let mut stale = std::mem::take(stale);
        stale.iter().for_each(|number| self.refresh(self.state.current(number)));
        stale.clear();
        self.stale = stale;
    }

    /// Resolves each entity's parent, and all that depends on its ancestors.
    pub(crate) fn settle(&mut self) {
        zone!("hierarchy");
        self.remove_emptied();
        let Self { systems, transforms, feed, .. } = self;
        let Systems { constraints, billboards, attachments, visibility, bounds, .. } = systems;
        if billboards.is_some() || attachments.is_some() {
            constraints.get_or_insert_default().take_changes(
                billboards.as_deref_mut(),
                attachments.as_deref_mut(),
                transforms,
            );
        }
        let mut inherited =
            [visibility.as_mut().map(|it| &mut it.hidden), attachments.as_mut().map(|it| &mut it.lacks_avatar)];
        inherited.iter_mut().flatten().for_each(|flag| flag.request_visits(transforms));
        transforms.settle(|number, parent, is_constrained| {
            for flag in inherited.iter_mut().flatten() {
                if flag.inherit(number, parent) && bounds.is_in_world(number) {
                    feed.mark(number, ChangeKinds::SHAPE);
                }
            }
            constraints.iter_mut().for_each(|it| it.note_new_ancestry(number, is_constrained));
        });
        if let Some(constraints) = constraints {
            constraints.sort(billboards.as_deref(), attachments.as_deref(), transforms);
        }
    }

    /// Makes the matrices and the verdicts of what changed, and publishes the change feed.
    pub(crate) fn judge(&mut self, frame: &Frame, scratch: &mut Scratch) -> Outcome {
        zone!("transforms and bounds");
        let Self { systems, transforms, state, feed, land, fit, .. } = self;
        let Systems { bounds, shapes, models, constraints, attachments, .. } = systems;
        let test = if frame.parcel_tests.is_some() && land.is_some() { Test::Outer } else { Test::Whole };
        let rules = Rules { land: land.as_ref(), fit: *fit, test, shapes, models, simd: frame.simd, jobs: frame.jobs };

        let mut tester = Tester::new(bounds, &rules);
        transforms.update(frame.simd, scratch, &mut tester);
        if let Some(constraints) = constraints {
            constraints.solve(frame.simd, attachments.as_deref_mut(), transforms, |transforms| {
                transforms.update_posed(frame.simd, scratch, &mut tester);
            });
        }
        tester.finish(transforms);
        let mut surface_budget = Budget::default();
        if *fit == Fit::Geometry {
            bounds.test_surfaces(&rules, transforms, &mut surface_budget);
        }

        let change = |is_outside| if is_outside { Change::Left } else { Change::Returned };
        bounds.decide(&transforms.moved, test, |page, new, flipped, outside| {
            feed.mark_word(page, new, ChangeKinds::VERDICT);
            for offset in ones(flipped) {
                feed.push_verdict(state.current(number_at(page, offset)), change(outside >> offset & 1 == 1));
            }
        });
        if let Some(budget) = frame.parcel_tests {
            bounds.test_queued(budget, &mut surface_budget, &rules, transforms, |number, is_outside| {
                feed.mark(number, ChangeKinds::VERDICT);
                feed.push_verdict(state.current(number), change(is_outside));
            });
        }

        // Players have matrices here only for the sake of the entities that depend on them.
        if self.needs_systems {
            (0..FIRST_PAGE).for_each(|page| _ = transforms.moved.remove_word(page, u64::MAX));
        }
        let has_lists = feed.publish();
        let has_changes = has_lists || !transforms.moved.is_empty();
        let entities = transforms.count().try_into().unwrap_or(u16::MAX);
        let mut outcome =
            Outcome { entities, has_changes, has_lists, is_busy: bounds.has_queue(), ..Outcome::default() };
        if self.needs_systems {
            let is_busy = models.is_busy() || systems.tweens.as_ref().is_some_and(|tweens| tweens.is_busy());
            let is_busy = is_busy || systems.preloads.as_ref().is_some_and(|preloads| preloads.is_busy());
            outcome.is_busy |= is_busy;
            outcome.follows = systems.anchors.followed;
            outcome.follows_roster = attachments.as_ref().is_some_and(|attachments| !attachments.is_empty());
            let is_holding = systems.tweens.as_ref().is_some_and(|tweens| tweens.is_holding());
            self.needs_systems = is_busy || is_holding || outcome.follows_roster || !outcome.follows.is_empty();
        }
        self.update_spatial(frame.players, &mut outcome);
        outcome
    }

    pub(crate) fn start_loading(&mut self, background: &Background) {
        self.systems.models.table.loader.start(background);
    }

    pub(crate) fn finish_loading(&mut self, background: &Background) {
        self.systems.models.table.finish_loads(background);
        self.systems.preloads.iter_mut().for_each(|preloads| preloads.finish_loads(background));
    }
}
