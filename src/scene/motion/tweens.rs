use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::tween::Tween;
use crate::protocol::pb::{PbTween, PbTweenState, TweenStateStatus};
use crate::scene::Scene;
use crate::scene::replies::Reply;

#[derive(Debug, Default)]
pub(in crate::scene) struct Tweens {
    all: BTreeMap<u16, Tween>,
    /// Those that the next step must play, so that finished ones cost nothing.
    running: BTreeSet<u16>,
}

impl Tweens {
    pub fn any_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn set(&mut self, number: u16, spec: Option<PbTween>) {
        let former = self.all.remove(&number);
        if let Some(spec) = spec {
            self.all.insert(number, Tween::new(spec, former));
            self.running.insert(number);
        }
    }

    pub fn state(&self, number: u16) -> Option<PbTweenState> {
        self.all.get(&number).map(Tween::state)
    }
}

impl Scene {
    pub(in crate::scene) fn play_tweens(&mut self, dt: Duration) {
        let mut running = std::mem::take(&mut self.tweens.running);
        running.retain(|&number| {
            let transform = self.written_transform(number).unwrap_or_default();
            let Some(tween) = self.tweens.all.get_mut(&number) else { return false };
            let (moved, status) = (tween.advance(dt.as_secs_f64(), transform), tween.status());
            self.replies.owe(number, Reply::TWEEN_STATE);
            if let Some(moved) = moved {
                self.write_transform(self.crdt.current(number), &moved);
                self.replies.owe(number, Reply::TRANSFORM);
            }
            status == TweenStateStatus::TsActive
        });
        self.tweens.running = running;
    }
}
