use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use async_task::Runnable;

use crate::jobs::{Background, Spawner, lock};

/// Reading pauses while this many loads wait for a worker, since each holds a file in memory.
const MAX_READ_AHEAD: usize = 2;

/// The kind of thread on which a load runs next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ThreadKind {
    Io,
    Worker,
}

/// Runs one scene's loads, on a limited number of threads of each kind.
pub(super) struct Executor {
    spawner: Spawner,
    max_threads: usize,
    /// Indexed by [`ThreadKind`].
    queues: Mutex<[Queue; 2]>,
}

#[derive(Default)]
struct Queue {
    loads: VecDeque<Runnable>,
    /// How many jobs are taking loads from this queue.
    consumers: usize,
}

impl Executor {
    pub fn new(background: &Background) -> Self {
        Self { spawner: background.spawner(), max_threads: background.fair_share(), queues: Mutex::default() }
    }

    /// Where a load calls `Files`. With no I/O threads, a whole load is one turn of a worker's job.
    pub fn io_thread(&self) -> ThreadKind {
        if self.spawner.has_io_threads() { ThreadKind::Io } else { ThreadKind::Worker }
    }

    pub fn schedule(self: &Arc<Self>, kind: ThreadKind, load: Runnable) {
        let mut queues = self.lock();
        queues[kind as usize].loads.push_back(load);
        self.add_consumer(&mut queues, kind);
    }

    /// Drops the loads that are waiting for a thread.
    pub fn clear(&self) {
        let loads = self.lock().each_mut().map(|queue| std::mem::take(&mut queue.loads));
        // Dropping a load may wake another, so the lock is released first.
        drop(loads);
    }

    fn add_consumer(self: &Arc<Self>, queues: &mut [Queue; 2], kind: ThreadKind) {
        if queues[kind as usize].consumers == self.max_threads || !can_run(queues, kind) {
            return;
        }
        queues[kind as usize].consumers += 1;
        let this = self.clone();
        match kind {
            ThreadKind::Io => self.spawner.spawn_io(move || while this.run_next(kind) {}),
            ThreadKind::Worker => self.spawner.spawn(move || this.run_next(kind)),
        }
    }

    /// Runs one load until it has to wait, and returns whether this consumer should run another.
    fn run_next(self: &Arc<Self>, kind: ThreadKind) -> bool {
        let mut queues = self.lock();
        if can_run(&queues, kind)
            && let Some(load) = queues[kind as usize].loads.pop_front()
        {
            if kind == ThreadKind::Worker {
                self.add_consumer(&mut queues, ThreadKind::Io);
            }
            drop(queues);
            load.run();
            queues = self.lock();
        }
        let has_more = can_run(&queues, kind);
        queues[kind as usize].consumers -= usize::from(!has_more);
        has_more
    }

    fn lock(&self) -> MutexGuard<'_, [Queue; 2]> {
        lock(&self.queues)
    }
}

fn can_run(queues: &[Queue; 2], kind: ThreadKind) -> bool {
    !queues[kind as usize].loads.is_empty()
        && (kind == ThreadKind::Worker || queues[ThreadKind::Worker as usize].loads.len() < MAX_READ_AHEAD)
}
