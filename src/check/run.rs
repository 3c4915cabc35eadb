//! Runs some scenes in one world, in lockstep with their code.

use std::io;

use super::clients::Clients;
use super::play::{self, Play, Replayed, TakenTurn};
use super::{CheckSettings, Fault, Replay, SceneReport, Step, Target};
use crate::{SceneId, World};

/// One world under check. [`run`](super::run()) uses it; use it yourself to change the world between frames.
///
/// With several guests or a server, each has a copy of the world. These methods give the first guest's.
pub struct Run {
    clients: Clients,
    settings: CheckSettings,
    replay: Option<Replay>,
    replayed: Replayed,
    play: Option<Play>,
    frame: u32,
}

impl Run {
    /// Loads `targets` into a new world, and puts the guests and the camera in the first that has land.
    pub fn new(targets: &[Target], settings: &CheckSettings) -> io::Result<Self> {
        let (clients, replay) = (Clients::new(targets, settings)?, settings.players.clone());
        Ok(Self { clients, settings: settings.clone(), replay, replayed: Replayed::default(), play: None, frame: 0 })
    }

    /// Reports on a scene that you added to the world yourself. Call it before the scene's first frame.
    pub fn record(&mut self, id: SceneId, label: &str) {
        self.clients[0].add(Some(id), SceneReport::new(label.to_owned()));
        self.clients[0].home.get_or_insert(id);
    }

    /// Runs one frame: the players act, the scenes' code updates, the world steps, and the recorders read it.
    pub fn tick(&mut self) {
        if let Some(replay) = &mut self.replay {
            let apply = |step: &Step| {
                if let (0, target) = self.clients.apply(step)? {
                    self.replayed.on_step(&self.clients[0], &step.kind, target);
                }
                Ok(())
            };
            for refusal in replay.play_with(self.frame, apply) {
                self.clients[0].report_refusal(Err(refusal));
            }
        }
        if let Some(play) = &mut self.play {
            play.act(self.frame, &mut self.clients);
        }
        self.clients.tick(self.frame);
        if let Some(play) = &mut self.play {
            play.observe(self.frame, &self.clients);
        } else if self.replay.is_some() {
            self.replayed.observe(self.frame, &mut self.clients[0]);
        }
        self.frame += 1;
        if self.play.is_none() && self.settings.plays() && self.is_opening_over() {
            self.play = Some(Play::new(
                &self.clients,
                self.frame,
                self.settings.play_frames,
                self.settings.seed(),
                &mut self.replayed,
            ));
        }
    }

    /// Runs on to where a fault of an earlier run, with the same targets and settings, was at its worst. It gives the
    /// world that has the fault, and the scene of the target with the index `target`.
    ///
    /// A run cannot go back, so take the faults in the order of [`Fault::visiting_order`]. A fault that a sweep found
    /// is frozen there, which changes the scene.
    pub fn go_to_worst(&mut self, target: usize, fault: &Fault) -> Option<(&mut World, SceneId)> {
        while self.frame <= fault.worst_frame {
            self.tick();
        }
        let client = self.clients.iter_mut().find(|it| fault.seen_by.as_ref().is_none_or(|name| *name == it.name))?;
        let (id, world) = (client.scene_of(target)?, client.host.world_mut());
        if let Some(moment) = &fault.worst_moment {
            world.scene_mut(id).ok()?.freeze_at(fault.entity.id, moment).ok()?;
            world.step(std::time::Duration::ZERO);
        }
        Some((world, id))
    }

    /// Whether the opening frames have run, and the guests have finished playing.
    pub fn is_over(&self) -> bool {
        match &self.play {
            Some(play) => play.is_over(self.frame, &self.clients),
            None => !self.settings.plays() && self.frame >= self.settings.frames.get(),
        }
    }

    /// How many frames have run.
    pub fn frames(&self) -> u32 {
        self.frame
    }

    /// What a guest did last, such as `clicking 'Open' (src/gate.ts:12)`.
    pub fn last_action(&self) -> Option<&str> {
        self.turns().last().map(|turn| turn.action.as_str())
    }

    /// The world, to read.
    pub fn world(&self) -> &World {
        self.clients[0].world()
    }

    /// The world, to change before the next frame.
    pub fn world_mut(&mut self) -> &mut World {
        self.clients[0].host.world_mut()
    }

    /// The reports so far. They have the problems of loading and of stopped code, and get the rest when the run ends.
    pub fn reports(&self) -> &[SceneReport] {
        &self.clients[0].reports
    }

    /// A scene's report so far.
    pub fn report(&self, id: SceneId) -> Option<&SceneReport> {
        self.clients[0].report(id)
    }

    /// Ends the recording, and gives a report for each scene in the order in which they were added. The world stays.
    pub fn finish(&mut self) -> Vec<SceneReport> {
        match &mut self.play {
            Some(play) => play.finish(self.frame, &mut self.clients),
            None => play::list_unplayed(&mut self.clients[0], &mut self.replayed),
        }
        let leftover = self.replay.as_ref().and_then(Replay::leftover);
        let has_steps = self.replay.is_some() || !self.turns().is_empty();
        let recording = if has_steps { self.recording(self.turns().len(), self.frame) } else { Vec::new() };
        if let Some(report) = self.clients[0].home_report() {
            report.notes.extend(leftover);
            report.recording = recording;
        }
        let actions: Vec<_> = self.turns().iter().map(|turn| (turn.frame, turn.action.clone())).collect();
        let reports = self.clients.iter_mut().flat_map(|client| &mut client.reports);
        reports.for_each(|report| report.has_outlines = self.settings.traces_outlines);
        let mut reports = self.clients.finish(self.frame, &actions.into());
        reports.iter_mut().for_each(|report| report.add_denied(self.settings.deny_errors, self.settings.deny_budget));
        reports
    }

    pub(super) fn turns(&self) -> &[TakenTurn] {
        self.play.as_ref().map_or(&[], |play| &play.turns)
    }

    /// The players file for a run of so many frames, in which the guests take only their first `turns`.
    pub(super) fn recording(&self, turns: usize, frames: u32) -> Vec<Step> {
        let mut steps: Vec<_> = self.settings.players.iter().flat_map(Replay::steps).cloned().collect();
        if let Some(play) = &self.play {
            steps.extend_from_slice(&play.steps[..play.turns.get(turns).map_or(play.steps.len(), |it| it.first_step)]);
            steps.sort_by_key(|step| step.frame);
            let last = steps.last().map_or(0, |step| step.frame.saturating_add(1));
            steps.extend(self.clients.closing_steps(last.max(frames.saturating_sub(Replay::FRAMES_AFTER))));
        }
        steps
    }

    /// A scene's own tests may move the player, so the guests let them end first.
    fn is_opening_over(&self) -> bool {
        let (opening, client) = (self.settings.frames.get(), &self.clients[0]);
        let is_testing = |id| client.report(id).is_some_and(|report| !report.tests.is_finished());
        self.frame >= opening
            && (self.frame - opening >= self.settings.play_frames || !client.running_scenes().any(is_testing))
    }
}
