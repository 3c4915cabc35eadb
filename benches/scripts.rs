//! A hundred copies of the test scene, in lockstep: what their code costs, what the engine costs, and what a second core gives.
//!
//! It runs the bundle that `tools/test` builds.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use metes::{Folder, Jobs, Manifest, Notice, Parcel, ScriptHost, ScriptSettings, World};
use metes_testkit::crowd::Crowd;
use metes_testkit::{FRAME, settings};

const SCENES: usize = 100;
const FRAMES: usize = 300;

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// Prints the figures, and returns the median frame in milliseconds.
fn run(threads: usize) -> f64 {
    let threads = NonZeroUsize::new(threads).unwrap();
    let mut script_settings = ScriptSettings::default();
    script_settings.threads = threads;
    let mut host = ScriptHost::new(script_settings).unwrap();
    let mut world = World::new(settings(|it| it.jobs = Jobs::with_threads(threads).unwrap()));
    let folder = Arc::new(Folder::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/scene")).unwrap());
    let original = Manifest::read(&folder).unwrap();
    for east in (0..SCENES as i32).map(|index| 2 * index) {
        let (mut manifest, shifted) = (original.clone(), |parcel: Parcel| Parcel::new(parcel.x + east, parcel.z));
        (manifest.base, manifest.parcels) =
            (shifted(original.base), original.parcels.iter().copied().map(shifted).collect());
        let id = world.add_scene(&manifest, folder.clone()).unwrap();
        host.add(&world, id, &manifest, folder.clone()).expect("run tools/test first, to build the scene");
    }
    let crowd = Crowd::join(&mut world, 10).unwrap();

    let (mut scripts, mut engine, mut arrivals) = (Vec::new(), Vec::new(), 0);
    for frame in 0..=FRAMES {
        let start = Instant::now();
        crowd.walk(&mut world, frame as u32).unwrap();
        host.dispatch(&mut world, 1.0 / 30.0);
        let dispatched = Instant::now();
        host.wait();
        let waited = dispatched.elapsed();
        let notices = host.deliver(&mut world);
        arrivals += notices
            .iter()
            .filter(|(_, notice)| matches!(notice, Notice::Log(text) if text.starts_with("ferry")))
            .count();
        world.step(FRAME);
        engine.push(start.elapsed() - waited);
        scripts.push(waited);
    }
    assert_eq!((arrivals, host.stats().count()), (SCENES, SCENES));

    let first = scripts[0].as_secs_f64() * 1e3 / SCENES as f64;
    let whole = median(scripts.iter().zip(&engine).map(|(&scripts, &engine)| scripts + engine).collect());
    let memory = host.stats().map(|(_, stats)| stats.memory).sum::<usize>() as f64 / f64::from(1 << 20) / SCENES as f64;
    let (scripts, engine) = (median(scripts), median(engine));
    println!(
        "threads {threads}: scripts {scripts:.2} ms and engine {engine:.2} ms a frame; {first:.1} ms to start and {memory:.1} MiB a scene"
    );
    whole
}

fn main() {
    let (one, two) = (run(1), run(2));
    println!("A second core makes a frame {:.2} times as fast.", one / two);
}
