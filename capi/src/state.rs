//! The table of worlds, and the lock that makes calls on one world take turns.

use std::sync::{Arc, PoisonError, RwLock};

use engine::{Body, Scene, SceneId, TerrainId, World};

use crate::error::{Error, METES_ERROR_PANIC, Result};
use crate::files::{CallbackGuard, refuse_in_callback};
use crate::frame::{Frames, SceneLink};
use crate::handles::{Kind, MetesScene, MetesTerrain, MetesWorld, Table};
use crate::meshes::Meshes;

/// It holds `None` for the calls that were waiting for it when it was destroyed.
type SharedWorld = Arc<RwLock<Option<WorldState>>>;

static WORLDS: RwLock<Table<SharedWorld>> = RwLock::new(Table::new(Kind::World));

/// A world, and the handles of what is in it.
pub(crate) struct WorldState {
    pub world: World,
    pub scenes: Table<SceneState>,
    /// By [`SceneId::index`].
    scene_handles: Vec<MetesScene>,
    /// The callbacks of the scenes whose manifests are being read, so that destroying the world ends those too.
    pub loading: Table<CallbackGuard>,
    pub terrains: Table<TerrainId>,
    /// Its memory is used again by each `metes_terrains_set_bodies`.
    pub bodies: Vec<Body>,
    pub meshes: Meshes,
    pub frames: Frames,
}

pub(crate) struct SceneState {
    pub id: SceneId,
    pub link: SceneLink,
    /// Drop it without the world's lock, since that waits for any callback that is running.
    _callback: Option<CallbackGuard>,
}

impl WorldState {
    pub(crate) fn register(world: World) -> MetesWorld {
        let (scenes, loading, terrains) = (Table::new(Kind::Scene), Table::new(Kind::Scene), Table::new(Kind::Terrain));
        let (scene_handles, bodies, meshes, frames) = Default::default();
        let state = Self { world, scenes, scene_handles, loading, terrains, bodies, meshes, frames };
        WORLDS.write().unwrap_or_else(PoisonError::into_inner).insert(Arc::new(RwLock::new(Some(state))))
    }

    /// Waits for the calls that are using the world.
    pub(crate) fn destroy(handle: MetesWorld) -> Result {
        refuse_in_callback()?;
        let shared = WORLDS.write().unwrap_or_else(PoisonError::into_inner).remove(handle)?;
        let state = shared.write().unwrap_or_else(PoisonError::into_inner).take();
        drop(state);
        Ok(())
    }

    pub(crate) fn register_scene(&mut self, id: SceneId, callback: Option<CallbackGuard>) -> MetesScene {
        let handle = self.scenes.insert(SceneState { id, link: SceneLink::default(), _callback: callback });
        let index = id.index() as usize;
        self.scene_handles.resize(self.scene_handles.len().max(index + 1), 0);
        self.scene_handles[index] = handle;
        handle
    }

    /// The scene must be loaded.
    #[inline]
    pub(crate) fn scene_handle(&self, id: SceneId) -> MetesScene {
        self.scene_handles[id.index() as usize]
    }

    /// It is 0 if the terrain has been removed.
    pub(crate) fn terrain_handle(&self, id: TerrainId) -> MetesTerrain {
        self.terrains.iter().find(|&(_, &held)| held == id).map_or(0, |(handle, _)| handle)
    }

    #[inline]
    pub(crate) fn scene_id(&self, scene: MetesScene) -> Result<SceneId> {
        Ok(self.scenes.get(scene)?.id)
    }
}

#[inline]
fn find(handle: MetesWorld) -> Result<SharedWorld> {
    refuse_in_callback()?;
    WORLDS.read().unwrap_or_else(PoisonError::into_inner).get(handle).cloned()
}

fn poisoned<T>(_: PoisonError<T>) -> Error {
    Error::new(METES_ERROR_PANIC, "an earlier call on this world panicked: destroy the world")
}

/// Any number of threads may read a world at once.
#[inline]
pub(crate) fn read_world<R>(handle: MetesWorld, read: impl FnOnce(&WorldState) -> Result<R>) -> Result<R> {
    read(find(handle)?.read().map_err(poisoned)?.as_ref().ok_or_else(|| Kind::World.refuse(handle))?)
}

#[inline]
pub(crate) fn change_world<R>(handle: MetesWorld, change: impl FnOnce(&mut WorldState) -> Result<R>) -> Result<R> {
    change(find(handle)?.write().map_err(poisoned)?.as_mut().ok_or_else(|| Kind::World.refuse(handle))?)
}

#[inline]
pub(crate) fn read_scene(world: MetesWorld, scene: MetesScene, read: impl FnOnce(&Scene) -> Result) -> Result {
    read_world(world, |state| read(state.world.scene(state.scene_id(scene)?)?))
}

#[inline]
pub(crate) fn change_scene<E>(
    world: MetesWorld,
    scene: MetesScene,
    change: impl FnOnce(&mut Scene) -> std::result::Result<(), E>,
) -> Result
where
    Error: From<E>,
{
    change_world(world, |state| {
        let id = state.scene_id(scene)?;
        let scene = state.world.scene_mut(id).expect("each scene in the table is loaded");
        Ok(change(scene)?)
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;
    use crate::error::call;
    use crate::{METES_OK, metes_last_error, metes_world_destroy, metes_world_step};

    #[test]
    fn a_panic_becomes_an_error_and_retires_only_its_world() {
        let [broken, sound] = [(); 2].map(|()| WorldState::register(World::default()));
        assert_eq!(call(|| change_world(broken, |_| panic!("the index is out"))), METES_ERROR_PANIC);
        // SAFETY: the message is valid until the next call fails.
        assert_eq!(unsafe { CStr::from_ptr(metes_last_error()) }, c"Metes has a bug: the index is out");
        assert_eq!([broken, sound].map(|world| metes_world_step(world, 0.1)), [METES_ERROR_PANIC, METES_OK]);
        assert_eq!([broken, sound].map(|world| metes_world_destroy(world)), [METES_OK; 2]);
    }
}
