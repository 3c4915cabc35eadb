//! Which of a scene's files a check has read.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use crate::jobs::lock;
use crate::{FileError, Files, Folder, ScenePath};

/// The files of a scene that have been read. Clones share the set, since models are read on other threads.
#[derive(Clone, Debug, Default)]
pub struct FilesRead(Arc<Mutex<BTreeSet<ScenePath>>>);

impl FilesRead {
    pub fn insert(&self, path: ScenePath) {
        lock(&self.0).insert(path);
    }

    pub fn paths(&self) -> BTreeSet<ScenePath> {
        lock(&self.0).clone()
    }
}

/// A scene's folder that remembers which of its files were read.
pub struct LoggedFolder {
    pub folder: Folder,
    pub read: FilesRead,
}

impl Files for LoggedFolder {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        self.folder.resolve(path)
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        self.read.insert(self.folder.resolve(path)?);
        self.folder.read(path)
    }

    fn list(&self) -> Vec<ScenePath> {
        self.folder.list()
    }
}
