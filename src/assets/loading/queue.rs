use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use async_task::Task;
use crossbeam_channel::{Receiver, Sender, unbounded};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::FileReader;
use super::executor::Executor;
use crate::assets::Files;
use crate::jobs::Background;

/// This also bounds how many requests an embedder's `Files` has to answer at once.
const MAX_IN_FLIGHT: usize = 64;
/// The frames before each retry. They are not seconds, so that a run in lockstep never sleeps.
const RETRY_DELAYS: [u64; 6] = [2, 8, 32, 128, 512, 2048];

/// The load panicked, most likely in the embedder's `Files`.
pub(crate) struct Panicked;

/// A load's key and its outcome.
type Finished<K, T> = (K, Result<T, Panicked>);

/// One scene's loads, each under a key. Dropping it cancels them.
///
/// A load whose read failed gives its result at once, and is then retried. It gives a second result only if a retry
/// gets through.
pub(crate) struct LoadQueue<K, T> {
    files: Arc<dyn Files>,
    /// It exists only while there are loads, so that a frame need not fetch it otherwise.
    state: Option<Box<State<K, T>>>,
}

struct State<K, T> {
    executor: Option<Arc<Executor>>,
    queued: BTreeMap<K, Load<T>>,
    running: BTreeMap<K, Running<T>>,
    /// Each with the frame of its retry.
    delayed: BTreeMap<K, (u64, Load<T>)>,
    frame: u64,
    /// No retry is due before this frame.
    next_retry: u64,
    /// Includes cancelled loads until they have ended, so that a stuck thread cannot make them pile up.
    in_flight: usize,
    last_id: u64,
    sender: Sender<Report<K, T>>,
    receiver: Receiver<Report<K, T>>,
}

struct Load<T> {
    make_future: Box<dyn Fn(Arc<FileReader>) -> BoxFuture<'static, T> + Send + Sync>,
    retries: usize,
}

struct Running<T> {
    id: u64,
    load: Load<T>,
    /// Dropping it cancels the future.
    _task: Task<()>,
}

struct Report<K, T> {
    key: K,
    id: u64,
    /// `None` if the load was cancelled.
    output: Option<Result<T, Panicked>>,
    should_retry: bool,
}

/// Sends a report when its load ends, whether that finished or was cancelled.
struct Reporter<K: Clone, T> {
    key: K,
    id: u64,
    output: Option<Result<T, Panicked>>,
    reader: Arc<FileReader>,
    sender: Sender<Report<K, T>>,
}

impl<K: Clone, T> Drop for Reporter<K, T> {
    fn drop(&mut self) {
        let (key, id, should_retry) = (self.key.clone(), self.id, self.reader.should_retry());
        // The queue may have been dropped.
        let _ = self.sender.send(Report { key, id, output: self.output.take(), should_retry });
    }
}

impl<K: Ord + Clone + Send + 'static, T: Send + 'static> LoadQueue<K, T> {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self { files, state: None }
    }

    pub fn files(&self) -> Arc<dyn Files> {
        self.files.clone()
    }

    /// Whether no load is queued, running or waiting for a retry.
    pub fn is_idle(&self) -> bool {
        self.state.as_ref().is_none_or(|it| it.queued.is_empty() && it.running.is_empty() && it.delayed.is_empty())
    }

    /// Queues a load, in place of any other for `key`. `load` is called again for each retry.
    pub fn request<F>(&mut self, key: K, load: impl Fn(Arc<FileReader>) -> F + Send + Sync + 'static)
    where
        F: Future<Output = T> + Send + 'static,
    {
        self.cancel(&key);
        let load = Load { make_future: Box::new(move |reader| load(reader).boxed()), retries: 0 };
        self.state.get_or_insert_with(|| Box::new(State::new())).queued.insert(key, load);
    }

    pub fn cancel<Q: Ord + ?Sized>(&mut self, key: &Q)
    where
        K: Borrow<Q>,
    {
        if let Some(state) = &mut self.state {
            state.queued.remove(key);
            state.running.remove(key);
            state.delayed.remove(key);
        }
    }

    /// Starts the loads and retries that are due. Call it once in each frame.
    pub fn start(&mut self, background: &Background) {
        if self.is_idle() {
            self.state.take_if(|state| state.in_flight == 0);
        }
        if let Some(state) = &mut self.state {
            state.advance_frame();
            state.start_queued(&self.files, background);
        }
    }

    /// A load that has finished, if there is one.
    pub fn poll(&mut self) -> Option<Finished<K, T>> {
        let state = self.state.as_mut()?;
        while state.in_flight > 0 {
            if let Some(finished) = state.accept(state.receiver.try_recv().ok()?) {
                return Some(finished);
            }
        }
        None
    }

    /// The next load to finish, or `None` if none is queued or running. It does not wait for a retry to become due.
    pub fn wait(&mut self, background: &Background) -> Option<Finished<K, T>> {
        let state = self.state.as_mut()?;
        while !state.queued.is_empty() || !state.running.is_empty() {
            state.start_queued(&self.files, background);
            if let Some(finished) = state.accept(background.receive(&state.receiver)?) {
                return Some(finished);
            }
        }
        None
    }
}

impl<K: Ord + Clone + Send + 'static, T: Send + 'static> State<K, T> {
    fn new() -> Self {
        let ((sender, receiver), (executor, queued, running, delayed)) = (unbounded(), Default::default());
        let (frame, next_retry, in_flight, last_id) = (0, u64::MAX, 0, 0);
        Self { executor, queued, running, delayed, frame, next_retry, in_flight, last_id, sender, receiver }
    }

    fn advance_frame(&mut self) {
        self.frame += 1;
        if self.frame >= self.next_retry {
            let due = self.delayed.extract_if(.., |_, (frame, _)| *frame <= self.frame);
            self.queued.extend(due.map(|(key, (_, load))| (key, load)));
            self.next_retry = self.delayed.values().map(|&(frame, _)| frame).min().unwrap_or(u64::MAX);
        }
    }

    fn start_queued(&mut self, files: &Arc<dyn Files>, background: &Background) {
        while self.in_flight < MAX_IN_FLIGHT
            && let Some((key, load)) = self.queued.pop_first()
        {
            self.in_flight += 1;
            self.last_id += 1;
            let executor = self.executor.get_or_insert_with(|| Arc::new(Executor::new(background)));
            let (id, reader) = (self.last_id, Arc::new(FileReader::new(files.clone(), executor.clone())));
            let reporter =
                Reporter { key: key.clone(), id, output: None, reader: reader.clone(), sender: self.sender.clone() };
            let future = run_and_report((load.make_future)(reader.clone()), reporter);
            let (runnable, task) = async_task::spawn(future, move |runnable| reader.schedule(runnable));
            runnable.schedule();
            self.running.insert(key, Running { id, load, _task: task });
        }
    }

    /// Returns nothing for a load that was cancelled, or for a retry that failed again.
    fn accept(&mut self, report: Report<K, T>) -> Option<Finished<K, T>> {
        self.in_flight -= 1;
        self.running.get(&report.key).filter(|running| running.id == report.id)?;
        let Running { mut load, .. } = self.running.remove(&report.key)?;
        let should_report = load.retries == 0 || !report.should_retry;
        if report.should_retry
            && let Some(delay) = RETRY_DELAYS.get(load.retries)
        {
            load.retries += 1;
            self.next_retry = self.next_retry.min(self.frame + delay);
            self.delayed.insert(report.key.clone(), (self.frame + delay, load));
        }
        report.output.filter(|_| should_report).map(|output| (report.key, output))
    }
}

impl<K, T> Drop for State<K, T> {
    fn drop(&mut self) {
        // Dropping a task schedules it once more, and with no workers nobody might ever run it.
        self.running.clear();
        if let Some(executor) = &self.executor {
            executor.clear();
        }
    }
}

async fn run_and_report<K: Clone, T>(future: BoxFuture<'static, T>, mut reporter: Reporter<K, T>) {
    // `Files` is the embedder's code, and its panic must not end a thread or leave the scene waiting.
    reporter.output = Some(AssertUnwindSafe(future).catch_unwind().await.map_err(|_| Panicked));
    drop(reporter);
}
