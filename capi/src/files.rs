//! A scene's files, by callback.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, mpsc};

use engine::assets::FileReply;
use engine::{FileError, FileErrorKind, Files, Folder, ScenePath};

use crate::error::{Error, METES_ERROR_IN_CALLBACK, MetesStatus, Result, call};
use crate::handles::{Kind, MetesRequest, Table};
use crate::pointers::{optional, output, slice, text};

/// Asks for one of a scene's files. Answer with `metes_request_send` or `metes_request_fail`, either in the callback or
/// later from any thread.
///
/// `path` is relative to the scene, has forward slashes, and is valid during the call. Match it in any letter case.
/// Several threads may call this at once. It must not throw, and cannot use any world.
pub type MetesFileCallback =
    Option<unsafe extern "C" fn(user_data: *mut c_void, path: *const c_char, request: MetesRequest)>;

type Contents = std::result::Result<Vec<u8>, FileError>;

static REQUESTS: Mutex<Table<Request>> = Mutex::new(Table::new(Kind::Request));

thread_local! {
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// The world's lock may be held by this thread, or by one that is waiting for this file.
#[inline]
pub(crate) fn refuse_in_callback() -> Result {
    if IS_IN_CALLBACK.get() {
        return Err(Error::new(METES_ERROR_IN_CALLBACK, "a world cannot be used from inside a file callback"));
    }
    Ok(())
}

fn requests() -> MutexGuard<'static, Table<Request>> {
    REQUESTS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Request {
    source: Arc<CallbackFiles>,
    path: ScenePath,
    reply: Reply,
}

enum Reply {
    ToLoader(FileReply),
    ToWaitingThread(mpsc::Sender<Contents>),
}

impl Request {
    fn answer(self, contents: std::result::Result<Vec<u8>, FileErrorKind>) {
        let contents = contents.map_err(|kind| self.path.error(kind));
        match self.reply {
            Reply::ToLoader(reply) => reply.send(contents),
            Reply::ToWaitingThread(sender) => drop(sender.send(contents)),
        }
    }
}

struct CallbackFiles {
    /// Each call holds the lock for reading, so taking the callback away waits for them all.
    callback: RwLock<MetesFileCallback>,
    user_data: usize,
}

/// The engine's side of a callback.
pub(crate) struct Source(Arc<CallbackFiles>);

/// Once this is dropped, the callback is not running and will not be called.
pub(crate) struct CallbackGuard(Arc<CallbackFiles>);

/// With no callback, every file is missing.
pub(crate) fn from_callback(callback: MetesFileCallback, user_data: *mut c_void) -> (Source, CallbackGuard) {
    let files = Arc::new(CallbackFiles { callback: RwLock::new(callback), user_data: user_data.expose_provenance() });
    (Source(files.clone()), CallbackGuard(files))
}

impl Source {
    fn ask(&self, path: &ScenePath, reply: Reply) {
        let request = Request { source: self.0.clone(), path: path.clone(), reply };
        let callback = self.0.callback.read().unwrap_or_else(PoisonError::into_inner);
        // No file has a NUL in its name.
        let (Some(callback), Ok(path)) = (*callback, CString::new(path.as_str())) else {
            return request.answer(Err(FileErrorKind::Missing));
        };
        let handle = requests().insert(request);
        IS_IN_CALLBACK.set(true);
        // SAFETY: the caller keeps the callback valid until its guard is dropped, and that waits for the lock held
        // here.
        unsafe { callback(std::ptr::with_exposed_provenance_mut(self.0.user_data), path.as_ptr(), handle) };
        IS_IN_CALLBACK.set(false);
    }
}

impl Files for Source {
    fn read(&self, path: &ScenePath) -> Contents {
        let (sender, receiver) = mpsc::channel();
        self.ask(path, Reply::ToWaitingThread(sender));
        receiver.recv().unwrap_or_else(|_| Err(path.error(FileErrorKind::Missing)))
    }

    fn request(&self, path: &ScenePath, reply: FileReply) {
        self.ask(path, Reply::ToLoader(reply));
    }
}

impl Drop for CallbackGuard {
    fn drop(&mut self) {
        *self.0.callback.write().unwrap_or_else(PoisonError::into_inner) = None;
        let mut requests = requests();
        let unanswered = requests.iter().filter(|(_, request)| Arc::ptr_eq(&request.source, &self.0));
        for handle in unanswered.map(|(handle, _)| handle).collect::<Vec<_>>() {
            drop(requests.remove(handle));
        }
    }
}

/// Answers a request with the file's contents, which are copied. A request is stale once it has been answered, or its
/// scene has been removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_request_send(request: MetesRequest, bytes: *const u8, length: u32) -> MetesStatus {
    call(|| {
        let (bytes, limit) = (slice(bytes, length, "bytes")?, Folder::MAX_FILE_BYTES);
        let request = requests().remove(request)?;
        request.answer(if u64::from(length) > limit {
            Err(FileErrorKind::TooLarge { limit })
        } else {
            Ok(bytes.to_vec())
        });
        Ok(())
    })
}

/// Answers a request with a failure. A null `cause` means that there is no such file. Any other, such as "timed out",
/// is put in the error's message, and a model that failed in that way is asked for again later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_request_fail(request: MetesRequest, cause: *const c_char) -> MetesStatus {
    call(|| {
        let cause = optional(cause, "cause", text)?;
        let request = requests().remove(request)?;
        request.answer(Err(cause.map_or(FileErrorKind::Missing, |cause| FileErrorKind::Unreadable(cause.to_owned()))));
        Ok(())
    })
}

/// Gives 0 if nothing needs the file any more, so that its download can stop. Answer the request all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_request_is_wanted(request: MetesRequest, is_wanted: *mut u32) -> MetesStatus {
    call(|| {
        let is_cancelled = matches!(&requests().get(request)?.reply, Reply::ToLoader(reply) if reply.is_cancelled());
        output(is_wanted, "is_wanted").map(|is_wanted| is_wanted.set(u32::from(!is_cancelled)))
    })
}
