//! Finds the scenes that a list of paths means.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::workspace;
use crate::Manifest;

/// How many folders are searched below one path. A link to the root of a disk must not hang the check.
const MAX_FOLDERS: usize = 200_000;

/// A scene to check, or a path at which none was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// The path as the report gives it.
    pub label: String,
    /// The scene's folder, or why there is none.
    pub folder: Result<PathBuf, String>,
    /// What the search passed over near this scene.
    pub notes: Vec<String>,
}

impl Target {
    fn new(path: &Path, folder: Result<PathBuf, String>) -> Self {
        Self { label: path.display().to_string(), folder, notes: Vec::new() }
    }
}

/// The scenes at `paths`, in order. Each path gives at least one target, so one with no scene is reported.
///
/// A path is a scene's folder, its `scene.json`, a `dcl-workspace.json`, or a folder with scenes below it. The search
/// follows links, reads the workspaces that it meets, and skips `node_modules` and names that start with a dot. A scene
/// inside another's folder gets a note, unless a workspace or a path names it.
pub fn find_scenes(paths: &[impl AsRef<Path>]) -> Vec<Target> {
    let mut targets: Vec<_> = paths.iter().flat_map(|path| scenes_at(path.as_ref())).collect();
    let folders = targets.iter().filter_map(|target| target.folder.as_ref().ok()?.canonicalize().ok());
    let checked: HashSet<_> = folders.collect();
    for Target { folder, notes, .. } in &mut targets {
        let Ok(folder) = folder else { continue };
        notes.extend(notes_on_nested_scenes(folder, &checked));
    }
    targets
}

fn scenes_at(path: &Path) -> Vec<Target> {
    let mut search = Search::default();
    let is_named = |name: &str| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    match fs::metadata(path) {
        Err(error) => search.fail(path, error),
        Ok(found) if found.is_dir() => search.add_tree(path),
        Ok(_) if is_named(Manifest::FILE_NAME) => {
            return vec![Target::new(path, Ok(Path::new(".").join(path.with_file_name(""))))];
        }
        Ok(_) if is_named(workspace::FILE_NAME) => search.add_workspace(path),
        Ok(_) => search.fail(path, "it is neither a folder, a scene.json nor a dcl-workspace.json"),
    }
    if search.targets.is_empty() {
        search.fail(path, "there is no scene.json in this folder or below it");
    }
    search.targets[0].notes = search.notes;
    search.targets
}

#[derive(Default)]
struct Search {
    targets: Vec<Target>,
    notes: Vec<String>,
    /// The real paths of the scenes among `targets`.
    scenes: HashSet<PathBuf>,
}

impl Search {
    fn fail(&mut self, path: &Path, cause: impl ToString) {
        self.targets.push(Target::new(path, Err(cause.to_string())));
    }

    fn add_scene(&mut self, folder: &Path) {
        if self.scenes.insert(real_path(folder)) {
            self.targets.push(Target::new(folder, Ok(folder.to_owned())));
        }
    }

    fn add_workspace(&mut self, file: &Path) {
        let folders = match workspace::read(file) {
            Ok(folders) => folders,
            Err(cause) => return self.fail(file, cause),
        };
        for folder in folders {
            let mut fail = |cause: &dyn std::fmt::Display| {
                self.fail(&folder, format!("{} lists this folder: {cause}", file.display()));
            };
            match Listing::read(&folder) {
                Ok(listing) if listing.is_scene => self.add_scene(&folder),
                Ok(_) => fail(&"there is no scene.json in it"),
                Err(error) => fail(&error),
            }
        }
    }

    fn add_tree(&mut self, root: &Path) {
        let (mut pending, mut visited) = (vec![root.to_owned()], HashSet::new());
        while let Some(folder) = pending.pop() {
            if !visited.insert(real_path(&folder)) {
                continue;
            }
            if visited.len() > MAX_FOLDERS {
                return self.fail(root, format!("it has over {MAX_FOLDERS} folders: give the scenes' own paths"));
            }
            match Listing::read(&folder) {
                Ok(listing) => pending.extend(self.add_listing(&folder, listing).into_iter().rev()),
                Err(error) => self.fail(&folder, error),
            }
        }
    }

    /// Returns the folders to search next.
    fn add_listing(&mut self, folder: &Path, listing: Listing) -> Vec<PathBuf> {
        if listing.is_scene {
            self.add_scene(folder);
        }
        if let Some(file) = &listing.workspace {
            self.add_workspace(file);
        }
        if listing.is_scene {
            return Vec::new();
        }
        let note = |link: &PathBuf| format!("the search for scenes skipped {}, a broken link", link.display());
        self.notes.extend(listing.broken_links.iter().map(note));
        listing.folders
    }
}

/// Names the scenes inside a scene's folder, and below its links, whose real paths are not among `checked`.
fn notes_on_nested_scenes(scene: &Path, checked: &HashSet<PathBuf>) -> Vec<String> {
    let (mut pending, mut visited, mut notes) = (vec![scene.to_owned()], HashSet::new(), Vec::new());
    while let Some(folder) = pending.pop() {
        let real = real_path(&folder);
        if !visited.insert(real.clone()) {
            continue;
        }
        if visited.len() > MAX_FOLDERS {
            notes.push(format!("the search for other scenes in its folder stopped after {MAX_FOLDERS} folders"));
            break;
        }
        let listing = Listing::read(&folder).unwrap_or_default();
        if !listing.is_scene || folder == scene {
            pending.extend(listing.folders.into_iter().rev());
        } else if !checked.contains(&real) {
            notes.push(format!(
                "its folder holds another scene, {}, which was not checked: give its path too, or list it in {}",
                folder.display(),
                workspace::FILE_NAME
            ));
        }
    }
    notes
}

/// What the search needs to know of one folder.
#[derive(Default)]
struct Listing {
    is_scene: bool,
    workspace: Option<PathBuf>,
    folders: Vec<PathBuf>,
    broken_links: Vec<PathBuf>,
}

impl Listing {
    fn read(folder: &Path) -> io::Result<Self> {
        let (mut listing, mut entries) = (Self::default(), fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?);
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let (name, path) = (entry.file_name(), entry.path());
            if name.eq_ignore_ascii_case(Manifest::FILE_NAME) {
                listing.is_scene = true;
            } else if name.eq_ignore_ascii_case(workspace::FILE_NAME) {
                listing.workspace = Some(path);
            } else if is_searched(&name) && !entry.file_type()?.is_file() {
                match fs::metadata(&path) {
                    Ok(found) if found.is_dir() => listing.folders.push(path),
                    Ok(_) => {}
                    Err(_) => listing.broken_links.push(path),
                }
            }
        }
        Ok(listing)
    }
}

/// Packages and editors' folders hold sample scenes that are not the creator's.
fn is_searched(name: &OsStr) -> bool {
    name != "node_modules" && !name.as_encoded_bytes().starts_with(b".")
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
