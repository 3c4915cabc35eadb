use std::num::NonZeroUsize;
use std::time::Duration;

use crate::bounds::{Fit, Land};
use crate::jobs::Jobs;
use crate::scene::Effect;
use crate::simd::Simd;

/// How a [`World`](crate::World) judges and runs. Start from the default, which is the official client's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// When entities are judged.
    pub policy: Policy,
    /// Whether a part is judged by its box or by its surface.
    pub fit: Fit,
    /// What becomes of those outside.
    pub effect: Effect,
    /// How far past a border or the ceiling a box may reach, in metres.
    pub tolerance: f32,
    /// A ceiling for every scene, in metres. With `None` it is `20 * log2(parcels + 1)`, or 330 for a World.
    pub ceiling: Option<f32>,
    /// Has no effect: every step lists its [`changes`](crate::World::changes).
    pub lists_changes: bool,
    /// Whether models keep their files in memory, for [`Model::render_data`](crate::assets::Model::render_data). A world
    /// that is never drawn saves that memory by turning this off.
    pub keeps_render_data: bool,
    /// The back end of the kernels.
    pub simd: Simd,
    /// The threads.
    pub jobs: Jobs,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            fit: Fit::default(),
            effect: Effect::default(),
            tolerance: Land::TOLERANCE,
            ceiling: None,
            lists_changes: false,
            keeps_render_data: true,
            simd: Simd::default(),
            jobs: Jobs::default(),
        }
    }
}

/// When entities are judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// In the frame in which the entity, an ancestor or its geometry changed. This is ADR-192's SDK7 checker.
    #[default]
    EveryFrame,
    /// The outer rectangle and the ceiling at once, and the parcels from a queue. This is ADR-192's SDK6 checker.
    ///
    /// An entity keeps its verdict while it waits. Once the queue is empty, the verdicts are those of `EveryFrame`.
    Throttled {
        /// The time between turns at the queue.
        interval: Duration,
        /// How many entities each scene tests in a turn.
        budget: NonZeroUsize,
    },
}

impl Policy {
    /// Moves on the time `waited` since the last turn, and gives this frame's budget if the policy has one.
    pub(super) fn parcel_tests(self, waited: &mut Duration, dt: Duration) -> Option<usize> {
        let Self::Throttled { interval, budget } = self else { return None };
        *waited = waited.saturating_add(dt);
        if *waited < interval {
            return Some(0);
        }
        *waited = Duration::ZERO;
        Some(budget.get())
    }
}
