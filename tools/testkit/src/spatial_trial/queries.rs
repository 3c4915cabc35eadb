//! An answer must be on the surface that it names, and nothing that is clearly in the way may be missing from it.

use metes::Primitive;
use metes::glam::{DAffine3, DVec3, Vec3};
use metes::spatial::{Capsule, ColliderId, Hit, Layers, Ray, Volume};

use super::Counts;
use super::generator::Generator;
use crate::Stage;
use crate::dice::Dice;
use crate::reference_spatial::{Body, Collider, cross_plane, normal};

/// In metres.
pub const TOLERANCE: f64 = 2e-4;

#[derive(Debug)]
pub struct Queries {
    ray: Ray,
    capsule: Capsule,
    motion: Vec3,
    volume: Volume,
}

#[derive(Debug)]
pub struct Answers {
    hits: Vec<Hit>,
    swept: Option<Hit>,
    overlaps: Vec<ColliderId>,
    listed: Vec<ColliderId>,
}

impl Queries {
    pub fn new(dice: &mut Dice, generator: &Generator) -> Self {
        let [origin, target, centre] = [(); 3].map(|()| {
            let point = generator.point(dice);
            generator.vector(dice, point)
        });
        let motion = (target - origin) * dice.pick(&[Vec3::ONE, Vec3::ONE, Vec3::Y, Vec3::new(1.0, 0.0, 1.0)]);
        let (radius, reach) = (dice.pick(&[0.3, 1.0, 0.01]), dice.pick(&[f32::INFINITY, 20.0, 3.0]));
        let (radius, reach) = (generator.float(dice, radius), generator.float(dice, reach));
        let (rotation, layers) =
            (generator.rotation(dice), dice.pick(&[Layers::ALL, Layers::PHYSICS, Layers::POINTER]));
        let capsule = Capsule { start: origin, end: origin + rotation * Vec3::Y * dice.pick(&[1.0, 0.0]), radius };
        let volume = dice.pick(&[capsule.into(), Volume::Box { centre, size: Vec3::new(3.0, radius, 2.0), rotation }]);
        Self { ray: Ray::new(origin, motion, reach, layers), capsule, motion, volume }
    }

    pub fn ask(&self, stage: &Stage) -> Answers {
        let (scene, Self { ray, capsule, motion, volume }) = (stage.scene(), self);
        let (colliders, mut hits, mut overlaps) = (scene.colliders(), Vec::new(), Vec::new());
        colliders.raycast_all(ray, &mut hits);
        colliders.overlap(*volume, ray.layers, &mut overlaps);
        let key = |hit: Hit| (hit.id(), hit.distance);
        assert_eq!(colliders.raycast(ray).map(key), hits.first().copied().map(key), "{ray:?}");

        let in_world = Ray::new(scene.origin() + ray.origin.as_dvec3(), ray.direction, ray.max_distance, ray.layers);
        if in_world.relative_to(scene.origin()) == *ray && ray.origin.abs().max_element() < 100.0 {
            let hit = stage.world.raycast_where(&in_world, |it| !matches!(it, metes::world::HitTarget::Player(_)));
            assert_eq!(hit.and_then(|hit| hit.in_scene(scene)).map(key), hits.first().copied().map(key), "{ray:?}");
        }
        let mut listed: Vec<_> = colliders.iter().map(|collider| collider.id()).collect();
        listed.sort();
        Answers { hits, swept: colliders.sweep(capsule, *motion, ray.layers), overlaps, listed }
    }

    pub fn check(&self, answers: &Answers, colliders: &[Collider], counts: &mut Counts) {
        let mut listed: Vec<_> = colliders.iter().map(|collider| collider.id).collect();
        listed.sort();
        assert_eq!(answers.listed, listed);
        assert!(answers.hits.is_sorted_by_key(|hit| hit.distance));
        for Collider { id, layers, body } in colliders {
            let (hit, overlaps) = (answers.hits.iter().find(|hit| hit.id() == *id), answers.overlaps.contains(id));
            if layers & self.ray.layers.bits() == 0 {
                assert!(hit.is_none() && !overlaps && answers.swept.is_none_or(|hit| hit.id() != *id));
                continue;
            }
            self.check_ray(hit, body);
            self.check_sweep(answers.swept, *id, body);
            let distance = self.volume_body().distance(body);
            assert!(if overlaps { distance <= TOLERANCE + body.error } else { distance > 0.0 }, "{self:?}: {distance}");
        }
        counts.ray_hits += answers.hits.len();
        counts.sweep_hits += usize::from(answers.swept.is_some());
        counts.overlaps += answers.overlaps.len();
    }

    fn check_ray(&self, hit: Option<&Hit>, body: &Body) {
        let (origin, direction) = (self.ray.origin.as_dvec3(), self.ray.direction.as_dvec3().normalize());
        let clear_crossings = body.triangles.iter().filter_map(|&triangle| {
            let ((distance, depth), speed) =
                (cross_plane(origin, direction, triangle)?, -normal(triangle).dot(direction));
            let is_clear = speed > 0.01 && depth * speed > TOLERANCE && distance * speed > TOLERANCE + body.error;
            is_clear.then_some(distance + TOLERANCE / speed)
        });
        let mut latest = clear_crossings.fold(f64::INFINITY, f64::min);
        if body.radius > 0.0 {
            let (offset, radius) = (body.triangles[0][0] - origin, body.radius - TOLERANCE);
            let entry =
                offset.dot(direction) - (radius * radius - offset.reject_from(direction).length_squared()).sqrt();
            latest = if entry > 0.0 && offset.length() > body.radius + TOLERANCE { entry } else { f64::INFINITY };
        }
        let reached = hit.map_or(self.ray.max_distance, |hit| hit.distance);
        assert!(f64::from(reached) <= latest, "{self:?} gave {hit:?}, but should hit by {latest}");
        if let Some(hit) = hit {
            assert!(hit.distance <= self.ray.max_distance);
            assert!(hit.position.as_dvec3().distance(origin + direction * f64::from(hit.distance)) <= TOLERANCE);
            self.check_surface(hit, body);
        }
    }

    fn check_surface(&self, hit: &Hit, body: &Body) {
        let (position, outward) = (hit.position.as_dvec3(), hit.normal.as_dvec3());
        let gap = |point| Body::capsule(point, point, 0.0).distance(body);
        assert!(gap(position) <= TOLERANCE + body.error, "{self:?} gave {hit:?}, {} off", gap(position));
        assert!(hit.normal.is_normalized() && hit.normal.dot(self.motion.normalize()) <= 1e-3, "{self:?} gave {hit:?}");
        // From a convex shape, the normal leads straight away.
        assert!(!body.is_solid && body.radius == 0.0 || gap(position + outward) >= 0.99, "{self:?} gave {hit:?}");
    }

    fn check_sweep(&self, hit: Option<Hit>, id: ColliderId, body: &Body) {
        let (start, end, radius) =
            (self.capsule.start.as_dvec3(), self.capsule.end.as_dvec3(), self.capsule.radius.into());
        let direction = self.motion.as_dvec3().normalize_or_zero();
        let moved = direction * f64::from(hit.map_or(self.motion.length(), |hit| hit.distance));
        if let Some(hit) = hit.filter(|hit| hit.id() == id) {
            let point = Body::capsule(hit.position.into(), hit.position.into(), 0.0);
            assert!(
                Body::capsule(start + moved, end + moved, radius).distance(&point) <= TOLERANCE,
                "{self:?}: {hit:?}"
            );
            self.check_surface(&hit, body);
        }
        let path = Body {
            triangles: vec![[start, end, end + moved], [start, start + moved, end + moved]],
            radius,
            ..Body::default()
        };
        let fronts = body.triangles.iter().filter(|&&it| normal(it).dot(direction) <= 0.0);
        let pieces = match body.is_solid || body.radius > 0.0 {
            true => vec![body.clone()],
            false => fronts.map(|&it| Body { triangles: vec![it], ..Body::default() }).collect(),
        };
        for piece in pieces.iter().filter(|it| Body::capsule(start, end, radius).distance(it) > TOLERANCE + it.error) {
            assert!(path.distance(piece) >= -TOLERANCE, "{self:?} gave {hit:?}, through {id:?}");
        }
    }

    fn volume_body(&self) -> Body {
        let Volume::Box { centre, size, rotation } = self.volume else {
            return Body::capsule(self.capsule.start.into(), self.capsule.end.into(), self.capsule.radius.into());
        };
        let matrix = DAffine3::from_scale_rotation_translation(size.into(), rotation.as_dquat(), DVec3::from(centre));
        Body::primitive(Primitive::Box, matrix)
    }
}
