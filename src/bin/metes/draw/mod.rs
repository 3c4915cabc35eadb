//! The commands that draw, and what they share.

mod camera;
mod faults;
mod render;
#[cfg(feature = "window")]
mod view;

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use metes::render::{DrawList, Outside, Overlay, Painter, Picture, RenderSettings, Submitter, ValidationLog};
use metes::terrain::GroundError;
use metes::{Camera, SceneId, View, World};

use self::camera::CameraFlags;
use self::faults::FaultPictures;
pub use self::render::Render;
#[cfg(feature = "window")]
pub use self::view::Viewer;
use crate::code::CodeFlags;
use crate::output::Output;
use crate::terminal;

/// The width of an overlay's lines, in pixels, unless the picture is so large that they would be lost in it.
const LINE_PIXELS: f32 = 1.4;

/// What to draw, and from where.
#[derive(Args)]
struct DrawFlags {
    /// A scene's folder, its scene.json, a workspace, or a folder with scenes below it. They share one world
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// `flat`, `planet`, `none` or a TOML file
    #[arg(long, value_name = "PRESET|FILE.toml", default_value = "flat")]
    terrain: PathBuf,
    #[command(flatten)]
    camera: CameraFlags,
    /// Outline these too
    #[arg(long, value_name = "WHAT", value_enum, ignore_case = true, value_delimiter = ',')]
    show: Vec<Shown>,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = size, default_value = "1280x720")]
    size: [u32; 2],
    /// How to draw what is outside its scene's land
    #[arg(long, value_enum, ignore_case = true, default_value_t = OutsideMode::Wireframe)]
    outside: OutsideMode,
    /// Draw the nodes that a planet hides of itself too. The picture is the same
    #[arg(long)]
    no_horizon_cull: bool,
    /// The device to draw with: its number, part of its name, or `discrete`, `integrated` or `cpu` [default: the best]
    #[arg(long, value_name = "NUMBER|NAME|KIND")]
    device: Option<String>,
    /// Turn on Vulkan's validation layers, and fail if they say anything
    #[arg(long)]
    validate: bool,
    #[command(flatten)]
    code: CodeFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum OutsideMode {
    /// Leave it out, as in production
    Hide,
    /// Frame it in red, and show the borders
    Wireframe,
    /// Cut it off at the borders and the ceiling
    Clip,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Shown {
    /// In green if they stop players, and otherwise in cyan
    Colliders,
    /// Trigger areas, in magenta
    Triggers,
}

impl DrawFlags {
    fn painter(&self) -> Painter {
        Painter::new(match self.outside {
            OutsideMode::Hide => Outside::Hide,
            OutsideMode::Wireframe => Outside::Wireframe,
            OutsideMode::Clip => Outside::Clip,
        })
    }

    fn render_settings(&self) -> RenderSettings {
        let mut settings = RenderSettings::default();
        settings.device.clone_from(&self.device);
        settings.validation = self.validate.then(ValidationLog::default);
        settings
    }

    fn view(&self, camera: Camera, [width, height]: [u32; 2]) -> View {
        let camera = Camera { aspect: width.max(1) as f32 / height.max(1) as f32, ..camera };
        View { horizon_culling: !self.no_horizon_cull, ..camera.into() }
    }
}

/// Starts the overlay of a frame, with what `shown` names.
fn begin_overlay(overlay: &mut Overlay, shown: &[Shown], world: &World, view: &View, [_, height]: [u32; 2]) {
    overlay.clear();
    overlay.line_width = LINE_PIXELS / height.clamp(1, 1080) as f32;
    if shown.contains(&Shown::Triggers) {
        overlay.add_triggers(world);
    }
    if shown.contains(&Shown::Colliders) {
        overlay.add_colliders(world, view.camera.position);
    }
}

/// A window that is hidden has no size, and keeps its detail.
fn set_view(world: &mut World, view: View, [_, height]: [u32; 2]) -> Result<()> {
    if let Some(height) = NonZeroU32::new(height) {
        world.terrains_mut().set_screen_height(height);
    }
    Ok(world.terrains_mut().set_view(view)?)
}

/// The scenes that the ground does not meet.
fn ground_errors(world: &World) -> impl Iterator<Item = (SceneId, GroundError)> {
    world.scenes().filter_map(|(id, scene)| Some((id, world.terrains().check_ground(scene.land()?.parcels()).err()?)))
}

/// Waits for the terrain and for all that is in view, and draws it.
pub fn draw_settled(
    world: &mut World,
    view: View,
    size: [u32; 2],
    painter: &mut Painter,
    submitter: &mut Submitter,
) -> Result<Picture> {
    set_view(world, view, size)?;
    world.terrains_mut().settle();
    let mut list = DrawList::default();
    painter.paint_settled(world, &view, &mut list);
    Ok(submitter.picture(&mut list, size)?)
}

pub fn write_png(file: Output, Picture { size: [width, height], pixels }: &Picture) -> Result<()> {
    let mut png = Vec::new();
    PngEncoder::new(&mut png).write_image(pixels.as_flattened(), *width, *height, image::ExtendedColorType::Rgb8)?;
    file.write(|out| out.write_all(&png))
}

/// Call once the submitter is dropped, so that leaks are reported too.
fn check_validation(settings: &RenderSettings) -> Result<()> {
    let messages = settings.validation.iter().flat_map(ValidationLog::take).collect::<Vec<_>>();
    messages.iter().for_each(|message| terminal::print_error(message));
    ensure!(messages.is_empty(), "Vulkan's validation layers reported errors");
    Ok(())
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let numbers: Option<Vec<u32>> = text.split(['x', 'X']).map(|number| number.trim().parse().ok()).collect();
    let size = numbers.filter(|numbers| !numbers.contains(&0)).and_then(|numbers| numbers.try_into().ok());
    size.ok_or("it must be a width and a height above zero, such as 1280x720")
}
