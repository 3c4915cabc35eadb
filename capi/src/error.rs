//! Status codes, their messages, and the guard that keeps panics from leaving the library.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use engine::input::InputError;
use engine::{CrdtError, EditError, FileError, LandError, ManifestError, PlayerError, TerrainError, WorldError};

/// `METES_OK`, or one of the `METES_ERROR_` codes. `metes_last_error` has the message.
pub type MetesStatus = u32;

/// The call succeeded.
pub const METES_OK: MetesStatus = 0;
/// A pointer that is needed is null.
pub const METES_ERROR_NULL: MetesStatus = 1;
/// A number is out of range, a pointer is misaligned, or a string is not UTF-8.
pub const METES_ERROR_ARGUMENT: MetesStatus = 2;
/// A handle is 0, or is of another kind.
pub const METES_ERROR_WRONG_HANDLE: MetesStatus = 3;
/// What a handle named is gone, or belongs to another world.
pub const METES_ERROR_STALE_HANDLE: MetesStatus = 4;
/// A buffer is too short. Its count says how long it must be, and no data is lost.
pub const METES_ERROR_SHORT_BUFFER: MetesStatus = 5;
/// There is no such entity or component.
pub const METES_ERROR_NOT_FOUND: MetesStatus = 6;
/// A file or a folder could not be read, or a terrain's file could not be used.
pub const METES_ERROR_FILE: MetesStatus = 7;
/// CRDT bytes, a component or a `scene.json` is malformed, or is over a limit.
pub const METES_ERROR_MALFORMED: MetesStatus = 8;
/// The world's state does not allow it, as when a parcel is taken or an entity has been deleted.
pub const METES_ERROR_REFUSED: MetesStatus = 9;
/// The step ran, but some `MetesSceneFrame` has an error in its `status`.
pub const METES_ERROR_IN_SCENE: MetesStatus = 10;
/// A world was used from inside a file callback.
pub const METES_ERROR_IN_CALLBACK: MetesStatus = 11;
/// Metes has a bug. If the call was changing a world, that world can now only be destroyed.
pub const METES_ERROR_PANIC: MetesStatus = 12;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// It is boxed, so that a `Result` fits in registers.
#[derive(Debug)]
pub(crate) struct Error(Box<(MetesStatus, String)>);

impl Error {
    #[cold]
    pub(crate) fn new(status: MetesStatus, message: impl Display) -> Self {
        Self(Box::new((status, message.to_string())))
    }

    /// For an argument that is out of range.
    #[cold]
    pub(crate) fn bad_value(name: &str, value: impl Display, rule: &str) -> Self {
        Self::new(METES_ERROR_ARGUMENT, format_args!("`{name}` is {value}, and must be {rule}"))
    }

    /// Says which item of an array the error is about.
    #[cold]
    pub(crate) fn in_item(self, array: &str, index: usize) -> Self {
        Self::new(self.status(), format_args!("{array}[{index}]: {}", self.message()))
    }

    pub(crate) fn status(&self) -> MetesStatus {
        self.0.0
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.1
    }
}

macro_rules! statuses {
    ($($source:ty { $($cause:pat => $status:expr),* $(,)? })*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::new(match &error { $($cause => $status),* }, error)
            }
        }
    )*};
}

statuses! {
    CrdtError { _ => METES_ERROR_MALFORMED }
    FileError { _ => METES_ERROR_FILE }
    LandError { _ => METES_ERROR_ARGUMENT }
    ManifestError { ManifestError::File(_) => METES_ERROR_FILE, _ => METES_ERROR_MALFORMED }
    EditError { EditError::Component(_) => METES_ERROR_MALFORMED, _ => METES_ERROR_REFUSED }
    InputError {
        InputError::NoOption { .. } | InputError::TextTooLong => METES_ERROR_ARGUMENT,
        _ => METES_ERROR_REFUSED,
    }
    PlayerError {
        PlayerError::Unknown(_) => METES_ERROR_STALE_HANDLE,
        PlayerError::BadPose | PlayerError::NoAddress | PlayerError::TooLarge { .. } => METES_ERROR_ARGUMENT,
        _ => METES_ERROR_REFUSED,
    }
    TerrainError {
        TerrainError::Setting { .. } => METES_ERROR_ARGUMENT,
        TerrainError::File { .. } => METES_ERROR_FILE,
        _ => METES_ERROR_REFUSED,
    }
    WorldError {
        WorldError::Land(_) | WorldError::Terrain(_) | WorldError::Player(_) => METES_ERROR_ARGUMENT,
        WorldError::Folder { .. } => METES_ERROR_FILE,
        WorldError::SavedState(_) => METES_ERROR_MALFORMED,
        _ => METES_ERROR_REFUSED,
    }
}

thread_local! {
    static LAST_ERROR: Cell<Option<CString>> = const { Cell::new(None) };
}

/// Runs the body of an exported function.
#[inline]
pub(crate) fn call(body: impl FnOnce() -> Result) -> MetesStatus {
    // A panic poisons the lock of a world that was being changed, so nothing reads it half done.
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => METES_OK,
        Ok(Err(error)) => record(&error),
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            record(&Error::new(
                METES_ERROR_PANIC,
                format_args!("Metes has a bug: {}", message.unwrap_or("it panicked")),
            ))
        }
    }
}

#[cold]
fn record(error: &Error) -> MetesStatus {
    // A message may quote a scene's text, and that may hold a NUL.
    let message = CString::new(error.message().replace('\0', "\\0")).ok();
    // A thread that is ending has nowhere to keep it.
    let _ = LAST_ERROR.try_with(|last| last.set(message));
    error.status()
}

/// The message of this thread's last failed call, or an empty string. It is valid until another call fails on this
/// thread.
#[unsafe(no_mangle)]
pub extern "C" fn metes_last_error() -> *const c_char {
    let pointer = LAST_ERROR.try_with(|last| {
        let message = last.take();
        let pointer = message.as_deref().map(|message| message.as_ptr());
        last.set(message);
        pointer
    });
    pointer.ok().flatten().unwrap_or(c"".as_ptr())
}
