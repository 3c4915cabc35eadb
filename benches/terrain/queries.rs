//! Rays, heights and edits, each beside what it should be compared with. All run on one thread.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use metes::glam::DVec3;
use metes::terrain::{Edit, EditKind};
use metes::{Body, Camera, HeightRange, Heightmap, Jobs, Points, Shape, Simd, TerrainId, TerrainSettings, Terrains};

const ROUNDS: usize = 21;

fn presets() -> [(&'static str, TerrainSettings); 2] {
    [("flat", TerrainSettings::flat()), ("planet", TerrainSettings::planet())]
}

fn alone(settings: TerrainSettings) -> (Terrains, TerrainId) {
    let mut terrains = Terrains::new(Simd::detect(), Jobs::single_threaded());
    let id = terrains.add(settings).unwrap();
    (terrains, id)
}

/// The median seconds of each contender. They take turns, so that a busy machine slows them alike.
fn race<const N: usize>(mut run: impl FnMut(usize)) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for contender in (0..ROUNDS * N).map(|turn| turn % N) {
        let start = Instant::now();
        run(contender);
        times[contender].push(start.elapsed());
    }
    times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64())
}

fn scattered(rng: &mut Rng, side: f64) -> DVec3 {
    DVec3::new(rng.f64() - 0.5, 0.0, rng.f64() - 0.5) * side
}

pub fn rays() {
    for (name, mut settings) in presets() {
        settings.memory_mib = 512;
        let (rng, (bare, _), (mut terrains, id)) = (&mut Rng::with_seed(500), alone(settings.clone()), alone(settings));
        let bare = bare.iter().next().unwrap();
        let feet: Vec<_> = (0..500).map(|_| bare.ground_at(scattered(rng, 4000.0)).unwrap().position).collect();
        terrains.set_bodies(&Vec::from_iter(feet.iter().map(|&position| Body { position, radius: 2.0 }))).unwrap();
        terrains.settle();
        let terrain = terrains.get(id).unwrap();
        let ray = |foot: &DVec3| {
            let (origin, way) = (foot + DVec3::Y * 1.5, scattered(rng, 0.5) - DVec3::Y);
            let node = terrain.raycast(origin, way, 3.0).unwrap().node;
            (origin, way, terrain.collision_meshes().find(|mesh| mesh.mesh().key == node).unwrap())
        };
        let rays: Vec<_> = feet.iter().map(ray).collect();
        let [mesh, whole, no_body] = race(|contender| {
            for &(origin, way, mesh) in rays.iter().cycle().take(2000) {
                let hit = match contender {
                    0 => mesh.raycast(origin, way, 3.0),
                    1 => terrain.raycast(origin, way, 3.0),
                    _ => bare.raycast(origin, way, 3.0),
                };
                assert!(black_box(hit).is_some());
            }
        })
        .map(|seconds| seconds * 1e9 / 2000.0);
        println!(
            "A short ray on `{name}` with 500 bodies takes {whole:.0} ns, and {mesh:.0} ns at the right mesh alone."
        );
        println!(
            "  That is {:.2} times. The target is at most 2. With no body it takes {no_body:.0} ns.",
            whole / mesh
        );

        let [level, orbit] = race(|contender| {
            for foot in &feet[..20] {
                let aside = foot.with_y(0.0).normalize();
                let (origin, way) = if contender == 0 {
                    (foot + DVec3::Y * 2.0, aside)
                } else {
                    (foot + (aside + DVec3::Y) * 4e5, -aside - DVec3::Y)
                };
                assert!(black_box(bare.raycast(origin, way, f64::INFINITY)).is_some() || contender == 0);
            }
        })
        .map(|seconds| seconds * 1e6 / 20.0);
        println!("  From eye height to the horizon a ray takes {level:.0} µs, and from 400 km up {orbit:.0} µs.");
    }
}

pub fn heights() {
    const COUNT: usize = 16_384;
    let rng = &mut Rng::with_seed(34);
    let map = Heightmap::from_samples(
        (0..513 * 513).map(|_| rng.u16(..)).collect(),
        [513; 2],
        HeightRange { min: 0.0, max: 9.0 },
    );
    let map = ("a heightmap", TerrainSettings::new(Shape::Flat { size: 4096.0 }, map.unwrap()));
    for (name, settings) in presets().into_iter().chain([map]) {
        let (TerrainSettings { shape, centre, .. }, source) = (settings.clone(), Arc::clone(&settings.heights));
        let ((terrains, id), mut heights) = (alone(settings), vec![0.0; COUNT]);
        let positions: Vec<_> = (0..COUNT).map(|_| scattered(rng, 4000.0)).collect();
        let base =
            |position: DVec3| position - centre - shape.up(position - centre) * shape.height_of(position - centre);
        let [x, y, z] = [0, 1, 2].map(|axis| Vec::from_iter(positions.iter().map(|&position| base(position)[axis])));
        let terrain = terrains.get(id).unwrap();
        let [own, batch, single] = race(|contender| {
            match contender {
                0 => source.heights(&Points { shape, simd: Simd::detect(), x: &x, y: &y, z: &z }, &mut heights),
                1 => terrain.heights_at(&positions, &mut heights),
                _ => heights
                    .iter_mut()
                    .zip(&positions)
                    .for_each(|(height, &at)| *height = terrain.ground_at(at).unwrap().height),
            }
            assert!(black_box(heights[COUNT - 1]).is_finite());
        })
        .map(|seconds| seconds * 1e9 / COUNT as f64);
        println!(
            "A height on {name} takes {batch:.1} ns in a batch, {own:.1} ns in the source's own, and {single:.0} ns alone."
        );
        println!("  The batch takes {:.2} times the source's time. The target is at most 1.5.", batch / own);
    }
}

pub fn digs() {
    for (name, mut settings) in presets() {
        // The default has more nodes, which would flatter the ratio.
        settings.pixel_error = 4.0;
        let (rng, (mut terrains, mut id)) = (&mut Rng::with_seed(8), alone(settings.clone()));
        let (mut times, mut meshes) = ([Vec::new(), Vec::new()], [0; 2]);
        for _ in 0..ROUNDS {
            let position = terrains.get(id).unwrap().ground_at(scattered(rng, 4000.0)).unwrap().position;
            let eye = position + DVec3::new(0.0, 2.0, -10.0);
            terrains.set_view(Camera::looking_at(eye, position, DVec3::Y)).unwrap();
            terrains.set_bodies(&[Body { position, radius: 10.0 }]).unwrap();
            for contender in 0..2 {
                let (made, start) = (terrains.stats().meshes_made, Instant::now());
                if contender == 0 {
                    terrains.remove(id).unwrap();
                    id = terrains.add(settings.clone()).unwrap();
                } else {
                    terrains.edit(id, Edit { position, radius: 8.0, kind: EditKind::Lower(8.0) }).unwrap();
                }
                terrains.settle();
                times[contender].push(start.elapsed());
                meshes[contender] += terrains.stats().meshes_made - made;
            }
            let solid =
                terrains.get(id).unwrap().collision_meshes().find_map(|mesh| mesh.raycast(position, DVec3::NEG_Y, 9.0));
            assert!(solid.is_some_and(|hit| (hit.distance - 8.0).abs() < 0.1));
        }
        let [again, dig] = times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e3);
        let [all, touched] = meshes.map(|meshes| meshes / ROUNDS as u64);
        println!(
            "A dig on `{name}`, 8 m deep and in radius, takes {dig:.2} ms and {touched} meshes. Adding it again takes {again:.1} ms and {all}."
        );
        println!("  That is {:.1} times as fast. The target is at least 20.", again / dig);
    }
}
