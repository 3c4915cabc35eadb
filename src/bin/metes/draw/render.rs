use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use metes::check::{self, Run, SceneReport};
use metes::render::Submitter;
use metes::terrain::GroundError;
use metes::{Settings, TerrainSettings};
use serde::Serialize;

use super::{DrawFlags, check_validation, draw_settled, ground_errors, write_png};
use crate::output::{self, Output};
use crate::players::PlayerFlags;
use crate::terminal::{self, Escaped};
use crate::{COULD_NOT_DO_THE_JOB, terrain_named};

/// Draw scenes and terrain into a picture, with no display
#[derive(Args)]
#[command(after_help = "\
Exit 2: a scene or its code could not be run, or a scene has no ground. A picture of the rest is still written.

Examples:
  metes render my-scene -o scene.png
  metes render --terrain planet --camera 0,10000,0 --look-at 0,0,60000 -o planet.png")]
pub struct Render {
    /// Where to write the picture
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    /// Frames of 1/30 s to run before the picture [default: 30, or as many as a players file needs]
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroU32>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: DrawFlags,
    #[command(flatten)]
    players: PlayerFlags,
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
    is_complete: bool,
    problems: Vec<String>,
    notes: Vec<String>,
}

impl Render {
    pub fn run(&self, settings: &Settings) -> Result<ExitCode> {
        let mut inputs = TerrainSettings::heightmap_paths(&self.flags.terrain);
        inputs.push(self.flags.terrain.clone());
        inputs.extend(self.players.players.iter().chain(&self.flags.code.replies).cloned());
        output::check_all(&[self.file()], &inputs)?;
        let render_settings = self.flags.render_settings();
        let figures = self.draw(settings, Submitter::new(&render_settings)?)?;
        check_validation(&render_settings)?;
        figures.problems.iter().chain(&figures.notes).for_each(|text| terminal::print_error(text));
        if self.json {
            terminal::print_json(&figures)?;
        } else {
            let (path, device) = (self.output.display().to_string(), Escaped(&figures.device));
            terminal::print(|out| writeln!(out, "The picture is in {}, drawn on {device}.", Escaped(&path)))?;
        }
        Ok(ExitCode::from(if figures.is_complete { 0 } else { COULD_NOT_DO_THE_JOB }))
    }

    fn file(&self) -> Output<'_> {
        Output { what: "the picture", path: &self.output }
    }

    fn draw(&self, settings: &Settings, mut submitter: Submitter) -> Result<Figures> {
        submitter.check_size(self.flags.size)?;
        let (terrain, targets) = (terrain_named(&self.flags.terrain)?, check::find_scenes(&self.flags.paths));
        let mut settings = self.flags.code.check_settings(settings)?;
        (settings.frames, settings.play_frames) = (const { NonZeroU32::new(30).unwrap() }, 0);
        self.players.apply_to(&mut settings, self.frames)?;
        let mut run = Run::new(&targets, &settings).context("could not start the threads")?;
        let progress = terminal::progress_bar(settings.frames.get().into());
        progress.wrap_iter(0..settings.frames.get()).for_each(|_| run.tick());
        progress.finish_and_clear();

        let world = run.world_mut();
        terrain.map(|terrain| world.terrains_mut().add(terrain)).transpose()?;
        let view = self.flags.first_view(world)?;
        // Billboards turn to the picture's camera.
        world.players_mut().set_camera(view.camera.pose())?;
        world.step(Duration::ZERO);
        let mut painter = self.flags.painter();
        let picture = draw_settled(world, view, self.flags.size, &mut painter, &mut submitter)?;
        let mut problems: Vec<_> = world.terrains_mut().take_faults().iter().map(ToString::to_string).collect();
        let unmet: Vec<_> = ground_errors(world).collect();

        // Only drawing shows which textures the scenes read.
        self.file().protect(&run.reports().iter().flat_map(SceneReport::files_read).collect::<Vec<_>>())?;
        write_png(self.file(), &picture)?;

        let mut notes = Vec::new();
        for (scene, error) in unmet {
            let list = if matches!(error, GroundError::Steep { .. }) { &mut notes } else { &mut problems };
            list.extend(run.report(scene).map(|report| format!("{}: {error}", report.path)));
        }
        for (scene, note) in painter.take_notes() {
            notes.extend(run.report(scene).map(|report| format!("{}: {note}", report.path)));
        }
        // Clients also leave out a model that fails, so the problems that `finish` adds leave the picture complete.
        let is_complete = problems.is_empty() && run.reports().iter().all(|report| report.problems.is_empty());
        for report in run.finish() {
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
            is_complete,
            problems,
            notes,
        })
    }
}
