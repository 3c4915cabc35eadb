//! A terrain whose jobs the test runs, with a stand-in for a renderer.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use metes::glam::DVec3;
use metes::{
    Camera, Fade, Grid, HeightRange, HeightSource, Jobs, MeshChange, MeshId, NodeKey, Points, Shape, Simd, Terrain,
    TerrainMesh, TerrainSettings, Terrains, View,
};

pub const FRAME: Duration = Duration::from_millis(100);
pub const RADIUS: f64 = 6_371_000.0;
pub const EARTH: Shape = Shape::Planet { radius: RADIUS };

/// A user's source, which knows neither its slopes nor its dips.
pub struct Formula<F>(pub [f32; 2], pub F);

impl<F: Fn(DVec3) -> f32 + Send + Sync> HeightSource for Formula<F> {
    fn range(&self) -> HeightRange {
        HeightRange { min: self.0[0], max: self.0[1] }
    }

    fn heights(&self, points: &Points, heights: &mut [f32]) {
        heights.iter_mut().zip(points.iter()).for_each(|(height, point)| *height = self.1(point));
    }
}

/// Switches the settings to the small grid and to detail by distance, to keep tests quick.
pub fn small(mut settings: TerrainSettings, change: impl FnOnce(&mut TerrainSettings)) -> TerrainSettings {
    (settings.grid, settings.detail) = (Grid::Small, 1.5);
    change(&mut settings);
    settings
}

pub fn direction(rng: &mut Rng) -> DVec3 {
    (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5).normalize()
}

pub fn unculled(camera: Camera) -> View {
    View { horizon_culling: false, frustum_culling: false, ..camera.into() }
}

pub fn at(position: impl Into<DVec3>) -> View {
    unculled(Camera { position: position.into(), ..Camera::default() })
}

pub struct Rig {
    pub terrains: Terrains,
    pub uploaded: HashMap<MeshId, Arc<TerrainMesh>>,
    pub uploads: usize,
}

impl Rig {
    pub fn new(settings: TerrainSettings) -> Self {
        let mut terrains = Terrains::new(Simd::detect(), Jobs::single_threaded());
        terrains.add(settings).unwrap();
        Self { terrains, uploaded: HashMap::new(), uploads: 0 }
    }

    pub fn terrain(&self) -> &Terrain {
        self.terrains.iter().next().unwrap()
    }

    pub fn step(&mut self, view: impl Into<View>, dt: Duration) {
        self.terrains.set_view(view).unwrap();
        self.terrains.update(dt);
        self.upload();
    }

    pub fn settle(&mut self, view: impl Into<View>) {
        self.terrains.set_view(view).unwrap();
        self.terrains.settle();
        self.upload();
    }

    /// Makes every wanted mesh while no time passes.
    pub fn load(&mut self, view: View) {
        self.step(view, Duration::ZERO);
        while self.terrains.stats().jobs > 0 {
            while self.terrains.run_job(0) {}
            self.step(view, Duration::ZERO);
        }
    }

    pub fn run_random_jobs(&self, rng: &mut Rng, jobs: usize) {
        for _ in 0..jobs.min(self.terrains.jobs_waiting()) {
            assert!(self.terrains.run_job(rng.usize(..self.terrains.jobs_waiting())));
        }
    }

    pub fn upload(&mut self) {
        let mut changes = Vec::new();
        self.terrains.take_mesh_changes(&mut changes);
        for change in changes {
            match change {
                MeshChange::Upload(id, mesh) => {
                    assert!(self.uploaded.insert(id, mesh).is_none(), "{id:?} was in use");
                    self.uploads += 1;
                }
                MeshChange::Release(id) => assert!(self.uploaded.remove(&id).is_some(), "{id:?} was not in use"),
            }
        }
        for node in self.terrains.draws() {
            let mesh = &self.uploaded[&node.mesh];
            assert_eq!((mesh.key, mesh.origin), (node.key, node.origin));
        }
    }

    /// The nodes that a pixel with this dither value shows.
    pub fn shown(&self, dither: f32) -> HashSet<NodeKey> {
        self.terrains.draws().iter().filter(|node| node.fade.shows(dither)).map(|node| node.key).collect()
    }

    pub fn deepest_shown(&self, dither: f32) -> u8 {
        self.shown(dither).iter().map(|key| key.level).max().unwrap()
    }

    /// With culling off: for any pixel, the nodes' areas add up to the whole and none is inside another.
    pub fn assert_covered_once(&self) {
        let draws = self.terrains.draws();
        assert_eq!(draws.iter().map(|node| node.key).collect::<HashSet<_>>().len(), draws.len());
        let faces = if matches!(self.terrain().settings().shape, Shape::Flat { .. }) { 1 } else { 6 };
        let edge = draws.iter().find_map(|node| if let Fade::In(progress) = node.fade { Some(progress) } else { None });
        for dither in [0.0, 0.5, 0.999].into_iter().chain(edge) {
            let shown = self.shown(dither);
            assert_eq!(shown.iter().map(|key| 1u64 << (48 - 2 * key.level)).sum::<u64>(), faces << 48);
            let mut ancestors = shown.iter().flat_map(|key| std::iter::successors(key.parent(), |key| key.parent()));
            assert!(!ancestors.any(|ancestor| shown.contains(&ancestor)));
        }
    }

    pub fn assert_within_budget(&self) {
        let collision = self.terrain().collision_meshes().map(|collision| collision.mesh());
        let bytes: usize = self.uploaded.values().chain(collision).map(|mesh| size_of_val(&mesh.vertices[..])).sum();
        let (counted, budget) = (self.terrains.stats().bytes, (self.terrain().settings().memory_mib as usize) << 20);
        assert!(bytes <= counted && counted <= budget, "{bytes} held and {counted} counted, of {budget}");
    }
}
