use std::collections::BTreeMap;
use std::sync::Arc;

use futures_channel::oneshot;

use super::{FileError, FileErrorKind, ScenePath};

/// Where a scene's files come from: a [`Folder`](crate::Folder), [`MemoryFiles`], or a client's content server.
///
/// Every method may block. Models and textures are read on threads that do nothing else, so a slow file delays only
/// its own scene.
pub trait Files: Send + Sync {
    /// The canonical path of the file that `path` means, in whatever letter case. A file is read once for each
    /// canonical path.
    ///
    /// By default it is `path` itself, so a file that a scene spells in two ways is read twice.
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        Ok(path.clone())
    }

    /// The contents of the file that `path` means.
    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError>;

    /// Asks for the contents of a model, a buffer or a texture. By default it answers with [`read`](Self::read).
    ///
    /// To answer without blocking a thread, keep `reply`, return, and call [`FileReply::send`] when the file arrives.
    fn request(&self, path: &ScenePath, reply: FileReply) {
        reply.send(self.read(path));
    }

    /// The path of each of the scene's files, in order. A scene's code can ask for this list. By default it is empty.
    fn list(&self) -> Vec<ScenePath> {
        Vec::new()
    }
}

/// The means to answer one [`Files::request`], from any thread. Dropping it counts as a failed read.
#[derive(Debug)]
pub struct FileReply(pub(super) oneshot::Sender<Result<Vec<u8>, FileError>>);

impl FileReply {
    /// Gives the file's contents, or the reason why they could not be read.
    pub fn send(self, contents: Result<Vec<u8>, FileError>) {
        // The load may have been cancelled.
        let _ = self.0.send(contents);
    }

    /// Whether the file is no longer wanted, so that its download can stop.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_canceled()
    }
}

/// Files held in memory. The default has none.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<ScenePath, Vec<u8>>);

impl MemoryFiles {
    /// Adds a file, in place of any whose path differs only in letter case or in how accents are encoded.
    pub fn insert(&mut self, path: &str, contents: Vec<u8>) -> Result<(), FileError> {
        self.0.insert(ScenePath::new(path)?.folded(), contents);
        Ok(())
    }
}

impl Files for MemoryFiles {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        let name = path.folded();
        if self.0.contains_key(&name) { Ok(name) } else { Err(path.error(FileErrorKind::Missing)) }
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        Ok(self.0[&self.resolve(path)?].clone())
    }

    fn list(&self) -> Vec<ScenePath> {
        self.0.keys().cloned().collect()
    }
}

/// Lets a world and a script host share one source.
impl<T: Files + ?Sized> Files for Arc<T> {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        T::resolve(self, path)
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        T::read(self, path)
    }

    fn request(&self, path: &ScenePath, reply: FileReply) {
        T::request(self, path, reply);
    }

    fn list(&self) -> Vec<ScenePath> {
        T::list(self)
    }
}

/// The contents of a file that a scene need not have.
pub(crate) fn read_if_present(files: &dyn Files, name: &str) -> Result<Option<Vec<u8>>, FileError> {
    match files.read(&ScenePath::new(name)?) {
        Err(error) if error.kind == FileErrorKind::Missing => Ok(None),
        contents => contents.map(Some),
    }
}

/// A file's contents as text, less any byte-order mark.
pub(crate) fn as_text(contents: &[u8]) -> Result<&str, FileErrorKind> {
    let text = str::from_utf8(contents).map_err(|error| FileErrorKind::NotUtf8 { offset: error.valid_up_to() })?;
    Ok(text.trim_start_matches('\u{feff}'))
}
