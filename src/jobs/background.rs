use std::sync::OnceLock;
use std::thread;

use crossbeam_channel::{Receiver, Sender, unbounded};

/// A queue of jobs, and workers that start with the first job and end when the queue is dropped.
#[derive(Debug)]
pub(crate) struct Background {
    sender: Sender<Job>,
    receiver: Receiver<Job>,
    workers_wanted: usize,
    workers_started: OnceLock<usize>,
}

struct Job {
    turn: Box<dyn FnMut() -> bool + Send>,
    queue: Sender<Job>,
}

impl Job {
    fn take_turn(mut self) {
        if (self.turn)() {
            // Whoever runs a job holds a receiver, so this cannot fail.
            let _ = self.queue.clone().send(self);
        }
    }
}

impl Background {
    pub(super) fn new(workers: usize) -> Self {
        let (sender, receiver) = unbounded();
        Self { sender, receiver, workers_wanted: workers, workers_started: OnceLock::new() }
    }

    /// Queues a job, which must not panic. While `turn` says that there is more, it goes to the back of the queue.
    pub fn spawn(&self, turn: impl FnMut() -> bool + Send + 'static) {
        self.start_workers();
        let _ = self.sender.send(Job { turn: Box::new(turn), queue: self.sender.clone() });
    }

    /// Starts the workers if they have not started, and says how many there are.
    pub fn start_workers(&self) -> usize {
        *self.workers_started.get_or_init(|| (0..self.workers_wanted).filter(|&n| self.start_worker(n)).count())
    }

    /// How many jobs one scene may have at once, and still leave a worker for the others.
    pub fn fair_share(&self) -> usize {
        (self.workers_wanted / 2).max(1)
    }

    /// Gives a waiting job a turn on this thread, and says whether there was one.
    pub fn help(&self) -> bool {
        self.receiver.try_recv().map(Job::take_turn).is_ok()
    }

    /// Waits for what a job will send, and runs jobs meanwhile if nobody else does.
    pub fn receive<T>(&self, results: &Receiver<T>) -> Option<T> {
        while self.lacks_workers() && results.is_empty() {
            // Another world that shares the queue may be giving that job its turn.
            if !self.help() {
                thread::yield_now();
            }
        }
        results.recv().ok()
    }

    /// How many jobs wait for a turn.
    #[cfg(feature = "tracy")]
    pub fn queued(&self) -> usize {
        self.receiver.len()
    }

    /// Whether jobs run only when someone helps.
    pub fn lacks_workers(&self) -> bool {
        self.workers_started.get() == Some(&0)
    }

    fn start_worker(&self, number: usize) -> bool {
        let jobs = self.receiver.clone();
        let worker = thread::Builder::new().name(format!("metes-background-{number}"));
        let work = move || {
            // A woken worker must not take a frame's core. Only Linux gives each thread a niceness of its own.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(10);
            crate::profile::name_thread();
            jobs.iter().for_each(Job::take_turn);
        };
        worker.spawn(work).is_ok()
    }
}
