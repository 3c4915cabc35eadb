//! One scene's share of the frame.

use super::store::{Judge, Rules};
use super::{Change, Scene, transform_of};
use crate::bounds::Test;
use crate::jobs::{Background, Jobs};
use crate::protocol::{Entity, Pose};
use crate::simd::Simd;

/// One of the host's entities that a scene's can hang from, and where it is.
pub(crate) type Anchor = Option<(Entity, Pose)>;

/// What every scene needs to know of a frame.
pub(crate) struct Frame<'a> {
    pub simd: Simd,
    pub jobs: &'a Jobs,
    /// By number.
    pub anchors: &'a [Anchor],
    /// When throttled: how many queued parcel tests each scene may do in this frame.
    pub parcel_tests: Option<usize>,
}

impl Scene {
    pub(crate) fn step(&mut self, frame: &Frame) {
        self.collect_models(frame.jobs.background());
        self.follow(frame.anchors);
        self.remove_emptied();
        self.hierarchy.settle(&mut self.store);
        self.judge_changed(frame);
        self.judge_queued(frame.parcel_tests.unwrap_or(0));
        self.verdicts.publish();
    }

    /// The last step's changes of verdict.
    pub(crate) fn changes(&self) -> &[(Entity, Change)] {
        self.verdicts.published()
    }

    /// About how many entities the next step will touch.
    pub(crate) fn workload(&self) -> usize {
        self.store.changes()
    }

    /// Whether the scene needs another step even if nothing changes.
    pub(crate) fn is_busy(&self) -> bool {
        self.models.is_loading() || self.verdicts.any_awaiting()
    }

    /// Whether the scene needs a step when a player or the camera moves.
    pub(crate) fn follows_anchors(&self) -> bool {
        !self.followed.is_empty()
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
            told.push(number);
        });
        told.into_iter().for_each(|number| self.refresh(self.crdt.current(number)));
        self.start_loading(background);
    }

    /// Only the anchors that have children get a slot, so that a walking player wakes no other scene.
    fn follow(&mut self, anchors: &[Anchor]) {
        let origin = self.origin();
        for index in 0..self.followed.len() {
            let number = self.followed[index];
            let anchor =
                anchors.get(usize::from(number)).copied().flatten().filter(|_| self.hierarchy.has_children(number));
            if self.hierarchy.placed(number).map(|(entity, _)| entity) != anchor.map(|(entity, _)| entity) {
                self.unplace(number);
            }
            if let Some((entity, pose)) = anchor {
                let transform = pose.relative_to(origin);
                if transform_of(&self.hierarchy, &self.store, number) != Some(transform) {
                    self.write_transform(entity, &transform);
                }
            }
        }
        self.followed.retain(|&number| self.hierarchy.has_children(number));
    }

    fn remove_emptied(&mut self) {
        while let Some(number) = self.emptied.pop() {
            if !self.needs_place(number) {
                self.unplace(number);
            }
        }
    }

    fn judge_changed(&mut self, frame: &Frame) {
        let test = if frame.parcel_tests.is_some() && self.land.is_some() { Test::Outer } else { Test::Whole };
        let rules = Rules { land: self.land.as_ref(), test, bodies: &self.bodies, simd: frame.simd, jobs: frame.jobs };
        self.store.update(&rules, &self.hierarchy, &mut self.verdicts);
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
                }
            }
        }
    }
}
