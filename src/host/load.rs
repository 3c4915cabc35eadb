//! Brings a scene from its files into a world.

use std::sync::Arc;

use super::restart::MainCrdt;
#[cfg(feature = "script")]
use super::{ScriptError, ScriptHost, bundle::Bundle};
use crate::{Files, Manifest, SceneId, World, WorldError};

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

/// A scene's manifest, `main.crdt` and code, read and ready for [`Host::add`](super::Host::add).
///
/// A live host reads it on another thread, so that a slow file never holds up a frame.
pub struct PreparedScene {
    files: Arc<dyn Files>,
    manifest: Manifest,
    main_crdt: MainCrdt,
    /// `None` until it is read.
    #[cfg(feature = "script")]
    bundle: Option<Result<Bundle, ScriptError>>,
}

impl PreparedScene {
    /// Reads the scene whose `scene.json` is among `files`. It fails only if that file is missing or bad.
    pub fn read(files: impl Files + 'static) -> Result<Self, WorldError> {
        let scene = Self::read_without_code(Arc::new(files))?;
        #[cfg(feature = "script")]
        let scene = Self { bundle: Some(Bundle::read(&scene.manifest, &scene.files)), ..scene };
        Ok(scene)
    }

    pub(super) fn read_without_code(files: Arc<dyn Files>) -> Result<Self, WorldError> {
        Ok(Self {
            manifest: Manifest::read(&files)?,
            main_crdt: Manifest::read_saved_state(&files),
            files,
            #[cfg(feature = "script")]
            bundle: None,
        })
    }

    /// Adds the scene and its `main.crdt`, without its code.
    pub(super) fn add_to(&self, world: &mut World) -> Result<Loaded, WorldError> {
        let id = world.add_scene(&self.manifest, self.files.clone())?;
        let (has_saved_state, saved_state_error) = match &self.main_crdt {
            Ok(Some(saved)) => (true, world.scene_mut(id)?.apply(saved).err().map(Into::into)),
            Ok(None) => (false, None),
            Err(error) => (true, Some(error.clone().into())),
        };
        Ok(Loaded {
            id,
            manifest: self.manifest.clone(),
            has_saved_state,
            saved_state_error,
            #[cfg(feature = "script")]
            script_error: None,
        })
    }

    #[cfg(feature = "script")]
    pub(super) fn add_code_to(self, scripts: &mut ScriptHost, world: &World, id: SceneId) -> Result<(), ScriptError> {
        let bundle = self.bundle.unwrap_or_else(|| Bundle::read(&self.manifest, &self.files))?;
        scripts.add_bundle(world, id, bundle, self.main_crdt, self.files)
    }
}
