use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use metes::Settings;
use metes::render::Submitter;
use serde::Serialize;

use super::{Stage, check_validation, photograph, terrain_named, write_png};
use crate::COULD_NOT_DO_THE_JOB;
use crate::play::{Replay, Run};
use crate::terminal::{self, Plain};

/// Draw scenes and terrain into a picture, with no display
#[derive(Args)]
#[command(after_help = "\
Exit 2: a scene or its code could not be run. A picture of the rest is still written.

Examples:
  metes render my-scene -o scene.png
  metes render --terrain planet --camera 0,10000,0 --look-at 0,0,60000 -o planet.png")]
pub struct Render {
    /// Where to write the picture
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    #[command(flatten)]
    stage: Stage,
    /// Frames of 1/30 s to run before the picture
    #[arg(long, value_name = "N", default_value = "30")]
    frames: NonZeroU32,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Figures {
    device: String,
    draw_calls: usize,
    terrain_draw_calls: usize,
    terrain_nodes_drawn: usize,
    instances: usize,
    camera: [f64; 3],
    #[serde(skip)]
    is_whole: bool,
    problems: Vec<String>,
    notes: Vec<String>,
}

impl Render {
    pub fn run(&self, settings: &Settings) -> Result<ExitCode> {
        let render_settings = self.stage.render_settings();
        let figures = self.draw(settings, Submitter::new(&render_settings)?)?;
        check_validation(&render_settings)?;
        figures.problems.iter().chain(&figures.notes).for_each(|text| terminal::complain(text));
        if self.json {
            terminal::print_json(&figures)?;
        } else {
            let (path, device) = (self.output.display().to_string(), Plain(&figures.device));
            terminal::print(|out| writeln!(out, "The picture is in {}, drawn on {device}.", Plain(&path)))?;
        }
        Ok(ExitCode::from(if figures.is_whole { 0 } else { COULD_NOT_DO_THE_JOB }))
    }

    fn draw(&self, settings: &Settings, mut submitter: Submitter) -> Result<Figures> {
        submitter.check_size(self.stage.size)?;
        let (terrain, targets) = (terrain_named(&self.stage.terrain)?, self.stage.targets());
        let script_threads = NonZeroUsize::new(settings.jobs.threads().min(targets.len()));
        let mut run = Run::new(&targets, settings, script_threads.filter(|_| !self.stage.no_script))?;
        let progress = terminal::progress_bar(self.frames.get().into());
        run.play(Replay::default(), self.frames.get(), &progress)?;
        progress.finish_and_clear();

        let Run { mut world, mut recorder, .. } = run;
        terrain.map(|terrain| world.terrains_mut().add(terrain)).transpose()?;
        let view = self.stage.first_view(&world)?;
        // Billboards turn to the picture's camera.
        world.players_mut().set_camera(view.camera.pose())?;
        world.step(Duration::ZERO);
        let mut painter = self.stage.painter();
        write_png(&self.output, &photograph(&mut world, view, self.stage.size, &mut painter, &mut submitter)?)?;

        let mut notes = Vec::new();
        for (scene, note) in painter.take_notes() {
            notes.extend(recorder.report_mut(scene).map(|report| format!("{}: {note}", report.path)));
        }
        let mut problems: Vec<_> = world.terrains_mut().take_faults().iter().map(ToString::to_string).collect();
        // A model that fails is left out by clients too, so that picture is still a true one.
        let is_whole = problems.is_empty() && !recorder.has_problems();
        for report in recorder.finish(&world) {
            problems.extend(report.problems.iter().map(|problem| format!("{}: {problem}", report.path)));
            if report.console.has_errors() {
                notes.push(format!("{}: its code had errors, which `metes check` shows", report.path));
            }
        }
        let stats = submitter.stats();
        Ok(Figures {
            device: submitter.device(),
            draw_calls: stats.draw_calls,
            terrain_draw_calls: stats.terrain_draw_calls,
            terrain_nodes_drawn: stats.patches,
            instances: stats.instances,
            camera: view.camera.position.to_array(),
            is_whole,
            problems,
            notes,
        })
    }
}
