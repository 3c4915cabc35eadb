//! A steady frame allocates nothing. This is a program of its own, since it counts every thread's allocations.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use metes::{Jobs, MemoryFiles, Policy, Pose, World};
use support::batch::{Batch, at};
use support::glb::l_shaped;
use support::workload::Workload;
use support::{FRAME, manifest, settings};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `System` made the pointer, in `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Moves entities directly, by messages and with the camera, with models and events among them.
fn allocations_in_steady_frames(jobs: &Jobs, policy: Policy) -> usize {
    let mut world = World::new(settings(|it| (it.jobs, it.policy) = (jobs.clone(), policy)));
    let workload = Workload::build(&mut world, 60_000, 3).unwrap();
    let mut files = MemoryFiles::default();
    files.insert("l.glb", l_shaped().to_bytes()).unwrap();
    let scene = world.add_scene(&manifest("-9,0 -9,1 -8,1"), files).unwrap();

    let mut batch = Batch::default();
    batch.model(512, "l.glb", at(0.0, 0.0, 0.0));
    let mut write = |frame: u32| {
        let x = (frame % 2) as f32 * 3.0;
        batch.place(512, at(x, 0.0, 0.0)).cube(513, at(x, 1.0, 8.0).under(2)).name(513, &"long".repeat(20)).take()
    };
    let batches: Vec<_> = (0..24).map(&mut write).collect();
    let mut events = 0;
    let mut run = |world: &mut World, frame: usize| {
        workload.nudge(world, [1.0, 1.0, 0.05, 0.05, 0.001, 0.0][frame % 6], frame as u32 % 6);
        world.scene_mut(scene).unwrap().apply(&batches[frame]).unwrap();
        world.set_camera(Pose::at([-144.0, frame as f64 / 10.0, 0.0]));
        world.step(FRAME);
        events += world.events().count();
    };
    run(&mut world, 0);
    world.finish_loading();
    let allocations = jobs.install(|| {
        (1..12).for_each(|frame| run(&mut world, frame));
        let before = ALLOCATIONS.load(Ordering::Relaxed);
        (12..24).for_each(|frame| run(&mut world, frame));
        ALLOCATIONS.load(Ordering::Relaxed) - before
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
