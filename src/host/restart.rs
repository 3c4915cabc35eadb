//! Takes a scene back to its start before its code runs again. The code makes all its entities anew, so running it
//! over those of an earlier run would double them.

use crate::{ComponentId, CrdtError, Entity, FileError, Message, Messages, Scene, WorldError};

/// The contents of a scene's `main.crdt`, or `None` if it has no such file.
pub(super) type MainCrdt = Result<Option<Vec<u8>>, FileError>;

/// Does nothing, and does not call `main_crdt`, if the scene holds no state from a run of code.
pub(super) fn clear_earlier_run(scene: &mut Scene, main_crdt: impl FnOnce() -> MainCrdt) -> Result<(), WorldError> {
    // Only a `SceneSession` writes EngineInfo, and saved state keeps it.
    if scene.component(Entity::ROOT, ComponentId::ENGINE_INFO).is_none() {
        return Ok(());
    }
    let initial = main_crdt()?.unwrap_or_default();
    let is_engine_info =
        |message| matches!(message, Ok(Message::Put { entity: Entity::ROOT, component: ComponentId::ENGINE_INFO, .. }));
    if Messages::new(&initial).any(is_engine_info) {
        return Err(WorldError::AlreadyRun);
    }
    Ok(replace_state(scene, &initial)?)
}

/// If `state` is malformed, the scene keeps its entities.
pub(super) fn replace_state(scene: &mut Scene, state: &[u8]) -> Result<(), CrdtError> {
    let mut before = Vec::new();
    scene.write_state(&mut before);
    scene.clear();
    let replaced = scene.apply(state);
    if replaced.is_err() {
        scene.apply(&before)?;
    }
    replaced
}
