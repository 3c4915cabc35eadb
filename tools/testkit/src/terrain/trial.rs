//! Runs a random terrain with a random flight, level ground, edits, bodies and order of jobs.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::time::Duration;

use fastrand::Rng;
use metes::glam::{DVec3, Vec3};
use metes::terrain::{Edit, EditKind};
use metes::{Body, Camera, HeightRange, Heightmap, Noise, NoiseKind, NoiseSettings, Shape, TerrainError};
use metes::{TerrainMesh, TerrainSettings};

use super::picture::Picture;
use super::rig::{FRAME, Formula, Rig, at, direction, small, unculled};
use crate::dice::Dice;

/// Each step may make a whole budget of meshes, and the fuzzer learns more from many short trials.
const MOST_ACTS: usize = 100;

struct Trial {
    rig: Rig,
    settings: TerrainSettings,
    camera: Camera,
    level: BTreeSet<[i32; 2]>,
    bodies: Vec<Body>,
}

pub fn run(dice: &mut Dice) {
    let (settings, (camera, level, bodies)) = (settings(dice), Default::default());
    let mut trial = Trial { rig: Rig::new(settings.clone()), settings, camera, level, bodies };
    for _ in 0..MOST_ACTS {
        if !dice.is_spent() {
            trial.act(dice);
        }
    }
    trial.check_at_rest();
    trial.check_against_a_fresh_one();
}

fn settings(dice: &mut Dice) -> TerrainSettings {
    let size = dice.pick(&[3000.0, 1.0, 40.0, 500.0, 131_072.0, 6_371_000.0, 1e8]);
    let shape = dice.pick(&[Shape::Planet { radius: size }, Shape::Flat { size }]);
    let height = (size * dice.pick(&[0.1, 0.0, 0.001, 0.01])) as f32;
    let settings = match dice.below(4) {
        0 => TerrainSettings::new(shape, height * dice.pick(&[1.0, -1.0])),
        1 => {
            let samples = (0..7 * 5).map(|_| u16::from(dice.byte()) << 8).collect();
            let map = Heightmap::from_samples(samples, [7, 5], HeightRange { min: -height, max: height });
            TerrainSettings::new(shape, map.unwrap())
        }
        2 => {
            let waves = move |point: DVec3| height * (point.element_sum() * 9.0 / size).sin() as f32;
            TerrainSettings::new(shape, Formula([-height, height], waves))
        }
        _ => {
            let (kind, seed) = (dice.pick(&[NoiseKind::Fractal, NoiseKind::Ridged]), dice.byte().into());
            let noise = NoiseSettings { kind, seed, wavelength: size * 0.3, octaves: 4, gain: 0.5, height };
            TerrainSettings::new(shape, Noise::new(noise).unwrap())
        }
    };
    small(settings, |it| {
        it.memory_mib = dice.pick(&[1, 1, 2]);
        it.fade = Duration::from_millis(dice.pick(&[400, 0, 1, 60_000]));
        (it.detail, it.pixel_error) =
            dice.pick(&[(0.5, 2.0), (0.25, 2.0), (1.5, 2.0), (16.0, 2.0), (0.0, 2.0), (0.0, 50.0)]);
        it.blend = dice.pick(&[96.0, 1.0, 20.0]);
        it.max_level = dice.pick(&[None, None, Some(0), Some(3)]);
        it.collision_level = dice.pick(&[None, Some(it.deepest_level() / 2)]);
    })
}

impl Trial {
    fn act(&mut self, dice: &mut Dice) {
        match dice.below(16) {
            0..=2 => self.fly(dice),
            3..=6 => self.rig.run_random_jobs(&mut Rng::with_seed(dice.byte().into()), dice.pick(&[4, 1, 11, 200])),
            7 => self.level_ground(dice),
            8 => self.place_bodies(dice),
            9 => self.rig.terrains.set_meshes_per_update(NonZeroUsize::new(dice.pick(&[256, 1, 5])).unwrap()),
            10 => {
                self.rig.uploaded.clear();
                self.rig.terrains.resend_meshes();
            }
            11 => self.look(dice),
            12 => self.check_at_rest(),
            13 | 14 => self.edit(dice),
            _ => {}
        }
        self.rig.step(unculled(self.camera), dice.pick(&[FRAME, FRAME, Duration::ZERO, Duration::MAX]));
        self.rig.assert_covered_once();
        self.rig.assert_within_budget();
    }

    /// A point of the ground and the up direction there. It is often near the origin, or on a long line of the
    /// quadtrees.
    fn place(&self, dice: &mut Dice) -> (DVec3, DVec3) {
        let TerrainSettings { shape, centre, .. } = self.settings;
        let rng = &mut Rng::with_seed(dice.byte().into());
        let way = dice.pick(&[DVec3::Y, DVec3::Y, DVec3::new(1.0, 1.0, 0.1), DVec3::ONE, direction(rng)]);
        let way = (way + direction(rng) * 0.5f64.powi(dice.below(30) as i32 + 1)).normalize();
        let ground = self.rig.terrain().ground_at(centre + way * shape.node_width(0) * 0.45).unwrap();
        (ground.position, shape.up(ground.position - centre))
    }

    fn fly(&mut self, dice: &mut Dice) {
        let ((foot, up), rng) = (self.place(dice), &mut Rng::with_seed(dice.byte().into()));
        let altitude = (self.settings.shape.node_width(0) * 8.0 * 0.5f64.powi(dice.below(30) as i32)).max(0.5);
        let eye = foot + (up + direction(rng) * 0.3) * altitude * dice.pick(&[1.0, 1.0, 1.0, -1.0]);
        self.camera = Camera::looking_at(eye, eye + direction(rng) - up * 0.5, up);
        self.camera.vertical_fov = dice.pick(&[1.0, 0.1, 3.0]);
    }

    fn level_ground(&mut self, dice: &mut Dice) {
        let (square, is_level) = ([(); 2].map(|()| dice.pick(&[0, -1, 1, 7, 8, -9, 60])), dice.below(3) < 2);
        self.rig.terrains.set_level_ground([square], is_level);
        _ = if is_level { self.level.insert(square) } else { self.level.remove(&square) };
    }

    /// Edits are often under the camera, where the finest nodes are.
    fn edit(&mut self, dice: &mut Dice) {
        let under_camera = self.rig.terrain().ground_at(self.camera.position).filter(|_| dice.below(2) == 0);
        let position = under_camera.map_or_else(|| self.place(dice).0, |ground| ground.position);
        let (id, cell) = (self.rig.terrain().id(), self.settings.spacing(self.settings.deepest_level()));
        let (radius, metres) =
            (cell * dice.pick(&[6.0, 0.0, 0.7, 20.0]), (cell as f32 * dice.pick(&[1.0, 0.1, 30.0])).min(1e7));
        let kinds = [EditKind::Lower(metres), EditKind::Raise(metres), EditKind::Flatten(1.0), EditKind::Smooth(0.5)];
        match kinds.get(dice.below(5)) {
            Some(&kind) => self.rig.terrains.edit(id, Edit { position, radius, kind }).unwrap(),
            None => self.rig.terrains.invalidate(id, position, radius * dice.pick(&[1.0, 1e9])).unwrap(),
        }
    }

    fn place_bodies(&mut self, dice: &mut Dice) {
        let body = |dice: &mut Dice| Body { position: self.place(dice).0, radius: dice.pick(&[1.0, 0.0, 12.0, 1e9]) };
        let bodies: Vec<_> = (0..dice.below(3)).map(|_| body(dice)).collect();
        match self.rig.terrains.set_bodies(&bodies) {
            Ok(()) => self.bodies = bodies,
            Err(error) => assert!(matches!(error, TerrainError::TooManyCollisionMeshes { .. }), "{error}"),
        }
    }

    /// No ray finds a crack, or a node that culling leaves out.
    fn look(&mut self, dice: &mut Dice) {
        let (dither, rng) = (dice.between(0.0, 1.0), &mut Rng::with_seed(dice.byte().into()));
        // A ray in the very plane of a seam can slip between vertices that round differently, so the camera is offset.
        self.rig.step(unculled(self.camera), Duration::ZERO);
        self.camera.position += direction(rng) * self.settings.spacing(self.rig.terrains.draws()[0].key.level) * 0.01;
        self.rig.step(unculled(self.camera), Duration::ZERO);
        let (picture, all) = (Picture::new(&self.rig, dither), self.rig.terrains.draws().to_vec());
        if picture.is_over_ground(&self.rig, self.camera.position) {
            picture.assert_no_cracks(&self.rig, self.camera.position, rng, 8);
            // Only a terrain at rest is sure to show the same nodes in two updates.
            if self.rig.terrains.is_settled() {
                self.rig.step(self.camera, Duration::ZERO);
                assert!(self.rig.terrains.draws().iter().all(|node| all.contains(node)));
                picture.assert_only_sees(&self.rig.shown(dither), &self.camera, rng, 8);
            }
        }
    }

    /// Once settled, nothing is left to do, no mesh is stale, and every body has ground.
    fn check_at_rest(&mut self) {
        self.rig.settle(unculled(self.camera));
        self.rig.assert_covered_once();
        self.rig.assert_within_budget();
        let stats = self.rig.terrains.stats();
        assert_eq!((stats.jobs, stats.fading), (0, 0));

        let terrain = self.rig.terrain();
        let drawn = self.rig.terrains.draws().iter().map(|node| &self.rig.uploaded[&node.mesh]);
        for mesh in drawn.chain(terrain.collision_meshes().map(|collision| collision.mesh())) {
            assert!(
                mesh.vertices
                    .iter()
                    .all(|it| Vec3::from(it.position).is_finite() && Vec3::from(it.normal).is_normalized())
            );
            assert!(surface(mesh).eq(surface(&terrain.make_mesh(mesh.key).unwrap().unwrap())), "{} is stale", mesh.key);
        }
        let TerrainSettings { shape, centre, .. } = self.settings;
        for body in &self.bodies {
            let (ground, up) = (terrain.ground_at(body.position).unwrap().position, shape.up(body.position - centre));
            // The ground may have been changed under it since.
            if ground.distance(body.position) <= body.radius {
                let from = ground + up * 4.0 * shape.node_width(0);
                let mut hits = terrain.collision_meshes().filter_map(|mesh| mesh.raycast(from, -up, f64::INFINITY));
                let hit = terrain.raycast(from, -up, f64::INFINITY).unwrap();
                assert!(hits.any(|solid| (solid.distance / hit.distance - 1.0).abs() < 1e-4), "{body:?} has no ground");
            }
        }
    }

    /// Moving the camera far away undoes every split. After that, the terrain must equal a newly built one.
    fn check_against_a_fresh_one(&mut self) {
        let mut fresh = Rig::new(self.rig.terrain().settings().clone());
        fresh.terrains.set_level_ground(self.level.iter().copied(), true);
        for rig in [&mut self.rig, &mut fresh] {
            rig.terrains.set_bodies(&[]).unwrap();
            rig.settle(at([1e12; 3]));
            assert_eq!((rig.deepest_shown(0.0), rig.uploaded.len()), (0, rig.terrains.draws().len()));
            rig.settle(unculled(self.camera));
        }
        assert_eq!(self.rig.shown(0.0), fresh.shown(0.0));
        for mesh in self.rig.uploaded.values().filter(|mesh| mesh.key.level > 0) {
            assert!(**mesh == fresh.terrain().make_mesh(mesh.key).unwrap().unwrap(), "{} differs", mesh.key);
        }
    }
}

fn surface(mesh: &TerrainMesh) -> impl Iterator<Item = (DVec3, [f32; 3])> {
    (0..mesh.grid.side().pow(2)).map(|vertex| (mesh.position(vertex), mesh.vertices[vertex].normal))
}
