use std::sync::OnceLock;
use std::thread;

use crossbeam_channel::{Receiver, Sender, select_biased, unbounded};

use super::io_threads::IoThreads;

/// A thread pool with a FIFO queue. Its workers start with the first job, and exit when the pool is dropped.
#[derive(Debug)]
pub(crate) struct Background {
    sender: Sender<Job>,
    receiver: Receiver<Job>,
    workers_wanted: usize,
    workers_started: OnceLock<usize>,
    io_threads: OnceLock<Option<IoThreads>>,
}

/// Queues jobs from any thread. The threads that run them last at least as long as it does.
pub(crate) struct Spawner {
    queue: Sender<Job>,
    io_threads: Option<IoThreads>,
}

impl Spawner {
    /// As [`Background::spawn`].
    pub fn spawn(&self, step: impl FnMut() -> bool + Send + 'static) {
        Job::enqueue(&self.queue, Box::new(step));
    }

    /// Runs a job that may block on a thread of its own, if [there are any](Self::has_io_threads).
    pub fn spawn_io(&self, job: impl FnOnce() + Send + 'static) {
        if let Some(threads) = &self.io_threads {
            threads.spawn(Box::new(job));
        }
    }

    pub fn has_io_threads(&self) -> bool {
        self.io_threads.is_some()
    }
}

struct Job {
    step: Box<dyn FnMut() -> bool + Send>,
    queue: Sender<Job>,
}

impl Job {
    fn enqueue(queue: &Sender<Self>, step: Box<dyn FnMut() -> bool + Send>) {
        // This fails only if the queue is gone and had no workers, and then nobody waits for the job.
        let _ = queue.send(Self { step, queue: queue.clone() });
    }

    fn run(mut self) {
        if (self.step)() {
            Self::enqueue(&self.queue, self.step);
        }
    }
}

impl Background {
    pub(super) fn new(workers: usize) -> Self {
        let (sender, receiver) = unbounded();
        Self {
            sender,
            receiver,
            workers_wanted: workers,
            workers_started: OnceLock::new(),
            io_threads: OnceLock::new(),
        }
    }

    /// Queues a job, which must not panic. As long as `step` returns true, the job goes to the back of the queue.
    pub fn spawn(&self, step: impl FnMut() -> bool + Send + 'static) {
        self.start_workers();
        Job::enqueue(&self.sender, Box::new(step));
    }

    /// Starts the threads if they have not started. With no workers there are no I/O threads either.
    pub fn spawner(&self) -> Spawner {
        let io_threads = self.io_threads.get_or_init(|| (self.start_workers() > 0).then(IoThreads::start).flatten());
        Spawner { queue: self.sender.clone(), io_threads: io_threads.clone() }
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
        while self.lacks_workers() {
            select_biased! {
                recv(results) -> result => return result.ok(),
                recv(self.receiver) -> job => job.ok()?.run(),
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
        let worker = thread::Builder::new().name(format!("metes-background-{number}"));
        let work = move || {
            set_up_thread();
            jobs.iter().for_each(Job::run);
        };
        worker.spawn(work).is_ok()
    }
}

/// Names a background thread for the profiler, and lowers its priority so that it does not take a frame's core.
pub(super) fn set_up_thread() {
    // Only Linux gives each thread a niceness of its own.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
    crate::profile::name_thread();
}
