//! The change feed: what the last step did, scene by scene.

use rayon::prelude::*;

use super::{SceneId, World, WorldError};
use crate::protocol::Entity;
use crate::scene::{Change, ChangeKinds, Changes};

/// One entity's change of verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// The entity's scene.
    pub scene: SceneId,
    /// The entity.
    pub entity: Entity,
    /// What happened to it.
    pub change: Change,
}

impl World {
    /// What changed in a scene in the last step.
    pub fn changes(&self, id: SceneId) -> Result<Changes<'_>, WorldError> {
        self.scenes.changes(id).ok_or(WorldError::UnknownScene(id))
    }

    /// The scenes in which something changed in the last step, with their changes.
    #[inline]
    pub fn changed_scenes(&self) -> impl Iterator<Item = (SceneId, Changes<'_>)> {
        self.scenes.changed().map(|(id, scene)| (id, Changes::new(scene, true)))
    }

    /// Gives each scene's changes to your own data for that scene, in parallel.
    ///
    /// Scenes that did not change, or that have been removed, are skipped.
    pub fn read_changes<T: Send>(&self, mirrors: &mut [(SceneId, T)], read: impl Fn(Changes, &mut T) + Sync) {
        let read = |(id, mirror): &mut (SceneId, T)| {
            if let Some(changes) = self.scenes.changes(*id).filter(|changes| !changes.is_empty()) {
                read(changes, mirror);
            }
        };
        if self.settings.jobs.threads() > 1 && self.was_step_shared {
            self.settings.jobs.install(|| mirrors.par_iter_mut().for_each(read));
        } else {
            mirrors.iter_mut().for_each(read);
        }
    }

    /// The last step's changes of verdict, scene by scene.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.scenes.changed_beyond_moves().flat_map(|(scene, changes)| {
            changes.verdicts().iter().map(move |&(entity, change)| Event { scene, entity, change })
        })
    }

    /// The entities whose models loaded or failed in the last step. Their [`state`](crate::EntityRef::state) or their
    /// [`model_error`](crate::EntityRef::model_error) is new, even where their verdict raised no event.
    pub fn landings(&self) -> impl Iterator<Item = (SceneId, Entity)> {
        self.scenes
            .changed_beyond_moves()
            .flat_map(|(id, changes)| changes.loaded().iter().map(move |&entity| (id, entity)))
    }

    /// The entities that the last step changed in any way, each once. That includes those that came or went, so look
    /// each up. A client that mirrors the scenes need read no others. [`changes`](Self::changes) also says how.
    #[inline]
    pub fn changed_entities(&self) -> impl Iterator<Item = (SceneId, Entity)> {
        self.changed_scenes().flat_map(|(id, changes)| changes.of(ChangeKinds::all()).map(move |entity| (id, entity)))
    }
}
