//! Metes's noise and meshing beside FastNoise2, on one thread and in one run.
//!
//! Both sum eight octaves of 3D simplex noise at the vertices of the same nodes of an Earth-sized planet. FastNoise2
//! uses its widest instruction set, is given `f32` positions that are ready-made, and builds no mesh.

use std::hint::black_box;
use std::time::Instant;

use fastnoise2::generator::prelude::*;
use metes::glam::DVec3;
use metes::{Grid, HeightSource, Jobs, NodeKey, Noise, NoiseSettings, Points, Shape, Simd, TerrainSettings, Terrains};

const SHAPE: Shape = Shape::Planet { radius: 6_371_000.0 };
const WAVELENGTH: f64 = 20_000.0;
const VERTICES: usize = Grid::Medium.side() * Grid::Medium.side();
const NODES: u32 = 32;
const ROUNDS: usize = 301;

type Contender<'a> = (String, Box<dyn FnMut(usize) + 'a>);

fn planet(noise: &Noise, simd: Simd) -> Terrains {
    let mut terrains = Terrains::new(simd, Jobs::single_threaded());
    terrains.add(TerrainSettings::new(SHAPE, noise.clone())).unwrap();
    terrains
}

fn key(node: usize) -> NodeKey {
    NodeKey { face: 0, level: 10, x: 300 + node as u32, y: 700 }
}

fn columns<T>(points: &[DVec3], convert: impl Fn(f64) -> T) -> [Vec<T>; 3] {
    [0, 1, 2].map(|axis| points.iter().map(|point| convert(point[axis])).collect())
}

fn assert_varied(values: &[f32]) {
    assert!(values.iter().all(|value| value.is_finite()) && values.iter().any(|&value| value != values[0]));
}

/// Each contender's median nanoseconds per vertex. They run in rotation, so that a busy machine slows them alike.
fn race(contenders: &mut [Contender]) -> Vec<f64> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for ((_, run), times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            (0..NODES as usize).for_each(&mut *run);
            times.push(start.elapsed());
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    times.iter().map(|times| times[ROUNDS / 2].as_secs_f64() * 1e9 / (f64::from(NODES) * VERTICES as f64)).collect()
}

fn main() {
    let noise = &Noise::new(NoiseSettings { wavelength: WAVELENGTH, octaves: 8, ..NoiseSettings::default() }).unwrap();
    let peer = &simplex().fbm(0.5, 0.0, 8, 2.0).build();
    let terrains = planet(noise, Simd::detect());
    let terrain = terrains.iter().next().unwrap();
    let (mut ours, mut theirs, mut theirs_five_times) = (Vec::new(), Vec::new(), Vec::new());
    for node in 0..NODES as usize {
        let mesh = terrain.make_mesh(key(node)).unwrap().unwrap();
        let on_sphere = |vertex| (mesh.position(vertex) - terrain.settings().centre).normalize() * 6_371_000.0;
        let points: Vec<_> = (0..VERTICES).map(on_sphere).collect();
        let steps = [DVec3::ZERO, DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z];
        let five: Vec<_> = points.iter().flat_map(|&point| steps.map(|step| point + step * 10.0)).collect();
        ours.push(columns(&points, |along| along));
        theirs.push(columns(&points, |along| (along / WAVELENGTH) as f32));
        theirs_five_times.push(columns(&five, |along| (along / WAVELENGTH) as f32));
    }

    let mut contenders: Vec<Contender> = Vec::new();
    for (name, nodes) in [("FastNoise2, one sample", &theirs), ("FastNoise2, five samples", &theirs_five_times)] {
        let mut out = vec![0.0; nodes[0][0].len()];
        let run = move |node: usize| {
            let [x, y, z] = &nodes[node];
            peer.gen_position_array_3d(&mut out, x, y, z, 0.0, 0.0, 0.0, 0);
            assert_varied(black_box(&out[..8]));
        };
        contenders.push((name.to_owned(), Box::new(run)));
    }
    for (name, simd) in
        [("widest", Simd::detect()), ("8 lanes", Simd::detect().without_avx512()), ("portable", Simd::portable())]
    {
        let (mut out, nodes, terrains) = (vec![0.0; VERTICES], &ours, planet(noise, simd));
        let sample = move |node: usize| {
            let [x, y, z] = &nodes[node];
            noise.heights(&Points { shape: SHAPE, simd, x, y, z }, &mut out);
            assert_varied(black_box(&out[..8]));
        };
        let mesh = move |node| {
            let mesh = terrains.iter().next().and_then(|terrain| terrain.make_mesh(key(node))).unwrap().unwrap();
            assert!(black_box(&mesh).heights.min < mesh.heights.max);
        };
        contenders.push((format!("Metes {name}, one sample"), Box::new(sample)));
        contenders.push((format!("Metes {name}, a whole node"), Box::new(mesh)));
    }

    let times = race(&mut contenders);
    // The flags of FastSIMD's `eLevel`.
    let level = match peer.get_simd_level() {
        256 => "AVX2".to_owned(),
        512 => "AVX-512".to_owned(),
        other => format!("its SIMD level {other}"),
    };
    println!("FastNoise2 runs on {level}.");
    for ((name, _), time) in contenders.iter().zip(&times) {
        println!("  {name:32}{time:8.2} ns a vertex");
    }
    println!("A sample takes {:.2} times FastNoise2's time. The target is at most 1.1.", times[2] / times[0]);
    println!("A node is {:.2} times as fast as five of its samples. The target is at least 2.5.", times[1] / times[3]);
}
