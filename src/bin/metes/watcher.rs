//! Notices when the files of a scene or a terrain have changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use metes::{Files, Folder, TerrainSettings};

const PAUSE: Duration = Duration::from_millis(250);

/// What counts as one thing that can change.
#[derive(Default)]
pub struct Watched {
    /// A scene's folder, less its hidden files and `node_modules`.
    pub folder: Option<PathBuf>,
    /// Other files, which need not exist.
    pub files: Vec<PathBuf>,
    /// A terrain's file. Whichever files it names at the moment are watched too.
    pub terrain: Option<PathBuf>,
    /// Paths that are searched for scenes. It counts as a change if the search finds others.
    pub searched: Vec<PathBuf>,
    /// Files in the folder that the command itself writes.
    pub outputs: Vec<PathBuf>,
}

/// Gives an index into `watched` once it has changed and then kept still, so that a build has finished.
///
/// It polls, which also works on network drives and in containers, where the system sends no events.
pub fn watch(watched: Vec<Watched>) -> io::Result<Receiver<usize>> {
    let (sender, changes) = channel();
    let mut known: Vec<_> = watched.iter().map(|watched| [watched.fingerprint(); 2]).collect();
    let mut pause = PAUSE;
    thread::Builder::new().name("metes-watcher".to_owned()).spawn(move || {
        loop {
            thread::sleep(pause);
            let started = Instant::now();
            for (index, (watched, [loaded, last])) in watched.iter().zip(&mut known).enumerate() {
                let now = watched.fingerprint();
                if std::mem::replace(last, now) == now
                    && std::mem::replace(loaded, now) != now
                    && sender.send(index).is_err()
                {
                    return;
                }
            }
            pause = PAUSE.max(10 * started.elapsed());
        }
    })?;
    Ok(changes)
}

impl Watched {
    pub fn folder(folder: Option<PathBuf>) -> Self {
        Self { folder, ..Self::default() }
    }

    fn fingerprint(&self) -> u64 {
        let outputs: Vec<_> = self.outputs.iter().flat_map(|path| path.canonicalize()).collect();
        let root = self.folder.as_ref().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        let listed = Folder::new(&root).map(|files| files.list()).unwrap_or_default();
        let terrain = self
            .terrain
            .iter()
            .flat_map(|file| TerrainSettings::heightmap_paths(file).into_iter().chain([file.clone()]));
        let mut hasher = DefaultHasher::new();
        for path in listed.iter().map(|path| root.join(path.as_str())).chain(self.files.iter().cloned()).chain(terrain)
        {
            if let Some(file) = path.metadata().ok().filter(|file| file.is_file() && !outputs.contains(&path)) {
                (path, file.len(), file.modified().ok()).hash(&mut hasher);
            }
        }
        for target in metes::check::find_scenes(&self.searched) {
            (target.label, target.folder).hash(&mut hasher);
        }
        hasher.finish()
    }
}
