//! Brings a scene from its folder into a world.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use metes::{FileErrorKind, Files, Folder, Manifest, SceneId, ScenePath, ScriptError, ScriptHost, World, WorldError};

use super::discover::Target;
use crate::report::{SceneReport, shortened};

/// Where the Creator Hub keeps the entities that a build puts in `main.crdt`.
const EDITOR_FILE: &str = "assets/scene/main.composite";

/// Fails if there is no scene to judge. Lesser problems go into `report`.
pub fn add_scene(
    world: &mut World,
    scripts: Option<&mut ScriptHost>,
    target: &Target,
    report: &mut SceneReport,
) -> Result<SceneId> {
    let folder = Arc::new(Folder::new(target.folder.as_ref().map_err(|cause| anyhow!("{cause}"))?)?);
    let manifest = Manifest::read(&folder)?;
    report.title.clone_from(&manifest.title);
    report.code_name = shortened(manifest.main.as_deref().unwrap_or_default());
    let id = world.add_scene(&manifest, folder.clone())?;

    let (path, scene) = (ScenePath::new(Manifest::SAVED_STATE)?, world.scene_mut(id)?);
    match folder.read(&path).map(|saved| scene.apply(&saved)) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => report.add_problem(&WorldError::from(error).to_string()),
        Err(error) if error.kind != FileErrorKind::Missing => report.add_problem(&error.to_string()),
        Err(error) if folder.resolve(&ScenePath::new(EDITOR_FILE)?).is_ok() && scripts.is_none() => {
            report.add_problem(&format!("{error}, though there is {EDITOR_FILE}: build the scene to make it"));
        }
        Err(_) if scripts.is_some() => {}
        Err(_) if !manifest.is_sdk7 && manifest.main.is_some() => report.add_problem(&ScriptError::Sdk6.to_string()),
        Err(_) => report.notes.push("it has no main.crdt, so whatever entities it has are made by its code".to_owned()),
    }
    if let Some(Err(error)) = scripts.map(|scripts| scripts.add(world, id, &manifest, folder)) {
        report.add_problem(&format!("{error}. Only main.crdt was judged: pass --no-script if that is enough"));
    }
    Ok(id)
}
