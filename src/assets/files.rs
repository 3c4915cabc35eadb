use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, io};

const MAX_PATH_BYTES: usize = 4096;

/// A path that stays within a scene: relative, with forward slashes, and with no `.` or `..` left in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScenePath(String);

impl ScenePath {
    /// Reads a path as a scene writes it, with either kind of slash. A leading slash means the scene's folder.
    pub fn new(text: &str) -> Result<Self, FileError> {
        let refuse = |kind| FileError { path: shortened(text), kind };
        if text.len() > MAX_PATH_BYTES {
            return Err(refuse(FileErrorKind::PathTooLong));
        }
        let mut names = Vec::new();
        for name in text.split(['/', '\\']) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop().ok_or_else(|| refuse(FileErrorKind::OutsideScene))?),
                // A drive or a URL's scheme.
                _ if names.is_empty() && name.ends_with(':') => return Err(refuse(FileErrorKind::OutsideScene)),
                _ => names.push(name),
            }
        }
        Ok(Self(names.join("/")))
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What `relative` means in the file at this path.
    pub(crate) fn sibling(&self, relative: &str) -> Result<Self, FileError> {
        if relative.contains("://") {
            return Self::new(relative);
        }
        Self::new(&format!("{}{relative}", &self.0[..self.0.rfind('/').map_or(0, |slash| slash + 1)]))
    }

    /// An error about this file.
    pub fn error(&self, kind: impl Into<FileErrorKind>) -> FileError {
        FileError { path: self.0.clone(), kind: kind.into() }
    }
}

impl fmt::Display for ScenePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A note for the scene's author, if Metes finds a file by this `src` and the official client would not.
///
/// That client looks the whole string up among the scene's files, and ignores only letter case.
pub fn src_note(src: &str) -> Option<String> {
    let path = ScenePath::new(src).ok().filter(|path| path.0 != src && !path.0.is_empty())?;
    Some(format!("the official client will not find it by this spelling: write \"{}\"", shortened(&path.0)))
}

/// Where a scene's files come from: a [`Folder`](crate::Folder), [`MemoryFiles`], or a client's content server.
///
/// Models are read on background threads, so both methods may block.
pub trait Files: Send + Sync {
    /// The one true name of the file that `path` means, in whatever letter case. Files load once for each true name.
    ///
    /// By default it is `path` itself, so a file that a scene spells in two ways loads twice.
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        Ok(path.clone())
    }

    /// The contents of the file that `path` means.
    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError>;

    /// The path of each of the scene's files, in order. A scene's code can ask for this list. By default it is empty.
    fn list(&self) -> Vec<ScenePath> {
        Vec::new()
    }
}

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
    #[error("it could mean {0} or {1}, which differ only in letter case")]
    Ambiguous(ScenePath, ScenePath),
    #[error("it is not a regular file")]
    NotAFile,
    #[error("the path is over {MAX_PATH_BYTES} bytes long")]
    PathTooLong,
    #[error("it is over the limit of {} MiB", limit >> 20)]
    TooLarge { limit: u64 },
    #[error("it is not UTF-8 text, from byte {offset}: save it as UTF-8")]
    NotUtf8 { offset: usize },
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

/// Files held in memory. The default has none.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<ScenePath, Vec<u8>>);

impl MemoryFiles {
    /// Adds a file, in place of any whose path differs only in letter case.
    pub fn insert(&mut self, path: &str, contents: Vec<u8>) -> Result<(), FileError> {
        self.0.insert(ScenePath::new(&path.to_lowercase())?, contents);
        Ok(())
    }
}

impl Files for MemoryFiles {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        let name = ScenePath(path.0.to_lowercase());
        if self.0.contains_key(&name) { Ok(name) } else { Err(path.error(FileErrorKind::Missing)) }
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        Ok(self.0[&self.resolve(path)?].clone())
    }

    fn list(&self) -> Vec<ScenePath> {
        self.0.keys().cloned().collect()
    }
}

/// A file's contents as text, less any byte-order mark.
pub(crate) fn as_text(contents: &[u8]) -> Result<&str, FileErrorKind> {
    let text = str::from_utf8(contents).map_err(|error| FileErrorKind::NotUtf8 { offset: error.valid_up_to() })?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// As much of a scene's text as belongs in an error.
pub(super) fn shortened(path: &str) -> String {
    path.chars().take(256).collect()
}

/// Lets a world and a script host share one source.
impl<T: Files + ?Sized> Files for Arc<T> {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        T::resolve(self, path)
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        T::read(self, path)
    }

    fn list(&self) -> Vec<ScenePath> {
        T::list(self)
    }
}
