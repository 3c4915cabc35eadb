//! Seeded random flights, with edits, and with jobs finishing in random order.

use std::time::Duration;

use fastrand::Rng;
use metes::glam::DVec3;
use metes::terrain::{Edit, EditKind};
use metes::{Body, Camera, HeightRange, Heightmap, Noise, NoiseKind, NoiseSettings, Shape, TerrainSettings};

use crate::dice::{Dice, seeded_bytes};
use crate::picture::Picture;
use crate::rig::{FRAME, Rig, direction, small, unculled};

/// What the flights came across, which shows that the checks had something to check.
#[derive(Debug, Default)]
struct Tally {
    fading: usize,
    pictures: usize,
    rays_at_culled_nodes: usize,
}

fn fly(terrain: &TerrainSettings, seed: u64, tally: &mut Tally) {
    let rng = &mut Rng::with_seed(seed);
    let settings = small(terrain.clone(), |it| {
        it.memory_mib = rng.choice([1, 3, 64]).unwrap();
        it.fade = Duration::from_millis(rng.choice([0, 400, 3000]).unwrap());
        (it.detail, it.pixel_error) = (if seed % 3 == 2 { 0.0 } else { 0.5 + rng.f64() }, 16.0);
    });
    let (shape, centre, width) = (settings.shape, settings.centre, settings.shape.node_width(0));
    let mut rig = Rig::new(settings);
    let ground = |rig: &Rig, place: DVec3| {
        let place = if matches!(shape, Shape::Flat { .. }) { place.clamp_length_max(1.0) * 0.45 } else { place };
        rig.terrain().ground_at(centre + place * width).unwrap().position
    };
    let body = Body { position: ground(&rig, DVec3::new(0.3, -1.0, 0.2)), radius: 2.0 };
    rig.terrains.set_bodies(&[body]).unwrap();

    let (mut place, mut altitude) = (DVec3::Y, width);
    for frame in 0..120 {
        if rng.u8(..25) == 0 {
            // Often to the middle, an edge or a corner of the cube, where the long lines of the quadtrees are.
            place = rng.choice([DVec3::Y, DVec3::new(1.0, 1.0, 0.1), DVec3::ONE, direction(&mut rng.clone())]).unwrap();
            altitude = width.powf(rng.f64());
        }
        altitude = (altitude * (0.5 + 0.8 * rng.f64())).max(1.0);
        place += direction(rng) * altitude / width;
        if rng.u8(..15) == 0 {
            rig.terrains.set_level_ground([[rng.i32(-2..2), rng.i32(-2..2)]], rng.bool());
        }
        if rng.u8(..6) == 0 {
            let kind = rng
                .choice([EditKind::Lower(8.0), EditKind::Raise(30.0), EditKind::Flatten(1.0), EditKind::Smooth(1.0)])
                .unwrap();
            let position = ground(&rig, place + direction(rng) * 12.0 / width);
            rig.terrains.edit(rig.terrain().id(), Edit { position, radius: 10.0 * rng.f64(), kind }).unwrap();
        }
        let foot = ground(&rig, place);
        let (eye, up) = (foot + shape.up(foot - centre) * altitude, shape.up(foot - centre));
        let camera = Camera::looking_at(eye, eye + direction(rng) - up * 0.5, up);

        let jobs = rng.usize(..60);
        rig.run_random_jobs(rng, jobs);
        rig.step(unculled(camera), FRAME);
        rig.assert_covered_once();
        rig.assert_within_budget();
        tally.fading += rig.terrains.stats().fading;
        if frame % 6 == 0 {
            let dither = rng.f32();
            let picture = Picture::new(&rig, dither);
            if picture.is_over_ground(&rig, eye) {
                picture.assert_no_cracks(&rig, eye, rng, 25);
                rig.step(camera, Duration::ZERO);
                tally.rays_at_culled_nodes += picture.assert_only_sees(&rig.shown(dither), &camera, rng, 60);
                tally.pictures += 1;
            }
        }
    }

    rig.terrains.settle();
    rig.upload();
    rig.assert_within_budget();
    assert_eq!(rig.terrains.stats().fading, 0);
    let up = shape.up(body.position - centre);
    assert!(rig.terrain().collision_meshes().any(|mesh| mesh.raycast(body.position + up * 50.0, -up, 100.0).is_some()));
}

fn fly_all(terrain: &TerrainSettings) -> Tally {
    let mut tally = Tally::default();
    (0..6).for_each(|seed| fly(terrain, seed, &mut tally));
    assert!(tally.fading > 0 && tally.pictures > 40, "{tally:?}");
    tally
}

#[test]
fn over_the_planet() {
    let tally = fly_all(&TerrainSettings::planet());
    assert!(tally.rays_at_culled_nodes > 50, "{tally:?}");
}

#[test]
fn over_a_small_and_jagged_moon() {
    let crags = NoiseSettings { kind: NoiseKind::Ridged, wavelength: 900.0, height: 300.0, ..NoiseSettings::default() };
    let tally = fly_all(&TerrainSettings::new(Shape::Planet { radius: 3000.0 }, Noise::new(crags).unwrap()));
    assert!(tally.rays_at_culled_nodes > 50, "{tally:?}");
}

#[test]
fn over_flat_terrain() {
    fly_all(&TerrainSettings::flat());
}

#[test]
fn over_a_rough_heightmap() {
    let rng = &mut Rng::with_seed(257);
    // Its cells do not line up with any node's.
    let samples = (0..200 * 150).map(|_| rng.u16(..)).collect();
    let map = Heightmap::from_samples(samples, [200, 150], HeightRange { min: -40.0, max: 120.0 }).unwrap();
    fly_all(&TerrainSettings::new(Shape::Flat { size: 8000.0 }, map));
}

#[test]
fn over_any_terrain_with_any_bodies_level_ground_and_edits() {
    (0..60).for_each(|seed| crate::trial::run(&mut Dice(&seeded_bytes(seed, 300))));
}
