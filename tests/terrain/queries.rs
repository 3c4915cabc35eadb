//! Rays with no body near, and heights in batches.

use std::sync::Arc;

use fastrand::Rng;
use metes::glam::DVec3;
use metes::terrain::{Edit, EditKind};
use metes::{
    Body, CollisionMesh, HeightRange, Heightmap, Jobs, NodeKey, Noise, NoiseKind, NoiseSettings, Points, Shape, Simd,
    TerrainSettings, Terrains,
};

use crate::backends;
use crate::noise::sample;
use crate::rig::{Formula, Rig, direction, small};

/// Small terrains of every shape and source, each with level ground and edits.
fn worlds(simd: Simd) -> Vec<Terrains> {
    let rng = &mut Rng::with_seed(77);
    let mut worlds = Vec::new();
    for shape in [Shape::Flat { size: 3000.0 }, Shape::Planet { radius: 1500.0 }] {
        let noise =
            |kind| Noise::new(NoiseSettings { kind, wavelength: 900.0, height: 200.0, ..NoiseSettings::default() });
        let samples = (0..300 * 200).map(|_| if rng.u8(..50) == 0 { u16::MAX } else { rng.u16(..4000) }).collect();
        let map = Heightmap::from_samples(samples, [300, 200], HeightRange { min: -40.0, max: 220.0 }).unwrap();
        for (n, settings) in [
            TerrainSettings::new(shape, noise(NoiseKind::Fractal).unwrap()),
            TerrainSettings::new(shape, noise(NoiseKind::Ridged).unwrap()),
            TerrainSettings::new(shape, map),
            TerrainSettings::new(
                shape,
                Formula([-90.0, 90.0], |point: DVec3| (point.element_sum() / 70.0).sin() as f32 * 90.0),
            ),
            TerrainSettings::new(shape, 0.0),
        ]
        .into_iter()
        .enumerate()
        {
            let mut terrains = Terrains::new(simd, Jobs::single_threaded());
            let id = terrains
                .add(small(settings, |it| (it.max_level, it.collision_level) = (Some(4), Some(3 + n as u8 % 2))))
                .unwrap();
            terrains.set_level_ground([[0, 0], [30, -9]], true);
            for kind in [EditKind::Raise(300.0), EditKind::Lower(150.0)] {
                terrains.edit(id, Edit { position: direction(rng) * 900.0, radius: 200.0, kind }).unwrap();
            }
            worlds.push(terrains);
        }
    }
    worlds
}

#[test]
fn a_ray_from_anywhere_hits_what_a_test_of_every_collision_mesh_does() {
    let rng = &mut Rng::with_seed(5);
    for (n, mut terrains) in worlds(Simd::detect()).into_iter().enumerate() {
        let TerrainSettings { centre, collision_level, .. } = *terrains.iter().next().unwrap().settings();
        // Some pieces of a ray then have meshes, and others have none.
        terrains.set_bodies(&[Body { position: DVec3::ZERO, radius: 500.0 }]).unwrap();
        terrains.settle();
        let (terrain, level, mut hits) = (terrains.iter().next().unwrap(), collision_level.unwrap(), 0);
        let keys = (0..6 << (2 * level)).map(|n: u32| NodeKey {
            face: (n >> (2 * level)) as u8,
            level,
            x: (n >> level) % (1 << level),
            y: n % (1 << level),
        });
        let meshes: Vec<_> =
            keys.filter_map(|key| Some(CollisionMesh::new(Arc::new(terrain.make_mesh(key)?.unwrap())))).collect();
        for _ in 0..400 {
            let target = terrain.ground_at(centre + direction(rng) * 1499.0).unwrap().position + direction(rng) * 30.0;
            let way = [direction(rng), direction(rng), DVec3::NEG_Y, DVec3::X][rng.usize(..4)];
            let (origin, reach) =
                (target - way * 1e6f64.powf(rng.f64()), rng.choice([f64::INFINITY, 1e4, 300.0]).unwrap());
            let plain = meshes
                .iter()
                .filter_map(|mesh| mesh.raycast(origin, way, reach))
                .min_by(|a, b| a.distance.total_cmp(&b.distance));
            let hit = terrain.raycast(origin, way * 3.0, reach);
            let is_same = hit
                .zip(plain)
                .map_or(hit.is_some() == plain.is_some(), |(a, b)| a.position.distance(b.position) < 0.05);
            assert!(is_same, "terrain {n} gave {hit:?} for {plain:?}, from {origin} along {way}");
            hits += usize::from(hit.is_some());
        }
        assert!(hits > 80, "terrain {n} had {hits} hits");
    }
}

#[test]
fn rays_reach_the_presets_from_orbit_and_from_a_doorstep() {
    let rng = &mut Rng::with_seed(400);
    for (settings, spread) in [(TerrainSettings::planet(), 1e6), (TerrainSettings::flat(), 30_000.0)] {
        let (shape, centre, rig, mut hits) = (settings.shape, settings.centre, Rig::new(settings), 0);
        for n in 0..40 {
            let foot = rig.terrain().ground_at(centre + direction(rng) * spread).unwrap().position;
            let up = shape.up(foot - centre);
            let aside = direction(rng).reject_from(up).normalize();
            let (origin, way) = if n % 2 == 0 {
                (foot + (up + aside) * 4e5, -(up + aside).normalize())
            } else {
                (foot + up * 2.0, aside)
            };
            let hit = rig.terrain().raycast(origin, way, f64::INFINITY);
            assert!(hit.is_some() || n % 2 == 1);
            // Nothing before the hit is under the ground, and the hit is on it.
            let (end, mut heights) = (hit.map_or(30_000.0, |hit| hit.distance), [0.0; 2001]);
            let points: Vec<_> =
                (0..=2000).map(|step| origin + way * (end - end.min(30_000.0) * f64::from(step) / 2000.0)).collect();
            rig.terrain().heights_at(&points, &mut heights);
            let clearance = |step: usize| shape.height_of(points[step] - centre) - f64::from(heights[step]);
            assert!((0..=2000).all(|step| clearance(step) > -0.2) && (hit.is_none() || clearance(0) < 0.2), "{hit:?}");
            hits += usize::from(hit.is_some());
        }
        assert!(hits > 25, "{hits}");
        for (origin, way, reach) in [
            (DVec3::NAN, DVec3::Y, 1.0),
            (DVec3::Y, DVec3::ZERO, 9.0),
            (DVec3::Y, DVec3::NEG_Y, f64::NAN),
            (DVec3::Y * 1e300, DVec3::NEG_Y, 1e301),
        ] {
            assert!(rig.terrain().raycast(origin, way, reach).is_none());
        }
        assert!(rig.terrain().raycast(DVec3::Y * 1e12, DVec3::NEG_Y, f64::INFINITY).unwrap().position.length() < 0.01);
        assert!(
            rig.terrain().raycast(centre - DVec3::Y * 9.0, DVec3::Y, f64::INFINITY).unwrap().position.length() < 0.01
        );
    }
}

#[test]
fn sources_stay_within_the_ranges_that_they_give() {
    let rng = &mut Rng::with_seed(12);
    let others = worlds(Simd::detect()).into_iter().map(|terrains| terrains.iter().next().unwrap().settings().clone());
    for TerrainSettings { shape, heights, .. } in others.chain([TerrainSettings::planet(), TerrainSettings::flat()]) {
        let base = |point: DVec3| point - shape.up(point) * shape.height_of(point);
        for radius in (0..18).map(|power| 2f64.powi(power)).filter(|&radius| radius < shape.node_width(1)) {
            let centres: Vec<_> = (0..35).map(|_| base(direction(rng) * shape.node_width(1))).collect();
            let [x, y, z] = [0, 1, 2].map(|axis| Vec::from_iter(centres.iter().map(|point| point[axis])));
            let (mut lows, mut highs) = ([0.0; 35], [0.0; 35]);
            heights.ranges(&Points { shape, simd: Simd::detect(), x: &x, y: &y, z: &z }, radius, &mut lows, &mut highs);
            for (n, &centre) in centres.iter().enumerate() {
                let near: Vec<_> = (0..32)
                    .map(|_| base(centre + direction(rng) * radius))
                    .filter(|at| at.distance(centre) <= radius)
                    .collect();
                let is_inside = |&(height, _): &(f32, _)| (lows[n] - 1e-3..=highs[n] + 1e-3).contains(&height);
                assert!(
                    sample(&*heights, shape, Simd::detect(), &near).iter().all(is_inside),
                    "{radius} m from {centre}"
                );
            }
        }
    }
}

#[test]
fn a_batch_has_the_heights_of_single_queries_on_every_back_end() {
    let rng = &mut Rng::with_seed(34);
    for terrains in backends().into_iter().flat_map(worlds) {
        let terrain = terrains.iter().next().unwrap();
        for length in [0, 1, 15, 17, 512, 700] {
            let mut positions: Vec<_> = (0..length).map(|_| direction(rng) * 2000.0 * rng.f64()).collect();
            positions
                .iter_mut()
                .skip(600)
                .zip([DVec3::NAN, DVec3::INFINITY, terrain.settings().centre])
                .for_each(|(at, odd)| *at = odd);
            let mut heights = vec![0.0; length];
            terrain.heights_at(&positions, &mut heights);
            for (&position, height) in positions.iter().zip(heights) {
                assert_eq!(
                    (!height.is_nan()).then_some(height),
                    terrain.ground_at(position).map(|ground| ground.height),
                    "at {position}"
                );
            }
        }
    }
}
