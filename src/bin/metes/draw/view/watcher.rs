//! Notices when a scene's files have changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use metes::{Files, Folder};

const PAUSE: Duration = Duration::from_millis(250);

/// Gives a folder's index in `folders` once it has changed and then kept still, so that a build has finished.
///
/// It polls, which also works on network drives and in containers, where the system sends no events.
pub fn watch(folders: Vec<Option<PathBuf>>) -> io::Result<Receiver<usize>> {
    let (sender, changes) = channel();
    let mut known: Vec<_> = folders.iter().map(|folder| [folder.as_deref().map(fingerprint); 2]).collect();
    let mut pause = PAUSE;
    thread::Builder::new().name("metes-watcher".to_owned()).spawn(move || {
        loop {
            thread::sleep(pause);
            let started = Instant::now();
            for (index, (folder, [loaded, last])) in folders.iter().zip(&mut known).enumerate() {
                let now = folder.as_deref().map(fingerprint);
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

fn fingerprint(folder: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for path in Folder::new(folder).map(|files| files.list()).unwrap_or_default() {
        if let Ok(file) = folder.join(path.as_str()).metadata() {
            (path, file.len(), file.modified().ok()).hash(&mut hasher);
        }
    }
    hasher.finish()
}
