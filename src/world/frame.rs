//! The frame, stage by stage.

use std::time::Duration;

use super::World;
use super::scenes::Scenes;
use crate::jobs::Jobs;
use crate::profile::{self, plot, stage, zone};
use crate::scene::{Frame, Scene};

/// With fewer changed entities than this, the frame ends sooner than other threads wake.
const WORKLOAD_WORTH_SHARING: usize = 256;
/// With no background threads, each step makes this many terrain meshes: one split's worth.
const MESHES_IN_A_LONE_STEP: usize = 4;

/// How long each stage of a step took, by the clock. They run in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageTimes {
    /// Taking in the players' feed, and finding the scene that each stands in.
    pub players: Duration,
    /// Taking in models, playing tweens, and moving the players that entities depend on.
    pub motion: Duration,
    /// Resolving new parents, and what entities inherit from them.
    pub hierarchy: Duration,
    /// World matrices, billboards, attachments, boxes and verdicts, which are one pass over memory.
    pub transforms_and_bounds: Duration,
    /// Listing the scenes that have changes.
    pub events: Duration,
    /// Choosing, culling and fading terrain nodes. On several threads it runs beside the scenes' stages.
    pub terrain: Duration,
}

impl World {
    /// Runs one frame, `dt` after the last: takes in the players' feed, judges what changed, and raises [`events`](Self::events).
    ///
    /// Beside that it updates the [`terrains`](Self::terrains). It never waits for a model or a mesh.
    pub fn step(&mut self, dt: Duration) {
        profile::mark_frame();
        zone!("step");
        let Self { settings, scenes, players, terrains, stage_times: times, .. } = self;
        times.players = stage!("players", {
            players.drain_feed();
            self.presence.update(players, &self.owners, scenes);
        });

        let (simd, jobs) = (settings.simd, &settings.jobs);
        let parcel_tests = settings.policy.parcel_tests(&mut self.since_parcel_tests, dt);
        let frame = Frame { dt, simd, jobs, players, parcel_tests };
        let shared = scenes.workload_exceeds(WORKLOAD_WORTH_SHARING).then_some(jobs);
        self.was_step_shared = shared.is_some();
        let has_terrain = !terrains.is_empty();
        let mut step_scenes = || step_scenes(scenes, shared, &frame, times);
        let mut step_terrains = || stage!("terrain", terrains.update(dt));
        ((), times.terrain) = match shared {
            Some(jobs) if has_terrain => jobs.join(step_scenes, step_terrains),
            Some(jobs) => (jobs.install(step_scenes), step_terrains()),
            None => (step_scenes(), step_terrains()),
        };

        plot!("background jobs queued", jobs.background().queued());
        plot!("terrain jobs", terrains.stats().jobs);
        plot!("terrain nodes selected", terrains.stats().selected);
        plot!("terrain nodes drawn", terrains.stats().drawn);
        if jobs.background().lacks_workers() {
            jobs.background().help();
            (0..MESHES_IN_A_LONE_STEP).for_each(|_| _ = terrains.run_job(0));
        }
        self.update_input();
    }

    /// How long each stage of the last step took.
    pub fn stage_times(&self) -> StageTimes {
        self.stage_times
    }
}

fn step_scenes(scenes: &mut Scenes, jobs: Option<&Jobs>, frame: &Frame, times: &mut StageTimes) {
    let any_systems;
    times.motion = stage!("motion", any_systems = scenes.for_each_with_systems(jobs, |scene| scene.animate(frame)));
    times.hierarchy = stage!("hierarchy", {
        if any_systems {
            scenes.for_each_with_systems(jobs, Scene::settle);
        }
    });
    plot!("entities changed", scenes.workload());
    times.transforms_and_bounds = stage!("transforms and bounds", scenes.judge_awake(jobs, frame));
    times.events = stage!("events", scenes.end_frame());
}
