//! The threads that run ticks. One that cannot be interrupted is left behind and replaced.

use std::io;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::vm::{STACK_BYTES, Vm};
use crate::profile::{self, zone};

/// Which run of which scene's code a tick belongs to.
pub(super) type Ticket = u64;

pub(super) enum Job {
    Tick {
        ticket: Ticket,
        vm: Box<Vm>,
        dt: f64,
        batch: Option<Vec<u8>>,
    },
    /// Freeing a runtime takes too long for the frame's thread.
    Discard(Box<Vm>),
}

pub(super) struct Finished {
    pub ticket: Ticket,
    pub vm: Box<Vm>,
    pub took: Duration,
}

pub(super) struct Pool {
    jobs: (Sender<Job>, Receiver<Job>),
    finished: (Sender<Finished>, Receiver<Finished>),
}

impl Pool {
    pub fn new(threads: usize) -> io::Result<Self> {
        let pool = Self { jobs: unbounded(), finished: unbounded() };
        (0..threads).try_for_each(|_| pool.add_worker()).map(|()| pool)
    }

    /// It is never joined. It ends with the pool, or when it finds that it has been replaced.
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
    for job in jobs {
        match job {
            Job::Discard(vm) => {
                zone!("job: free script");
                drop(vm);
            }
            Job::Tick { ticket, mut vm, dt, batch } => {
                zone!("job: script tick");
                let started = Instant::now();
                if vm.vitals().stopped().is_none() {
                    vm.tick(dt, batch.as_deref());
                }
                if !vm.vitals().end_tick() || finished.send(Finished { ticket, vm, took: started.elapsed() }).is_err() {
                    return;
                }
            }
        }
    }
}
