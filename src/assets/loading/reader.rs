use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use async_task::Runnable;
use futures_channel::oneshot;

use super::executor::{Executor, ThreadKind};
use crate::assets::{FileError, FileErrorKind, FileReply, Files, ScenePath};

/// One load's access to its scene's files.
pub(crate) struct FileReader {
    files: Arc<dyn Files>,
    executor: Arc<Executor>,
    is_on_io_thread: AtomicBool,
    should_retry: AtomicBool,
}

impl FileReader {
    pub(super) fn new(files: Arc<dyn Files>, executor: Arc<Executor>) -> Self {
        let is_on_io_thread = AtomicBool::new(executor.io_thread() == ThreadKind::Io);
        Self { files, executor, is_on_io_thread, should_retry: AtomicBool::new(false) }
    }

    pub async fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        self.move_to(self.executor.io_thread()).await;
        self.files.resolve(path).inspect_err(|error| self.note_failure(error))
    }

    /// The load continues on a worker.
    pub async fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        self.move_to(self.executor.io_thread()).await;
        let (sender, receiver) = oneshot::channel();
        self.files.request(path, FileReply(sender));
        self.move_to_worker().await;
        let unanswered = |_| Err(path.error(FileErrorKind::Unreadable("its request was never answered".to_owned())));
        receiver.await.unwrap_or_else(unanswered).inspect_err(|error| self.note_failure(error))
    }

    /// A load starts on an I/O thread, and must leave it before any heavy work.
    pub async fn move_to_worker(&self) {
        self.move_to(ThreadKind::Worker).await;
    }

    /// Whether a read failed in a way that may pass.
    pub fn should_retry(&self) -> bool {
        self.should_retry.load(Ordering::Relaxed)
    }

    pub(super) fn schedule(&self, load: Runnable) {
        self.executor.schedule(self.thread_kind(), load);
    }

    fn note_failure(&self, error: &FileError) {
        self.should_retry.fetch_or(matches!(error.kind, FileErrorKind::Unreadable(_)), Ordering::Relaxed);
    }

    fn thread_kind(&self) -> ThreadKind {
        if self.is_on_io_thread.load(Ordering::Relaxed) { ThreadKind::Io } else { ThreadKind::Worker }
    }

    fn move_to(&self, kind: ThreadKind) -> impl Future<Output = ()> {
        poll_fn(move |context| {
            if self.thread_kind() == kind {
                return Poll::Ready(());
            }
            self.is_on_io_thread.store(kind == ThreadKind::Io, Ordering::Relaxed);
            context.waker().wake_by_ref();
            Poll::Pending
        })
    }
}
