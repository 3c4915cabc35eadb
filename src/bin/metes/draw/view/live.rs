//! Scenes that run by the wall clock, reload when their files change, and tell the terminal what happens in them.

use std::collections::BTreeMap;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result};
use metes::{Camera, Notice, PlayerId, PlayerUpdate, Pose, SceneId, ScriptHost, ScriptSettings, Settings, World};

use super::watcher;
use crate::draw::Stage;
use crate::draw::framing::{self, EYE_HEIGHT};
use crate::play::{self, Target};
use crate::report::{SceneReport, shortened};
use crate::terminal;

pub struct Live {
    pub world: World,
    scripts: Option<ScriptHost>,
    scenes: Vec<(Target, Option<SceneId>)>,
    changes: Receiver<usize>,
    /// Code that fails once often fails in every frame.
    last_errors: BTreeMap<SceneId, String>,
    guest: PlayerId,
    time: Duration,
}

impl Live {
    pub fn new(stage: &Stage, settings: &Settings) -> Result<Self> {
        let mut preview = ScriptSettings::default();
        preview.is_preview = true;
        let scripts = (!stage.no_script).then(|| ScriptHost::new(preview)).transpose();
        let (mut world, targets) = (World::new(settings.clone()), stage.targets());
        let changes = watcher::watch(targets.iter().map(|target| target.folder.clone().ok()).collect());
        let mut live = Self {
            guest: play::join_guest(&mut world, Pose::at([0.0; 3]))?,
            world,
            scripts: scripts.context("could not start the threads")?,
            scenes: targets.into_iter().map(|target| (target, None)).collect(),
            changes: changes.context("could not start the threads")?,
            last_errors: BTreeMap::new(),
            time: Duration::ZERO,
        };
        (0..live.scenes.len()).try_for_each(|place| live.load(place))?;
        live.world.finish_loading();
        live.step(Duration::ZERO);
        Ok(live)
    }

    /// The guest stands under the camera.
    pub fn frame(&mut self, camera: &Camera, dt: Duration) -> Result<()> {
        while let Ok(place) = self.changes.try_recv() {
            self.load(place)?;
            terminal::complain(&format!("{}: reloaded", self.scenes[place].0.label));
        }
        self.time += dt;
        let pose = Pose::at(camera.position - framing::up_at(&self.world, camera.position) * EYE_HEIGHT);
        self.world.players_mut().set_camera(camera.pose())?;
        self.world.players_mut().update(self.guest, PlayerUpdate::Move { time: self.time, pose })?;

        let notices = self.scripts.as_mut().map(|scripts| scripts.deliver(&mut self.world).to_vec());
        for (scene, notice) in notices.into_iter().flatten() {
            match notice {
                Notice::Log(text) => self.tell(scene, &shortened(&text)),
                Notice::ErrorLog(text) | Notice::Uncaught(text) | Notice::UpdateFailed(text)
                    if self.last_errors.get(&scene) != Some(&text) =>
                {
                    self.tell(scene, &text);
                    self.last_errors.insert(scene, text);
                }
                Notice::Stopped(cause) => self.tell(scene, &format!("the code was stopped because {cause}")),
                _ => {}
            }
        }
        self.step(dt);
        self.scripts.iter_mut().for_each(|scripts| scripts.dispatch(&mut self.world, dt.as_secs_f64()));
        Ok(())
    }

    pub fn tell(&self, scene: SceneId, text: &str) {
        if let Some((target, _)) = self.scenes.iter().find(|(_, id)| *id == Some(scene)) {
            terminal::complain(&format!("{}: {text}", target.label));
        }
    }

    fn step(&mut self, dt: Duration) {
        self.world.step(dt);
        for (id, entity) in self.world.landings() {
            let error = self.world.scene(id).ok().and_then(|scene| scene.entity(entity)?.model_error());
            error.into_iter().for_each(|error| self.tell(id, &error.to_string()));
        }
        self.world.terrains_mut().take_faults().iter().for_each(|fault| terminal::complain(&fault.to_string()));
    }

    /// A scene that does not load is left out until its files change again.
    fn load(&mut self, place: usize) -> Result<()> {
        let (target, id) = &mut self.scenes[place];
        if let Some(old) = id.take() {
            self.last_errors.remove(&old);
            self.world.remove_scene(old)?;
        }
        let mut report = SceneReport::default();
        let added = play::add_scene(&mut self.world, self.scripts.as_mut(), target, &mut report);
        *id = added.map_err(|error| report.add_problem(&error.to_string())).ok();
        report.problems.iter().for_each(|problem| terminal::complain(&format!("{}: {problem}", target.label)));
        Ok(())
    }
}
