//! The SDK's workspace file, which lists the scenes of a project.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Files, Folder, ScenePath, json};

pub const FILE_NAME: &str = "dcl-workspace.json";

#[derive(Deserialize)]
#[serde(expecting = "an object with \"folders\"")]
struct Workspace {
    folders: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a \"path\"")]
struct Entry {
    path: String,
}

/// The folders that `file` lists, or why it cannot be read.
pub fn read(file: &Path) -> Result<Vec<PathBuf>, String> {
    let root = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let files = Folder::new(root).map_err(|error| error.to_string())?;
    let bytes = ScenePath::new(FILE_NAME).and_then(|path| files.read(&path)).map_err(|error| error.kind.to_string())?;
    let Workspace { folders } = json::parse(&bytes)?;
    if folders.is_empty() {
        return Err("\"folders\" is empty".to_owned());
    }
    // Collecting the components drops each "." and a final slash.
    Ok(folders.iter().map(|entry| root.join(entry.path.trim().replace('\\', "/")).components().collect()).collect())
}
