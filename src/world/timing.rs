//! How long each stage of a step took.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// How long each stage of a step took, by the clock. They run in this order.
///
/// Each scene goes from `writes` to `reads` in one task, beside other scenes. The time that all those tasks took is
/// divided among these stages in proportion to the threads' time in each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageTimes {
    /// Taking in the players' feed, and finding the scene that each stands in.
    pub players: Duration,
    /// The clients' [`write`](super::SceneClient::write).
    pub writes: Duration,
    /// Taking in models, playing tweens, and moving the players that entities depend on.
    pub motion: Duration,
    /// Resolving new parents, and what entities inherit from them.
    pub hierarchy: Duration,
    /// World matrices, billboards, attachments, boxes and verdicts, which are one pass over memory.
    pub transforms_and_bounds: Duration,
    /// Collecting the clients' [`replies`](super::SceneClient::replies).
    pub replies: Duration,
    /// The clients' [`read`](super::SceneClient::read).
    pub reads: Duration,
    /// Listing the scenes that have changes.
    pub events: Duration,
    /// Choosing, culling and fading terrain nodes. On several threads it runs beside the scenes' stages.
    pub terrain: Duration,
}

/// The stages of a scene's task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Writes,
    Motion,
    Hierarchy,
    Transforms,
    Replies,
    Reads,
}

const STAGES: usize = Stage::Reads as usize + 1;

/// All threads' nanoseconds in each [`Stage`].
#[derive(Default)]
pub(super) struct ThreadTimes([AtomicU64; STAGES]);

impl ThreadTimes {
    /// Divides `elapsed` among the stages, and gives the threads' total.
    pub fn divide(self, elapsed: Duration, times: &mut StageTimes) -> Duration {
        let nanoseconds = self.0.map(AtomicU64::into_inner);
        let total = nanoseconds.iter().sum::<u64>();
        let scale = elapsed.as_nanos() as f64 / total.max(1) as f64;
        [times.writes, times.motion, times.hierarchy, times.transforms_and_bounds, times.replies, times.reads] =
            nanoseconds.map(|own| Duration::from_nanos((own as f64 * scale) as u64));
        Duration::from_nanos(total)
    }
}

/// One job's time in each [`Stage`]. It reads the clock only when the stage changes.
pub(super) struct Stopwatch {
    stage: Stage,
    start: Instant,
    last: Duration,
    spent: [Duration; STAGES],
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { stage: Stage::Transforms, start: Instant::now(), last: Duration::ZERO, spent: Default::default() }
    }

    #[inline]
    pub fn enter(&mut self, stage: Stage) {
        if stage != self.stage {
            self.lap();
            self.stage = stage;
        }
    }

    pub fn stop(mut self, times: &ThreadTimes) {
        self.lap();
        for (total, spent) in times.0.iter().zip(self.spent).filter(|(_, spent)| !spent.is_zero()) {
            total.fetch_add(spent.as_nanos() as u64, Ordering::Relaxed);
        }
    }

    fn lap(&mut self) {
        let now = self.start.elapsed();
        self.spent[self.stage as usize] += now - std::mem::replace(&mut self.last, now);
    }
}
