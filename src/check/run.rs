//! Runs some scenes in one world, in lockstep with their code.

use std::io;

use super::client::Client;
use super::{CheckSettings, Replay, SceneReport, Target, guest};
use crate::{PlayerError, SceneId, World};

/// One world under check. [`run`](super::run()) uses it; use it yourself to change the world between frames.
pub struct Run {
    client: Client,
    replay: Option<Replay>,
    deny_errors: bool,
    deny_budget: bool,
    traces_outlines: bool,
    frame: u32,
}

impl Run {
    /// Loads `targets` into a new world, and puts the guest and the camera in the first that has land.
    pub fn new(targets: &[Target], settings: &CheckSettings) -> io::Result<Self> {
        let mut run = Self {
            client: Client::new(targets, settings.host.clone())?,
            replay: settings.players.clone(),
            deny_errors: settings.deny_errors,
            deny_budget: settings.deny_budget,
            traces_outlines: settings.traces_outlines,
            frame: 0,
        };
        let placed = run.place_guest();
        run.report_refusal(placed);
        Ok(run)
    }

    /// Reports on a scene that you added to the world yourself. Call it before the scene's first frame.
    pub fn record(&mut self, id: SceneId, label: &str) {
        self.client.add(Some(id), SceneReport::new(label.to_owned()));
        self.client.home.get_or_insert(id);
    }

    /// Runs one frame: the players act, the scenes' code updates, the world steps, and the recorders read it.
    pub fn tick(&mut self) {
        self.move_players();
        self.client.tick(self.frame);
        self.frame += 1;
    }

    /// The world, to read.
    pub fn world(&self) -> &World {
        self.client.host.world()
    }

    /// The world, to change before the next frame.
    pub fn world_mut(&mut self) -> &mut World {
        self.client.host.world_mut()
    }

    /// The reports so far. They have the problems of loading and of stopped code, and get the rest when the run ends.
    pub fn reports(&self) -> &[SceneReport] {
        &self.client.reports
    }

    /// A scene's report so far.
    pub fn report(&self, id: SceneId) -> Option<&SceneReport> {
        self.client.report(id)
    }

    /// Ends the recording, and gives a report for each scene in the order in which they were added. The world stays.
    pub fn finish(&mut self) -> Vec<SceneReport> {
        let leftover = self.replay.as_ref().and_then(Replay::leftover);
        if let Some(report) = self.client.home_report() {
            report.notes.extend(leftover);
        }
        self.client.reports.iter_mut().for_each(|report| report.has_outlines = self.traces_outlines);
        let mut reports = self.client.finish(self.frame);
        reports.iter_mut().for_each(|report| report.add_denied(self.deny_errors, self.deny_budget));
        reports
    }

    fn place_guest(&mut self) -> Result<(), PlayerError> {
        let pose_in = |id| Some(guest::start_pose(self.world().scene(id).ok()?, self.report(id)?.manifest.as_ref()?));
        let Some(pose) = self.client.home.and_then(pose_in) else { return Ok(()) };
        if !self.replay.as_ref().is_some_and(Replay::has_primary) {
            guest::join_guest(self.world_mut().players_mut(), pose)?;
            let note = self.client.home.and_then(|id| guest::note_if_off_land(self.world().scene(id).ok()?, pose));
            if let Some(report) = self.client.home_report() {
                report.notes.extend(note);
            }
        }
        self.world_mut().players_mut().set_camera(pose)
    }

    fn move_players(&mut self) {
        let Some(replay) = &mut self.replay else { return };
        for refusal in replay.play(self.frame, self.client.host.world_mut()) {
            self.report_refusal(Err(refusal));
        }
    }

    fn report_refusal(&mut self, result: Result<(), impl ToString>) {
        if let (Err(error), Some(report)) = (result, self.client.home_report()) {
            report.add_problem(&error.to_string());
        }
    }
}
