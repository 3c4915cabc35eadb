//! A small built-in town, with a stray of each kind.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use metes::check::{CheckSettings, Run};
use metes::glam::{DVec3, Quat, Vec3};
use metes::{
    Camera, ComponentId, Entity, Manifest, MemoryFiles, Parcel, PlayerUpdate, Pose, Primitive, Profile, Scene, SceneId,
    Settings, TerrainSettings, TerrainStats, Transform, World,
};

use crate::output::{self, Output};
use crate::{FRAME, report, terminal};

const FRAMES: u32 = 300;
const TURN: f32 = TAU / 6.0;
/// South of the town, looking over it to the mountains.
const EYE: DVec3 = DVec3::new(50.0, 36.0, -48.0);
const SIGHT: DVec3 = DVec3::new(52.0, 12.0, 48.0);

/// A shape's colour goes by the length of its name, so that like things match.
const PAINTS: [[f32; 3]; 5] =
    [[0.3, 0.62, 0.8], [0.93, 0.88, 0.76], [0.95, 0.72, 0.25], [0.5, 0.75, 0.7], [0.78, 0.58, 0.42]];

/// Run a built-in world, print its report, and write its map and a picture
#[derive(Args)]
#[command(after_help = "Examples:\n  metes demo\n  metes demo --map town.svg --picture town.png")]
pub struct Demo {
    /// Where to write the map
    #[arg(long, value_name = "FILE.svg", default_value = "metes-demo.svg")]
    map: PathBuf,
    /// Where to write the picture
    #[arg(long, value_name = "FILE.png", default_value = "metes-demo.png")]
    picture: PathBuf,
}

/// A scene of the town. Its plan has north at the top, and `corner` is the plan's south-west parcel.
struct Lot {
    name: &'static str,
    corner: Parcel,
    plan: &'static [&'static str],
    populate: fn(&mut Builder) -> Result<()>,
}

const TOWN: [Lot; 4] = [
    Lot { name: "fairground", corner: Parcel::new(0, 0), plan: &["##", "##"], populate: fairground },
    Lot { name: "market", corner: Parcel::new(3, 0), plan: &["#..", "###"], populate: market },
    Lot { name: "harbour", corner: Parcel::new(0, 3), plan: &["#.#", "#.#", "###"], populate: harbour },
    Lot { name: "cloister", corner: Parcel::new(4, 3), plan: &["###", "#.#", "###"], populate: cloister },
];

/// A player's way through the town, in world coordinates.
struct Walk {
    name: &'static str,
    from: [f64; 3],
    to: [f64; 3],
}

const WALKS: [Walk; 3] = [
    Walk { name: "Shopper", from: [70.0, 0.0, 10.0], to: [58.0, 0.0, -6.0] },
    Walk { name: "Sailor", from: [8.0, 1.0, 70.0], to: [22.0, 1.0, 54.0] },
    Walk { name: "Pilgrim", from: [58.0, 0.0, 40.0], to: [102.0, 0.0, 68.0] },
];

/// The first entity of the fairground, which turns.
const CAROUSEL: Entity = Entity::new(Entity::FIRST_NUMBER, 0);
const CAROUSEL_CENTRE: Vec3 = Vec3::new(22.0, 2.0, 16.0);

impl Demo {
    pub fn run(&self, settings: &Settings) -> Result<()> {
        let map = Output { what: "the map", path: &self.map };
        let picture = Output { what: "the picture", path: &self.picture };
        output::check_all(&[map, picture], &[])?;

        let mut no_code = CheckSettings::default();
        (no_code.host.world, no_code.host.scripts) = (settings.clone(), None);
        no_code.traces_outlines = true;
        let (mut run, mut ids) = (Run::new(&[], &no_code)?, Vec::new());
        for lot in &TOWN {
            let id = *ids.push_mut(lot.build(run.world_mut())?);
            run.record(id, lot.name);
        }
        let world = run.world_mut();
        world.terrains_mut().add(TerrainSettings::planet())?;
        let camera = Camera::looking_at(EYE, SIGHT, DVec3::Y);
        world.terrains_mut().set_view(camera)?;
        let join = |walk: &Walk| world.players_mut().join(Profile::new(walk.name, walk.name), Pose::at(walk.from));
        let walkers = WALKS.iter().map(join).collect::<Result<Vec<_>, _>>()?;

        for frame in 0..FRAMES {
            let share = f64::from(frame) / f64::from(FRAMES - 1);
            let turned =
                Transform { rotation: Quat::from_rotation_y(share as f32 * TURN), ..Transform::at(CAROUSEL_CENTRE) };
            let world = run.world_mut();
            world.scene_mut(ids[0])?.set_transform(CAROUSEL, &turned)?;
            for (walk, &id) in WALKS.iter().zip(&walkers) {
                let pose = Pose::at(DVec3::from(walk.from).lerp(walk.to.into(), share));
                world.players_mut().update(id, PlayerUpdate::Move { time: frame * FRAME, pose })?;
            }
            run.tick();
        }

        let (reports, world) = (run.finish(), run.world_mut());
        report::print_text(&reports, false)?;
        world.terrains_mut().settle();
        let TerrainStats { selected, drawn, culled_by_horizon, .. } = world.terrains().stats();
        terminal::print(|out| {
            writeln!(out, "The town stands on a planet of the Earth's size, in {selected} terrain nodes.")?;
            writeln!(out, "Of those, {culled_by_horizon} are below the horizon and {drawn} are in view.")
        })?;
        map.write(|out| report::write_map(out, [&reports[..]].into_iter()))?;
        terminal::print(|out| writeln!(out, "The map is in {}.", terminal::Escaped(&self.map.display().to_string())))?;
        let outcome = match draw(world, camera, picture)? {
            None => format!("The picture is in {}.", self.picture.display()),
            Some(cause) => format!("There is no picture: {cause}."),
        };
        terminal::print(|out| writeln!(out, "{}", terminal::Escaped(&outcome)))
    }
}

/// Writes the picture, or says why this machine or this build cannot draw one.
#[cfg(feature = "render")]
fn draw(world: &mut World, camera: Camera, file: Output) -> Result<Option<String>> {
    use metes::render::{Outside, Painter, RenderError, RenderSettings, Submitter};

    let mut submitter = match Submitter::new(&RenderSettings::default()) {
        Err(error @ RenderError::NoDriver(_)) => return Ok(Some(error.to_string())),
        submitter => submitter?,
    };
    let mut painter = Painter::new(Outside::Wireframe);
    let picture = crate::draw::draw_settled(world, camera.into(), [1280, 720], &mut painter, &mut submitter)?;
    crate::draw::write_png(file, &picture).map(|()| None)
}

#[cfg(not(feature = "render"))]
fn draw(_: &mut World, _: Camera, _: Output) -> Result<Option<String>> {
    Ok(Some(crate::missing::ADVICE.to_owned()))
}

impl Lot {
    fn build(&self, world: &mut World) -> Result<SceneId> {
        let parcels = self.plan.iter().rev().zip(self.corner.z..).flat_map(|(row, z)| {
            row.chars().zip(self.corner.x..).filter(|&(mark, _)| mark == '#').map(move |(_, x)| Parcel::new(x, z))
        });
        let id = world.add_scene(&Manifest::new(parcels, self.corner), MemoryFiles::default())?;
        (self.populate)(&mut Builder { scene: world.scene_mut(id)?, next: Entity::FIRST_NUMBER })?;
        Ok(id)
    }
}

struct Builder<'a> {
    scene: &'a mut Scene,
    next: u16,
}

impl Builder<'_> {
    fn pivot(&mut self, name: &str, transform: Transform) -> Result<Entity> {
        let entity = Entity::new(self.next, 0);
        self.next += 1;
        let name = [&(name.len() as u32).to_le_bytes(), name.as_bytes()].concat();
        self.scene.set_component(entity, ComponentId::NAME, Some(&name))?;
        self.scene.set_transform(entity, &transform)?;
        Ok(entity)
    }

    fn shape(&mut self, name: &str, shape: Primitive, transform: Transform) -> Result<()> {
        let entity = self.pivot(name, transform)?;
        self.scene.set_component(entity, ComponentId::MATERIAL, Some(&material(PAINTS[name.len() % PAINTS.len()])))?;
        Ok(self.scene.set_mesh(entity, shape)?)
    }

    /// A box that stands with the middle of its floor at `position`.
    fn block(&mut self, name: &str, position: [f32; 3], size: [f32; 3]) -> Result<()> {
        self.shape(name, Primitive::Box, sized(Vec3::from(position) + Vec3::Y * size[1] / 2.0, size))
    }
}

/// A `PBMaterial` whose `pbr` has only an `albedo_color`.
fn material([red, green, blue]: [f32; 3]) -> Vec<u8> {
    let levels = (1..).zip([red, green, blue, 1.0]).map(|(field, level)| (field << 3 | 5, level.to_le_bytes()));
    [2 << 3 | 2, 22, 7 << 3 | 2, 20]
        .into_iter()
        .chain(levels.flat_map(|(tag, [a, b, c, d])| [tag, a, b, c, d]))
        .collect()
}

fn sized(position: impl Into<Vec3>, size: [f32; 3]) -> Transform {
    Transform { scale: size.into(), ..Transform::at(position.into()) }
}

fn fairground(builder: &mut Builder) -> Result<()> {
    let parent = builder.pivot("Carousel", Transform::at(CAROUSEL_CENTRE))?;
    for seat in 0..12 {
        let position = Quat::from_rotation_y(seat as f32 * TAU / 12.0) * Vec3::X * 10.0;
        builder.shape(&format!("Seat {seat}"), Primitive::Sphere, Transform { parent, ..sized(position, [1.5; 3]) })?;
    }
    builder.shape("Mast", Primitive::Cylinder { top: 0.0, bottom: 2.0 }, sized([22.0, 6.0, 16.0], [1.0, 12.0, 1.0]))?;
    builder.block("Ticket booth", [4.0, 0.0, 4.0], [4.0, 3.0, 4.0])?;
    builder.block("Drop tower", [5.0, 0.0, 25.0], [4.0, 52.0, 4.0])
}

fn market(builder: &mut Builder) -> Result<()> {
    for stall in 0..6 {
        builder.block("Stall", [5.0 + 7.5 * stall as f32, 0.0, 4.0], [5.0, 3.0, 4.0])?;
    }
    builder.block("Hall", [8.0, 0.0, 23.0], [12.0, 8.0, 14.0])?;
    builder.block("Awning", [30.0, 3.0, 14.5], [9.0, 0.2, 6.0])?;
    // The market ties it to the first player's entity, and they walk off with it.
    builder.shape(
        "Balloon",
        Primitive::Sphere,
        Transform { parent: Entity::new(32, 0), ..sized([3.0, 3.0, 2.5], [1.5; 3]) },
    )?;
    // Exactly on the border, which is allowed.
    let wall = Transform { rotation: Quat::from_rotation_y(FRAC_PI_2), ..sized([16.0, 2.0, 24.0], [16.0, 4.0, 1.0]) };
    builder.shape("Wall", Primitive::Plane, wall)?;
    builder.pivot("Camera target", Transform::at(Vec3::new(40.0, 2.0, 24.0))).map(drop)
}

fn harbour(builder: &mut Builder) -> Result<()> {
    builder.block("Quay", [24.0, 0.0, 7.0], [44.0, 1.0, 10.0])?;
    builder.block("West pier", [8.0, 0.0, 30.0], [8.0, 1.0, 32.0])?;
    builder.block("East pier", [40.0, 0.0, 30.0], [8.0, 1.0, 32.0])?;
    // Both ends are on the land, which is all that a test of two corners looks at.
    builder.block("Gantry", [24.0, 9.0, 38.0], [36.0, 1.0, 2.0])
}

fn cloister(builder: &mut Builder) -> Result<()> {
    for step in 0..7 {
        let along = 6.0 + 6.0 * step as f32;
        for position in [[along, 0.0, 11.0], [along, 0.0, 37.0]] {
            builder.block("Column", position, [1.5, 6.0, 1.5])?;
        }
    }
    builder.block("Chapel", [7.0, 0.0, 24.0], [10.0, 12.0, 16.0])?;
    builder.block("Fountain", [29.0, 0.0, 24.0], [4.0, 2.0, 4.0])
}
