mod discover;
mod load;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use metes::glam::DVec3;
use metes::{Pose, Settings, World};

use self::discover::Target;
use crate::report::{self, SceneReport};
use crate::{COULD_NOT_DO_THE_JOB, FRAME, terminal};

/// Where the guest and the camera stand in a scene.
const GUEST: DVec3 = DVec3::new(8.0, 0.0, 8.0);

/// Check that scenes keep to their land
#[derive(Args)]
#[command(after_help = "\
Exit 0: nothing is wrong. Exit 1: something that can be seen, hit or heard is outside.
Exit 2: something could not be checked; the rest is still reported.

Examples:
  metes check --no-script my-scene
  metes check --no-script --map plan.svg scenes/")]
pub struct Check {
    /// A scene's folder, its scene.json, or a folder with scenes below it
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Frames of 1/30 s to run
    #[arg(long, value_name = "N", default_value = "300")]
    frames: NonZeroU32,
    /// Judge the saved main.crdt alone
    #[arg(long)]
    no_script: bool,
    /// Write a plan of the parcels and the boxes, with the faults in red
    #[arg(long, value_name = "FILE.svg")]
    map: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(&self, settings: &Settings) -> Result<ExitCode> {
        let targets = self.paths.iter().flat_map(|path| discover::scenes_at(path));
        let reports: Vec<SceneReport> = targets.map(|target| self.check(&target, settings)).collect();

        if self.json {
            report::print_json(&reports, settings.simd)?;
            let problems = reports.iter().flat_map(|scene| scene.problems.iter().map(move |problem| (scene, problem)));
            problems.for_each(|(scene, problem)| terminal::complain(&format!("{}: {problem}", scene.path)));
        } else {
            report::print_text(&reports)?;
        }
        if let Some(path) = &self.map {
            // Each scene has a world of its own, where another may claim the same parcels.
            report::write_map(path, reports.chunks(1))?;
        }
        Ok(ExitCode::from(match reports.iter().any(|scene| !scene.problems.is_empty()) {
            true => COULD_NOT_DO_THE_JOB,
            false => reports.iter().any(|scene| scene.faults().next().is_some()).into(),
        }))
    }

    fn check(&self, target: &Target, settings: &Settings) -> SceneReport {
        let mut report = SceneReport::new(target.label.clone());
        if let Err(error) = self.run_alone(target, settings, &mut report) {
            report.problems.push(error.to_string());
        }
        report
    }

    fn run_alone(&self, target: &Target, settings: &Settings, report: &mut SceneReport) -> Result<()> {
        let mut world = World::new(settings.clone());
        let id = load::add_scene(&mut world, target, !self.no_script, report)?;
        let guest = Pose::at(world.scene(id)?.origin() + GUEST);
        world.set_player(guest);
        world.set_camera(guest);
        for frame in 0..self.frames.get() {
            world.finish_loading();
            world.step(if frame == 0 { Duration::ZERO } else { FRAME });
        }
        report.describe(world.scene(id)?);
        Ok(())
    }
}
