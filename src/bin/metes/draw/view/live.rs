//! Scenes that run by the wall clock, reload when their files change, and tell the terminal what happens in them.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result};
use metes::check::{self, FaultMonitor, Target};
use metes::glam::DVec3;
use metes::host::{Host, HostSettings};
use metes::render::framing::REACH;
use metes::{Effect, Manifest, Notice, Player, PlayerId, PlayerUpdate, Pose, SceneId, ScriptSettings, Settings, World};

use super::ground::LiveTerrain;
use crate::draw::camera::Home;
use crate::draw::{DrawFlags, ground_errors};
use crate::report::{describe, short_line};
use crate::terminal;
use crate::watcher::{self, Watched};

pub struct Live {
    host: Host,
    terrain: LiveTerrain,
    targets: Vec<Target>,
    /// The index in `targets` of each scene that is loaded, and its manifest.
    loaded: BTreeMap<SceneId, (usize, Manifest)>,
    monitor: FaultMonitor,
    changes: Receiver<usize>,
    /// Code that fails once often fails in every frame.
    last_errors: BTreeMap<SceneId, String>,
    guest: PlayerId,
    time: Duration,
}

impl Live {
    pub fn new(flags: &DrawFlags, world: &Settings) -> Result<Self> {
        let (mut settings, mut scripts) = (HostSettings::default(), ScriptSettings::client_limits());
        (scripts.is_preview, scripts.traces_entities) = (true, true);
        scripts.threads = world.jobs.threads().try_into().unwrap_or(NonZeroUsize::MIN);
        (settings.world, settings.scripts) = (world.clone(), flags.code.apply_to(scripts)?);
        settings.world.effect = Effect::Preview;
        let mut host = Host::new(settings).context("could not start the threads")?;
        let terrain = LiveTerrain::new(&flags.terrain, host.world_mut())?;
        let targets = check::find_scenes(&flags.paths);
        let changes =
            watcher::watch(targets.iter().map(|target| Watched::folder(target.folder.clone().ok())).collect());
        let mut live = Self {
            guest: check::join_guest(host.world_mut().players_mut(), Pose::at([0.0; 3]))?,
            host,
            terrain,
            targets,
            loaded: BTreeMap::new(),
            monitor: FaultMonitor::default(),
            changes: changes.context("could not start the threads")?,
            last_errors: BTreeMap::new(),
            time: Duration::ZERO,
        };
        (0..live.targets.len()).try_for_each(|index| live.load(index))?;
        // The first camera frames what the saved states have. The code starts once the guest is in place.
        live.world_mut().finish_loading();
        live.world_mut().step(Duration::ZERO);
        live.monitor.update(&live.host, Duration::ZERO);
        live.print_load_errors();
        live.print_ground_errors();
        Ok(live)
    }

    pub fn world(&self) -> &World {
        self.host.world()
    }

    pub fn world_mut(&mut self) -> &mut World {
        self.host.world_mut()
    }

    /// The first scene that has land, or else the first of all.
    pub fn home(&self) -> Option<Home> {
        let mut loaded: Vec<_> = self.loaded.iter().collect();
        loaded.sort_by_key(|(_, (index, _))| index);
        Home::among(self.world(), loaded.into_iter().map(|(&id, (_, manifest))| (id, manifest)))
    }

    /// How many entities are at fault now.
    pub fn fault_count(&self) -> usize {
        self.monitor.count()
    }

    pub fn guest(&self) -> Pose {
        self.world().players().get(self.guest).map_or(Pose::at([0.0; 3]), Player::pose)
    }

    /// Moves the guest, and the camera that scenes know.
    pub fn move_guest(&mut self, pose: Pose, camera: Pose) -> Result<()> {
        // A scene may put the guest at the very limit, and one more step must not be an error.
        let limit = DVec3::splat(REACH / 2.0);
        let [pose, camera] = [pose, camera].map(|it| Pose { position: it.position.clamp(-limit, limit), ..it });
        let players = self.host.world_mut().players_mut();
        let time = players.get(self.guest)?.sampled_at().map_or(self.time, |last| last + Duration::from_nanos(1));
        if players.get(self.guest)?.pose() != pose {
            players.update(self.guest, PlayerUpdate::Move { time: time.max(self.time), pose })?;
        }
        Ok(players.set_camera(camera)?)
    }

    /// Reloads what has changed, runs a frame, and prints what happened in it.
    pub fn frame(&mut self, dt: Duration) -> Result<()> {
        let mut has_reloaded = self.terrain.update(self.host.world_mut());
        while let Ok(index) = self.changes.try_recv() {
            has_reloaded = true;
            self.load(index)?;
            terminal::print_error(&format!("{}: reloaded", self.targets[index].label));
        }
        self.time += dt;
        self.host.tick(dt.as_secs_f64());
        self.print_notices();
        for (scene, fault) in self.monitor.update(&self.host, dt) {
            self.print(scene, &format!("fault: {}", describe(&fault, 0).join("\n")));
        }
        self.print_load_errors();
        if has_reloaded {
            self.print_ground_errors();
        }
        Ok(())
    }

    pub fn print(&self, scene: SceneId, text: &str) {
        if let Some(&(index, _)) = self.loaded.get(&scene) {
            terminal::print_error(&format!("{}: {text}", self.targets[index].label));
        }
    }

    fn print_notices(&mut self) {
        for &(scene, ref notice) in self.host.notices() {
            match notice {
                Notice::Log(text) => self.print(scene, &short_line(text)),
                Notice::ErrorLog(text)
                | Notice::Uncaught(text)
                | Notice::StartFailed(text)
                | Notice::UpdateFailed(text)
                    if self.last_errors.get(&scene) != Some(text) =>
                {
                    self.print(scene, text);
                    self.last_errors.insert(scene, text.clone());
                }
                Notice::Stopped(cause) => {
                    self.print(scene, &format!("the code was stopped because {}", check::explain_stop(cause)));
                }
                _ => {}
            }
        }
    }

    fn print_load_errors(&mut self) {
        for (id, entity) in self.world().landings() {
            if let Some(error) = self.world().scene(id).ok().and_then(|scene| scene.entity(entity)?.model_error()) {
                self.print(id, &error.to_string());
            }
        }
    }

    fn print_ground_errors(&self) {
        ground_errors(self.world()).for_each(|(scene, error)| self.print(scene, &error.to_string()));
    }

    /// A scene that does not load is left out until its files change again.
    fn load(&mut self, index: usize) -> Result<()> {
        for (old, _) in self.loaded.extract_if(.., |_, loaded| loaded.0 == index) {
            self.last_errors.remove(&old);
            self.host.unload(old)?;
        }
        let label_of = |owner| self.targets[self.loaded[&owner].0].label.clone();
        let (id, report) = self.targets[index].load(&mut self.host, label_of);
        self.loaded.extend(id.zip(report.manifest).map(|(id, manifest)| (id, (index, manifest))));
        report.problems.iter().for_each(|problem| terminal::print_error(&format!("{}: {problem}", report.path)));
        Ok(())
    }
}
