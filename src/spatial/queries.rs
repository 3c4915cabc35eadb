use glam::Vec3;

use super::cast::Cast;
use super::near::{Near, Next, Probe};
use super::ray::unit;
use super::{
    Budget, Capsule, Collider, ColliderId, ColliderSet, Hit, Instance, Layers, Ray, Solid, Volume, cast_batch,
};
use crate::jobs::Jobs;
use crate::protocol::Entity;
use crate::simd::Simd;

/// In metres. With more, each look-up measures more shapes. With less, it is repeated sooner.
const MAX_LEEWAY: f64 = 1.0;

/// A scene's colliders as of the last step, in its own coordinates. Get it from
/// [`Scene::colliders`](crate::Scene::colliders).
///
/// Rays and sweeps pass through the backs of triangles, and out of a primitive that they start in.
#[derive(Clone, Copy, Debug)]
pub struct Colliders<'a> {
    set: &'a ColliderSet,
    simd: Simd,
}

impl<'a> Colliders<'a> {
    pub(crate) fn new(set: &'a ColliderSet, simd: Simd) -> Self {
        Self { set, simd }
    }

    /// Every collider that is on, by entity number.
    pub fn iter(self) -> impl Iterator<Item = Collider<'a>> {
        self.set.iter().flat_map(Instance::colliders)
    }

    /// An entity's colliders that are on.
    pub fn of(self, entity: Entity) -> impl Iterator<Item = Collider<'a>> {
        self.set.of(entity.number()).filter(move |instance| instance.entity == entity).flat_map(Instance::colliders)
    }

    /// The nearest hit.
    pub fn raycast(self, ray: &Ray) -> Option<Hit> {
        self.cast(ray, None, &mut { Budget::QUERY })
    }

    /// The nearest hit on a collider that `filter` accepts.
    pub fn raycast_where(self, ray: &Ray, filter: impl Fn(ColliderId) -> bool) -> Option<Hit> {
        self.cast(ray, Some(&filter), &mut { Budget::QUERY })
    }

    /// Overwrites `hits` with the first hit on each collider, nearest first.
    pub fn raycast_all(self, ray: &Ray, hits: &mut Vec<Hit>) {
        self.cast_all(ray, hits, &mut { Budget::QUERY });
    }

    /// Overwrites `hits` with the nearest hit of each ray, on all of the frame's threads.
    pub fn raycast_batch(self, jobs: &Jobs, rays: &[Ray], hits: &mut Vec<Option<Hit>>) {
        cast_batch(jobs, rays, hits, &|ray| self.raycast(ray));
    }

    /// Where a capsule first touches a collider, as it moves by `motion`.
    ///
    /// A collider that it overlaps at the start stops it only if it would go deeper.
    pub fn sweep(self, capsule: &Capsule, motion: Vec3, layers: Layers) -> Option<Hit> {
        self.sweep_solid(&Volume::from(*capsule).solid()?, unit(motion)?, motion.length(), layers)
    }

    /// Overwrites `found` with the colliders that touch a volume, in order. A mesh is only its surface.
    pub fn overlap(self, volume: impl Into<Volume>, layers: Layers, found: &mut Vec<ColliderId>) {
        found.clear();
        if let Some(solid) = volume.into().solid() {
            self.overlap_solid(&solid, layers, found);
        }
    }

    /// The point of an entity's colliders that is nearest to `point`, if it is within `max_distance`.
    pub fn closest_point(self, entity: Entity, point: Vec3, max_distance: f32, layers: Layers) -> Option<Vec3> {
        let range = Volume::from(Capsule::sphere(point, max_distance.min(f32::MAX))).solid()?;
        let (point, mut nearest, mut least) = (point.as_dvec3(), None, f64::from(max_distance));
        let visit = &mut |_, _: &Instance, piece: &Solid| {
            let candidate = piece.closest_point(point);
            if candidate.distance(point) <= least {
                (nearest, least) = (Some(candidate.as_vec3()), candidate.distance(point));
            }
            Next::Piece
        };
        let (probe, budget) = (Probe::around(&range, layers), &mut { Budget::QUERY });
        self.simd.run(Near { set: self.set, probe, filter: &|it| it.entity == entity, visit, budget });
        nearest
    }

    pub(crate) fn cast(
        self,
        ray: &Ray,
        filter: Option<&dyn Fn(ColliderId) -> bool>,
        budget: &mut Budget,
    ) -> Option<Hit> {
        self.simd.run(Cast { set: self.set, ray, filter, all: None, budget })
    }

    pub(crate) fn cast_all(self, ray: &Ray, hits: &mut Vec<Hit>, budget: &mut Budget) {
        hits.clear();
        self.simd.run(Cast { set: self.set, ray, filter: None, all: Some(hits), budget });
        hits.sort_unstable_by(|a, b| a.id().cmp(&b.id()).then(a.distance.total_cmp(&b.distance)));
        hits.dedup_by_key(|hit| hit.id());
        hits.sort_unstable_by(Hit::order);
    }

    /// `direction` is a unit vector.
    pub(crate) fn sweep_solid(self, solid: &Solid, direction: Vec3, reach: f32, layers: Layers) -> Option<Hit> {
        let mut probe = Probe::around(solid, layers);
        (probe.direction, probe.reach) = (direction.into(), reach.min(f32::MAX));
        let (direction, mut nearest) = (direction.as_dvec3(), None::<Hit>);
        let visit = &mut |ColliderId { entity, node }, _: &Instance, piece: &Solid| {
            // The margin lets a tie in, whose distance may have been rounded down.
            let reach = nearest.map_or(reach, |hit| reach.min(hit.distance.next_up()));
            let contact = solid.sweep(direction, reach.into(), piece).filter(|_| !piece.faces_away(direction));
            let Some(contact) = contact else { return Next::Piece };
            let (position, normal) = (contact.position.as_vec3(), contact.normal.as_vec3());
            let hit = Hit { entity, node, distance: contact.distance as f32, position, normal };
            nearest = nearest.filter(|held| held.order(&hit).is_le()).or(Some(hit));
            Next::Within(reach.min(hit.distance.next_up()))
        };
        self.simd.run(Near { set: self.set, probe, filter: &|_| true, visit, budget: &mut { Budget::QUERY } });
        nearest
    }

    /// `found` must be empty.
    pub(crate) fn overlap_solid(self, solid: &Solid, layers: Layers, found: &mut Vec<ColliderId>) {
        let visit = &mut |id, _: &Instance, piece: &Solid| {
            if found.last() != Some(&id) && solid.overlaps(piece) {
                found.push(id);
            }
            Next::Piece
        };
        let (probe, budget) = (Probe::around(solid, layers), &mut { Budget::QUERY });
        self.simd.run(Near { set: self.set, probe, filter: &|_| true, visit, budget });
        found.sort_unstable();
        found.dedup();
    }

    /// Visits each primitive that touches a solid. It returns a distance that the solid can move without changing those.
    pub(crate) fn touching_with_leeway(
        self,
        solid: &Solid,
        layers: Layers,
        budget: &mut Budget,
        mut found: impl FnMut(&Instance),
    ) -> f64 {
        let mut leeway = MAX_LEEWAY;
        let visit = &mut |_, instance: &Instance, piece: &Solid| {
            let (overlaps, own_leeway) = solid.overlaps_with_leeway(piece);
            leeway = leeway.min(own_leeway.max(0.0));
            if overlaps {
                found(instance);
            }
            Next::Piece
        };
        let probe = Probe::around(&Solid { radius: solid.radius + MAX_LEEWAY, ..*solid }, layers);
        self.simd.run(Near { set: self.set, probe, filter: &|_| true, visit, budget });
        leeway
    }

    /// Visits each instance that touches a solid, once.
    pub(crate) fn touching(self, solid: &Solid, layers: Layers, budget: &mut Budget, mut found: impl FnMut(&Instance)) {
        let visit = &mut |_, instance: &Instance, piece: &Solid| {
            if !solid.overlaps(piece) {
                return Next::Piece;
            }
            found(instance);
            Next::Instance
        };
        self.simd.run(Near { set: self.set, probe: Probe::around(solid, layers), filter: &|_| true, visit, budget });
    }
}
