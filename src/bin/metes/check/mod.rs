mod parallel;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use metes::Settings;

use crate::play::{self, Replay, Run, Target};
use crate::report::{self, SceneReport};
use crate::{COULD_NOT_DO_THE_JOB, output, terminal};

/// Check that scenes keep to their land
#[derive(Args)]
#[command(after_help = "\
Exit 0: nothing is wrong. Exit 1: something that can be seen, hit or heard is outside.
Exit 2: something could not be checked, or --deny forbids it; the rest is still reported.

Examples:
  metes check .
  metes check --map plan.svg --frames 900 my-scene
  metes check --json --players walk.jsonl scenes/
  metes check --deny errors,budget --github --report metes.json .")]
pub struct Check {
    /// A scene's folder, its scene.json, or a folder with scenes below it
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Frames of 1/30 s to run
    #[arg(long, value_name = "N", default_value = "300")]
    frames: NonZeroU32,
    /// Judge the saved main.crdt alone, without running the scene's code
    #[arg(long)]
    no_script: bool,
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
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Denied {
    /// Errors that the code logs or leaves uncaught. The SDK only logs what `main` throws
    Errors,
    /// Going over Decentraland's limits for the parcels
    Budget,
}

impl Check {
    pub fn run(&self, settings: &Settings) -> Result<ExitCode> {
        let replay = self.players.as_deref().map(Replay::read).transpose()?;
        let targets: Vec<_> = self.paths.iter().flat_map(|path| play::scenes_at(path)).collect();
        let scenes_in_world = if replay.is_some() { targets.len() } else { 1 };
        let mut reports = self.run_worlds(
            &targets.chunks(scenes_in_world).collect::<Vec<_>>(),
            &replay.unwrap_or_default(),
            settings,
        )?;
        reports.iter_mut().for_each(|scene| self.add_denied(scene));

        if self.json {
            terminal::print_json(&report::to_json(&reports, settings.simd))?;
            let problems = reports.iter().flat_map(|scene| scene.problems.iter().map(move |problem| (scene, problem)));
            problems.for_each(|(scene, problem)| terminal::complain(&format!("{}: {problem}", scene.path)));
        } else {
            report::print_text(&reports, self.log)?;
        }
        if self.github {
            report::print_annotations(&reports)?;
        }
        if let Some(path) = &self.report {
            let json = report::to_json(&reports, settings.simd);
            output::write_file("the report", path, |out| terminal::write_json(out, &json))?;
        }
        if let Some(path) = &self.map {
            report::write_map(path, reports.chunks(scenes_in_world))?;
        }
        Ok(ExitCode::from(match reports.iter().any(|scene| !scene.problems.is_empty()) {
            true => COULD_NOT_DO_THE_JOB,
            false => reports.iter().any(|scene| scene.faults().next().is_some()).into(),
        }))
    }

    fn add_denied(&self, scene: &mut SceneReport) {
        if self.deny.contains(&Denied::Errors) && scene.console.has_errors() {
            scene.add_problem("its code had errors, which --deny forbids");
        }
        let over: Vec<_> = scene.over_budget().map(|(name, ..)| name).collect();
        if self.deny.contains(&Denied::Budget) && !over.is_empty() {
            scene.add_problem(&format!("it has too many {}, which --deny forbids", over.join(" and ")));
        }
    }

    fn run_worlds(&self, worlds: &[&[Target]], replay: &Replay, settings: &Settings) -> Result<Vec<SceneReport>> {
        let threads = settings.jobs.threads();
        let progress = terminal::progress_bar(worlds.len() as u64 * u64::from(self.frames.get()));
        let reports = parallel::map_in_order(worlds, threads, |targets| {
            let script_threads = NonZeroUsize::new(threads.min(targets.len())).filter(|_| !self.no_script);
            let mut run = Run::new(targets, settings, script_threads)?;
            run.play(replay.clone(), self.frames.get(), &progress)?;
            Ok(run.recorder.finish(&run.world))
        });
        progress.finish_and_clear();
        Ok(reports.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
