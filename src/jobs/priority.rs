//! A priority queue of background tasks. Its owner may reprioritise or cancel a task until it starts.
//!
//! The thread pool holds no tasks, only up to one runner job for each worker. A runner pops the most urgent task, runs
//! it, and is queued again. These tasks therefore alternate with the pool's other jobs, and neither kind starves.

use std::sync::{Arc, Mutex, MutexGuard};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::Background;
use super::lock;

/// A short piece of work, which must not panic.
pub(crate) trait Task: Send + 'static {
    type Output: Send;

    fn run(self) -> Self::Output;
}

/// Dropping the queue cancels every task that has not started.
pub(crate) struct PriorityQueue<T: Task> {
    shared: Arc<Shared<T>>,
    /// The tasks that were added since the last call of `reprioritise`.
    added: Vec<T>,
    results: Receiver<T::Output>,
    /// The number of tasks that have been neither cancelled nor collected.
    outstanding: usize,
}

struct Shared<T: Task> {
    pending: Mutex<Pending<T>>,
    results: Sender<T::Output>,
}

struct Pending<T> {
    /// Each task with its priority. The most urgent is last.
    tasks: Vec<(f32, T)>,
    runners: usize,
}

impl<T: Task> PriorityQueue<T> {
    pub fn new() -> Self {
        let (sender, results) = unbounded();
        let pending = Mutex::new(Pending { tasks: Vec::new(), runners: 0 });
        Self { shared: Arc::new(Shared { pending, results: sender }), added: Vec::new(), results, outstanding: 0 }
    }

    /// Adds a task, which can start after the next call of `reprioritise`.
    pub fn add(&mut self, task: T) {
        self.added.push(task);
        self.outstanding += 1;
    }

    pub fn outstanding(&self) -> usize {
        self.outstanding
    }

    pub fn waiting(&self) -> usize {
        self.shared.lock().tasks.len()
    }

    /// Gives each waiting task a new priority, of which the lowest runs first. `None` cancels the task.
    ///
    /// This does nothing if a worker holds the lock, because that worker may be preempted and a frame must not wait.
    pub fn reprioritise(&mut self, pool: &Background, mut priority: impl FnMut(&T) -> Option<f32>) {
        if self.outstanding == 0 {
            return;
        }
        let Ok(mut pending) = self.shared.pending.try_lock() else { return };
        pending.tasks.extend(self.added.drain(..).map(|task| (0.0, task)));
        let before = pending.tasks.len();
        pending.tasks.retain_mut(|(old, task)| priority(task).map(|new| *old = new).is_some());
        pending.tasks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        self.outstanding -= before - pending.tasks.len();

        let new_runners = pool.start_workers().min(pending.tasks.len()).saturating_sub(pending.runners);
        pending.runners += new_runners;
        drop(pending);
        for _ in 0..new_runners {
            let shared = self.shared.clone();
            pool.spawn(move || shared.run_most_urgent());
        }
    }

    /// Runs a waiting task on this thread, where position 0 is the most urgent. Returns whether there was one.
    pub fn run_at(&self, position: usize) -> bool {
        let mut pending = self.shared.lock();
        let Some(index) = pending.tasks.len().checked_sub(position.saturating_add(1)) else { return false };
        let (_, task) = pending.tasks.remove(index);
        drop(pending);
        self.shared.results.send(task.run()).is_ok()
    }

    pub fn poll(&mut self) -> Option<T::Output> {
        self.results.try_recv().ok().inspect(|_| self.outstanding -= 1)
    }

    /// Waits for the next result, and runs a task itself if none is ready. Returns `None` if no task can finish.
    pub fn wait(&mut self) -> Option<T::Output> {
        if self.outstanding == self.added.len() {
            return None;
        }
        if self.results.is_empty() {
            self.run_at(0);
        }
        self.results.recv().ok().inspect(|_| self.outstanding -= 1)
    }
}

impl<T: Task> Drop for PriorityQueue<T> {
    fn drop(&mut self) {
        self.shared.lock().tasks.clear();
    }
}

impl<T: Task> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, Pending<T>> {
        lock(&self.pending)
    }

    /// Returns whether the runner should be queued again.
    fn run_most_urgent(&self) -> bool {
        let mut pending = self.lock();
        let Some((_, task)) = pending.tasks.pop() else {
            pending.runners -= 1;
            return false;
        };
        drop(pending);
        self.results.send(task.run()).is_ok()
    }
}
