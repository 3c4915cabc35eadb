//! Carries each frame's messages and calls between a world and its scenes' code.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::bundle::Bundle;
use super::comms::Mailbox;
use super::controller::PlayerController;
use super::players::PlayerSnapshot;
use super::restart::MainCrdt;
use super::runner::valid_seconds;
use super::script_run::{Phase, ScriptRun};
use super::services::Snapshot;
use super::{Notice, ScriptError, ScriptSettings, ScriptStats, Stop, Storage, Transport};
use crate::jobs::lock;
use crate::profile::zone;
use crate::script::{Finished, Job, Pool, RunId, WATCH_INTERVAL};
use crate::{Files, Manifest, SceneId, World};

/// Runs the code of a world's scenes. [`Host`](super::Host) wraps it with the world and the frame loop.
///
/// A live frame calls [`deliver`](Self::deliver), steps the world, and calls [`dispatch`](Self::dispatch), and waits
/// for nothing. For lockstep, call `dispatch`, [`wait`](Self::wait) and `deliver`, and then step.
pub struct ScriptHost {
    settings: ScriptSettings,
    pool: Pool,
    runs: BTreeMap<RunId, ScriptRun>,
    next_run: RunId,
    seconds: f64,
    players: PlayerSnapshot,
    controller: PlayerController,
    /// These two outlast a scene's runs.
    transports: BTreeMap<SceneId, Box<dyn Transport>>,
    storages: BTreeMap<SceneId, Storage>,
    /// Scratch memory.
    running: Vec<SceneId>,
    notices: Vec<(SceneId, Notice)>,
    batches: Vec<(SceneId, Vec<u8>)>,
}

impl ScriptHost {
    /// Starts the threads.
    pub fn new(settings: ScriptSettings) -> io::Result<Self> {
        Ok(Self {
            pool: Pool::new(settings.threads.get())?,
            settings,
            runs: BTreeMap::new(),
            next_run: 0,
            seconds: 0.0,
            players: PlayerSnapshot::default(),
            controller: PlayerController::default(),
            transports: BTreeMap::new(),
            storages: BTreeMap::new(),
            running: Vec::new(),
            notices: Vec::new(),
            batches: Vec::new(),
        })
    }

    /// Reads a scene's code and its `main.crdt` from `files`. The next dispatch starts the code.
    ///
    /// The code runs until it is stopped or its scene is removed from the world. It replaces any that the scene has.
    ///
    /// If the scene then holds the state of an earlier run, live or restored, that dispatch first takes it back to its
    /// `main.crdt`, since the code makes all its entities anew.
    pub fn add(
        &mut self,
        world: &World,
        scene: SceneId,
        manifest: &Manifest,
        files: impl Files + 'static,
    ) -> Result<(), ScriptError> {
        let bundle = Bundle::read(manifest, &files)?;
        self.add_bundle(world, scene, bundle, Manifest::read_saved_state(&files), Arc::new(files))
    }

    pub(super) fn add_bundle(
        &mut self,
        world: &World,
        scene: SceneId,
        mut bundle: Bundle,
        main_crdt: MainCrdt,
        files: Arc<dyn Files>,
    ) -> Result<(), ScriptError> {
        if self.settings.traces_entities {
            bundle.trace_entities();
        }
        let settings = ScriptSettings { start_time: self.now(), ..self.settings.clone() };
        let run = ScriptRun::new(world, scene, bundle, main_crdt, files, settings)?;
        self.stop(scene);
        self.runs.insert(self.next_run, run);
        self.next_run += 1;
        Ok(())
    }

    /// Ends a scene's code, even in the middle of a tick. Its entities stay, and nothing more comes from the code.
    pub fn stop(&mut self, scene: SceneId) {
        for run in self.runs.values_mut().filter(|run| run.scene == scene) {
            run.is_cancelled = true;
            run.status.stop(Stop::Unloaded);
        }
        self.controller.cancel(scene);
    }

    /// Lets a scene exchange messages with its other copies, until it is disconnected or removed from the world.
    ///
    /// It replaces any transport that the scene has, and is kept if the code restarts.
    pub fn connect(&mut self, scene: SceneId, transport: impl Transport + 'static) {
        self.transports.insert(scene, Box::new(transport));
    }

    /// Drops a scene's transport. Its messages then reach nobody.
    pub fn disconnect(&mut self, scene: SceneId) {
        self.transports.remove(&scene);
    }

    /// What a scene stores when the host is its server. It starts empty, is kept if the code restarts, and can be
    /// replaced with one that was saved.
    pub fn storage_mut(&mut self, scene: SceneId) -> &mut Storage {
        self.storages.entry(scene).or_default()
    }

    /// Starts a tick of each scene, `dt` seconds after the last. One that is still busy is skipped, and gets this
    /// time added to its next tick.
    pub fn dispatch(&mut self, world: &mut World, dt: f64) {
        zone!("scripts: dispatch");
        let dt = valid_seconds(dt);
        self.seconds += dt;
        self.controller.advance(world.players_mut(), dt);
        self.players.update(world.players());
        let time = self.now();
        for (&id, run) in &mut self.runs {
            let transport = self.transports.get_mut(&run.scene);
            let is_connected = transport.as_ref().is_some_and(|transport| transport.is_connected());
            let storage = self.settings.is_server.then(|| self.storages.entry(run.scene).or_default().clone());
            let snapshot = Snapshot { players: self.players.clone(), time, is_connected, storage };
            if let Some((vm, dt)) = run.begin_tick(world, dt, snapshot, transport) {
                self.pool.send(Job::Tick { run: id, vm, dt });
            }
        }
        self.drop_unheard_messages();
    }

    /// Waits until every tick has finished, or has been given up on.
    pub fn wait(&mut self) {
        zone!("scripts: wait");
        let mut watched = Instant::now();
        while self.runs.values().rev().any(|run| matches!(run.phase, Phase::Ticking)) {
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
        self.batches.clear();
        self.transports.retain(|&scene, _| world.scene(scene).is_ok());
        self.storages.retain(|&scene, _| world.scene(scene).is_ok());
        self.runs.retain(|_, run| {
            let (scene, sent) = (run.scene, run.take_sent());
            if world.scene(scene).is_err() {
                run.status.stop(Stop::Unloaded);
            }
            if !run.is_cancelled {
                for batch in sent {
                    if let Ok(Err(error)) = world.scene_mut(scene).map(|scene| scene.apply(&batch)) {
                        run.status.stop(Stop::BadBatch(error));
                        break;
                    }
                    self.batches.push((scene, batch));
                }
                // A tick that is still running may hold the mailbox for long, and the frame must not wait for it.
                if matches!(run.phase, Phase::Idle(_)) {
                    let outgoing = lock(&run.services.mailbox).take_outgoing();
                    if let Some(transport) = self.transports.get_mut(&scene) {
                        outgoing.iter().for_each(|(to, data)| transport.send(to, data));
                    }
                }
                let actions = std::mem::take(&mut *lock(&run.services.actions));
                for (action, call) in actions {
                    self.controller.perform(world, action, call);
                }
                self.notices.extend(run.status.take_notices().into_iter().map(|notice| (scene, notice)));
            }
            let Some(cause) = run.status.stopped().filter(|_| !matches!(run.phase, Phase::Ticking)) else {
                return true;
            };
            if !run.is_cancelled {
                self.notices.push((scene, Notice::Stopped(cause.clone())));
                self.controller.cancel(scene);
            }
            if let Phase::Idle(vm) = std::mem::replace(&mut run.phase, Phase::Ended) {
                self.pool.send(Job::Discard(vm));
            }
            false
        });
        &self.notices
    }

    /// What the last [`deliver`](Self::deliver) gave.
    pub fn notices(&self) -> &[(SceneId, Notice)] {
        &self.notices
    }

    /// The CRDT batches that the last [`deliver`](Self::deliver) applied, in order.
    pub fn batches(&self) -> impl Iterator<Item = (SceneId, &[u8])> {
        self.batches.iter().map(|(scene, batch)| (*scene, batch.as_slice()))
    }

    /// The cost so far of each scene whose code has not been stopped.
    pub fn stats(&self) -> impl Iterator<Item = (SceneId, ScriptStats)> {
        self.runs.values().filter(|run| !run.is_cancelled).map(|run| (run.scene, run.stats))
    }

    fn now(&self) -> SystemTime {
        self.settings.start_time + Duration::from_secs_f64(self.seconds)
    }

    /// Messages for a scene with no code would otherwise pile up, and reach its next run stale.
    fn drop_unheard_messages(&mut self) {
        if self.transports.is_empty() {
            return;
        }
        self.running.clear();
        self.running.extend(self.runs.values().map(|run| run.scene));
        self.running.sort_unstable();
        let stopped = self.transports.iter_mut().filter(|(scene, _)| self.running.binary_search(scene).is_err());
        stopped.for_each(|(_, transport)| Mailbox::arrivals(&mut **transport).for_each(drop));
    }

    fn receive(&mut self, Finished { run, vm, time }: Finished) {
        if let Some(run) = self.runs.get_mut(&run) {
            run.end_tick(vm, time);
        }
    }

    fn abandon_stuck(&mut self) {
        for run in self.runs.values_mut().filter(|run| run.status.abandon_if_stuck()) {
            run.status.stop(Stop::Time(self.settings.tick_time));
            run.phase = Phase::Ended;
            // If the system has no thread to give, the others carry on with one fewer.
            let _ = self.pool.add_worker();
        }
    }
}

impl Drop for ScriptHost {
    fn drop(&mut self) {
        for run in self.runs.values() {
            run.status.stop(Stop::Unloaded);
        }
    }
}
