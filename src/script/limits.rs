//! What one scene's code may use, and the switch that stops it.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use super::{Notice, Stop};

/// How long past its deadline a tick may be before its thread is given up for lost.
const GRACE: Duration = Duration::from_millis(250);
/// What a message batch or a log entry costs beside its bytes, so that many empty ones are a flood too.
const OVERHEAD: usize = 128;

/// An allowance that refills with each tick, so that a burst is allowed and a steady flood is not.
#[derive(Debug)]
pub(super) struct Bucket {
    left: usize,
    capacity: usize,
    refill: usize,
}

impl Bucket {
    pub fn for_messages() -> Self {
        Self::new(32 << 20, 2 << 20)
    }

    pub fn for_logs() -> Self {
        Self::new(16 << 20, 128 << 10)
    }

    /// In microseconds.
    pub fn for_time(tick_time: Duration) -> Self {
        let capacity = usize::try_from(tick_time.as_micros()).unwrap_or(usize::MAX);
        Self::new(capacity, capacity / 8)
    }

    fn new(capacity: usize, refill: usize) -> Self {
        Self { left: capacity, capacity, refill }
    }

    /// Gives what there then is.
    pub fn refill(&mut self) -> usize {
        self.left = self.left.saturating_add(self.refill).min(self.capacity);
        self.left
    }

    /// Says whether there was enough.
    pub fn spend(&mut self, amount: usize) -> bool {
        let cost = amount.saturating_add(OVERHEAD);
        std::mem::replace(&mut self.left, 0).checked_sub(cost).inspect(|&left| self.left = left).is_some()
    }
}

/// What a scene's runtime shares with the host, which can then read it even if the runtime never returns.
#[derive(Debug, Default)]
pub(super) struct Vitals {
    stop: OnceLock<Stop>,
    tick: Mutex<Tick>,
    notices: Mutex<Vec<Notice>>,
    pub bytes_held: AtomicUsize,
}

#[derive(Clone, Copy, Debug, Default)]
enum Tick {
    #[default]
    Idle,
    /// It has used up its allowance when [`time_charged`] is `spent_at`, which cannot be before `due`.
    Running {
        due: Instant,
        spent_at: Duration,
    },
    Abandoned,
}

thread_local! {
    static WAITED: Cell<Duration> = Cell::default();
}

/// The calling thread's processor time, and its waits on scenes' behalf.
pub(super) fn time_charged() -> Duration {
    ThreadTime::now().as_duration() + WAITED.get()
}

/// Charges `work` by the wall clock, since a thread that waits is lost to other scenes too.
pub(super) fn charge_wait<T>(work: impl FnOnce() -> T) -> T {
    let (wall, processor) = (Instant::now(), ThreadTime::now());
    let result = work();
    WAITED.set(WAITED.get() + wall.elapsed().saturating_sub(processor.elapsed()));
    result
}

/// No lock here is held across code that can panic.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Vitals {
    /// Only the first cause is kept.
    pub fn stop(&self, cause: Stop) {
        self.stop.get_or_init(|| cause);
    }

    pub fn stopped(&self) -> Option<&Stop> {
        self.stop.get()
    }

    pub fn tell(&self, notice: Notice) {
        lock(&self.notices).push(notice);
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut lock(&self.notices))
    }

    pub fn memory(&self) -> usize {
        self.bytes_held.load(Ordering::Relaxed)
    }

    pub fn begin_tick(&self, allowance: Duration) {
        *lock(&self.tick) = Tick::Running { due: Instant::now() + allowance, spent_at: time_charged() + allowance };
    }

    /// Says whether the host is still waiting for this thread.
    pub fn end_tick(&self) -> bool {
        !matches!(std::mem::take(&mut *lock(&self.tick)), Tick::Abandoned)
    }

    /// For the tick's own thread to ask. A scene is not charged for the time that others took of the processor.
    pub fn is_overdue(&self) -> bool {
        match &mut *lock(&self.tick) {
            Tick::Running { due, spent_at } if Instant::now() + GRACE > *due => {
                let left = spent_at.saturating_sub(time_charged());
                if !left.is_zero() {
                    *due = Instant::now() + left;
                }
                left.is_zero()
            }
            tick => matches!(tick, Tick::Abandoned),
        }
    }

    /// Gives up on a tick that is long overdue, and says whether it did.
    pub fn abandon_if_stuck(&self, now: Instant) -> bool {
        let mut tick = lock(&self.tick);
        let is_stuck = matches!(*tick, Tick::Running { due, .. } if now.saturating_duration_since(due) > GRACE);
        if is_stuck {
            *tick = Tick::Abandoned;
        }
        is_stuck
    }
}
