use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};

use super::background::set_up_thread;

/// How long a thread waits for a job before it ends, unless it is the only idle one.
const KEEP_ALIVE: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce() + Send>;

/// Threads for jobs that may block. One is always idle, so that no job waits for another.
///
/// The last idle thread starts the next when it takes a job, so a frame never pays for starting one.
#[derive(Clone, Debug)]
pub(super) struct IoThreads(Sender<Job>);

struct Shared {
    jobs: Receiver<Job>,
    idle: AtomicUsize,
}

impl IoThreads {
    /// `None` if the system refuses to start a thread.
    pub fn start() -> Option<Self> {
        let (sender, jobs) = unbounded();
        Arc::new(Shared { jobs, idle: AtomicUsize::new(0) }).start_thread(set_up_thread).then_some(Self(sender))
    }

    /// The job must not panic.
    pub fn spawn(&self, job: Job) {
        // A thread holds the receiver for as long as any sender exists.
        let _ = self.0.send(job);
    }
}

impl Shared {
    fn start_thread(self: &Arc<Self>, set_up: fn()) -> bool {
        self.idle.fetch_add(1, Ordering::Relaxed);
        let shared = self.clone();
        let thread = thread::Builder::new().name("metes-io".to_owned()).spawn(move || {
            set_up();
            shared.run_jobs();
        });
        thread.inspect_err(|_| _ = self.idle.fetch_sub(1, Ordering::Relaxed)).is_ok()
    }

    fn run_jobs(self: &Arc<Self>) {
        loop {
            match self.jobs.recv_timeout(KEEP_ALIVE) {
                Ok(job) => {
                    if self.idle.fetch_sub(1, Ordering::Relaxed) == 1 {
                        // The new thread inherits this one's priority.
                        self.start_thread(crate::profile::name_thread);
                    }
                    job();
                    self.idle.fetch_add(1, Ordering::Relaxed);
                }
                Err(RecvTimeoutError::Timeout) => {
                    let leave = |idle| (idle > 1).then(|| idle - 1);
                    if self.idle.try_update(Ordering::Relaxed, Ordering::Relaxed, leave).is_ok() {
                        return;
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }
}
