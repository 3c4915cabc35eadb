use std::sync::OnceLock;
use std::thread;

use crossbeam_channel::{Receiver, Sender, unbounded};

/// A thread pool with a FIFO queue. Its workers start with the first job, and exit when the pool is dropped.
#[derive(Debug)]
pub(crate) struct Background {
    /// The workers are named `metes-NAME-N`.
    name: &'static str,
    sender: Sender<Job>,
    receiver: Receiver<Job>,
    workers_wanted: usize,
    workers_started: OnceLock<usize>,
}

struct Job {
    step: Box<dyn FnMut() -> bool + Send>,
    queue: Sender<Job>,
}

impl Job {
    fn run(mut self) {
        if (self.step)() {
            // Whoever runs a job holds a receiver, so this cannot fail.
            let _ = self.queue.clone().send(self);
        }
    }
}

impl Background {
    pub(super) fn new(name: &'static str, workers: usize) -> Self {
        let (sender, receiver) = unbounded();
        Self { name, sender, receiver, workers_wanted: workers, workers_started: OnceLock::new() }
    }

    /// Queues a job, which must not panic. As long as `step` returns true, the job goes to the back of the queue.
    pub fn spawn(&self, step: impl FnMut() -> bool + Send + 'static) {
        self.start_workers();
        let _ = self.sender.send(Job { step: Box::new(step), queue: self.sender.clone() });
    }

    /// Starts the workers if they have not started, and returns how many there are.
    pub fn start_workers(&self) -> usize {
        *self.workers_started.get_or_init(|| (0..self.workers_wanted).filter(|&n| self.start_worker(n)).count())
    }

    /// How many jobs one scene may have at once, and still leave a worker for the others.
    pub fn fair_share(&self) -> usize {
        (self.workers_wanted / 2).max(1)
    }

    /// Runs one step of a waiting job on this thread, and returns whether there was one.
    pub fn help(&self) -> bool {
        self.receiver.try_recv().map(Job::run).is_ok()
    }

    /// Waits for a job's result. If the pool has no workers, this thread runs the jobs.
    pub fn receive<T>(&self, results: &Receiver<T>) -> Option<T> {
        while self.lacks_workers() && results.is_empty() {
            // Another world that shares the queue may be running that job.
            if !self.help() {
                thread::yield_now();
            }
        }
        results.recv().ok()
    }

    /// How many jobs are waiting.
    #[cfg(feature = "tracy")]
    pub fn queued(&self) -> usize {
        self.receiver.len()
    }

    /// Whether the pool has no workers, so that jobs run only through `help`.
    pub fn lacks_workers(&self) -> bool {
        *self.workers_started.get().unwrap_or(&self.workers_wanted) == 0
    }

    fn start_worker(&self, number: usize) -> bool {
        let jobs = self.receiver.clone();
        let worker = thread::Builder::new().name(format!("metes-{}-{number}", self.name));
        let work = move || {
            // A woken worker must not take a frame's core. Only Linux gives each thread a niceness of its own.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(10);
            crate::profile::name_thread();
            jobs.iter().for_each(Job::run);
        };
        worker.spawn(work).is_ok()
    }
}
