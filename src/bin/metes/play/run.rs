//! Runs some scenes in one world, in lockstep with their code.

use std::num::NonZeroUsize;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use metes::glam::DVec3;
use metes::{Entity, PlayerId, Pose, Profile, SceneId, ScriptHost, ScriptSettings, Settings, World, WorldError};

use super::discover::Target;
use super::load;
use super::replay::Replay;
use crate::report::{Recorder, SceneReport};
use crate::{FRAME, FRAMES_PER_SECOND};

/// Where the guest and the camera stand in the first scene.
const GUEST_POSITION: DVec3 = DVec3::new(8.0, 0.0, 8.0);
const GUEST_ADDRESS: &str = "0x0000000000000000000000000000000000000000";
/// Noon on 1 January 2026, in UTC.
const START_TIME: Duration = Duration::from_secs(1_767_268_800);

pub struct Run {
    pub world: World,
    pub recorder: Recorder,
    scripts: Option<ScriptHost>,
    first: Option<SceneId>,
}

impl Run {
    /// Loads the scenes. With `script_threads`, their code will run too.
    pub fn new(targets: &[Target], settings: &Settings, script_threads: Option<NonZeroUsize>) -> Result<Self> {
        let scripts = script_threads.map(|threads| {
            let mut repeatable = ScriptSettings::default();
            (repeatable.threads, repeatable.seed, repeatable.is_preview) = (threads, 1, true);
            repeatable.traces_entities = true;
            repeatable.start_time = SystemTime::UNIX_EPOCH + START_TIME;
            ScriptHost::new(repeatable).context("could not start the threads")
        });
        let mut run = Self {
            world: World::new(settings.clone()),
            recorder: Recorder::default(),
            scripts: scripts.transpose()?,
            first: None,
        };
        for target in targets {
            let mut report = SceneReport::new(target.label.clone());
            report.folder = target.folder.clone().unwrap_or_else(|_| target.label.clone().into());
            let added = load::add_scene(&mut run.world, run.scripts.as_mut(), target, &mut report);
            let id = added.map_err(|error| report.add_problem(&run.name_the_owner(error).to_string())).ok();
            run.recorder.add(id, report);
            run.first = run.first.or(id);
        }
        Ok(run)
    }

    pub fn play(&mut self, mut replay: Replay, frames: u32, progress: &ProgressBar) -> Result<()> {
        let Some(first) = self.first else { return Ok(()) };
        let start = Pose::at(self.world.scene(first)?.origin() + GUEST_POSITION);
        self.world.players_mut().set_camera(start)?;
        if !replay.has_primary() {
            join_guest(&mut self.world, start)?;
        }

        let mut refusals = Vec::new();
        for frame in 0..frames {
            refusals.extend(replay.play(frame, self.world.players_mut()));
            if let Some(primary) = self.world.players().by_entity(Entity::PLAYER).map(|primary| primary.pose()) {
                self.world.players_mut().set_camera(primary)?;
            }
            self.frame(frame);
            progress.inc(1);
        }
        if let Some(report) = self.recorder.report_mut(first) {
            refusals.iter().for_each(|refusal| report.add_problem(refusal));
            report.notes.extend(replay.leftover());
        }
        Ok(())
    }

    fn frame(&mut self, frame: u32) {
        if let Some(scripts) = &mut self.scripts {
            scripts.dispatch(&mut self.world, if frame == 0 { 0.0 } else { 1.0 / f64::from(FRAMES_PER_SECOND) });
            scripts.wait();
            for (scene, notice) in scripts.deliver(&mut self.world) {
                self.recorder.report_mut(*scene).into_iter().for_each(|report| report.hear(notice, frame));
            }
        }
        self.world.finish_loading();
        self.world.step(if frame == 0 { Duration::ZERO } else { FRAME });
        self.recorder.observe(&self.world);
    }

    fn name_the_owner(&mut self, error: anyhow::Error) -> anyhow::Error {
        if let Some(&WorldError::ParcelTaken { parcel, owner }) = error.downcast_ref()
            && let Some(owner) = self.recorder.report_mut(owner)
        {
            return anyhow!(
                "scene.json: it overlaps {} at parcel {parcel}, and scenes share one world when they are drawn or have --players",
                owner.path
            );
        }
        error
    }
}

pub fn join_guest(world: &mut World, pose: Pose) -> Result<PlayerId> {
    let mut guest = Profile::new(GUEST_ADDRESS, "Guest");
    (guest.is_guest, guest.is_primary) = (true, true);
    Ok(world.players_mut().join(guest, pose)?)
}
