//! A steady frame allocates nothing.

use std::num::NonZeroUsize;

use metes::glam::{DVec3, Quat};
use metes::{Body, Camera, Jobs, MemoryFiles, PlayerUpdate, Policy, Pose, Profile, TerrainSettings, World};
use metes_testkit::animated_models::figure;
use metes_testkit::batch::{Batch, at};
use metes_testkit::counting_allocator::{self, CountingAllocator};
use metes_testkit::crowd::Crowd;
use metes_testkit::glb::l_shaped;
use metes_testkit::workload::Workload;
use metes_testkit::{FRAME, manifest, settings};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Moves entities directly, by messages and with the camera, with models, players, terrain and events among them.
fn allocations_in_steady_frames(jobs: &Jobs, policy: Policy) -> usize {
    let mut world = World::new(settings(|it| (it.jobs, it.policy) = (jobs.clone(), policy)));
    let workload = Workload::build(&mut world, 60_000, 3).unwrap();
    let mut files = MemoryFiles::default();
    files.insert("l.glb", l_shaped().to_bytes()).unwrap();
    files.insert("figure.glb", figure(true).to_bytes()).unwrap();
    let scene = world.add_scene(&manifest("-9,0 -9,1 -8,1"), files).unwrap();

    let mut batch = Batch::default();
    batch.model(512, "l.glb", at(0.0, 0.0, 0.0));
    // A thread allocates for its first pose, and either of two might get to make that only late in the run.
    if jobs.threads() == 1 {
        batch.model(514, "figure.glb", at(0.1, 0.0, 8.0));
    }
    let mut write = |frame: u32| {
        let x = (frame % 2) as f32 * 3.0;
        batch.place(512, at(x, 0.0, 0.0)).cube(513, at(x, 1.0, 8.0).under(2)).name(513, &"long".repeat(20)).take()
    };
    let batches: Vec<_> = (0..24).map(&mut write).collect();
    let (crowd, mut told, mut events) = (Crowd::join(&mut world, 50).unwrap(), Vec::with_capacity(1 << 20), 0);
    let feed = world.players_mut().feed();
    let runner = feed.join(Profile::new("0xa", "Runner"), Pose::default()).unwrap();
    let mut run = |world: &mut World, frame: usize| {
        workload.nudge(world, [1.0, 1.0, 0.05, 0.05, 0.001, 0.0][frame % 6], frame as u32 % 6);
        world.scene_mut(scene).unwrap().apply(&batches[frame]).unwrap();
        crowd.walk(world, frame as u32).unwrap();
        feed.update(runner, PlayerUpdate::Move { time: FRAME * frame as u32, pose: Pose::at([frame as f64; 3]) })
            .unwrap();
        let rotation = Quat::from_rotation_y((frame % 6) as f32);
        world.terrains_mut().set_view(Camera { rotation, ..Camera::default() }).unwrap();
        world.terrains_mut().set_bodies(&[Body { position: DVec3::X * (frame % 2) as f64, radius: 1.0 }]).unwrap();
        world.step(FRAME);
        world.collect(scene, &mut told).unwrap();
        events += world.events().count();
    };
    world.terrains_mut().add(TerrainSettings::planet()).unwrap();
    run(&mut world, 0);
    run(&mut world, 1);
    world.terrains_mut().settle();
    world.finish_loading();
    // A background thread allocates when it first waits, and on a busy machine it is slow to get there.
    std::thread::sleep(std::time::Duration::from_millis(300));
    let allocations = jobs.install(|| {
        (2..12).for_each(|frame| run(&mut world, frame));
        let before = counting_allocator::allocations();
        (12..24).for_each(|frame| run(&mut world, frame));
        counting_allocator::allocations() - before
    });
    assert!(events > 0);
    allocations
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let throttled = Policy::Throttled { interval: FRAME, budget: NonZeroUsize::new(1000).unwrap() };
    for jobs in [Jobs::single_threaded(), Jobs::with_threads(NonZeroUsize::new(2).unwrap()).unwrap()] {
        for policy in [Policy::EveryFrame, throttled] {
            assert_eq!(allocations_in_steady_frames(&jobs, policy), 0, "{policy:?} on {} threads", jobs.threads());
        }
    }
}
