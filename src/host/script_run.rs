//! One run of one scene's code, as the frame's thread sees it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use super::bundle::Bundle;
use super::comms::Mailbox;
use super::players::PlayerSnapshot;
use super::restart::MainCrdt;
use super::services::{Services, Snapshot};
use super::session::SEQUENCE_GLOBAL;
use super::{SceneSession, ScriptSettings, Stop, Transport};
use crate::jobs::lock;
use crate::script::{Program, Vm, VmStatus};
use crate::{Files, SceneId, World, WorldError};

/// What a scene's code has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScriptStats {
    /// The ticks that it has finished.
    pub ticks: u64,
    /// The processor time of all those, with their waits for files.
    pub time: Duration,
    /// The time of the longest.
    pub longest_tick: Duration,
    /// The bytes that it held after the last.
    pub memory: usize,
}

pub(super) enum Phase {
    /// The next dispatch starts the code.
    New(Bundle, MainCrdt),
    /// The next dispatch starts a tick.
    Idle(Box<Vm>),
    /// A worker has the runtime.
    Ticking,
    /// The tick is over, and what it sent has not been delivered.
    Finished(Box<Vm>),
    /// There is no runtime: it never started, was freed, or was left with a thread that would not stop.
    Ended,
}

pub(super) struct ScriptRun {
    pub scene: SceneId,
    pub status: Arc<VmStatus>,
    pub services: Arc<Services>,
    pub phase: Phase,
    /// Whether the embedder has stopped or replaced the run, so that nothing more is taken from it.
    pub is_cancelled: bool,
    pub stats: ScriptStats,
    session: Option<SceneSession>,
    seconds_since_tick: f64,
    seconds_since_reply: f64,
}

impl ScriptRun {
    pub fn new(
        world: &World,
        scene: SceneId,
        bundle: Bundle,
        main_crdt: MainCrdt,
        files: Arc<dyn Files>,
        settings: ScriptSettings,
    ) -> Result<Self, WorldError> {
        let parcels = world.scene(scene)?.land().map(|land| land.parcels().to_vec());
        let (players, time) = (PlayerSnapshot::default(), settings.start_time);
        let snapshot = Mutex::new(Snapshot { players, time, is_connected: false, storage: None });
        let (mailbox, actions) = (Mutex::new(Mailbox::new(settings.is_server, bundle.has_server)), Mutex::default());
        let status = Arc::<VmStatus>::default();
        Ok(Self {
            scene,
            status: status.clone(),
            services: Arc::new(Services { settings, status, files, parcels, snapshot, mailbox, actions }),
            phase: Phase::New(bundle, main_crdt),
            is_cancelled: false,
            stats: ScriptStats::default(),
            session: None,
            seconds_since_tick: 0.0,
            seconds_since_reply: 0.0,
        })
    }

    /// Gives the runtime and its `dt`, ready for a worker, unless the code is busy or stopped.
    pub fn begin_tick(
        &mut self,
        world: &mut World,
        dt: f64,
        snapshot: Snapshot,
        transport: Option<&mut Box<dyn Transport>>,
    ) -> Option<(Box<Vm>, f64)> {
        self.seconds_since_tick += dt;
        self.seconds_since_reply += dt;
        if self.status.stopped().is_some() {
            return None;
        }
        let mut vm = match std::mem::replace(&mut self.phase, Phase::Ticking) {
            Phase::New(bundle, main_crdt) => match self.start(world, bundle, main_crdt, snapshot.is_connected) {
                Ok(vm) => vm,
                Err(cause) => {
                    self.status.stop(cause);
                    self.phase = Phase::Ended;
                    return None;
                }
            },
            Phase::Idle(mut vm) => {
                if let Some(session) = &mut self.session {
                    session.set_connected(snapshot.is_connected);
                    let seconds = &mut self.seconds_since_reply;
                    if let Some(Err(_)) = vm.fill_inbox(|out| session.write_reply(world, std::mem::take(seconds), out))
                    {
                        self.status.stop(Stop::Unloaded);
                    }
                }
                vm
            }
            busy => {
                self.phase = busy;
                return None;
            }
        };
        vm.accept_answers();
        vm.has_mail = lock(&self.services.mailbox).begin_tick(transport);
        *lock(&self.services.snapshot) = snapshot;
        Some((vm, std::mem::take(&mut self.seconds_since_tick)))
    }

    pub fn end_tick(&mut self, vm: Box<Vm>, time: Duration) {
        let ScriptStats { ticks, time: total, longest_tick, .. } = self.stats;
        let memory = self.status.memory();
        self.stats = ScriptStats { ticks: ticks + 1, time: total + time, longest_tick: longest_tick.max(time), memory };
        self.phase = Phase::Finished(vm);
    }

    /// The batches of a tick that has finished. After this the next tick may begin.
    pub fn take_sent(&mut self) -> Vec<Vec<u8>> {
        let mut sent = Vec::new();
        self.phase = match std::mem::replace(&mut self.phase, Phase::Ended) {
            Phase::Finished(mut vm) => {
                sent = vm.take_sent();
                Phase::Idle(vm)
            }
            other => other,
        };
        sent
    }

    fn start(
        &mut self,
        world: &mut World,
        bundle: Bundle,
        main_crdt: MainCrdt,
        is_connected: bool,
    ) -> Result<Box<Vm>, Stop> {
        let (Bundle { path, code, insertions, .. }, settings) = (bundle, &self.services.settings);
        let session = SceneSession::start_from(world, self.scene, &settings.into(), &code, || main_crdt);
        let session = self.session.insert(session.map_err(|error| match error {
            WorldError::UnknownScene(_) => Stop::Unloaded,
            WorldError::AlreadyRun => Stop::AlreadyRun,
            error => Stop::Failed { stage: "its restart", error: error.to_string() },
        })?);
        session.set_connected(is_connected);
        let globals = json!({ SEQUENCE_GLOBAL: false });
        // The SDK acts on a reply only in its next update, so the reply can wait until the world has stepped.
        let program = Program { path, code, insertions, globals, holds_replies: session.is_sdk() };
        let mut vm = Vm::new(self.scene, program, settings.clone(), self.status.clone(), self.services.clone());
        vm.fill_inbox(|out| session.write_state(world, out)).transpose().or(Err(Stop::Unloaded))?;
        Ok(Box::new(vm))
    }
}
