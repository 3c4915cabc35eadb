//! Runs some scenes in one world, in lockstep with their code.

use std::collections::BTreeMap;
use std::io;

use super::recorder::Recorder;
use super::{CheckSettings, Replay, SceneReport, Target, guest, seconds};
use crate::host::Host;
use crate::{Effect, PlayerError, SceneId, World};

/// One world under check. [`run`](super::run()) uses it; use it yourself to change the world between frames.
pub struct Run {
    host: Host,
    /// One for each target, in order, whether it loaded or not.
    reports: Vec<SceneReport>,
    /// The recorder of each scene that loaded, with the index of its report.
    recorders: BTreeMap<SceneId, (usize, Recorder)>,
    /// The scene in which the guest starts. Its report also holds what concerns the whole world.
    home: Option<SceneId>,
    replay: Option<Replay>,
    deny_errors: bool,
    deny_budget: bool,
    frame: u32,
}

impl Run {
    /// Loads `targets` into a new world, and puts the guest and the camera in the first that has land.
    pub fn new(targets: &[Target], settings: &CheckSettings) -> io::Result<Self> {
        let mut host = settings.host.clone();
        // In a preview, an outside entity's state still says what its scene has turned on.
        host.world.effect = Effect::Preview;
        #[cfg(feature = "script")]
        if let Some(scripts) = &mut host.scripts {
            let useful = host.world.jobs.threads().min(targets.len());
            scripts.threads = useful.try_into().unwrap_or(std::num::NonZeroUsize::MIN);
        }
        let mut run = Self {
            host: Host::new(host)?,
            reports: Vec::new(),
            recorders: BTreeMap::new(),
            home: None,
            replay: settings.players.clone(),
            deny_errors: settings.deny_errors,
            deny_budget: settings.deny_budget,
            frame: 0,
        };
        for target in targets {
            let (id, report) = target.load(&mut run.host, |owner| run.reports[run.recorders[&owner].0].path.clone());
            run.add(id, report);
        }
        let has_land = |id: &SceneId| run.world().scene(*id).is_ok_and(|scene| scene.land().is_some());
        run.home = run.recorders.keys().copied().min_by_key(|id| !has_land(id));
        let placed = run.place_guest();
        run.report_refusal(placed);
        Ok(run)
    }

    /// Reports on a scene that you added to the world yourself. Call it before the scene's first frame.
    pub fn record(&mut self, id: SceneId, label: &str) {
        self.add(Some(id), SceneReport::new(label.to_owned()));
        self.home.get_or_insert(id);
    }

    /// Runs one frame: the players act, the scenes' code updates, the world steps, and the recorders read it.
    pub fn tick(&mut self) {
        self.move_players();
        self.host.tick_lockstep(seconds(self.frame.min(1)));
        self.record_frame();
        self.frame += 1;
    }

    /// The world, to read.
    pub fn world(&self) -> &World {
        self.host.world()
    }

    /// The world, to change before the next frame.
    pub fn world_mut(&mut self) -> &mut World {
        self.host.world_mut()
    }

    /// The reports so far. They have the problems of loading and of stopped code, and get the rest when the run ends.
    pub fn reports(&self) -> &[SceneReport] {
        &self.reports
    }

    /// A scene's report so far.
    pub fn report(&self, id: SceneId) -> Option<&SceneReport> {
        self.reports.get(self.recorders.get(&id)?.0)
    }

    /// Ends the recording, and gives a report for each scene in the order in which they were added. The world stays.
    pub fn finish(&mut self) -> Vec<SceneReport> {
        let leftover = self.replay.as_ref().and_then(Replay::leftover);
        if let Some(report) = self.home_report() {
            report.notes.extend(leftover);
        }
        let world = self.host.world();
        for (id, (index, recorder)) in std::mem::take(&mut self.recorders) {
            let report = &mut self.reports[index];
            report.frames = self.frame;
            if let Ok(scene) = world.scene(id) {
                recorder.finish(scene, report);
            }
            report.list_players(world, id, self.home == Some(id));
            report.add_denied(self.deny_errors, self.deny_budget);
        }
        std::mem::take(&mut self.reports)
    }

    fn add(&mut self, id: Option<SceneId>, report: SceneReport) {
        self.recorders.extend(id.map(|id| (id, (self.reports.len(), Recorder::default()))));
        self.reports.push(report);
    }

    fn place_guest(&mut self) -> Result<(), PlayerError> {
        let pose_in = |id| Some(guest::start_pose(self.world().scene(id).ok()?, self.report(id)?.manifest.as_ref()?));
        let Some(pose) = self.home.and_then(pose_in) else { return Ok(()) };
        if !self.replay.as_ref().is_some_and(Replay::has_primary) {
            guest::join_guest(self.world_mut().players_mut(), pose)?;
            let note = self.home.and_then(|id| guest::note_if_off_land(self.world().scene(id).ok()?, pose));
            if let Some(report) = self.home_report() {
                report.notes.extend(note);
            }
        }
        self.world_mut().players_mut().set_camera(pose)
    }

    fn move_players(&mut self) {
        let Some(replay) = &mut self.replay else { return };
        for refusal in replay.play(self.frame, self.host.world_mut()) {
            self.report_refusal(Err(refusal));
        }
    }

    fn record_frame(&mut self) {
        let world = self.host.world();
        #[cfg(feature = "script")]
        for (id, notice) in self.host.notices() {
            if let Some((index, recorder)) = self.recorders.get_mut(id) {
                recorder.on_notice(notice, self.frame, &mut self.reports[*index]);
            }
        }
        for event in world.events() {
            if let Some((_, recorder)) = self.recorders.get_mut(&event.scene) {
                recorder.on_event(event);
            }
        }
        for (id, entity) in world.changed_entities() {
            if let (Some((_, recorder)), Ok(scene)) = (self.recorders.get_mut(&id), world.scene(id)) {
                recorder.on_change(scene, entity);
            }
        }
        for (&id, (index, recorder)) in &mut self.recorders {
            if let Ok(scene) = world.scene(id) {
                recorder.end_frame(scene, self.frame, &mut self.reports[*index]);
            }
        }
    }

    fn home_report(&mut self) -> Option<&mut SceneReport> {
        self.reports.get_mut(self.recorders.get(&self.home?)?.0)
    }

    fn report_refusal(&mut self, result: Result<(), impl ToString>) {
        if let (Err(error), Some(report)) = (result, self.home_report()) {
            report.add_problem(&error.to_string());
        }
    }
}
