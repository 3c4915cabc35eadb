//! Takes a scene back to its start before its code runs again. The code makes all its entities anew, so running it
//! over those of an earlier run would double them.

use super::Stop;
use crate::{ComponentId, Entity, FileErrorKind, Files, Manifest, Message, Messages, Scene, ScenePath, WorldError};

/// Does nothing to a scene that holds no state from a run of code.
pub(super) fn clear_earlier_run(scene: &mut Scene, files: &dyn Files) -> Result<(), Stop> {
    // Only a `SceneSession` writes EngineInfo, and saved state keeps it.
    if scene.component(Entity::ROOT, ComponentId::ENGINE_INFO).is_none() {
        return Ok(());
    }
    let failed = |error: WorldError| Stop::Failed { stage: "its restart", error: error.to_string() };
    let initial = match ScenePath::new(Manifest::SAVED_STATE).and_then(|path| files.read(&path)) {
        Err(error) if error.kind == FileErrorKind::Missing => Vec::new(),
        initial => initial.map_err(|error| failed(error.into()))?,
    };
    let is_engine_info =
        |message| matches!(message, Ok(Message::Put { entity: Entity::ROOT, component: ComponentId::ENGINE_INFO, .. }));
    if Messages::new(&initial).any(is_engine_info) {
        return Err(Stop::AlreadyRun);
    }
    scene.clear();
    scene.apply(&initial).map_err(|error| failed(error.into()))
}
