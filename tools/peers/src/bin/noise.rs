//! Metes's noise and meshing beside FastNoise2, on one thread and in one run.
//!
//! Both sum eight octaves of 3D simplex noise at the vertices of the same nodes of an Earth-sized planet. FastNoise2
//! runs on the same instruction set as Metes, is given `f32` positions that are ready-made, and builds no mesh.

use std::ffi::{CStr, c_void};
use std::hint::black_box;
use std::time::Instant;

use fastnoise2::generator::prelude::*;
use fastnoise2_sys::{fnGenPositionArray3D, fnGetSIMDLevel, fnNewFromEncodedNodeTree};
use metes::glam::DVec3;
use metes::{Grid, HeightSource, Jobs, NodeKey, Noise, NoiseSettings, Points, Shape, Simd, TerrainSettings, Terrains};

const SHAPE: Shape = Shape::Planet { radius: 6_371_000.0 };
const WAVELENGTH: f64 = 20_000.0;
const VERTICES: usize = Grid::Medium.side() * Grid::Medium.side();
const NODES: u32 = 32;
const ROUNDS: usize = 151;

/// Eight octaves of simplex noise with a gain of 0.5, as FastNoise2 encodes them. `main` checks that it is that.
const TREE: &CStr = c"DQAIAAAAAAAAQAgAAAAAAD8AAAAAAA==";

/// A generator of FastNoise2, which lives as long as the process.
#[derive(Clone, Copy)]
struct Peer(*mut c_void);

impl Peer {
    /// `None` if FastNoise2 does not have that instruction set.
    fn new(simd: Simd) -> Option<Self> {
        // The flags of FastSIMD's `eLevel`.
        let (_, level) = [("avx2", 256), ("avx512", 512)].into_iter().find(|&(name, _)| name == simd.name())?;
        // SAFETY: the string ends in a zero, and the node is used only if it is not null.
        unsafe {
            let node = fnNewFromEncodedNodeTree(TREE.as_ptr(), level);
            (!node.is_null() && fnGetSIMDLevel(node) == level).then_some(Self(node))
        }
    }

    fn sample(self, [x, y, z]: &[Vec<f32>; 3], out: &mut [f32]) {
        assert!([x, y, z].iter().all(|column| column.len() == out.len()));
        let (count, [x, y, z]) = (out.len() as i32, [x, y, z].map(|column| column.as_ptr()));
        // SAFETY: every array has `count` floats, and the pointer for the least and greatest may be null.
        unsafe {
            fnGenPositionArray3D(self.0, out.as_mut_ptr(), count, x, y, z, 0.0, 0.0, 0.0, 0, std::ptr::null_mut())
        }
    }
}

type Contender<'a> = (&'static str, Box<dyn FnMut(usize) + 'a>);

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

    let (mut expected, [x, y, z]) = (vec![0.0; VERTICES], &theirs[0]);
    simplex().fbm(0.5, 0.0, 8, 2.0).build().gen_position_array_3d(&mut expected, x, y, z, 0.0, 0.0, 0.0, 0);

    for simd in Simd::available() {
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
        let mut contenders: Vec<Contender> =
            vec![("Metes, one sample", Box::new(sample)), ("Metes, a whole node", Box::new(mesh))];
        if let Some(peer) = Peer::new(simd) {
            let mut found = vec![0.0; VERTICES];
            peer.sample(&theirs[0], &mut found);
            assert!(
                found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3),
                "the encoded tree is another noise"
            );
            for (name, nodes) in [("FastNoise2, one sample", &theirs), ("FastNoise2, five samples", &theirs_five_times)]
            {
                let mut out = vec![0.0; nodes[0][0].len()];
                let run = move |node: usize| {
                    peer.sample(&nodes[node], &mut out);
                    assert_varied(black_box(&out[..8]));
                };
                contenders.push((name, Box::new(run)));
            }
        }

        let times = race(&mut contenders);
        println!("Noise on {}:", simd.name());
        for ((name, _), time) in contenders.iter().zip(&times) {
            println!("  {name:32}{time:8.2} ns a vertex");
        }
        if let [sample, node, one, five] = times[..] {
            println!("  A sample is {:.2} times as fast as FastNoise2's. The target is at least 1.25.", one / sample);
            println!(
                "  A node is {:.2} times as fast as five of its samples. The target is at least 2.5.",
                five / node
            );
        }
    }
}
