//! One scene's share of the frame.

use std::time::Duration;

use super::replies::Reply;
use super::store::{Judge, Rules, Scratch};
use super::{Change, Scene};
use crate::bounds::Test;
use crate::jobs::{Background, Jobs};
use crate::players::Players;
use crate::protocol::Entity;
use crate::simd::Simd;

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
    /// It has changes of verdict, landings or listed entities.
    pub has_news: bool,
    /// It needs another step even if nothing changes.
    pub is_busy: bool,
    /// It needs a step when a player or the camera moves.
    pub follows_anchors: bool,
}

impl Scene {
    /// Whether the step has more to do than [`judge`](Self::judge).
    #[inline]
    pub(crate) fn has_chores(&self) -> bool {
        self.has_chores
    }

    /// Takes in the models that have landed, and moves what tweens and players carry.
    pub(crate) fn animate(&mut self, frame: &Frame) {
        self.collect_models(frame.jobs.background());
        self.play_tweens(frame.dt);
        self.follow(frame.players);
    }

    /// Puts each entity under its parent, and turns the billboards, which need that.
    pub(crate) fn settle(&mut self, frame: &Frame) {
        self.remove_emptied();
        self.hierarchy.settle(&mut self.store);
        self.turn_billboards(frame.players);
    }

    /// Makes the matrices, boxes and verdicts of what changed, and ends the step.
    pub(crate) fn judge(&mut self, frame: &Frame, scratch: &mut Scratch) -> Outcome {
        self.judge_changed(frame, scratch);
        self.judge_queued(frame.parcel_tests.unwrap_or(0));
        self.verdicts.changes.publish();
        self.verdicts.changed_entities.publish();
        let has_news = !self.changes().is_empty() || !self.changed_entities().is_empty();
        let is_busy = self.verdicts.any_awaiting();
        if !self.has_chores {
            return Outcome { has_news, is_busy, follows_anchors: false };
        }
        self.landings.publish();
        let outcome = Outcome {
            has_news: has_news || !self.landings().is_empty(),
            is_busy: is_busy || self.models.is_loading() || self.tweens.any_running(),
            follows_anchors: self.anchors.any() || self.billboards.any(),
        };
        self.has_chores = outcome.is_busy || outcome.follows_anchors || !self.landings().is_empty();
        outcome
    }

    /// The last step's changes of verdict.
    pub(crate) fn changes(&self) -> &[(Entity, Change)] {
        self.verdicts.changes.published()
    }

    pub(crate) fn changed_entities(&self) -> &[Entity] {
        self.verdicts.changed_entities.published()
    }

    /// The entities whose models loaded or failed in the last step.
    pub(crate) fn landings(&self) -> &[Entity] {
        self.landings.published()
    }

    /// About how many entities the next step will touch.
    pub(crate) fn workload(&self) -> usize {
        self.store.changes()
    }

    pub(crate) fn start_loading(&mut self, background: &Background) {
        self.models.start_loads(background);
    }

    pub(crate) fn finish_loading(&mut self, background: &Background) {
        self.models.finish_loads(background);
    }

    fn collect_models(&mut self, background: &Background) {
        let mut told = Vec::new();
        self.models.collect(|number, state| {
            self.bodies.set_model_state(number, state);
            told.push(self.crdt.current(number));
        });
        for entity in told {
            self.refresh(entity);
            self.landings.push(entity);
            self.replies.owe(entity.number(), Reply::LOADING_STATE);
        }
        self.start_loading(background);
    }

    fn remove_emptied(&mut self) {
        while let Some(number) = self.emptied.pop() {
            if !self.needs_place(number) {
                self.unplace(number);
            }
        }
    }

    fn judge_changed(&mut self, frame: &Frame, scratch: &mut Scratch) {
        let test = if frame.parcel_tests.is_some() && self.land.is_some() { Test::Outer } else { Test::Whole };
        let rules = Rules { land: self.land.as_ref(), test, bodies: &self.bodies, simd: frame.simd, jobs: frame.jobs };
        self.store.update(&rules, &self.hierarchy, scratch, &mut self.verdicts);
    }

    fn judge_queued(&mut self, budget: usize) {
        let Some(land) = &self.land else { return };
        for _ in 0..budget {
            let Some(number) = self.verdicts.next_awaiting() else { return };
            let Some((entity, place)) = self.hierarchy.placed(number) else { continue };
            if self.store.is_outside(place).is_some() {
                let mut parts = self.bodies.part_boxes(number, self.store.matrix(place)).peekable();
                let outside = land.reason_outside(&self.store.world_box(place)).is_some()
                    && (parts.peek().is_none() || parts.any(|part| land.reason_outside(&part).is_some()));
                if self.store.set_outside(place, outside) {
                    self.verdicts.changed(entity, outside);
                    self.verdicts.changed_entities.note([entity]);
                }
            }
        }
    }
}
