//! The change feed: what the last step did, scene by scene.

use super::scenes::Scenes;
use super::{SceneId, World, WorldError};
use crate::jobs::Divisible;
use crate::protocol::Entity;
use crate::scene::{Change, ChangeKinds, Changes, Prefetch, Purpose};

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

struct Mirrors<'a, T>(&'a mut [(SceneId, T)], &'a Scenes);

impl<T: Send> Divisible for Mirrors<'_, T> {
    fn costs(&self) -> impl ExactSizeIterator<Item = usize> {
        self.0.iter().map(|&(id, _)| self.1.cost(id))
    }

    fn split_at(self, index: usize) -> [Self; 2] {
        let (low, high) = self.0.split_at_mut(index);
        [Self(low, self.1), Self(high, self.1)]
    }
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
        let jobs = self.was_step_shared.then_some(&self.settings.jobs);
        Mirrors(mirrors, &self.scenes).share(jobs, &|Mirrors(mirrors, _)| {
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
        });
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
