//! The frame: the players, and then one task for each scene.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::client::NoClient;
use super::scenes::Scenes;
use super::timing::{Stage, StageTimes, Stopwatch, ThreadTimes};
use super::turns::Turn;
use super::{SceneClient, SceneId, World};
use crate::jobs::Jobs;
use crate::profile::{self, plot, stage, zone};
use crate::scene::{Changes, Frame};
use crate::transforms::Scratch;

/// With fewer changed entities than this, the frame ends sooner than other threads wake.
const WORKLOAD_WORTH_SHARING: usize = 256;
/// Clients' writes cannot be counted beforehand, so the last step's time stands for them.
const TIME_WORTH_SHARING: Duration = Duration::from_micros(20);
/// With no background threads, each step makes this many terrain meshes: one split's worth.
const MESHES_IN_A_LONE_STEP: usize = 4;

impl World {
    /// Runs one frame, `dt` after the last: takes in the players' feed, judges what changed, and raises [`events`](Self::events).
    ///
    /// Beside that it updates the [`terrains`](Self::terrains). It never waits for a model or a mesh.
    pub fn step(&mut self, dt: Duration) {
        self.step_with::<NoClient>(dt, &mut []);
    }

    /// A [`step`](Self::step) that also writes to scenes, collects their replies and reads their changes.
    ///
    /// It gives the results of doing those one after another, but is faster, since each scene is still in the cache.
    /// `clients` has one entry at most for each scene, and is sorted by id if it is not. A scene with no client is
    /// stepped as usual, and a client whose scene has been removed is skipped.
    pub fn step_with<C: SceneClient>(&mut self, dt: Duration, clients: &mut [(SceneId, C)]) {
        profile::mark_frame();
        zone!("step");
        self.stage_times.players = stage!("players", {
            self.players.drain_feed();
            self.presence.update(&mut self.players, &self.owners, &mut self.scenes);
        });

        // Input and global scenes' rays depend on other scenes, so those scenes are collected after all have stepped.
        let mut late = Default::default();
        if !clients.is_empty() {
            late = self.scenes_that_hear_input();
            late.extend_from_slice(&self.global_scenes);
            late.sort_unstable();
            late.dedup();
        }
        let Self { settings, scenes, players, terrains, stage_times: times, .. } = self;
        let (simd, jobs) = (settings.simd, &settings.jobs);
        let parcel_tests = settings.policy.parcel_tests(&mut self.since_parcel_tests, dt);
        let frame = Frame { dt, simd, jobs, players, parcel_tests };
        let was_long = !clients.is_empty() && self.thread_time > TIME_WORTH_SHARING;
        let shared = (was_long || scenes.workload_exceeds(WORKLOAD_WORTH_SHARING)).then_some(jobs);
        self.was_step_shared = shared.is_some();
        let has_terrain = !terrains.is_empty();
        let mut step_scenes = || step_scenes(scenes, clients, &late, shared, &frame, times);
        let mut step_terrains = || stage!("terrain", terrains.update(dt));
        (self.thread_time, times.terrain) = match shared {
            Some(jobs) if has_terrain => jobs.join(step_scenes, step_terrains),
            _ => (step_scenes(), step_terrains()),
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
        for id in late {
            if let Ok(index) = clients.binary_search_by_key(&id, |&(id, _)| id)
                && self.scenes.get(id).is_some()
                && let Some(out) = clients[index].1.replies()
            {
                self.collect(id, out).expect("the scene is loaded");
            }
        }
    }

    /// How long each stage of the last step took.
    pub fn stage_times(&self) -> StageTimes {
        self.stage_times
    }
}

/// Gives the time that all the threads spent.
fn step_scenes<C: SceneClient>(
    scenes: &mut Scenes,
    clients: &mut [(SceneId, C)],
    late: &[SceneId],
    jobs: Option<&Jobs>,
    frame: &Frame,
    times: &mut StageTimes,
) -> Duration {
    let (thread_times, workload) = (ThreadTimes::default(), AtomicUsize::new(0));
    let elapsed = stage!("scenes", {
        scenes.step(clients, jobs, &|mut turns| {
            let (mut scratch, mut stopwatch) = (Scratch::default(), Stopwatch::start());
            while let Some(turn) = turns.next(frame.simd, &mut scratch.prefetches) {
                let collects = late.binary_search(&turn.id).is_err();
                take_turn(turn, collects, frame, &mut scratch, &mut stopwatch, &workload);
            }
            stopwatch.stop(&thread_times);
        });
    });
    plot!("entities changed", workload.into_inner());
    times.events = stage!("events", scenes.end_frame());
    thread_times.divide(elapsed, times)
}

#[inline]
fn take_turn<C: SceneClient>(
    Turn { scene, outcome, mut is_awake, mut client, .. }: Turn<C>,
    collects: bool,
    frame: &Frame,
    scratch: &mut Scratch,
    stopwatch: &mut Stopwatch,
    workload: &AtomicUsize,
) {
    if let Some(client) = client.as_mut().filter(|client| client.has_writes()) {
        stopwatch.enter(Stage::Writes);
        client.write(scene);
        is_awake = true;
    }
    if is_awake && scene.needs_systems() {
        stopwatch.enter(Stage::Motion);
        scene.animate(frame);
        stopwatch.enter(Stage::Hierarchy);
        scene.settle();
    }
    if is_awake {
        if cfg!(feature = "tracy") {
            workload.fetch_add(scene.workload(), Ordering::Relaxed);
        }
        stopwatch.enter(Stage::Transforms);
        *outcome = scene.judge(frame, scratch);
    }
    let Some(client) = client else { return };
    if collects && let Some(out) = client.replies() {
        stopwatch.enter(Stage::Replies);
        scene.collect(frame.players, out);
    }
    if outcome.has_changes {
        stopwatch.enter(Stage::Reads);
        client.read(Changes::new(scene, true));
    }
}
