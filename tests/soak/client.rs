//! A client that roams for ever, so that no parcel or address comes twice.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::sync::Arc;

use fastrand::Rng;
use metes::glam::DVec3;
use metes::{Body, Camera, Change, Emote, Grid, Jobs, Manifest, MeshChange, MeshId, Noise, NoiseSettings, Parcel};
use metes::{PlayerId, PlayerUpdate, Pose, Profile, Shape, TerrainMesh, TerrainSettings, World};

use crate::simulated_scene::SimulatedScene;
use crate::support::{FRAME, manifest, primary, settings};

/// The first scenes, one on land and one global, are never unloaded.
const LASTING: usize = 2;
const PASSING: usize = 6;
/// The crowd swells past the 224 slots and shrinks again, and the camera climbs to orbit and lands, in so many frames.
const TIDE: u32 = 2500;

pub struct Guest {
    pub id: PlayerId,
    pub profile: Profile,
    pub pose: Pose,
}

#[derive(Debug, Default)]
pub struct Tally {
    frames: u32,
    scenes: u32,
    joins: u32,
    joins_that_waited: u32,
    changes: u32,
    events: usize,
    models: usize,
    meshes: usize,
}

pub struct Client {
    pub world: World,
    pub scenes: Vec<SimulatedScene>,
    /// In the order of joining, with the primary player first.
    pub guests: Vec<Guest>,
    pub camera: Camera,
    pub body: Body,
    pub uploaded: HashMap<MeshId, Arc<TerrainMesh>>,
    pub tally: Tally,
    rng: Rng,
}

pub fn empty_world(jobs: Jobs) -> World {
    let hills = Noise::new(NoiseSettings { octaves: 2, ..NoiseSettings::default() }).unwrap();
    let mut planet = TerrainSettings::new(Shape::Planet { radius: 6_371_000.0 }, hills);
    (planet.grid, planet.memory_mib, planet.detail, planet.blend) = (Grid::Small, 3, 0.5, 24.0);
    (planet.max_level, planet.fade) = (Some(17), FRAME * 10);
    let mut world = World::new(settings(|it| it.jobs = jobs));
    world.terrains_mut().add(planet).unwrap();
    world
}

impl Client {
    pub fn new(seed: u64, jobs: Jobs) -> Self {
        let mut world = empty_world(jobs);
        let scenes = [Some(manifest("-3,0 -3,1 -2,1")), None].map(|land| SimulatedScene::load(&mut world, land)).into();
        let (guests, camera, uploaded, tally) = Default::default();
        let body = Body { position: DVec3::ZERO, radius: 4.0 };
        Self { world, scenes, guests, camera, body, uploaded, tally, rng: Rng::with_seed(seed) }
    }

    pub fn frame(&mut self) {
        self.tally.frames += 1;
        let tide = 0.5 - 0.5 * (f64::from(self.tally.frames % TIDE) / f64::from(TIDE) * TAU).cos();
        self.change_scenes();
        self.change_players((tide.powi(3) * 240.0) as usize + 4);
        self.fly(2.0 * 1e6f64.powf(tide));
        self.step();
        // So scenes skip frames, as slow ones do.
        let scene = self.rng.usize(..self.scenes.len());
        self.scenes[scene].listen(&mut self.world);
    }

    /// Leaves only the lasting scenes and the terrain's roots.
    pub fn rest(&mut self) {
        self.scenes.drain(LASTING..).for_each(|scene| self.world.remove_scene(scene.id).unwrap());
        self.guests.drain(..).for_each(|guest| self.world.players_mut().update(guest.id, PlayerUpdate::Leave).unwrap());
        self.fly(1e9);
        self.world.terrains_mut().set_bodies(&[]).unwrap();
        self.settle();
    }

    pub fn settle(&mut self) {
        self.world.finish_loading();
        self.world.terrains_mut().settle();
        self.step();
        self.scenes.iter_mut().for_each(|scene| scene.listen(&mut self.world));
    }

    pub fn assert_was_busy(&self) {
        let Tally { frames, scenes, joins, joins_that_waited, changes, events, models, meshes } = self.tally;
        assert!(frames == 100_000 && scenes > 1000 && joins > 10_000 && joins_that_waited > 100);
        assert!(changes > 500_000 && events > 50_000 && models > 10_000 && meshes > 10_000);
    }

    fn step(&mut self) {
        self.world.step(FRAME);
        assert_eq!(self.world.players().refusals(), []);
        for event in self.world.events() {
            let outside = &mut self.scenes.iter_mut().find(|scene| scene.id == event.scene).unwrap().outside;
            let is_change =
                if event.change == Change::Left { outside.insert(event.entity) } else { outside.remove(&event.entity) };
            assert!(is_change, "{event:?}");
            self.tally.events += 1;
        }
        self.tally.models += self.world.landings().count();

        let mut changes = Vec::new();
        self.world.terrains_mut().take_mesh_changes(&mut changes);
        for change in changes {
            match change {
                MeshChange::Upload(id, mesh) => assert!(self.uploaded.insert(id, mesh).is_none()),
                MeshChange::Release(id) => self.tally.meshes += self.uploaded.remove(&id).map(|_| 1).unwrap(),
            }
        }
    }

    /// The base of the newest scene. They are laid out in a row that runs east.
    fn frontier(&self) -> Parcel {
        Parcel::new(2 * self.tally.scenes as i32, 0)
    }

    fn change_scenes(&mut self) {
        if self.rng.u8(..40) == 0 {
            if self.scenes.len() == LASTING + PASSING {
                self.world.remove_scene(self.scenes.remove(self.rng.usize(LASTING..self.scenes.len())).id).unwrap();
            }
            self.tally.scenes += 1;
            let base = self.frontier();
            let land = Manifest::new([base, Parcel::new(base.x, 1), Parcel::new(base.x + 1, 1)], base);
            self.scenes.push(SimulatedScene::load(&mut self.world, Some(land).filter(|_| self.rng.u8(..10) > 0)));
            self.churn(self.scenes.len() - 1, 500);
        }
        for _ in 0..2 {
            let scene = self.rng.usize(..self.scenes.len());
            self.churn(scene, 8);
        }
    }

    fn churn(&mut self, scene: usize, changes: u32) {
        (0..changes).for_each(|_| self.scenes[scene].churn(&mut self.rng));
        self.scenes[scene].send(&mut self.world);
        self.tally.changes += changes;
    }

    /// All through the feed, as a network thread would.
    fn change_players(&mut self, crowd: usize) {
        let (feed, corner, rng) = (self.world.players_mut().feed(), self.frontier().corner(), &mut self.rng);
        let pose = Pose::at(corner + DVec3::new(32.0 - rng.f64() * 160.0, 0.0, rng.f64() * 32.0));
        if self.guests.len() < crowd {
            let address = format!("0x{:040x}", self.tally.joins);
            let profile = if self.guests.is_empty() { primary(&address) } else { Profile::new(&address, "guest") };
            self.tally.joins += 1;
            self.tally.joins_that_waited += u32::from(self.guests.len() > 224);
            self.guests.push(Guest { id: feed.join(profile.clone(), pose).unwrap(), profile, pose });
        }
        let index = rng.usize(..self.guests.len());
        let (is_crowded, guest) = (self.guests.len() > crowd, &mut self.guests[index]);
        let update = match rng.u8(..10) {
            roll if index > 0 && (roll == 0 || is_crowded) => {
                return feed.update(self.guests.remove(index).id, PlayerUpdate::Leave).unwrap();
            }
            1 => return (guest.id, guest.pose) = (feed.join(guest.profile.clone(), pose).unwrap(), pose),
            2 => PlayerUpdate::Emote(Emote { urn: "wave".to_owned(), looping: false }),
            3 => {
                guest.profile.equipment.wearables = vec![format!("urn:{}", rng.u32(..)); rng.usize(..4)];
                PlayerUpdate::Equip(guest.profile.equipment.clone())
            }
            _ => {
                guest.pose = pose;
                PlayerUpdate::Move { time: FRAME * self.tally.frames, pose }
            }
        };
        feed.update(guest.id, update).unwrap();
    }

    fn fly(&mut self, altitude: f64) {
        let ground = self.world.terrains().iter().next().unwrap().ground_at(self.frontier().corner()).unwrap().position;
        let (sine, cosine) = (f64::from(self.tally.frames) / 90.0).sin_cos();
        self.camera = Camera::looking_at(ground + DVec3::new(sine, 1.0, cosine) * altitude, ground, DVec3::Y);
        self.body.position = ground;
        self.world.players_mut().set_camera(self.camera.pose()).unwrap();
        self.world.terrains_mut().set_view(self.camera).unwrap();
        self.world.terrains_mut().set_bodies(&[self.body]).unwrap();
    }
}
