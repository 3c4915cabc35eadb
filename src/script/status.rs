//! What a scene's runtime shares with the host, which can then read it even if the runtime never returns.
//!
//! A tick is charged its thread's processor time, so a paused process or a busy machine stops no scene. A thread that is
//! blocked in the embedder's code uses none, so the watchdog also charges for each interval in which it saw that.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::call::Answer;
use super::notice_queue::NoticeQueue;
use super::thread::ThreadHandle;
use super::{Notice, Stop};
use crate::jobs::lock;

/// How often the watchdog looks at ticks while the host waits for them.
pub(crate) const WATCH_INTERVAL: Duration = Duration::from_millis(20);
/// How far past its allowance a tick may be charged before its thread is abandoned.
const GRACE: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(crate) struct VmStatus {
    stop: OnceLock<Stop>,
    tick: Mutex<Tick>,
    notices: Mutex<NoticeQueue>,
    /// The answers that the code has not been given yet.
    pub(super) answers: Mutex<Vec<Answer>>,
    pub(super) bytes_held: AtomicUsize,
}

#[derive(Debug, Default)]
enum Tick {
    #[default]
    Idle,
    Running(TickClock),
    Abandoned,
}

#[derive(Debug)]
struct TickClock {
    /// The thread is alive, since it must take the lock to end its tick.
    thread: ThreadHandle,
    cpu_time_before: Duration,
    started: Instant,
    allowance: Duration,
    /// Whether the thread is in the embedder's code.
    is_in_call: bool,
    /// When the watchdog last saw the present call.
    call_seen: Option<Instant>,
    blocked: Duration,
}

impl TickClock {
    fn charged(&self) -> Duration {
        self.thread.cpu_time().saturating_sub(self.cpu_time_before) + self.blocked
    }

    /// The wall clock is cheaper to read than processor time, and is never behind it.
    fn exceeds(&self, limit: Duration) -> bool {
        self.started.elapsed() > limit && self.charged() > limit
    }
}

impl VmStatus {
    /// Only the first cause is kept.
    pub fn stop(&self, cause: Stop) {
        self.stop.get_or_init(|| cause);
    }

    pub fn stopped(&self) -> Option<&Stop> {
        self.stop.get()
    }

    /// Code that has been stopped reports nothing more, since its errors are then only the effect of the stop.
    pub fn notify(&self, notice: Notice) {
        if self.stopped().is_none() {
            let mut notices = lock(&self.notices);
            notices.push(notice);
            if notices.is_flooded() {
                self.stop(Stop::LogFlood);
            }
        }
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        lock(&self.notices).take()
    }

    pub fn memory(&self) -> usize {
        self.bytes_held.load(Ordering::Relaxed)
    }

    pub(super) fn begin_tick(&self, thread: ThreadHandle, allowance: Duration) {
        lock(&self.notices).begin_tick();
        *lock(&self.tick) = Tick::Running(TickClock {
            thread,
            started: Instant::now(),
            cpu_time_before: thread.cpu_time(),
            allowance,
            is_in_call: false,
            call_seen: None,
            blocked: Duration::ZERO,
        });
    }

    /// Gives the time that the tick is charged, or `None` if its thread has been abandoned.
    pub(super) fn end_tick(&self) -> Option<Duration> {
        match std::mem::take(&mut *lock(&self.tick)) {
            Tick::Running(clock) => Some(clock.charged()),
            Tick::Idle | Tick::Abandoned => None,
        }
    }

    /// Runs the embedder's code, which may block, so that the watchdog charges the tick for the wait.
    pub fn call_embedder<T>(&self, call: impl FnOnce() -> T) -> T {
        self.set_in_call(true);
        let result = call();
        self.set_in_call(false);
        result
    }

    fn set_in_call(&self, is_in_call: bool) {
        if let Tick::Running(clock) = &mut *lock(&self.tick) {
            (clock.is_in_call, clock.call_seen) = (is_in_call, None);
        }
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        matches!(&*lock(&self.tick), Tick::Running(clock) if clock.exceeds(clock.allowance))
    }

    /// The watchdog. It gives up on a tick that is far past its allowance, and says whether it did.
    pub fn abandon_if_stuck(&self) -> bool {
        let mut tick = lock(&self.tick);
        let Tick::Running(clock) = &mut *tick else { return false };
        if clock.is_in_call
            && let Some(seen) = clock.call_seen.replace(Instant::now())
        {
            // A longer gap may be a pause of the whole process.
            clock.blocked += seen.elapsed().min(2 * WATCH_INTERVAL);
        }
        if !clock.exceeds(clock.allowance.saturating_add(GRACE)) {
            return false;
        }
        clock.thread.deprioritize();
        *tick = Tick::Abandoned;
        true
    }
}
