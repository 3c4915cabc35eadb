//! The world, and its frame.

mod changes;
mod client;
mod error;
mod frame;
mod owners;
mod presence;
mod queries;
mod scene_tree;
mod scenes;
mod settings;
mod timing;
mod turns;
mod walker;

use std::path::Path;
use std::time::Duration;

pub use self::changes::Event;
pub use self::client::SceneClient;
pub use self::error::WorldError;
use self::owners::Owners;
use self::presence::Presence;
pub use self::queries::{HitTarget, WorldHit};
use self::scene_tree::SceneTree;
#[cfg(feature = "render")]
pub(crate) use self::scenes::Revision;
pub use self::scenes::SceneId;
use self::scenes::Scenes;
pub use self::settings::{Policy, Settings};
pub use self::timing::StageTimes;
pub use self::walker::Walker;
use crate::assets::{Files, Folder, Loader, ModelCache};
use crate::bounds::{Land, Parcel};
use crate::input::InputState;
use crate::math::Camera;
use crate::players::Players;
use crate::scene::{Effect, Manifest, Scene, StateHasher};
use crate::terrain::Terrains;

/// Each load under way holds its file, so [`World::finish_loading`] has only this many scenes load at a time.
const SCENES_LOADING_AT_ONCE: usize = 256;

/// Scenes on their parcels, judged frame by frame.
#[derive(Debug)]
pub struct World {
    settings: Settings,
    scenes: Scenes,
    models: ModelCache,
    owners: Owners,
    global_scenes: Vec<SceneId>,
    /// Made by the first query.
    scene_tree: std::sync::OnceLock<SceneTree>,
    players: Players,
    pub(crate) input: InputState,
    presence: Presence,
    terrains: Terrains,
    since_parcel_tests: Duration,
    stage_times: StageTimes,
    /// Whether the last step had enough work for the threads.
    was_step_shared: bool,
    /// How long all the threads spent on scenes in the last step.
    thread_time: Duration,
}

impl Default for World {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}

impl World {
    /// An empty world.
    pub fn new(settings: Settings) -> Self {
        let models = ModelCache::new(settings.keeps_render_data, settings.fit);
        let (scenes, owners, players, presence, since_parcel_tests, stage_times) = Default::default();
        let terrains = Terrains::new(settings.simd, settings.jobs.clone());
        Self {
            settings,
            scenes,
            models,
            owners,
            global_scenes: Vec::new(),
            scene_tree: Default::default(),
            players,
            input: InputState::default(),
            presence,
            terrains,
            since_parcel_tests,
            stage_times,
            was_step_shared: false,
            thread_time: Duration::ZERO,
        }
    }

    /// Waits for every model that scenes have asked for, so that the next step judges them all.
    pub fn finish_loading(&mut self) {
        let background = self.settings.jobs.background();
        let ids = self.scenes.awake();
        for turn in 0..ids.len() + SCENES_LOADING_AT_ONCE {
            if let Some(scene) = ids.get(turn).and_then(|&id| self.scenes.get_mut_asleep(id)) {
                scene.start_loading(background);
            }
            if let Some(scene) =
                turn.checked_sub(SCENES_LOADING_AT_ONCE).and_then(|it| self.scenes.get_mut_asleep(ids[it]))
            {
                scene.finish_loading(background);
            }
        }
    }

    /// Adds a scene with no entities. Its models will come from `files`. A portable experience is added as a global scene.
    pub fn add_scene(&mut self, manifest: &Manifest, files: impl Files + 'static) -> Result<SceneId, WorldError> {
        if manifest.is_portable {
            return Ok(self.add_global_scene(files));
        }
        let ceiling = self.settings.ceiling.or(manifest.is_world.then_some(Land::WORLD_CEILING));
        let land = Land::with_limits(&manifest.parcels, manifest.base, self.settings.tolerance, ceiling)?;
        if let Some((parcel, owner)) = land.parcels().iter().find_map(|&it| Some((it, self.scene_at(it)?))) {
            return Err(WorldError::ParcelTaken { parcel, owner });
        }
        let id = self.insert_scene(Some(land), files);
        self.owners.insert(id, &manifest.parcels);
        if let Some((tree, scene)) = self.scene_tree.get_mut().zip(self.scenes.get(id)) {
            tree.insert(id, scene);
        }
        self.presence.note_land_changed();
        self.terrains.set_scene_ground(squares(&manifest.parcels), true);
        Ok(id)
    }

    /// Adds a scene that has no land and no bounds, such as a smart wearable.
    pub fn add_global_scene(&mut self, files: impl Files + 'static) -> SceneId {
        let id = self.insert_scene(None, files);
        self.global_scenes.push(id);
        id
    }

    pub(crate) fn global_scenes(&self) -> &[SceneId] {
        &self.global_scenes
    }

    fn insert_scene(&mut self, land: Option<Land>, files: impl Files + 'static) -> SceneId {
        let loader = Loader::new(std::sync::Arc::new(files), self.models.clone());
        self.scenes.insert(Scene::new(land, loader, self.settings.effect, self.settings.fit, self.settings.simd))
    }

    /// Adds the scene in a folder, with the entities of its `main.crdt` if it has one.
    pub fn load_scene(&mut self, path: impl AsRef<Path>) -> Result<SceneId, WorldError> {
        let path = path.as_ref();
        self.load_scene_from(Folder::new(path).map_err(|cause| WorldError::Folder { path: path.to_owned(), cause })?)
    }

    /// Adds the scene whose `scene.json` is among `files`, with the entities of its `main.crdt` if it has one.
    pub fn load_scene_from(&mut self, files: impl Files + 'static) -> Result<SceneId, WorldError> {
        let manifest = Manifest::read(&files)?;
        let saved = Manifest::read_saved_state(&files)?.unwrap_or_default();
        self.add_saved_scene(&manifest, &saved, files)
    }

    /// Adds a scene with the entities of `saved`, which is a `main.crdt` or the bytes of [`Scene::write_state`].
    pub fn add_saved_scene(
        &mut self,
        manifest: &Manifest,
        saved: &[u8],
        files: impl Files + 'static,
    ) -> Result<SceneId, WorldError> {
        let id = self.add_scene(manifest, files)?;
        if let Err(error) = self.scene_mut(id)?.apply(saved) {
            self.remove_scene(id)?;
            return Err(error.into());
        }
        Ok(id)
    }

    /// Unloads a scene, frees its parcels and cancels its loads. Its entities raise no events.
    pub fn remove_scene(&mut self, id: SceneId) -> Result<(), WorldError> {
        let scene = self.scenes.remove(id).ok_or(WorldError::UnknownScene(id))?;
        self.global_scenes.retain(|&global| global != id);
        let parcels = scene.land().map_or(&[][..], Land::parcels);
        self.owners.remove(id, parcels);
        self.scene_tree.get_mut().into_iter().for_each(|tree| tree.remove(id));
        self.terrains.set_scene_ground(squares(parcels), false);
        Ok(())
    }

    /// A scene, to read.
    #[inline]
    pub fn scene(&self, id: SceneId) -> Result<&Scene, WorldError> {
        self.scenes.get(id).ok_or(WorldError::UnknownScene(id))
    }

    /// A scene, to change.
    #[inline]
    pub fn scene_mut(&mut self, id: SceneId) -> Result<&mut Scene, WorldError> {
        self.scenes.get_mut(id).ok_or(WorldError::UnknownScene(id))
    }

    /// A scene, for changes that give the next step nothing to do.
    pub(crate) fn scene_asleep(&mut self, id: SceneId) -> Result<&mut Scene, WorldError> {
        self.scenes.get_mut_asleep(id).ok_or(WorldError::UnknownScene(id))
    }

    /// Every scene.
    pub fn scenes(&self) -> impl Iterator<Item = (SceneId, &Scene)> {
        self.scenes.iter()
    }

    /// Changes every scene in parallel, as when each has a batch of messages waiting.
    pub fn for_each_scene_mut(&mut self, change: impl Fn(SceneId, &mut Scene) + Sync) {
        self.scenes.edit_all(&self.settings.jobs, self.settings.simd, &change);
    }

    /// The scene that has a parcel.
    pub fn scene_at(&self, parcel: Parcel) -> Option<SceneId> {
        self.owners.get(parcel)
    }

    /// The players and the camera, to read.
    pub fn players(&self) -> &Players {
        &self.players
    }

    /// The players and the camera, to change.
    pub fn players_mut(&mut self) -> &mut Players {
        &mut self.players
    }

    /// Moves the camera both for the scenes, which are told of it, and for the terrains, which split around it.
    pub fn set_camera(&mut self, camera: Camera) -> Result<(), WorldError> {
        camera.check()?;
        self.players.set_camera(camera.pose())?;
        Ok(self.terrains.set_camera(camera)?)
    }

    /// The terrains, to read.
    pub fn terrains(&self) -> &Terrains {
        &self.terrains
    }

    /// The terrains, to change. The world updates them in each step, and keeps their ground level under its scenes.
    pub fn terrains_mut(&mut self) -> &mut Terrains {
        &mut self.terrains
    }

    /// Appends the CRDT messages that tell a scene what is new since it last collected: of the players and the
    /// camera, of its own tweens, attachments and models, and all that was given to [`Scene::send`].
    ///
    /// The first batch is a snapshot. A scene may skip any number of frames, but must get every batch that is collected.
    pub fn collect(&mut self, id: SceneId, out: &mut Vec<u8>) -> Result<(), WorldError> {
        self.presence.update(&mut self.players, &self.owners, &mut self.scenes);
        if self.global_scenes.contains(&id) {
            self.cast_global_rays(id);
        }
        self.scenes.get_mut_asleep(id).ok_or(WorldError::UnknownScene(id))?.collect(&self.players, out);
        Ok(())
    }

    /// Switches between production and preview. No verdict changes.
    pub fn set_effect(&mut self, effect: Effect) {
        self.settings.effect = effect;
        self.for_each_scene_mut(|_, scene| scene.effect = effect);
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A hash of every entity's id, matrix, box and verdict. It is the same at any thread count and on any back end.
    pub fn state_hash(&self) -> u64 {
        let mut hasher = StateHasher::new();
        for (id, scene) in self.scenes() {
            hasher.word(id.index());
            hasher.scene(scene);
        }
        hasher.0
    }
}

fn squares(parcels: &[Parcel]) -> impl Iterator<Item = [i32; 2]> {
    parcels.iter().map(|parcel| [parcel.x, parcel.z])
}
