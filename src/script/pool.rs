//! The threads that run ticks. One that cannot be interrupted is abandoned and replaced.

use std::io;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::thread::ThreadHandle;
use super::vm::{STACK_BYTES, Vm};
use crate::profile::{self, zone};

/// One run of one scene's code.
pub(crate) type RunId = u64;

pub(crate) enum Job {
    Tick {
        run: RunId,
        vm: Box<Vm>,
        dt: f64,
    },
    /// Freeing a runtime takes too long for the frame's thread.
    Discard(Box<Vm>),
}

pub(crate) struct Finished {
    pub run: RunId,
    pub vm: Box<Vm>,
    pub time: Duration,
}

pub(crate) struct Pool {
    jobs: (Sender<Job>, Receiver<Job>),
    finished: (Sender<Finished>, Receiver<Finished>),
}

impl Pool {
    pub fn new(threads: usize) -> io::Result<Self> {
        let pool = Self { jobs: unbounded(), finished: unbounded() };
        (0..threads).try_for_each(|_| pool.add_worker()).map(|()| pool)
    }

    /// The thread is never joined. It ends with the pool, or when it finds that it has been replaced.
    pub fn add_worker(&self) -> io::Result<()> {
        let (jobs, finished) = (self.jobs.1.clone(), self.finished.0.clone());
        // Twice the limit, since QuickJS checks its depth only now and then.
        let worker = thread::Builder::new().name("metes-script".to_owned()).stack_size(2 * STACK_BYTES);
        worker.spawn(move || work(&jobs, &finished)).map(drop)
    }

    pub fn send(&self, job: Job) {
        // The pool holds a receiver, so this cannot fail.
        let _ = self.jobs.0.send(job);
    }

    pub fn finished(&self) -> &Receiver<Finished> {
        &self.finished.1
    }
}

fn work(jobs: &Receiver<Job>, finished: &Sender<Finished>) {
    profile::name_thread();
    let thread = ThreadHandle::current();
    for job in jobs {
        match job {
            Job::Discard(vm) => {
                zone!("job: free script");
                drop(vm);
            }
            Job::Tick { run, mut vm, dt } => {
                zone!("job: script tick");
                let Some(time) = vm.tick(thread, dt) else { return };
                if finished.send(Finished { run, vm, time }).is_err() {
                    return;
                }
            }
        }
    }
}
