//! Fork-join jobs for the frame, and background threads for work that the frame must not wait for.

mod background;
mod chunk;
mod io_threads;
mod priority;

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::{FnContext, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

pub(crate) use background::{Background, Spawner};
pub(crate) use chunk::Divisible;
pub(crate) use priority::{PriorityQueue, Task};

use crate::profile::{self, zone};

/// Ignores poisoning, so that one thread's panic does not spread. The data must be valid wherever a holder can panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The threads that a world runs on. Clones share them.
///
/// The default runs frames on rayon's current pool. Results never depend on the choice.
#[derive(Clone, Debug)]
pub struct Jobs {
    frame: FrameThreads,
    background: Arc<Background>,
}

#[derive(Clone, Debug)]
enum FrameThreads {
    Caller,
    CurrentPool,
    Pool(Arc<ThreadPool>),
}

impl Jobs {
    /// Runs frames on `threads` threads. With one, that is the caller's. Background work has threads of its own.
    pub fn with_threads(threads: NonZeroUsize) -> Result<Self, ThreadPoolBuildError> {
        if threads.get() == 1 {
            return Ok(Self::new(FrameThreads::Caller, 1));
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads.get()).thread_name(|n| format!("metes-frame-{n}"));
        Ok(Self::with_pool(Arc::new(pool.start_handler(|_| profile::name_thread()).build()?)))
    }

    /// Runs frames on the embedder's pool. Background work has threads of its own, so it never blocks the pool.
    pub fn with_pool(pool: Arc<ThreadPool>) -> Self {
        let threads = pool.current_num_threads();
        Self::new(FrameThreads::Pool(pool), threads)
    }

    /// Starts no thread at all. Each step then ends by loading one model and making a few terrain meshes, if any wait.
    pub fn single_threaded() -> Self {
        Self::new(FrameThreads::Caller, 0)
    }

    /// Keeps the frame's threads, and uses `threads` new ones to parse models and build terrain meshes.
    #[must_use]
    pub fn with_background_threads(self, threads: usize) -> Self {
        Self::with_workers(self.frame, threads)
    }

    fn new(frame: FrameThreads, cores: usize) -> Self {
        // Half the cores leaves room for the frame. With at least two, one large model blocks no other scene.
        let workers = if cores == 0 { 0 } else { cores.div_ceil(2).max(2) };
        Self::with_workers(frame, workers)
    }

    fn with_workers(frame: FrameThreads, workers: usize) -> Self {
        Self { frame, background: Arc::new(Background::new(workers)) }
    }

    /// How many threads share a frame.
    pub fn threads(&self) -> usize {
        match &self.frame {
            FrameThreads::Caller => 1,
            FrameThreads::CurrentPool => rayon::current_num_threads(),
            FrameThreads::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// Runs `work` inside the frame's pool. Steps made from there skip the hand-over from the calling thread.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.frame {
            FrameThreads::Caller => work(),
            FrameThreads::CurrentPool => rayon::scope(|_| work()),
            FrameThreads::Pool(pool) => pool.install(work),
        }
    }

    pub(crate) fn join<A: Send, B: Send>(&self, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        match &self.frame {
            FrameThreads::Caller => (a(), b()),
            FrameThreads::CurrentPool => fork(a, b),
            FrameThreads::Pool(pool) => pool.install(|| fork(a, b)),
        }
    }

    /// Whether another worker may be idle. If this worker still has unstolen jobs, none is.
    pub(crate) fn may_have_idle_threads(&self) -> bool {
        self.threads() > 1 && rayon_core::current_thread_has_pending_tasks() != Some(true)
    }

    pub(crate) fn background(&self) -> &Background {
        &self.background
    }
}

/// Gives a stolen job its own profiler zone. Without one, the thread that stole it would look idle.
fn fork<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    let second = |_context: FnContext| {
        zone!("job: stolen", if _context.migrated());
        b()
    };
    rayon::join_context(|_| a(), second)
}

impl Default for Jobs {
    fn default() -> Self {
        Self::new(FrameThreads::CurrentPool, std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }
}
