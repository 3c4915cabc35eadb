//! Where a guest stands, and where they look, to use a control. All of it is in world coordinates.
//!
//! A guest jumps from place to place, and may float. They keep away from the borders where they can, since a scene may
//! put things beside the player.

use glam::{DVec3, Vec3};

use super::controls::Control;
use crate::check::StepKind;
use crate::input::EYE_HEIGHT;
use crate::spatial::Layers;
use crate::{Aabb, Entity, Parcel, Scene};

/// How far inside a parcel the guest tries to stand, in metres.
const MARGINS: [f64; 3] = [4.0, 1.0, 0.05];
const HALF_PARCEL: DVec3 = DVec3::new(8.0, 0.0, 8.0);
/// More than an avatar's radius and height.
const CLEARANCE: Vec3 = Vec3::new(1.0, 2.5, 1.0);

#[derive(Clone, Copy)]
pub struct Stance {
    feet: DVec3,
    target: DVec3,
    camera: Option<DVec3>,
}

impl Stance {
    /// Facing north.
    pub fn at(feet: DVec3) -> Self {
        Self { feet, target: feet + DVec3::new(0.0, EYE_HEIGHT, 1.0), camera: None }
    }

    /// A players file has millimetres, so that it is read back exactly.
    pub fn steps(self) -> [StepKind; 2] {
        let rounded = |point: DVec3| ((point * 1000.0).round() / 1000.0 + 0.0).to_array();
        let look = StepKind::Look { at: rounded(self.target), from: self.camera.map(rounded) };
        [StepKind::Move { position: rounded(self.feet) }, look]
    }
}

/// The middle of the parcel that is nearest to the middle of the land.
pub fn middle(scene: &Scene) -> DVec3 {
    let Some(parcels) = scene.land().map(|land| land.parcels()) else { return scene.origin() + HALF_PARCEL };
    let mean = parcels.iter().map(|parcel| parcel.middle()).sum::<DVec3>() / parcels.len() as f64;
    on_land(scene, mean, HALF_PARCEL.x)
}

/// In the middle of the land, for a key that is meant for no entity.
pub fn looking_around(scene: &Scene) -> Vec<Stance> {
    let feet = middle(scene);
    let looking = |way: DVec3| Stance { target: feet + DVec3::Y * EYE_HEIGHT + way, ..Stance::at(feet) };
    [DVec3::Z, DVec3::X, DVec3::NEG_Z, DVec3::NEG_X, DVec3::new(0.0, 50.0, 1.0)].map(looking).into()
}

/// With the pointer on the control's entity, and near enough. The best come first.
pub fn pointing_at(scene: &Scene, control: &Control) -> Vec<Stance> {
    let Some((ray, hit)) = scene.colliders().find_ray_to(control.entity, Layers::POINTER, control.range) else {
        return Vec::new();
    };
    let [camera, target] = [ray.origin, hit.position].map(|point| scene.origin() + point.as_dvec3());
    let heights = [0.0, (camera.y - EYE_HEIGHT).max(0.0), camera.y.max(0.0)];
    let places = heights.into_iter().flat_map(|y| MARGINS.map(|margin| on_land(scene, camera.with_y(y), margin)));
    places.map(|feet| Stance { feet, target, camera: Some(camera) }).collect()
}

/// Beside the entity and facing it, with the pointer on the sky, since what it points at would come first.
pub fn beside(scene: &Scene, id: Entity) -> Vec<Stance> {
    let Some(bounds) = scene.entity(id).map(|entity| entity.bounds()).filter(Aabb::is_valid) else { return Vec::new() };
    let (centre, half) = (centre_of(scene, bounds), (bounds.max - bounds.min).as_dvec3() / 2.0);
    let ways = [DVec3::NEG_Z, DVec3::Z, DVec3::NEG_X, DVec3::X];
    let stance = |way: DVec3, gap: f64, y: f64| {
        let feet = on_land(scene, (centre + way * (half + gap)).with_y(y), MARGINS[2]);
        Stance { feet, target: feet - way + DVec3::Y * 50.0, camera: None }
    };
    let heights = [0.0, (centre.y - EYE_HEIGHT / 2.0).max(0.0)];
    heights.into_iter().flat_map(|y| [0.6, 0.1].map(|gap| ways.map(|way| stance(way, gap, y)))).flatten().collect()
}

/// In the middle of the land, with their back to the entity and the pointer on the sky.
pub fn facing_away_from(scene: &Scene, id: Entity) -> Stance {
    let (feet, bounds) = (middle(scene), scene.entity(id).map(|entity| entity.bounds()));
    let away = bounds.and_then(|bounds| (feet - centre_of(scene, bounds)).with_y(0.0).try_normalize());
    let away = away.unwrap_or(DVec3::Z);
    Stance { feet: feet + away * 4.0, target: feet + away * 5.0 + DVec3::Y * 50.0, camera: None }
}

/// A place inside the entity's trigger area, and one outside it. There is none if it is wholly under the ground.
pub fn in_and_out_of(scene: &Scene, id: Entity) -> Option<[Stance; 2]> {
    let area = scene.trigger_areas().find(|area| area.entity == id)?;
    let (axes, centre) = (area.matrix.matrix3, Vec3::from(area.matrix.translation));
    let radius = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length()) / 2.0;
    let half = if area.is_sphere { Vec3::splat(radius) } else { axes.abs().mul_vec3(Vec3::splat(0.5)) };
    let bounds = Some(Aabb::new(centre - half, centre + half)).filter(|it| it.is_valid() && it.max.y > 0.0)?;
    let local = |point: DVec3| (point - scene.origin()).as_vec3();
    let holds = |point: Vec3| match area.is_sphere {
        true => point.distance(centre) < radius,
        false => area.matrix.inverse().transform_point3(point).abs().max_element() < 0.5,
    };
    let exact = centre_of(scene, bounds);
    let exact = exact.with_y((exact.y - EYE_HEIGHT / 2.0).max(0.0));
    let mut places = [0.0, exact.y].into_iter().flat_map(|y| MARGINS.map(|it| on_land(scene, exact.with_y(y), it)));
    let inside = places.find(|&feet| holds(local(feet) + Vec3::Y * 0.8)).unwrap_or(exact);

    let is_clear =
        |feet: &DVec3| (bounds.min - CLEARANCE - local(*feet)).max(local(*feet) - bounds.max - 1.0).max_element() > 0.0;
    let steps = [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z].map(|way| exact + way * (half.as_dvec3() + 1.5));
    let on_parcels = MARGINS.into_iter().flat_map(|margin| steps.map(|step| on_land(scene, step.with_y(0.0), margin)));
    let outside = on_parcels.chain(steps).find(is_clear)?;
    Some([inside, outside].map(Stance::at))
}

fn centre_of(scene: &Scene, bounds: Aabb) -> DVec3 {
    scene.origin() + bounds.min.midpoint(bounds.max).as_dvec3()
}

/// The nearest point at the same height that is `margin` inside one of the scene's parcels.
fn on_land(scene: &Scene, point: DVec3, margin: f64) -> DVec3 {
    let (parcels, under) = (scene.land().map_or(&[][..], |land| land.parcels()), Parcel::under(point));
    let candidates = parcels.binary_search(&under).map_or(parcels, |index| &parcels[index..=index]);
    let reach = HALF_PARCEL - DVec3::new(margin, 0.0, margin);
    let within = |parcel: &Parcel| (point - parcel.middle()).clamp(-reach, reach).with_y(point.y) + parcel.middle();
    let nearest = candidates.iter().map(within).min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
    nearest.unwrap_or(point)
}
