use std::io;

use super::ScenePath;
use super::path::MAX_PATH_BYTES;

/// Why a scene's file could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {kind}")]
pub struct FileError {
    /// The file, as the scene names it.
    pub path: String,
    /// What is wrong.
    pub kind: FileErrorKind,
}

/// What is wrong with a scene's file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum FileErrorKind {
    #[error("there is no such file")]
    Missing,
    #[error("it is outside the scene's folder")]
    OutsideScene,
    #[error("it could mean {0} or {1}, which differ only in letter case or in how accents are encoded")]
    Ambiguous(ScenePath, ScenePath),
    #[error("it is not a regular file")]
    NotAFile,
    #[error("the path is over {MAX_PATH_BYTES} bytes long")]
    PathTooLong,
    #[error("it is over the limit of {} MiB", limit >> 20)]
    TooLarge { limit: u64 },
    #[error("it is not UTF-8 text, from byte {offset}: save it as UTF-8")]
    NotUtf8 { offset: usize },
    /// Any other failure, such as a timeout. A model or a texture that fails in this way is tried again later.
    #[error("{0}")]
    Unreadable(String),
}

impl From<io::Error> for FileErrorKind {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// Why a model could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {kind}")]
pub struct ModelError {
    /// The model's file, as the scene names it.
    pub path: String,
    /// What is wrong.
    pub kind: ModelErrorKind,
}

impl ModelError {
    pub(crate) fn new(src: &str, kind: ModelErrorKind) -> Self {
        Self { path: shortened(src), kind }
    }
}

/// What is wrong with a model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum ModelErrorKind {
    #[error(transparent)]
    File(#[from] FileErrorKind),
    #[error("it needs {0}")]
    Buffer(#[from] FileError),
    #[error("{place}: {cause}")]
    Malformed { place: String, cause: String },
    #[error("it is compressed in a way that cannot be read: export it plain, or with Draco or meshopt")]
    Compressed,
    #[error("it requires the extension {0}, which the official client does not support: export it without that")]
    UnsupportedExtension(String),
    #[error("it is compressed with {0}, and this build of Metes lacks the `decoders` feature")]
    NoDecoder(&'static str),
    #[error("it is a Git LFS pointer and not the model: run `git lfs pull`")]
    LfsPointer,
    #[error("it is over the limit of {limit} {what}")]
    OverLimit { what: &'static str, limit: usize },
    #[error("its render data was not kept: turn on `Settings::keeps_render_data`")]
    NoRenderData,
    #[error("the code that reads the scene's files panicked")]
    ReaderPanicked,
}

impl ModelErrorKind {
    pub(super) fn malformed(place: impl ToString, cause: impl ToString) -> Self {
        Self::Malformed { place: shortened(&place.to_string()), cause: shortened(&cause.to_string()) }
    }
}

/// As much of a scene's text as belongs in a message.
pub(crate) fn shortened(text: &str) -> String {
    text.chars().take(256).collect()
}
