//! Runs some scenes in one world, frame by frame.

use std::time::Duration;

use anyhow::{Result, anyhow};
use metes::glam::DVec3;
use metes::{Entity, Pose, Profile, SceneId, Settings, World, WorldError};

use super::discover::Target;
use super::replay::Replay;
use super::{Check, load};
use crate::FRAME;
use crate::report::{Recorder, SceneReport};

/// Where the guest and the camera stand in the first scene.
const GUEST_POSITION: DVec3 = DVec3::new(8.0, 0.0, 8.0);
const GUEST_ADDRESS: &str = "0x0000000000000000000000000000000000000000";

pub fn run(check: &Check, targets: &[Target], mut replay: Replay, settings: &Settings) -> Result<Vec<SceneReport>> {
    let (mut world, mut recorder) = (World::new(settings.clone()), Recorder::default());
    let mut first = None;
    for target in targets {
        let mut report = SceneReport::new(target.label.clone());
        let added = load::add_scene(&mut world, target, !check.no_script, &mut report);
        let id = added.map_err(|error| report.add_problem(&name_the_owner(error, &mut recorder).to_string())).ok();
        recorder.add(id, report);
        first = first.or(id);
    }
    if let Some(first) = first {
        play(&mut world, first, &mut replay, check.frames.get(), &mut recorder)?;
    }
    Ok(recorder.finish(&world))
}

fn play(world: &mut World, first: SceneId, replay: &mut Replay, frames: u32, recorder: &mut Recorder) -> Result<()> {
    let start = Pose::at(world.scene(first)?.origin() + GUEST_POSITION);
    world.players_mut().set_camera(start)?;
    if !replay.has_primary() {
        let mut guest = Profile::new(GUEST_ADDRESS, "Guest");
        (guest.is_guest, guest.is_primary) = (true, true);
        world.players_mut().join(guest, start)?;
    }

    let mut refusals = Vec::new();
    for frame in 0..frames {
        refusals.extend(replay.play(frame, world.players_mut()));
        if let Some(primary) = world.players().by_entity(Entity::PLAYER).map(|primary| primary.pose()) {
            world.players_mut().set_camera(primary)?;
        }
        world.finish_loading();
        world.step(if frame == 0 { Duration::ZERO } else { FRAME });
        recorder.observe(world);
    }
    if let Some(report) = recorder.report_mut(first) {
        refusals.iter().for_each(|refusal| report.add_problem(refusal));
        report.notes.extend(replay.leftover());
    }
    Ok(())
}

fn name_the_owner(error: anyhow::Error, recorder: &mut Recorder) -> anyhow::Error {
    if let Some(&WorldError::ParcelTaken { parcel, owner }) = error.downcast_ref()
        && let Some(owner) = recorder.report_mut(owner)
    {
        return anyhow!(
            "scene.json: it overlaps {} at parcel {parcel}, and with --players scenes share one world",
            owner.path
        );
    }
    error
}
