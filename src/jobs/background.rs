use std::sync::OnceLock;
use std::thread;

use crossbeam_channel::{Receiver, Sender, unbounded};

type Job = Box<dyn FnOnce() + Send>;

/// A queue of jobs, and workers that start with the first job and end when the queue is dropped.
#[derive(Debug)]
pub(crate) struct Background {
    sender: Sender<Job>,
    receiver: Receiver<Job>,
    workers_wanted: usize,
    workers_started: OnceLock<usize>,
}

impl Background {
    pub(super) fn new(workers: usize) -> Self {
        let (sender, receiver) = unbounded();
        Self { sender, receiver, workers_wanted: workers, workers_started: OnceLock::new() }
    }

    /// Queues `job`, which must not panic.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        self.workers_started.get_or_init(|| (0..self.workers_wanted).filter(|&n| self.start_worker(n)).count());
        self.sender.send(Box::new(job)).expect("the queue holds a receiver");
    }

    /// Runs a waiting job on this thread, and says whether there was one.
    pub fn help(&self) -> bool {
        self.receiver.try_recv().map(|job| job()).is_ok()
    }

    /// Whether jobs run only when someone helps.
    pub fn lacks_workers(&self) -> bool {
        self.workers_started.get() == Some(&0)
    }

    fn start_worker(&self, number: usize) -> bool {
        let jobs = self.receiver.clone();
        let worker = thread::Builder::new().name(format!("metes-background-{number}"));
        worker.spawn(move || jobs.iter().for_each(|job| job())).is_ok()
    }
}
