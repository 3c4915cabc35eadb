//! Meshing, the frame during a dive from orbit, detail, queries and edits. `tools/bench-peers` has the noise.
//!
//! Name the parts to run, as in `cargo bench --bench terrain -- rays digs`. With no name it runs them all.

mod detail;
mod queries;

use std::thread;
use std::time::{Duration, Instant};

use metes::stress::dive;
use metes::{Jobs, NodeKey, Simd, TerrainSettings, Terrains, View};

const FRAME: Duration = Duration::from_micros(16_667);
const DIVE_FRAMES: u32 = 1200;
const ROUNDS: usize = 15;

/// Returns meshes per second. This thread only schedules jobs, and sleeps between its frames.
fn meshing_rate(workers: usize) -> f64 {
    let mut terrains = Terrains::new(Simd::detect(), Jobs::single_threaded().with_background_threads(workers));
    let mut planet = TerrainSettings::planet();
    (planet.detail, planet.memory_mib, planet.fade) = (4.0, 512, Duration::ZERO);
    terrains.set_view(dive::camera(&planet, 1.0)).unwrap();
    terrains.add(planet).unwrap();
    let start = Instant::now();
    while !terrains.is_settled() {
        terrains.update(FRAME);
        thread::sleep(Duration::from_millis(4));
    }
    assert!(terrains.draws().iter().any(|node| node.key.level == 19));
    terrains.stats().meshes_made as f64 / start.elapsed().as_secs_f64()
}

/// Meshes per second with no queue and no shared state, which is the machine's upper bound.
fn bare_rate(threads: usize) -> f64 {
    const NODES: u32 = 1024;
    let mut terrains = Terrains::new(Simd::detect(), Jobs::single_threaded());
    let id = terrains.add(TerrainSettings::planet()).unwrap();
    let make = |x| terrains.get(id).unwrap().make_mesh(NodeKey { face: 0, level: 14, x: 8192 + x, y: 8193 });
    let start = Instant::now();
    thread::scope(|scope| {
        (0..threads).for_each(|_| _ = scope.spawn(|| assert!((0..NODES).all(|x| make(x).unwrap().is_ok()))));
    });
    f64::from(NODES) * threads as f64 / start.elapsed().as_secs_f64()
}

fn scaling() {
    let mut rates = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        let round = [meshing_rate(1), meshing_rate(2), bare_rate(1), bare_rate(2)];
        rates.iter_mut().zip(round).for_each(|(rates, rate)| rates.push(rate));
    }
    let [one, two, bare_one, bare_two] =
        rates.map(|mut rates| *rates.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    println!("Meshing the preset planet: {one:.0} nodes a second on one thread, and {two:.0} on two.");
    println!("  That is {:.2} times as fast. The target is at least 1.8.", two / one);
    println!("  Two bare threads that share nothing are {:.2} times as fast as one.", bare_two / bare_one);
}

/// Dives in real time, so that jobs finish as they would in a game.
fn dive_from_orbit() {
    let (mut terrains, planet) = (Terrains::default(), TerrainSettings::planet());
    terrains.add(planet.clone()).unwrap();
    let (mut times, mut changes, mut counts, mut bytes) = (Vec::new(), Vec::new(), [0; 4], 0);
    for frame in 1..=DIVE_FRAMES {
        let start = Instant::now();
        terrains.set_view(dive::camera(&planet, f64::from(frame) / f64::from(DIVE_FRAMES))).unwrap();
        terrains.update(FRAME);
        changes.clear();
        terrains.take_mesh_changes(&mut changes);
        times.push(start.elapsed());
        let stats = terrains.stats();
        assert!(stats.drawn > 0);
        let frame_counts = [stats.selected, stats.culled_by_horizon, stats.culled_by_frustum, stats.drawn];
        counts.iter_mut().zip(frame_counts).for_each(|(sum, count)| *sum += count);
        bytes = bytes.max(stats.bytes);
        thread::sleep(FRAME.saturating_sub(start.elapsed()));
    }
    times.sort_unstable();
    let [median, p99, worst] = [50, 99, 100].map(|percent| times[times.len() * percent / 100 - 1]);
    println!("A dive from orbit, {DIVE_FRAMES} frames at 60 a second:");
    println!("  The frame thread takes {median:.1?}, with a p99 of {p99:.1?} and at worst {worst:.1?}.");
    println!("  {} meshes are made, and at most {} MiB held.", terrains.stats().meshes_made, bytes >> 20);
    let [_, horizon, frustum, drawn] = counts.map(|count| 100.0 * count as f64 / counts[0] as f64);
    println!("  The horizon culls {horizon:.0}% of nodes, the frustum {frustum:.0}% more, and {drawn:.0}% are drawn.");
}

fn culling() {
    let (mut terrains, planet) = (Terrains::default(), TerrainSettings::planet());
    terrains.add(planet.clone()).unwrap();
    println!("Settled:{:>12}{:>8}{:>16}{:>16}{:>8}", "altitude", "nodes", "horizon alone", "frustum alone", "both");
    for share in [0.0, 0.2, 0.43, 0.74, 1.0] {
        let camera = dive::camera(&planet, share);
        let [horizon, frustum, both] = [(true, false), (false, true), (true, true)].map(|(horizon, frustum)| {
            terrains.set_view(View { horizon_culling: horizon, frustum_culling: frustum, ..camera.into() }).unwrap();
            terrains.settle();
            100.0 - 100.0 * terrains.stats().drawn as f64 / terrains.stats().selected as f64
        });
        let (altitude, nodes) = (planet.shape.height_of(camera.position - planet.centre), terrains.stats().selected);
        println!("{altitude:18.0} m{nodes:8}{horizon:15.0}%{frustum:15.0}%{both:7.0}%");
    }
}

fn main() {
    let parts: [(&str, fn()); 7] = [
        ("meshing", scaling),
        ("dive", dive_from_orbit),
        ("culling", culling),
        ("detail", detail::triangles),
        ("rays", queries::rays),
        ("heights", queries::heights),
        ("digs", queries::digs),
    ];
    let names: Vec<_> = std::env::args().skip(1).filter(|name| !name.starts_with('-')).collect();
    parts
        .iter()
        .filter(|(part, _)| names.is_empty() || names.iter().any(|name| name == part))
        .for_each(|(_, run)| run());
}
