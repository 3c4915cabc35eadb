//! Brings a scene from its files into a world.

use std::sync::Arc;

#[cfg(feature = "script")]
use crate::ScriptError;
use crate::{FileErrorKind, Files, Manifest, SceneId, ScenePath, World, WorldError};

/// A scene that [`Host::load`](super::Host::load) has added, with the problems that did not keep it out of the world.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The scene's id.
    pub id: SceneId,
    /// Its `scene.json`.
    pub manifest: Manifest,
    /// Whether it has a `main.crdt`, good or bad.
    pub has_saved_state: bool,
    /// Why its `main.crdt` could not be read or applied.
    pub saved_state_error: Option<WorldError>,
    /// Why its code could not be started. It is `None` if the host runs no code.
    #[cfg(feature = "script")]
    pub script_error: Option<ScriptError>,
}

/// Adds the scene and its `main.crdt`, without its code.
pub(super) fn add_scene(world: &mut World, files: &Arc<dyn Files>) -> Result<Loaded, WorldError> {
    let manifest = Manifest::read(files)?;
    let saved = files.read(&ScenePath::new(Manifest::SAVED_STATE)?);
    let id = world.add_scene(&manifest, files.clone())?;
    let (has_saved_state, saved_state_error) = match saved {
        Ok(saved) => (true, world.scene_mut(id)?.apply(&saved).err().map(Into::into)),
        Err(error) if error.kind == FileErrorKind::Missing => (false, None),
        Err(error) => (true, Some(error.into())),
    };
    Ok(Loaded {
        id,
        manifest,
        has_saved_state,
        saved_state_error,
        #[cfg(feature = "script")]
        script_error: None,
    })
}
