//! The change feed: what the last step did, scene by scene.

use rayon::prelude::*;

use super::{SceneId, World, WorldError};
use crate::protocol::Entity;
use crate::scene::{Change, ChangeKinds, Changes, Prefetch, Purpose};

/// Enough chunks to even out unequal scenes, and few enough that each can prefetch for its later ones.
const CHUNKS_PER_THREAD: usize = 32;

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
        let changes_of = |id| self.scenes.changes(id).filter(|changes| !changes.is_empty());
        let read_all = |mirrors: &mut [(SceneId, T)]| {
            for turn in 0..mirrors.len() {
                let scenes = [1, 2, 3].map(|ahead| Some(changes_of(mirrors.get(turn + ahead)?.0)?.scene()));
                if scenes.iter().any(Option::is_some) {
                    self.settings.simd.run_wide(Prefetch { scenes, purpose: Purpose::ReadChanges });
                }
                let (id, mirror) = &mut mirrors[turn];
                if let Some(changes) = changes_of(*id) {
                    read(changes, mirror);
                }
            }
        };
        let jobs = &self.settings.jobs;
        if jobs.threads() > 1 && self.was_step_shared {
            let chunk = mirrors.len().div_ceil(CHUNKS_PER_THREAD * jobs.threads()).max(1);
            jobs.install(|| mirrors.par_chunks_mut(chunk).for_each(read_all));
        } else {
            read_all(mirrors);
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
