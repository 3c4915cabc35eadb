//! Brings a scene from its folder into a world.

use anyhow::{Result, anyhow};
use memmap2::Mmap;
use metes::{FileError, FileErrorKind, Files, Folder, Manifest, SceneId, ScenePath, World, WorldError};

use super::discover::Target;
use crate::report::SceneReport;

/// Where the Creator Hub keeps the entities that a build puts in `main.crdt`.
const EDITOR_FILE: &str = "assets/scene/main.composite";

/// Fails if there is no scene to judge. Lesser problems go into `report`.
pub fn add_scene(world: &mut World, target: &Target, with_script: bool, report: &mut SceneReport) -> Result<SceneId> {
    let folder = Folder::new(target.folder.as_ref().map_err(|cause| anyhow!("{cause}"))?)?;
    let manifest = Manifest::read(&folder)?;
    report.title.clone_from(&manifest.title);
    if with_script {
        report.add_problem(&why_code_cannot_run(&manifest, &folder));
    }

    let saved = map_saved_state(&folder);
    let is_from_editor = folder.resolve(&ScenePath::new(EDITOR_FILE)?).is_ok();
    let id = world.add_scene(&manifest, folder)?;
    match saved {
        Ok(saved) => {
            let refused = world.scene_mut(id)?.apply(&saved).err();
            refused.into_iter().for_each(|error| report.add_problem(&WorldError::from(error).to_string()));
        }
        Err(error) if error.kind == FileErrorKind::Missing && is_from_editor => {
            report.add_problem(&format!("{error}, though there is {EDITOR_FILE}: build the scene to make it"));
        }
        Err(error) if error.kind == FileErrorKind::Missing => {
            report.notes.push("it has no main.crdt, so whatever entities it has are made by its code".to_owned());
        }
        Err(error) => report.add_problem(&error.to_string()),
    }
    Ok(id)
}

fn why_code_cannot_run(manifest: &Manifest, folder: &Folder) -> String {
    let cause = match manifest.main.as_deref().map(|main| folder.resolve(&ScenePath::new(main)?)) {
        None => "scene.json names no code as \"main\"".to_owned(),
        Some(Err(error)) => format!("its code is not built ({error})"),
        Some(Ok(main)) => format!("{main} was not run, since Metes has no script host"),
    };
    format!("{cause}, so only main.crdt was judged; pass --no-script if that is enough")
}

#[expect(unsafe_code, reason = "the memory map")]
fn map_saved_state(folder: &Folder) -> Result<Mmap, FileError> {
    let path = ScenePath::new(Manifest::SAVED_STATE)?;
    let file = folder.open(&path)?;
    // SAFETY: the map must not outlive a rewrite of the file. It is read once and dropped within milliseconds, by a
    // one-shot command whose docs say not to save the scene meanwhile.
    unsafe { Mmap::map(&file) }.map_err(|error| path.error(error))
}
