//! Finds a place from which an entity can be hit.

use glam::Vec3;

use super::{Capsule, Collider, ColliderShape, Colliders, Hit, Layers, Ray};
use crate::protocol::Entity;

/// How many spots of an entity are tried, largest first.
const MAX_SPOTS: usize = 64;
/// How far from a spot its rays start, in metres. The last fits into narrow gaps.
const STANDOFFS: [f32; 3] = [2.0, 0.5, 0.02];

/// A point on or in a collider, and the side to look at it from.
struct Spot {
    point: Vec3,
    outward: Vec3,
    area: f32,
}

impl Colliders<'_> {
    /// A ray whose nearest hit is on `entity`, as a player might aim to click it, and that hit.
    ///
    /// It tries the middles of the entity's largest faces, from up to `max_distance` away. The ray starts above the
    /// ground if it can. It returns `None` if the entity has no collider on `layers`, or if others cover those faces.
    pub fn find_ray_to(self, entity: Entity, layers: Layers, max_distance: f32) -> Option<(Ray, Hit)> {
        let mut spots = Vec::new();
        for collider in self.of(entity).filter(|collider| collider.layers.intersects(layers)) {
            add_spots(&collider, &mut spots);
        }
        spots.sort_by(|a, b| b.area.total_cmp(&a.area));
        spots.truncate(MAX_SPOTS);
        let rays = STANDOFFS.iter().flat_map(|standoff| {
            let standoff = standoff.min(max_distance * 0.9);
            spots.iter().map(move |it| Ray::new(it.point + it.outward * standoff, -it.outward, max_distance, layers))
        });
        let (above, below): (Vec<Ray>, Vec<Ray>) = rays.partition(|ray| ray.origin.y >= 0.0);
        // A ray that starts inside a primitive would pass out through it.
        let mut around = Vec::new();
        let is_in_the_open = |ray: &Ray| {
            self.overlap(Capsule::sphere(ray.origin, 0.0), layers, &mut around);
            around.is_empty()
        };
        above
            .into_iter()
            .chain(below)
            .filter(is_in_the_open)
            .find_map(|ray| Some((ray, self.raycast(&ray).filter(|it| it.entity == entity)?)))
    }
}

fn add_spots(collider: &Collider, spots: &mut Vec<Spot>) {
    let half = match collider.shape {
        ColliderShape::Box | ColliderShape::Sphere => Vec3::splat(0.5),
        ColliderShape::Cylinder { top, bottom } => Vec3::splat(top.midpoint(bottom)).with_y(0.5),
        ColliderShape::Mesh { .. } => {
            return spots.extend(collider.triangles().map(|[a, b, c]| {
                let normal = (b - a).cross(c - a);
                Spot { point: (a + b + c) / 3.0, outward: normal.normalize_or_zero(), area: normal.length() / 2.0 }
            }));
        }
    };
    let matrix = collider.matrix;
    for axis in 0..3 {
        let [along, u, v] = [0, 1, 2].map(|n| matrix.transform_vector3(Vec3::AXES[(axis + n) % 3] * half));
        for side in [along, -along] {
            let normal = u.cross(v);
            let outward = normal.normalize_or_zero() * normal.dot(side).signum();
            // The middle of a face may be covered while its corners are not.
            for (weight, shift) in [(4.0, Vec3::ZERO), (1.0, u + v), (1.0, u - v), (1.0, v - u), (1.0, -u - v)] {
                let point = Vec3::from(matrix.translation) + side + shift * 0.65;
                spots.push(Spot { point, outward, area: normal.length() * weight });
            }
        }
    }
}
