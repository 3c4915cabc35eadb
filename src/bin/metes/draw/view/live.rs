//! Scenes that run by the wall clock, reload when their files change, and tell the terminal what happens in them.

use std::collections::BTreeMap;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result};
use metes::check::{self, Target};
use metes::host::{Host, HostSettings};
use metes::{Camera, Notice, PlayerId, PlayerUpdate, Pose, SceneId, ScriptSettings, Settings, World};

use super::ground::LiveTerrain;
use crate::draw::framing::{self, EYE_HEIGHT};
use crate::draw::{DrawFlags, ground_errors};
use crate::report::short_line;
use crate::terminal;
use crate::watcher::{self, Watched};

pub struct Live {
    host: Host,
    terrain: LiveTerrain,
    targets: Vec<Target>,
    /// The index in `targets` of each scene that is loaded.
    loaded: BTreeMap<SceneId, usize>,
    changes: Receiver<usize>,
    /// Code that fails once often fails in every frame.
    last_errors: BTreeMap<SceneId, String>,
    guest: PlayerId,
    time: Duration,
}

impl Live {
    pub fn new(flags: &DrawFlags, world: &Settings) -> Result<Self> {
        let (mut settings, mut scripts) = (HostSettings::default(), ScriptSettings::client_limits());
        scripts.is_preview = true;
        (settings.world, settings.scripts) = (world.clone(), flags.code.apply_to(scripts)?);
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
            changes: changes.context("could not start the threads")?,
            last_errors: BTreeMap::new(),
            time: Duration::ZERO,
        };
        (0..live.targets.len()).try_for_each(|index| live.load(index))?;
        // The first camera frames what the saved states have. The code starts once the guest stands under it.
        live.world_mut().finish_loading();
        live.world_mut().step(Duration::ZERO);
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

    /// The guest stands under the camera. If a scene moves the guest, this gives the camera's new pose.
    pub fn frame(&mut self, camera: &Camera, dt: Duration) -> Result<Option<Pose>> {
        let mut has_reloaded = self.terrain.update(self.host.world_mut());
        while let Ok(index) = self.changes.try_recv() {
            has_reloaded = true;
            self.load(index)?;
            terminal::print_error(&format!("{}: reloaded", self.targets[index].label));
        }
        self.time += dt;
        let pose = Pose::at(camera.position - framing::up_at(self.world(), camera.position) * EYE_HEIGHT);
        let players = self.host.world_mut().players_mut();
        // Any move of the guest, even by a rounding error, would end one that a scene has under way.
        if players.camera().is_none_or(|last| last.position != camera.position) {
            players.update(self.guest, PlayerUpdate::Move { time: self.time, pose })?;
        }
        players.set_camera(camera.pose())?;
        self.host.tick(dt.as_secs_f64());
        self.print_notices();
        self.print_load_errors();
        if has_reloaded {
            self.print_ground_errors();
        }
        Ok(self.world().players().camera().filter(|&now| now != camera.pose()))
    }

    pub fn print(&self, scene: SceneId, text: &str) {
        if let Some(&index) = self.loaded.get(&scene) {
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
        for (old, _) in self.loaded.extract_if(.., |_, loaded| *loaded == index) {
            self.last_errors.remove(&old);
            self.host.unload(old)?;
        }
        let label_of = |owner| self.targets[self.loaded[&owner]].label.clone();
        let (id, report) = self.targets[index].load(&mut self.host, label_of);
        self.loaded.extend(id.map(|id| (id, index)));
        report.problems.iter().for_each(|problem| terminal::print_error(&format!("{}: {problem}", report.path)));
        Ok(())
    }
}
