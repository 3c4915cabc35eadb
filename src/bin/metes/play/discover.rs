//! Finds the scenes that a path on the command line means.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use metes::Manifest;
use walkdir::WalkDir;

pub struct Target {
    /// The path as the report gives it.
    pub label: String,
    /// The scene's folder, or why there is none.
    pub folder: Result<PathBuf, String>,
}

impl Target {
    fn new(path: &Path, folder: Result<PathBuf, String>) -> Self {
        Self { label: path.display().to_string(), folder }
    }
}

/// At least one target, so that a path with no scene is reported and never passes in silence.
pub fn scenes_at(path: &Path) -> Vec<Target> {
    let folder = match fs::metadata(path) {
        Err(error) => Err(error.to_string()),
        Ok(found) if found.is_dir() => match scenes_below(path) {
            none if none.is_empty() => Err("there is no scene.json in this folder or below it".to_owned()),
            scenes => return scenes,
        },
        Ok(_) if path.file_name().is_some_and(is_manifest) => Ok(Path::new(".").join(path.with_file_name(""))),
        Ok(_) => Err("it is neither a folder nor a scene.json".to_owned()),
    };
    vec![Target::new(path, folder)]
}

fn scenes_below(root: &Path) -> Vec<Target> {
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let mut walk = walk.filter_entry(|entry| entry.depth() == 0 || is_own(entry.file_name()));
    let mut scenes = Vec::new();
    while let Some(entry) = walk.next() {
        match entry {
            Err(error) => scenes.push(Target::new(error.path().unwrap_or(root), Err(error.to_string()))),
            Ok(entry) if entry.depth() == 0 && is_scene(root) => return vec![Target::new(root, Ok(root.to_owned()))],
            Ok(entry) if is_scene(entry.path()) => {
                scenes.push(Target::new(entry.path(), Ok(entry.path().to_owned())));
                // A link to a scene is checked, but the walk has not entered it.
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            }
            Ok(_) => {}
        }
    }
    scenes
}

/// Packages and editors' folders hold files, and even sample scenes, that are not the creator's.
pub fn is_own(name: &OsStr) -> bool {
    name != "node_modules" && !name.as_encoded_bytes().starts_with(b".")
}

fn is_scene(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| is_manifest(&entry.file_name()))
}

fn is_manifest(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(Manifest::FILE_NAME)
}
