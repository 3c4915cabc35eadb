//! Notices when a scene's files have changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use walkdir::WalkDir;

use crate::play::is_own;

const PAUSE: Duration = Duration::from_millis(250);

/// Gives a folder's place among `folders` once it has changed and then kept still, so that a build has finished.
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
            for (place, (folder, [loaded, last])) in folders.iter().zip(&mut known).enumerate() {
                let now = folder.as_deref().map(fingerprint);
                if std::mem::replace(last, now) == now
                    && std::mem::replace(loaded, now) != now
                    && sender.send(place).is_err()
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
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_own(entry.file_name())).flatten() {
        let file = entry.path().metadata().ok().filter(|found| found.is_file());
        file.into_iter().for_each(|file| (entry.path(), file.len(), file.modified().ok()).hash(&mut hasher));
    }
    hasher.finish()
}
