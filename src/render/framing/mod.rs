//! Chooses cameras that show what is in a world.
//!
//! Each call takes a *lens*, which is a camera whose field of view and aspect it keeps.

mod billboards;
mod fault;
mod fit;
mod spawn;
mod subjects;

use glam::DVec3;

pub use self::billboards::turn_billboards;
pub(super) use self::fault::Crossing;
pub use self::fault::of_fault;
use self::subjects::Subject;
use crate::{Camera, World};

/// How far from the origin a camera may go, in metres.
pub const REACH: f64 = 1e9;
/// The least height of a camera over the terrain, in metres.
pub const CLEARANCE: f64 = 2.0;
/// From above the south-east. North is up and away, as on the map, and the sun is to one side.
const OVERVIEW: DVec3 = DVec3::new(-0.4, -0.46, 0.79);
/// Where the camera is, from its target, in a world with no scenes.
const LANDSCAPE_EYE: DVec3 = DVec3::new(0.0, 120.0, -600.0);

/// What there is to see in a world, as of its last step.
///
/// That is the visible parts of each scene, without its floor and without the few things that are far from the rest.
/// A scene that has nothing else is its floor, or its land.
#[derive(Debug)]
pub struct Framing<'a> {
    world: &'a World,
    subjects: Vec<Subject>,
}

impl<'a> Framing<'a> {
    /// Finds what there is to see. It visits every entity, so it is not for every frame.
    pub fn new(world: &'a World) -> Self {
        Self { world, subjects: subjects::of_world(world) }
    }

    /// Adds each scene's land, for a world whose code may yet put things anywhere.
    #[must_use]
    pub fn with_land(mut self) -> Self {
        let lands = self.world.scenes().filter_map(|(_, scene)| Some(Subject::new(scene, subjects::land_box(scene)?)));
        self.subjects.extend(lands);
        self
    }

    /// The middle of it all.
    pub fn middle(&self) -> DVec3 {
        fit::middle(&self.subjects)
    }

    /// Takes it all in from above the south-east. With a `target`, that point is in the middle of the picture.
    pub fn overview(&self, lens: &Camera, target: Option<DVec3>) -> Camera {
        if self.subjects.is_empty() {
            let target = target.unwrap_or_default();
            return aimed(self.world, lens, above_ground(self.world, target + LANDSCAPE_EYE), target);
        }
        let (position, target) = fit::place(&self.subjects, lens, OVERVIEW, target);
        aimed(self.world, lens, above_ground(self.world, position), target)
    }

    /// Takes it all in from straight above, with north at the top. With a `target`, that point is in the middle.
    pub fn top(&self, lens: &Camera, target: Option<DVec3>) -> Camera {
        let position = match self.subjects.is_empty() {
            true => target.unwrap_or_default() + DVec3::Y * LANDSCAPE_EYE.length(),
            false => fit::place(&self.subjects, lens, DVec3::NEG_Y, target).0,
        };
        Camera {
            position: above_ground(self.world, position),
            rotation: fit::rotation(DVec3::NEG_Y).as_quat(),
            ..*lens
        }
    }
}

/// The lens at `position`, upright and facing `target`.
pub fn aimed(world: &World, lens: &Camera, position: DVec3, target: DVec3) -> Camera {
    Camera { position, rotation: Camera::looking_at(position, target, up_at(world, position)).rotation, ..*lens }
}

/// The upward direction at a point, which on a planet is away from its centre.
pub fn up_at(world: &World, position: DVec3) -> DVec3 {
    let settings = world.terrains().iter().next().map(|terrain| terrain.settings());
    settings.map_or(DVec3::Y, |terrain| terrain.shape.up(position - terrain.centre))
}

/// A point's height over the terrain. With no terrain under it, it is the distance from Y = 0.
pub fn altitude(world: &World, position: DVec3) -> f64 {
    let ground = world.terrains().iter().find_map(|terrain| terrain.ground_at(position));
    ground.map_or(position.y.abs(), |ground| (position - ground.position).dot(up_at(world, position)))
}

/// A point, brought within [`REACH`] and lifted to [`CLEARANCE`] over the terrain if it is lower.
pub fn above_ground(world: &World, position: DVec3) -> DVec3 {
    let position = position.clamp(DVec3::splat(-REACH), DVec3::splat(REACH));
    let lift = if world.terrains().is_empty() { 0.0 } else { (CLEARANCE - altitude(world, position)).max(0.0) };
    position + lift * up_at(world, position)
}
