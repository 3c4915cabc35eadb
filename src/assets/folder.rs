use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use walkdir::{DirEntry, WalkDir};

use super::path::fold;
use super::{FileError, FileErrorKind, Files, ScenePath};

/// A directory's entries, by their folded names.
type Listing = HashMap<String, Vec<OsString>>;

/// A scene's folder on disk. No path reaches outside it, through `..` or through a link.
#[derive(Debug)]
pub struct Folder {
    root: PathBuf,
    /// These are cached, so that many misspelt paths do not each list a large directory.
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
}

impl Folder {
    /// The largest file that is read. Decentraland's servers take none over 50 MB.
    pub const MAX_FILE_BYTES: u64 = 256 << 20;

    /// Fails if `path` does not exist.
    pub fn new(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self { root: path.as_ref().canonicalize()?, listings: Mutex::default() })
    }

    /// Opens the file that `path` means, if it is within the size limit.
    pub fn open(&self, path: &ScenePath) -> Result<File, FileError> {
        let open = || -> Result<File, FileErrorKind> {
            let file = File::open(self.locate(path)?)?;
            if file.metadata()?.len() > Self::MAX_FILE_BYTES {
                return Err(FileErrorKind::TooLarge { limit: Self::MAX_FILE_BYTES });
            }
            Ok(file)
        };
        open().map_err(|kind| path.error(kind))
    }

    /// The exact spelling wins. Failing that, just one file may match in another letter case or Unicode form.
    fn locate(&self, path: &ScenePath) -> Result<PathBuf, FileErrorKind> {
        let found = match self.root.join(path.as_str()).canonicalize() {
            Ok(exact) => self.confine(exact)?,
            Err(_) => match &self.folded_matches(path)?[..] {
                [] => return Err(FileErrorKind::Missing),
                [only] => only.clone(),
                [one, other, ..] => return Err(FileErrorKind::Ambiguous(self.name(one)?, self.name(other)?)),
            },
        };
        // Opening a pipe would block for ever.
        if found.is_file() { Ok(found) } else { Err(FileErrorKind::NotAFile) }
    }

    fn folded_matches(&self, path: &ScenePath) -> Result<Vec<PathBuf>, FileErrorKind> {
        let mut matches = vec![self.root.clone()];
        for name in path.folded().as_str().split('/') {
            for directory in std::mem::take(&mut matches).into_iter().filter(|found| found.is_dir()) {
                for spelling in self.listing(&directory)?.get(name).into_iter().flatten() {
                    let broken_link =
                        |error| FileErrorKind::Unreadable(format!("a link on its path is broken: {error}"));
                    matches.push(self.confine(directory.join(spelling).canonicalize().map_err(broken_link)?)?);
                }
            }
            matches.sort_unstable();
            matches.dedup();
        }
        Ok(matches)
    }

    fn listing(&self, directory: &Path) -> io::Result<Arc<Listing>> {
        let mut listings = crate::jobs::lock(&self.listings);
        if let Some(listing) = listings.get(directory) {
            return Ok(listing.clone());
        }
        let mut listing = Listing::new();
        for entry in fs::read_dir(directory)? {
            let name = entry?.file_name();
            listing.entry(fold(&name.to_string_lossy())).or_default().push(name);
        }
        Ok(listings.entry(directory.to_owned()).or_insert(listing.into()).clone())
    }

    fn confine(&self, canonical: PathBuf) -> Result<PathBuf, FileErrorKind> {
        if canonical.starts_with(&self.root) { Ok(canonical) } else { Err(FileErrorKind::OutsideScene) }
    }

    fn name(&self, found: &Path) -> Result<ScenePath, FileErrorKind> {
        let relative = found.strip_prefix(&self.root).map_err(|_| FileErrorKind::OutsideScene)?;
        ScenePath::new(&relative.to_string_lossy()).map_err(|error| error.kind)
    }
}

impl Files for Folder {
    fn resolve(&self, path: &ScenePath) -> Result<ScenePath, FileError> {
        self.locate(path).and_then(|found| self.name(&found)).map_err(|kind| path.error(kind))
    }

    fn read(&self, path: &ScenePath) -> Result<Vec<u8>, FileError> {
        let mut contents = Vec::new();
        self.open(path)?.take(Self::MAX_FILE_BYTES).read_to_end(&mut contents).map_err(|error| path.error(error))?;
        Ok(contents)
    }

    /// Leaves out hidden files and `node_modules`, which are never deployed, and does not enter linked folders.
    fn list(&self) -> Vec<ScenePath> {
        let is_deployed = |entry: &DirEntry| {
            entry.file_name() != "node_modules" && !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let entries = WalkDir::new(&self.root).min_depth(1).into_iter().filter_entry(is_deployed).flatten();
        let mut paths: Vec<_> = entries
            .filter(|entry| !entry.file_type().is_dir())
            .filter_map(|entry| self.name(entry.path()).ok())
            .filter(|path| self.locate(path).is_ok())
            .collect();
        paths.sort_unstable();
        paths
    }
}
