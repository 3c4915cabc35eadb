use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use metes::Settings;
use metes::check::{self, Accepted, CheckOutcome, CheckSettings, Progress, Report, SceneReport, Target, seconds};

use crate::code::{CodeFlags, quantity};
use crate::output::{self, Output};
use crate::players::PlayerFlags;
use crate::terminal::Escaped;
use crate::watcher::{self, Watched};
use crate::{COULD_NOT_DO_THE_JOB, report, terminal};

/// Play scenes, and check that they keep to their land and will deploy
#[derive(Args)]
#[command(after_help = "\
Exit 0: nothing is wrong. Exit 1: something that can be seen, hit or heard is outside.
Exit 2: something could not be checked, will not work once deployed, or is forbidden by --deny; the rest is still reported.

Examples:
  metes check .
  metes check --watch --map plan.svg my-scene
  metes check --guests 2 --replies replies.json --record visit.jsonl my-scene
  metes check --accept my-scene
  metes check --json --players walk.jsonl scenes/
  metes check --deny errors,budget --github --report metes.json .")]
pub struct Check {
    /// A scene's folder, its scene.json, a workspace, or a folder with scenes below it
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Frames of 1/30 s to run, before any play [default: 300, or as many as a players file needs]
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroU32>,
    /// Have the guest use the scene. They do by default, unless --frames, --players or --no-script is given
    #[arg(long, overrides_with = "no_play")]
    play: bool,
    /// Have the guest stand still
    #[arg(long, overrides_with = "play")]
    no_play: bool,
    /// The most frames for which the guest plays. It implies --play [default: 3600]
    #[arg(long, value_name = "N")]
    play_frames: Option<u32>,
    /// Write what the guests did as a players file, for `check --players` and `render --players`
    #[arg(long, value_name = "FILE.jsonl")]
    record: Option<PathBuf>,
    /// Write a plan and a side view of the land and the entities, with the faults in red
    #[arg(long, value_name = "FILE.svg")]
    map: Option<PathBuf>,
    /// Print up to 10,000 entries of console output, and not just its start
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
    /// How far past a border or the ceiling a thing may reach, in metres. The default is the official client's
    #[arg(long, value_name = "METRES", value_parser = tolerance, allow_hyphen_values = true, default_value = "0.05")]
    tolerance: f32,
    /// Write today's faults and problems to each scene's .metes-accepted.json. They then fail only if they get worse
    #[arg(long, conflicts_with = "no_script")]
    accept: bool,
    /// Report all that is wrong, whatever .metes-accepted.json says
    #[arg(long, conflicts_with = "accept")]
    no_accepted: bool,
    /// Check again whenever a scene's files change, until Ctrl-C
    #[arg(long, conflicts_with = "accept")]
    watch: bool,
    /// After the report, print annotations for GitHub Actions
    #[arg(long, conflicts_with = "json")]
    github: bool,
    #[command(flatten)]
    players: PlayerFlags,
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
        if !self.watch {
            return self.run_once(world);
        }
        loop {
            // The last change may have added or removed scenes.
            let changes = watcher::watch(self.watched()).context("could not start the threads")?;
            terminal::clear();
            // The next save may mend a bad players file.
            self.run_once(world).map(drop).unwrap_or_else(|error| terminal::print_error(&format!("{error:#}")));
            terminal::print_error("waiting for a change. Ctrl-C stops");
            changes.recv()?;
        }
    }

    fn watched(&self) -> Vec<Watched> {
        let scenes = check::find_scenes(&self.paths).into_iter().map(|target| {
            let folder = target.folder.unwrap_or(target.label.into());
            let files = hidden_inputs(&folder).into();
            let outputs = self.outputs().iter().map(|output| output.path.to_owned()).collect();
            Watched { files, outputs, ..Watched::folder(Some(folder)) }
        });
        scenes.chain([Watched { files: self.inputs(), searched: self.paths.clone(), ..Watched::default() }]).collect()
    }

    fn inputs(&self) -> Vec<PathBuf> {
        self.players.players.iter().chain(&self.code.replies).cloned().collect()
    }

    fn outputs(&self) -> Vec<Output<'_>> {
        self.report_file().into_iter().chain(self.map_file()).chain(self.record_file()).collect()
    }

    fn record_file(&self) -> Option<Output<'_>> {
        self.record.as_deref().map(|path| Output { what: output::RECORDING, path })
    }

    fn report_file(&self) -> Option<Output<'_>> {
        self.report.as_deref().map(|path| Output { what: "the report", path })
    }

    fn map_file(&self) -> Option<Output<'_>> {
        self.map.as_deref().map(|path| Output { what: "the map", path })
    }

    fn run_once(&self, world: &Settings) -> Result<ExitCode> {
        let outputs = self.outputs();
        output::check_all(&outputs, &self.inputs())?;

        let (targets, settings) = (check::find_scenes(&self.paths), self.settings(world)?);
        let mut report = self.check(&targets, &settings)?;
        if self.accept {
            report.scenes.iter_mut().try_for_each(accept)?;
        }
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
        let read = |scene: &SceneReport| scene.files_read().into_iter().chain(hidden_inputs(&scene.folder));
        let inputs: Vec<_> = report.scenes.iter().flat_map(read).collect();
        outputs.iter().try_for_each(|output| output.protect(&inputs))?;
        if let Some(file) = self.report_file() {
            file.write(|out| terminal::write_json(out, &json()))?;
        }
        if let Some(file) = self.map_file() {
            file.write(|out| report::write_map(out, report.worlds()))?;
        }
        if let Some(file) = self.record_file() {
            let steps: Vec<_> = report.scenes.iter().flat_map(|scene| &scene.recording).collect();
            if steps.is_empty() {
                terminal::print_error(&format!("no guest took a turn, so {} was not written", file.path.display()));
            } else {
                file.write(|out| steps.iter().try_for_each(|step| writeln!(out, "{step}")))?;
            }
        }
        Ok(ExitCode::from(match report.outcome() {
            CheckOutcome::Clean => 0,
            CheckOutcome::Faults => 1,
            CheckOutcome::Problems => COULD_NOT_DO_THE_JOB,
        }))
    }

    fn settings(&self, world: &Settings) -> Result<CheckSettings> {
        let mut settings = self.code.check_settings(world)?;
        settings.host.world.tolerance = self.tolerance;
        settings.uses_accepted = !self.accept && !self.no_accepted;
        self.players.apply_to(&mut settings, self.frames)?;
        let is_asked = self.play || self.play_frames.is_some();
        let plays = !self.no_play && (is_asked || self.frames.is_none() && settings.players.is_none());
        let runs_code = settings.host.scripts.is_some();
        ensure!(runs_code || self.record.is_none(), "--record has nothing to write with --no-script");
        ensure!(runs_code || !is_asked, "the guest cannot play with --no-script");
        let has_steps = plays || settings.players.is_some();
        ensure!(has_steps || self.record.is_none(), "--record has nothing to write unless the guest plays: add --play");
        settings.play_frames = if plays { self.play_frames.unwrap_or(settings.play_frames) } else { 0 };
        settings.traces_outlines = self.map.is_some();
        settings.deny_errors = self.deny.contains(&Denied::Errors);
        settings.deny_budget = self.deny.contains(&Denied::Budget);
        Ok(settings)
    }

    fn check(&self, targets: &[Target], settings: &CheckSettings) -> Result<Report> {
        let worlds = targets.len() / settings.scenes_per_world(targets.len());
        ensure!(worlds == 1 || self.record.is_none(), "--record takes one scene, and there are {worlds}");
        run_with_progress(targets, settings)
    }
}

pub fn run_with_progress(targets: &[Target], settings: &CheckSettings) -> Result<Report> {
    let progress = terminal::progress_spinner((targets.len() / settings.scenes_per_world(targets.len())) as u64);
    let report = check::run_targets(targets, settings, |event| match event {
        Progress::Frame { scene, frame, doing } if !progress.is_hidden() => {
            progress.set_message(format!("{}, at {:.0} s: {}", Escaped(scene), seconds(frame), Escaped(doing)));
        }
        Progress::WorldDone => progress.inc(1),
        _ => {}
    });
    progress.finish_and_clear();
    report.context("could not start the threads")
}

/// The files that a check reads beside those that the scene does.
fn hidden_inputs(folder: &Path) -> [PathBuf; 2] {
    [".dclignore", Accepted::FILE_NAME].map(|name| folder.join(name))
}

/// Writes the scene's file of what is known, unless there is nothing to put in a new one.
fn accept(scene: &mut SceneReport) -> Result<()> {
    if !scene.can_be_accepted() {
        scene.notes.push(format!("too little was checked to accept it, so {} was not written", Accepted::FILE_NAME));
        return Ok(());
    }
    let (accepted, path) = (Accepted::of(scene), scene.folder.join(Accepted::FILE_NAME));
    // A scene from a stranger must not choose where the file goes.
    ensure!(!path.is_symlink(), "{} is a link, so it was left as it is", path.display());
    if !accepted.is_empty() || path.exists() {
        Output { what: "what is accepted", path: &path }.write(|out| out.write_all(accepted.to_json().as_bytes()))?;
    }
    accepted.apply_to(scene);
    Ok(())
}

fn tolerance(text: &str) -> Result<f32, &'static str> {
    let metres = quantity(text, &[("", 1.0), ("m", 1.0), ("cm", 0.01), ("mm", 0.001)]).map(|metres| metres as f32);
    metres.filter(|it| (0.0..8.0).contains(it)).ok_or("it must be from 0 to under 8 metres, such as 0.2 or 20cm")
}
