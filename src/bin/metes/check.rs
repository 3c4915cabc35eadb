use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use metes::Settings;
use metes::check::{self, CheckOutcome, CheckSettings, Replay, Report, SceneReport};

use crate::code::CodeFlags;
use crate::output::{self, Output};
use crate::{COULD_NOT_DO_THE_JOB, report, terminal};

/// Check that scenes keep to their land
#[derive(Args)]
#[command(after_help = "\
Exit 0: nothing is wrong. Exit 1: something that can be seen, hit or heard is outside.
Exit 2: something could not be checked, the code failed, or --deny forbids it; the rest is still reported.

Examples:
  metes check .
  metes check --map plan.svg --frames 900 my-scene
  metes check --json --players walk.jsonl scenes/
  metes check --deny errors,budget --github --report metes.json .")]
pub struct Check {
    /// A scene's folder, its scene.json, a workspace, or a folder with scenes below it
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Frames of 1/30 s to run
    #[arg(long, value_name = "N", default_value = "300")]
    frames: NonZeroU32,
    /// Replay player events from a JSON Lines file. The scenes then share one world
    #[arg(long, value_name = "FILE")]
    players: Option<PathBuf>,
    /// Write a plan of the parcels and the boxes, with the faults in red
    #[arg(long, value_name = "FILE.svg")]
    map: Option<PathBuf>,
    /// Print all of the console output, and not just its start
    #[arg(long)]
    log: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write the JSON to a file, whatever is printed
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
    /// Make problems of these too, so that they fail the check
    #[arg(long, value_name = "WHAT", value_enum, ignore_case = true, value_delimiter = ',')]
    deny: Vec<Denied>,
    /// After the report, print annotations for GitHub Actions
    #[arg(long, conflicts_with = "json")]
    github: bool,
    #[command(flatten)]
    code: CodeFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Denied {
    /// Errors that the code logs or leaves uncaught
    Errors,
    /// Going over Decentraland's limits for the parcels
    Budget,
}

impl Check {
    pub fn run(&self, world: &Settings) -> Result<ExitCode> {
        let report_file = self.report.as_deref().map(|path| Output { what: "the report", path });
        let map_file = self.map.as_deref().map(|path| Output { what: "the map", path });
        let outputs: Vec<_> = report_file.into_iter().chain(map_file).collect();
        output::check_all(&outputs, self.players.as_slice())?;

        let report = self.check(&self.settings(world)?)?;
        let json = || report::to_json(&report.scenes, world.simd);
        if self.json {
            terminal::print_json(&json())?;
            for scene in &report.scenes {
                scene.problems.iter().for_each(|problem| terminal::print_error(&format!("{}: {problem}", scene.path)));
            }
        } else {
            report::print_text(&report.scenes, self.log)?;
        }
        if self.github {
            report::print_annotations(&report.scenes)?;
        }

        // Only the run shows which files a scene reads.
        let inputs: Vec<_> = report.scenes.iter().flat_map(SceneReport::files_read).collect();
        outputs.iter().try_for_each(|output| output.protect(&inputs))?;
        if let Some(file) = report_file {
            file.write(|out| terminal::write_json(out, &json()))?;
        }
        if let Some(file) = map_file {
            file.write(|out| report::write_map(out, report.worlds()))?;
        }
        Ok(ExitCode::from(match report.outcome() {
            CheckOutcome::Clean => 0,
            CheckOutcome::Faults => 1,
            CheckOutcome::Problems => COULD_NOT_DO_THE_JOB,
        }))
    }

    fn settings(&self, world: &Settings) -> Result<CheckSettings> {
        let mut settings = self.code.check_settings(world);
        settings.frames = self.frames;
        settings.players = self.players.as_ref().map(Replay::read).transpose()?;
        settings.deny_errors = self.deny.contains(&Denied::Errors);
        settings.deny_budget = self.deny.contains(&Denied::Budget);
        Ok(settings)
    }

    fn check(&self, settings: &CheckSettings) -> Result<Report> {
        let targets = check::find_scenes(&self.paths);
        let worlds = targets.len() / settings.scenes_per_world(targets.len());
        let progress = terminal::progress_bar(worlds as u64 * u64::from(self.frames.get()));
        let report = check::run_targets(&targets, settings, || progress.inc(1));
        progress.finish_and_clear();
        report.context("could not start the threads")
    }
}
