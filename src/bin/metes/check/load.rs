//! Brings a scene from its folder into a world.

use anyhow::{Result, anyhow};
use memmap2::Mmap;
use metes::{FileError, FileErrorKind, Files, Folder, Manifest, SceneId, ScenePath, World, WorldError};

use super::discover::Target;
use crate::report::SceneReport;

/// Fails if there is no scene to judge. Lesser problems go into `report`.
pub fn add_scene(world: &mut World, target: &Target, with_script: bool, report: &mut SceneReport) -> Result<SceneId> {
    let folder = Folder::new(target.folder.as_ref().map_err(|cause| anyhow!("{cause}"))?)?;
    let manifest = Manifest::read(&folder)?;
    report.title.clone_from(&manifest.title);
    if with_script {
        report.problems.push(why_code_cannot_run(&manifest, &folder));
    }

    let saved = map_saved_state(&folder);
    let id = world.add_scene(&manifest, folder)?;
    match saved {
        Ok(saved) => {
            let refused = world.scene_mut(id)?.apply(&saved).err();
            report.problems.extend(refused.map(|error| WorldError::from(error).to_string()));
        }
        Err(error) if error.kind == FileErrorKind::Missing => {
            report.notes.push("it has no main.crdt, so whatever entities it has are made by its code".to_owned());
        }
        Err(error) => report.problems.push(error.to_string()),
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
