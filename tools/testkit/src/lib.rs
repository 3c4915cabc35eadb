//! Plain references and generators, shared by the tests, the fuzz targets and the benchmarks.

pub mod animated_models;
pub mod batch;
pub mod bounds_trial;
pub mod counting_allocator;
pub mod crdt_trial;
pub mod dice;
pub mod geometry_trial;
pub mod glb;
pub mod manifest_trial;
pub mod mirror;
pub mod model_trial;
pub mod motion_generator;
pub mod motion_trial;
pub mod packers;
pub mod players_file_trial;
pub mod players_trial;
pub mod pose_trial;
pub mod reference_crdt;
pub mod reference_geometry;
pub mod reference_motion;
pub mod reference_pose;
pub mod reference_rule;
pub mod reference_scene;
pub mod reference_spatial;
pub mod reference_tween;
pub mod spatial_trial;
pub mod store_trial;
pub mod sweep_trial;
pub mod terrain;
pub mod tweens;
pub mod two_corners;

use std::time::Duration;

pub use metes::stress::{crowd, workload};
use metes::{Entity, Jobs, Manifest, MemoryFiles, Parcel, Profile, SceneId, Settings, Simd, World};

pub const FRAME: Duration = Duration::from_millis(33);

/// Every back end that this CPU can run. `tools/test` names those that it cannot.
pub fn backends() -> Vec<Simd> {
    Simd::available()
}

pub fn id(bits: u32) -> Entity {
    Entity::from_bits(bits)
}

/// Parcels written as `"0,0 0,1"`. The first is the base.
pub fn manifest(parcels: &str) -> Manifest {
    let parcels: Vec<Parcel> = parcels.split(' ').map(|parcel| parcel.parse().unwrap()).collect();
    Manifest::new(parcels.clone(), parcels[0])
}

pub fn one_model(path: &str, model: &glb::Glb) -> MemoryFiles {
    let mut files = MemoryFiles::default();
    files.insert(path, model.to_bytes()).unwrap();
    files
}

pub fn primary(address: &str) -> Profile {
    let mut profile = Profile::new(address, "primary");
    profile.is_primary = true;
    profile
}

/// Settings that start no thread, after `change`.
pub fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    settings.jobs = Jobs::single_threaded();
    change(&mut settings);
    settings
}

/// A world with one scene.
pub struct Stage {
    pub world: World,
    pub id: SceneId,
}

impl Stage {
    pub fn new(parcels: &str) -> Self {
        Self::with(settings(|_| ()), &manifest(parcels), MemoryFiles::default())
    }

    pub fn with(settings: Settings, manifest: &Manifest, files: impl metes::Files + 'static) -> Self {
        let mut world = World::new(settings);
        let id = world.add_scene(manifest, files).unwrap();
        Self { world, id }
    }

    pub fn scene(&self) -> &metes::Scene {
        self.world.scene(self.id).unwrap()
    }

    pub fn edit(&mut self) -> &mut metes::Scene {
        self.world.scene_mut(self.id).unwrap()
    }

    pub fn entity(&self, bits: u32) -> metes::EntityRef<'_> {
        self.scene().entity(id(bits)).unwrap()
    }

    /// Applies a batch, loads its models, and steps.
    pub fn play(&mut self, batch: &[u8]) -> Vec<(u32, metes::Change)> {
        self.edit().apply(batch).unwrap();
        self.world.finish_loading();
        self.step()
    }

    pub fn step(&mut self) -> Vec<(u32, metes::Change)> {
        self.world.step(FRAME);
        self.world.events().map(|event| (event.entity.to_bits(), event.change)).collect()
    }

    /// What the scene is told since the last call.
    pub fn collect(&mut self) -> Vec<u8> {
        let mut batch = Vec::new();
        self.world.collect(self.id, &mut batch).unwrap();
        batch
    }

    pub fn changes(&self) -> metes::scene::Changes<'_> {
        self.world.changes(self.id).unwrap()
    }

    pub fn state(&self) -> Vec<u8> {
        let mut state = Vec::new();
        self.scene().write_state(&mut state);
        state
    }
}
