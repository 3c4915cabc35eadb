use std::fmt;

use unicode_normalization::UnicodeNormalization;

use super::error::shortened;
use super::{FileError, FileErrorKind};

pub(super) const MAX_PATH_BYTES: usize = 4096;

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
                // This is a drive letter or a URL's scheme.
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

    /// Resolves a path that is relative to this file's folder.
    pub(crate) fn sibling(&self, relative: &str) -> Result<Self, FileError> {
        if relative.contains("://") {
            return Self::new(relative);
        }
        Self::new(&format!("{}{relative}", &self.0[..self.0.rfind('/').map_or(0, |slash| slash + 1)]))
    }

    /// The spelling that all equivalent paths share.
    pub(super) fn folded(&self) -> Self {
        Self(fold(&self.0))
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

/// Lowers the case, and composes accents: macOS may store "é" as two code points where a text editor writes one.
pub(super) fn fold(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}
