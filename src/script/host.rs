use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::limits::Vitals;
use super::pool::{Finished, Job, Pool, Ticket};
use super::vm::{Source, Vm};
use super::{Notice, ScriptError, ScriptSettings, Stop};
use crate::assets::as_text;
use crate::profile::zone;
use crate::{FileErrorKind, Files, Manifest, SceneId, ScenePath, World};

/// How often a wait looks for ticks that are stuck.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// Runs the code of a world's scenes.
///
/// A live frame calls [`deliver`](Self::deliver), steps the world, and calls [`dispatch`](Self::dispatch), and waits
/// for nothing. For lockstep, call `dispatch`, [`wait`](Self::wait) and `deliver`, and then step.
pub struct ScriptHost {
    settings: ScriptSettings,
    pool: Pool,
    scripts: BTreeMap<Ticket, Script>,
    next_ticket: Ticket,
    seconds: f64,
    notices: Vec<(SceneId, Notice)>,
}

struct Script {
    scene: SceneId,
    vitals: Arc<Vitals>,
    /// `None` while a worker has it, and once that worker is abandoned.
    vm: Option<Box<Vm>>,
    is_running: bool,
    /// The time of the frames that it was too late for.
    seconds_missed: f64,
    stats: ScriptStats,
}

/// What a scene's code has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScriptStats {
    /// The ticks that it has finished.
    pub ticks: u64,
    /// The time of all those.
    pub time: Duration,
    /// The time of the longest.
    pub longest_tick: Duration,
    /// The bytes that it held after the last.
    pub memory: usize,
}

impl ScriptHost {
    /// Starts the threads.
    pub fn new(settings: ScriptSettings) -> io::Result<Self> {
        let pool = Pool::new(settings.threads.get())?;
        Ok(Self { settings, pool, scripts: BTreeMap::new(), next_ticket: 0, seconds: 0.0, notices: Vec::new() })
    }

    /// Reads a scene's code from `files`, to be started by the next dispatch with the scene's state as it is now.
    ///
    /// It runs until it is stopped or its scene is removed from the world. Add each scene once.
    pub fn add(
        &mut self,
        world: &World,
        scene: SceneId,
        manifest: &Manifest,
        files: impl Files + 'static,
    ) -> Result<(), ScriptError> {
        if !manifest.is_sdk7 {
            return Err(ScriptError::Sdk6);
        }
        let path =
            ScenePath::new(manifest.main.as_deref().filter(|main| !main.is_empty()).ok_or(ScriptError::NoMain)?)?;
        let contents = files.read(&path).map_err(|error| match error.kind {
            FileErrorKind::Missing => ScriptError::NotBuilt(error.path),
            _ => error.into(),
        })?;
        let code = as_text(&contents).map_err(|kind| path.error(kind))?.to_owned();
        let mut saved_state = Vec::new();
        world.scene(scene)?.write_state(&mut saved_state);

        let mut settings = self.settings.clone();
        settings.start_time += Duration::from_secs_f64(self.seconds);
        let vm = Box::new(Vm::new(Source { path, code, saved_state, files: Arc::new(files) }, settings));
        let (vitals, stats) = (vm.vitals().clone(), ScriptStats::default());
        self.scripts.insert(
            self.next_ticket,
            Script { scene, vitals, vm: Some(vm), is_running: false, seconds_missed: 0.0, stats },
        );
        self.next_ticket += 1;
        Ok(())
    }

    /// Starts a tick of each scene, `dt` seconds after the last. One that is still busy is skipped, and gets this
    /// time added to its next tick.
    pub fn dispatch(&mut self, world: &mut World, dt: f64) {
        zone!("scripts: dispatch");
        // Not `clamp`, which would let a NaN through.
        let dt = if dt > 0.0 { dt.min(u32::MAX.into()) } else { 0.0 };
        self.seconds += dt;
        for (&ticket, script) in &mut self.scripts {
            script.seconds_missed += dt;
            if script.is_running || script.vitals.stopped().is_some() {
                continue;
            }
            let Some(vm) = script.vm.take() else { continue };
            let mut batch = vm.wants_batch().then(Vec::new);
            if batch.as_mut().is_some_and(|batch| world.collect(script.scene, batch).is_err()) {
                script.vitals.stop(Stop::Unloaded);
            }
            script.is_running = true;
            self.pool.send(Job::Tick { ticket, vm, dt: std::mem::take(&mut script.seconds_missed), batch });
        }
    }

    /// Waits until every tick has finished, or has been given up on.
    pub fn wait(&mut self) {
        zone!("scripts: wait");
        let mut watched = Instant::now();
        while self.scripts.values().any(|script| script.vm.is_none() && script.is_running) {
            if let Ok(finished) = self.pool.finished().recv_timeout(WATCH_INTERVAL) {
                self.receive(finished);
            }
            if watched.elapsed() >= WATCH_INTERVAL {
                self.abandon_stuck();
                watched = Instant::now();
            }
        }
    }

    /// Applies to the world what each finished tick sent, and gives what scenes' code has done besides.
    pub fn deliver(&mut self, world: &mut World) -> &[(SceneId, Notice)] {
        zone!("scripts: delivery");
        while let Ok(finished) = self.pool.finished().try_recv() {
            self.receive(finished);
        }
        self.abandon_stuck();
        self.notices.clear();
        self.scripts.retain(|_, script| {
            if world.scene(script.scene).is_err() {
                script.vitals.stop(Stop::Unloaded);
            }
            for batch in script.vm.as_mut().map(|vm| vm.take_sent()).unwrap_or_default() {
                if let Ok(Err(error)) = world.scene_mut(script.scene).map(|scene| scene.apply(&batch)) {
                    script.vitals.stop(Stop::BadBatch(error));
                    break;
                }
            }
            script.is_running &= script.vm.is_none();
            self.notices.extend(script.vitals.take_notices().into_iter().map(|notice| (script.scene, notice)));
            let Some(cause) = script.vitals.stopped().filter(|_| !script.is_running) else { return true };
            self.notices.push((script.scene, Notice::Stopped(cause.clone())));
            script.vm.take().into_iter().for_each(|vm| self.pool.send(Job::Discard(vm)));
            false
        });
        &self.notices
    }

    /// The cost so far of each scene whose code has not been stopped.
    pub fn stats(&self) -> impl Iterator<Item = (SceneId, ScriptStats)> {
        self.scripts.values().map(|script| (script.scene, script.stats))
    }

    fn receive(&mut self, Finished { ticket, vm, took }: Finished) {
        if let Some(Script { stats, vm: slot, vitals, .. }) = self.scripts.get_mut(&ticket) {
            *stats = ScriptStats {
                ticks: stats.ticks + 1,
                time: stats.time + took,
                longest_tick: stats.longest_tick.max(took),
                memory: vitals.memory(),
            };
            *slot = Some(vm);
        }
    }

    fn abandon_stuck(&mut self) {
        let now = Instant::now();
        for script in self.scripts.values_mut().filter(|script| script.vitals.abandon_if_stuck(now)) {
            script.vitals.stop(Stop::Time(self.settings.tick_time));
            script.is_running = false;
            // If the system has no thread to give, the others carry on with one fewer.
            let _ = self.pool.add_worker();
        }
    }
}

impl Drop for ScriptHost {
    fn drop(&mut self) {
        self.scripts.values().for_each(|script| script.vitals.stop(Stop::Unloaded));
    }
}
