//! Where the camera stands when nobody says.

use metes::glam::{DQuat, DVec2, DVec3, Vec3Swizzles};
use metes::{Camera, Parcel, Scene, World};

/// How far from the origin a camera may go, in metres.
pub const REACH: f64 = 1e9;
/// From above the south-west, so that north is up and away, as on the map.
const HEADING: DVec3 = DVec3::new(0.36, -0.48, 0.8);
/// A stray further than this from its land would shrink the rest to nothing.
const STRAY_MARGIN: f64 = 24.0;
const BORDER: f64 = 1.08;
const CENTRING_ROUNDS: usize = 8;
pub const EYE_HEIGHT: f64 = 2.0;
const LANDSCAPE_EYE: DVec3 = DVec3::new(0.0, 120.0, -600.0);

pub fn camera(world: &World, lens: &Camera, position: Option<DVec3>, target: Option<DVec3>) -> Camera {
    let points: Vec<DVec3> = world.scenes().flat_map(|(_, scene)| landmarks(scene)).collect();
    let [low, high] = extremes(points.iter().copied());
    let middle = low.midpoint(high);
    let target = target.unwrap_or(if position.is_none() { centred(&points, middle, lens) } else { middle });
    let position = position.unwrap_or_else(|| {
        let away = if points.is_empty() { LANDSCAPE_EYE } else { -HEADING * distance_to_fit(&points, target, lens) };
        above_ground(world, (target + away).clamp(DVec3::splat(-REACH), DVec3::splat(REACH)))
    });
    Camera::looking_at(position, target, up_at(world, position))
}

pub fn up_at(world: &World, position: DVec3) -> DVec3 {
    let settings = world.terrains().iter().next().map(|terrain| terrain.settings());
    settings.map_or(DVec3::Y, |terrain| terrain.shape.up(position - terrain.centre))
}

/// Over the ground, or with none, over y = 0.
pub fn altitude(world: &World, position: DVec3) -> f64 {
    let ground = world.terrains().iter().find_map(|terrain| terrain.ground_at(position));
    ground.map_or(position.y.abs(), |ground| (position - ground.position).dot(up_at(world, position)))
}

pub fn above_ground(world: &World, position: DVec3) -> DVec3 {
    let lift = if world.terrains().is_empty() { 0.0 } else { (EYE_HEIGHT - altitude(world, position)).max(0.0) };
    position + lift * up_at(world, position)
}

/// The corners of a scene's parcels and of its entities' boxes, in the world.
fn landmarks(scene: &Scene) -> Vec<DVec3> {
    let parcels = scene.land().map_or(&[][..], |land| land.parcels());
    let mut points: Vec<DVec3> = Vec::new();
    for parcel in parcels {
        points.extend(&corners(parcel.corner(), parcel.corner() + f64::from(Parcel::SIZE))[..4]);
    }
    let [low, high] = extremes(points.iter().copied());
    let ceiling = DVec3::Y * f64::from(scene.land().map_or(0.0, |land| land.ceiling()));
    let (low, high) = ((low - STRAY_MARGIN).with_y(0.0), high + ceiling + STRAY_MARGIN);
    for entity in scene.entities().filter(|entity| entity.has_content() && entity.bounds().is_valid()) {
        let [min, max] = [entity.bounds().min, entity.bounds().max].map(|corner| scene.origin() + corner.as_dvec3());
        points.extend(corners(min.clamp(low, high), max.clamp(low, high)));
    }
    points
}

fn extremes(points: impl Iterator<Item = DVec3> + Clone) -> [DVec3; 2] {
    [DVec3::min, DVec3::max].map(|pick| points.clone().reduce(pick).unwrap_or_default())
}

/// The bottom four come first.
fn corners(min: DVec3, max: DVec3) -> [DVec3; 8] {
    std::array::from_fn(|n| DVec3::select([n & 1 != 0, n & 4 != 0, n & 2 != 0].into(), max, min))
}

fn rotation() -> DQuat {
    Camera::looking_at(DVec3::ZERO, HEADING, DVec3::Y).rotation.as_dquat()
}

/// How far right and up the picture reaches, a metre ahead.
fn reach(lens: &Camera) -> DVec2 {
    DVec2::new(lens.aspect.into(), 1.0) * f64::from(lens.vertical_fov / 2.0).tan() / BORDER
}

fn distance_to_fit(points: &[DVec3], target: DVec3, lens: &Camera) -> f64 {
    let (into_view, reach) = (rotation().inverse(), reach(lens));
    let seen = points.iter().map(|&point| into_view * (point - target));
    seen.map(|seen| (seen.xy().abs() / reach).max_element() - seen.z).fold(1.0, f64::max)
}

/// Perspective makes the near side larger, so this aims beside the middle, to leave like margins all round.
fn centred(points: &[DVec3], middle: DVec3, lens: &Camera) -> DVec3 {
    (0..CENTRING_ROUNDS).fold(middle, |target, _| {
        let (into_view, distance) = (rotation().inverse(), distance_to_fit(points, target, lens));
        let seen = points.iter().map(|&point| into_view * (point - target));
        let [low, high] = extremes(seen.map(|seen| seen.with_z(0.0) / (seen.z + distance).max(1.0)));
        target + rotation() * (low.midpoint(high) * distance / 2.0)
    })
}
