//! The commands that draw, and what they share.

mod framing;
mod render;
#[cfg(feature = "window")]
mod view;

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use metes::glam::DVec3;
use metes::render::{DrawList, Outside, Painter, Picture, RenderSettings, Submitter, ValidationLog};
use metes::terrain::GroundError;
use metes::{Camera, SceneId, View, World};

pub use self::render::Render;
#[cfg(feature = "window")]
pub use self::view::Viewer;
use crate::code::CodeFlags;
use crate::output::Output;
use crate::terminal;

/// What to draw, and from where.
#[derive(Args)]
struct DrawFlags {
    /// A scene's folder, its scene.json, a workspace, or a folder with scenes below it. They share one world
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// `flat`, `planet`, `none` or a TOML file
    #[arg(long, value_name = "PRESET|FILE.toml", default_value = "flat")]
    terrain: PathBuf,
    /// Where the camera is, in the world [default: where it sees all of the scenes]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    camera: Option<DVec3>,
    /// What it faces [default: the middle of the scenes]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    look_at: Option<DVec3>,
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

    fn first_view(&self, world: &World) -> Result<View> {
        ensure!(self.camera.is_none() || self.camera != self.look_at, "--camera and --look-at are the same point");
        let lens = self.view(Camera::default(), self.size).camera;
        Ok(self.view(framing::camera(world, &lens, self.camera, self.look_at), self.size))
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

fn point(text: &str) -> Result<DVec3, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let point = numbers.and_then(|numbers| numbers.try_into().ok()).map(DVec3::from_array);
    point
        .filter(|point| point.abs().cmple(DVec3::splat(framing::REACH)).all())
        .ok_or("it must be three numbers within 1e9 of zero, such as 8,2.5,-20")
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let numbers: Option<Vec<u32>> = text.split(['x', 'X']).map(|number| number.trim().parse().ok()).collect();
    let size = numbers.filter(|numbers| !numbers.contains(&0)).and_then(|numbers| numbers.try_into().ok());
    size.ok_or("it must be a width and a height above zero, such as 1280x720")
}
