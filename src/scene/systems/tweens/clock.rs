//! How far an entity's timeline has played.

use crate::protocol::components::TweenLoop;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    /// When the timeline started, if it is playing. Otherwise, the seconds that it has played.
    pub time: f64,
    /// The seconds of one pass.
    pub pass: f64,
    pub repeat: Option<TweenLoop>,
    pub phase: Phase,
    /// Its place in `running`, while it is active.
    pub slot: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Absent,
    /// It begins in the next step.
    New,
    Playing,
    Paused,
    Completed,
}

impl Clock {
    pub fn seconds_at(&self, progress: f32) -> f64 {
        if self.pass.is_finite() { self.period() * f64::from(progress).clamp(0.0, 1.0).max(0.0) } else { 0.0 }
    }

    #[inline(always)]
    pub fn elapsed(&self, now: f64) -> f64 {
        if self.phase == Phase::Playing { now - self.time } else { self.time }
    }

    #[inline(always)]
    pub fn progress(&self, now: f64) -> f32 {
        let periods = self.elapsed(now) / self.period();
        let progress = if self.repeat.is_some() { periods.fract() } else { periods };
        if progress > 0.0 { progress.min(1.0) as f32 } else { 0.0 }
    }

    /// A yoyo's progress covers the way there and back, so that saved state keeps its direction.
    #[inline(always)]
    fn period(&self) -> f64 {
        if self.repeat == Some(TweenLoop::TlYoyo) { 2.0 * self.pass } else { self.pass }
    }
}
