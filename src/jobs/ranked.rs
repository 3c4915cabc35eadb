//! Background tasks that run most urgent first, and that their owner may re-rank or cancel until they start.
//!
//! The tasks wait here. The background queue holds only a pump for each worker, which runs the best task and goes to
//! the back of that queue. So these tasks alternate with model loads, and neither kind starves the other.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::Background;

/// A short piece of work, which must not panic.
pub(crate) trait Task: Send + 'static {
    type Output: Send;

    fn run(self) -> Self::Output;
}

/// Dropping it cancels every task that has not begun.
pub(crate) struct Ranked<T: Task> {
    shared: Arc<Shared<T>>,
    /// Those added since the last revision.
    added: Vec<T>,
    finished: Receiver<T::Output>,
    /// Tasks that were neither cancelled nor collected.
    outstanding: usize,
}

struct Shared<T: Task> {
    queue: Mutex<Queue<T>>,
    finish: Sender<T::Output>,
}

struct Queue<T> {
    /// The most urgent is last.
    tasks: Vec<(f32, T)>,
    pumps: usize,
}

impl<T: Task> Ranked<T> {
    pub fn new() -> Self {
        let (finish, finished) = unbounded();
        let queue = Mutex::new(Queue { tasks: Vec::new(), pumps: 0 });
        Self { shared: Arc::new(Shared { queue, finish }), added: Vec::new(), finished, outstanding: 0 }
    }

    /// The task can start after the next revision.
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

    /// Gives each waiting task a new rank, of which the lowest runs first, or cancels it with `None`.
    ///
    /// It does nothing if a worker is at the queue: that worker may have lost its core, and a frame must not wait.
    pub fn revise(&mut self, background: &Background, mut rank: impl FnMut(&T) -> Option<f32>) {
        if self.outstanding == 0 {
            return;
        }
        let Ok(mut queue) = self.shared.queue.try_lock() else { return };
        queue.tasks.extend(self.added.drain(..).map(|task| (0.0, task)));
        let before = queue.tasks.len();
        queue.tasks.retain_mut(|(old, task)| rank(task).map(|new| *old = new).is_some());
        queue.tasks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        self.outstanding -= before - queue.tasks.len();

        let new_pumps = background.start_workers().min(queue.tasks.len()).saturating_sub(queue.pumps);
        queue.pumps += new_pumps;
        drop(queue);
        for _ in 0..new_pumps {
            let shared = self.shared.clone();
            background.spawn(move || shared.pump());
        }
    }

    /// Runs on this thread the task that has `place` more urgent ones before it, and says whether there was one.
    pub fn help(&self, place: usize) -> bool {
        let mut queue = self.shared.lock();
        let Some(index) = queue.tasks.len().checked_sub(place.saturating_add(1)) else { return false };
        let (_, task) = queue.tasks.remove(index);
        drop(queue);
        self.shared.finish.send(task.run()).is_ok()
    }

    pub fn poll(&mut self) -> Option<T::Output> {
        self.finished.try_recv().ok().inspect(|_| self.outstanding -= 1)
    }

    /// The next result, working for it meanwhile. `None` if no task is under way.
    pub fn wait(&mut self) -> Option<T::Output> {
        if self.outstanding == self.added.len() {
            return None;
        }
        if self.finished.is_empty() {
            self.help(0);
        }
        self.finished.recv().ok().inspect(|_| self.outstanding -= 1)
    }
}

impl<T: Task> Drop for Ranked<T> {
    fn drop(&mut self) {
        self.shared.lock().tasks.clear();
    }
}

impl<T: Task> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, Queue<T>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pump(&self) -> bool {
        let mut queue = self.lock();
        let Some((_, task)) = queue.tasks.pop() else {
            queue.pumps -= 1;
            return false;
        };
        drop(queue);
        self.finish.send(task.run()).is_ok()
    }
}
