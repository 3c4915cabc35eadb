use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use metes::check::{self, CheckSettings, Run, SceneReport};
use metes::render::Submitter;
use metes::render::framing::{self, Framing};
use metes::terrain::GroundError;
use metes::{Camera, Settings, TerrainSettings};
use serde::Serialize;

use super::camera::Home;
use super::{DrawFlags, FaultPictures, begin_overlay, check_validation, draw_settled, ground_errors, write_png};
use crate::code::quantity;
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
  metes render my-scene --from spawn --at 5 -o arrival.png
  metes render my-scene --from top --show colliders,triggers -o plan.png
  metes render my-scene --local --camera 20,3,2 --look-at 15,1,2 -o corner.png
  metes render my-scene --faults faults/
  metes render --terrain planet --camera 0,10000,0 --look-at 0,0,60000 -o planet.png")]
pub struct Render {
    /// Where to write the picture
    #[arg(short, long, value_name = "FILE.png", required_unless_present = "faults")]
    output: Option<PathBuf>,
    /// Check the scenes as `metes check` does, and write a picture of each fault at its worst into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["output", "from", "camera", "look_at", "local"])]
    faults: Option<PathBuf>,
    /// Run the scenes for this long before the picture
    #[arg(long, value_name = "SECONDS", value_parser = frames_until, allow_hyphen_values = true, conflicts_with = "frames")]
    at: Option<NonZeroU32>,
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
    local_camera: [f64; 3],
    #[serde(skip)]
    is_complete: bool,
    problems: Vec<String>,
    notes: Vec<String>,
}

impl Render {
    pub fn run(&self, settings: &Settings) -> Result<ExitCode> {
        let settings = self.flags.code.check_settings(settings)?;
        let is_complete = match (&self.faults, &self.output) {
            (Some(folder), _) => self.write_faults(settings, folder)?,
            (None, path) => {
                self.write(settings, Output { what: "the picture", path: path.as_ref().context("give -o")? })?
            }
        };
        Ok(ExitCode::from(if is_complete { 0 } else { COULD_NOT_DO_THE_JOB }))
    }

    fn inputs(&self) -> Vec<PathBuf> {
        let named = [&self.flags.terrain].into_iter().chain(&self.players.players).chain(&self.flags.code.replies);
        named.cloned().chain(TerrainSettings::heightmap_paths(&self.flags.terrain)).collect()
    }

    /// Returns whether every scene could be run.
    fn write_faults(&self, mut settings: CheckSettings, folder: &Path) -> Result<bool> {
        let (pictures, frames) = (FaultPictures::new(folder, &self.flags)?, self.at.or(self.frames));
        self.players.apply_to(&mut settings, frames)?;
        if frames.is_some() || settings.players.is_some() {
            settings.play_frames = 0;
        }
        ensure!(!self.flags.paths.is_empty(), "--faults needs the path of a scene");
        let targets = check::find_scenes(&self.flags.paths);
        let report = crate::check::run_with_progress(&targets, &settings)?;
        let written = pictures.write(&targets, &settings, &report, self.inputs())?;
        let problems =
            report.scenes.iter().flat_map(|it| it.problems.iter().map(|text| format!("{}: {text}", it.path)));
        let problems: Vec<_> = problems.collect();
        problems.iter().for_each(|problem| terminal::print_error(problem));
        if self.json {
            terminal::print_json(&serde_json::json!({"pictures": written, "problems": problems}))?;
        } else if written.is_empty() {
            let new = if report.scenes.iter().all(|it| it.accepted_faults.is_empty()) { "" } else { "new " };
            terminal::print(|out| writeln!(out, "No {new}fault was found, so there is no picture."))?;
        } else {
            terminal::print(|out| written.iter().try_for_each(|it| writeln!(out, "{}", Escaped(&it.to_string()))))?;
        }
        // A scene that would not deploy has still been run and drawn.
        Ok(report.scenes.iter().all(SceneReport::can_be_accepted))
    }

    /// Returns whether the picture has all that it should.
    fn write(&self, settings: CheckSettings, file: Output) -> Result<bool> {
        output::check_all(&[file], &self.inputs())?;
        let render_settings = self.flags.render_settings();
        let figures = self.draw(settings, file, Submitter::new(&render_settings)?)?;
        check_validation(&render_settings)?;
        figures.problems.iter().chain(&figures.notes).for_each(|text| terminal::print_error(text));
        if self.json {
            terminal::print_json(&figures)?;
        } else {
            let (path, device) = (file.path.display().to_string(), Escaped(&figures.device));
            terminal::print(|out| writeln!(out, "The picture is in {}, drawn on {device}.", Escaped(&path)))?;
        }
        Ok(figures.is_complete)
    }

    fn draw(&self, mut settings: CheckSettings, file: Output, mut submitter: Submitter) -> Result<Figures> {
        submitter.check_size(self.flags.size)?;
        let (terrain, targets) = (terrain_named(&self.flags.terrain)?, check::find_scenes(&self.flags.paths));
        (settings.frames, settings.play_frames) = (const { NonZeroU32::new(30).unwrap() }, 0);
        self.players.apply_to(&mut settings, self.at.or(self.frames))?;
        let mut run = Run::new(&targets, &settings).context("could not start the threads")?;
        let progress = terminal::progress_bar(settings.frames.get().into());
        progress.wrap_iter(0..settings.frames.get()).for_each(|_| run.tick());
        progress.finish_and_clear();

        let ids: Vec<_> = run.world().scenes().map(|(id, _)| id).collect();
        let home =
            Home::among(run.world(), ids.iter().filter_map(|&id| Some((id, run.report(id)?.manifest.as_ref()?))));
        let world = run.world_mut();
        terrain.map(|terrain| world.terrains_mut().add(terrain)).transpose()?;
        let lens =
            self.flags.camera.lens_for_a_picture(world, self.flags.view(Camera::default(), self.flags.size).camera);
        let view = self
            .flags
            .view(self.flags.camera.place(world, &Framing::new(world), &lens, home.as_ref())?, self.flags.size);
        let local_camera = view.camera.position - Home::origin(home.as_ref(), world);
        framing::turn_billboards(world, &view.camera)?;
        let mut painter = self.flags.painter();
        begin_overlay(&mut painter.overlay, &self.flags.show, world, &view, self.flags.size);
        let picture = draw_settled(world, view, self.flags.size, &mut painter, &mut submitter)?;
        let mut problems: Vec<_> = world.terrains_mut().take_faults().iter().map(ToString::to_string).collect();
        let unmet: Vec<_> = ground_errors(world).collect();

        // Only drawing shows which textures the scenes read.
        file.protect(&run.reports().iter().flat_map(SceneReport::files_read).collect::<Vec<_>>())?;
        write_png(file, &picture)?;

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
            local_camera: local_camera.to_array(),
            is_complete,
            problems,
            notes,
        })
    }
}

/// No time passes in the first frame.
fn frames_until(text: &str) -> Result<NonZeroU32, &'static str> {
    let seconds = quantity(text, &[("", 1.0), ("s", 1.0), ("ms", 0.001), ("min", 60.0)]);
    let frames = seconds.filter(|it| (0.0..=3600.0).contains(it)).map(|it| (it / check::seconds(1)).round() as u32);
    frames.map(|it| NonZeroU32::MIN.saturating_add(it)).ok_or("it must be from 0 to 3600 seconds, such as 2.5 or 500ms")
}
