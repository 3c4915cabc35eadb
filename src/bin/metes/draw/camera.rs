//! The flags that say where the camera is.

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use metes::glam::DVec3;
use metes::render::framing::{self, Framing};
use metes::{Camera, Manifest, SceneId, World};

/// The vertical fields of view of framed pictures, in degrees. A wide one would make upright things lean.
const OVERVIEW_FOV: f32 = 40.0;
const TOP_FOV: f32 = 20.0;

#[derive(Args)]
pub struct CameraFlags {
    /// Where to look from [default: overview]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "camera")]
    from: Option<Viewpoint>,
    /// Where the camera is, in the world
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    camera: Option<DVec3>,
    /// What it faces [default: the middle of what there is to see]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    look_at: Option<DVec3>,
    /// --camera and --look-at are in the first scene's own coordinates, as its Transforms and its report are
    #[arg(long)]
    local: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Viewpoint {
    /// The eyes of a player who has just arrived in the first scene
    Spawn,
    /// Straight above, with north at the top
    Top,
    /// Above the south-east
    Overview,
}

/// The scene that `--from spawn` and `--local` mean.
pub struct Home {
    id: SceneId,
    manifest: Manifest,
}

impl Home {
    /// The first that has land, or else the first of all.
    pub fn among<'a>(world: &World, scenes: impl Iterator<Item = (SceneId, &'a Manifest)>) -> Option<Self> {
        let (id, manifest) = scenes.min_by_key(|&(id, _)| !world.scene(id).is_ok_and(|it| it.land().is_some()))?;
        Some(Self { id, manifest: manifest.clone() })
    }

    /// With no scene, it is the world's.
    pub fn origin(home: Option<&Self>, world: &World) -> DVec3 {
        home.and_then(|home| world.scene(home.id).ok()).map_or(DVec3::ZERO, |scene| scene.origin())
    }

    pub fn spawn_camera(
        &self,
        framing: &Framing,
        world: &World,
        lens: &Camera,
        target: Option<DVec3>,
    ) -> Option<Camera> {
        Some(framing.spawn(lens, world.scene(self.id).ok()?, &self.manifest, target))
    }
}

impl CameraFlags {
    pub fn is_from_spawn(&self) -> bool {
        self.from == Some(Viewpoint::Spawn)
    }

    /// `lens`, narrowed if the picture is framed from a distance.
    pub fn lens_for_a_picture(&self, world: &World, lens: Camera) -> Camera {
        if self.camera.is_some() || self.is_from_spawn() || world.scenes().next().is_none() {
            return lens;
        }
        let degrees = if self.from == Some(Viewpoint::Top) { TOP_FOV } else { OVERVIEW_FOV };
        Camera { vertical_fov: degrees.to_radians(), ..lens }
    }

    pub fn place(&self, world: &World, framing: &Framing, lens: &Camera, home: Option<&Home>) -> Result<Camera> {
        ensure!(self.camera.is_none() || self.camera != self.look_at, "--camera and --look-at are the same point");
        ensure!(!self.local || home.is_some(), "--local needs a scene, and none was loaded");
        let origin = Home::origin(home.filter(|_| self.local), world);
        let [position, target] = [self.camera, self.look_at].map(|point| point.map(|point| origin + point));
        Ok(match (position, self.from.unwrap_or(Viewpoint::Overview)) {
            (Some(position), _) => framing::aimed(world, lens, position, target.unwrap_or_else(|| framing.middle())),
            (None, Viewpoint::Overview) => framing.overview(lens, target),
            (None, Viewpoint::Top) => framing.top(lens, target),
            (None, Viewpoint::Spawn) => home
                .and_then(|home| home.spawn_camera(framing, world, lens, target))
                .context("--from spawn needs a scene, and none was loaded")?,
        })
    }
}

fn point(text: &str) -> Result<DVec3, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let point = numbers.and_then(|numbers| numbers.try_into().ok()).map(DVec3::from_array);
    point
        .filter(|point| point.abs().cmple(DVec3::splat(framing::REACH)).all())
        .ok_or("it must be three numbers within 1e9 of zero, such as 8,2.5,-20")
}
