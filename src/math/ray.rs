use glam::DVec3;

use super::Aabb;

/// A ray in `f64`, which is precise enough for world positions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ray {
    origin: DVec3,
    /// A unit vector.
    direction: DVec3,
    inverse_direction: DVec3,
}

/// Where a [`Ray`] hits a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TriangleHit {
    pub distance: f64,
    /// The unit normal along `(b - a) x (c - a)`, whichever side was hit.
    pub normal: DVec3,
}

impl Ray {
    /// Normalises `direction`. Returns `None` if it is zero, or if either vector is not finite.
    pub fn new(origin: DVec3, direction: DVec3) -> Option<Self> {
        let direction = direction.try_normalize().filter(|_| origin.is_finite())?;
        Some(Self { origin, direction, inverse_direction: direction.recip() })
    }

    pub fn direction(&self) -> DVec3 {
        self.direction
    }

    /// Whether the ray touches the sphere within `max_distance`.
    pub fn hits_sphere(&self, centre: DVec3, radius: f64, max_distance: f64) -> bool {
        let start = self.origin - centre;
        let nearest = start + self.direction * (-start.dot(self.direction)).min(max_distance).max(0.0);
        nearest.length() <= radius
    }

    /// Whether the ray touches the box within `max_distance`, by the slab test.
    #[inline]
    pub fn hits_aabb(&self, aabb: &Aabb, max_distance: f64) -> bool {
        let [low, high] = [aabb.min, aabb.max].map(|corner| (corner.as_dvec3() - self.origin) * self.inverse_direction);
        // A ray that runs along a face gives 0 times infinity. That axis then sets no limit.
        let is_along_face = low.is_nan_mask() | high.is_nan_mask();
        let entry = DVec3::select(is_along_face, DVec3::NEG_INFINITY, low.min(high));
        let exit = DVec3::select(is_along_face, DVec3::INFINITY, low.max(high));
        entry.max_element().max(0.0) <= exit.min_element().min(max_distance)
    }

    /// Intersects either side of a triangle, by Cramer's rule as in Möller and Trumbore (1997).
    ///
    /// `margin` enlarges the triangle, in barycentric units.
    #[inline]
    pub fn intersect_triangle(&self, [a, b, c]: [DVec3; 3], margin: f64) -> Option<TriangleHit> {
        let offset = self.origin - a;
        let (normal, across) = ((b - a).cross(c - a), offset.cross(self.direction));
        let scale = -self.direction.dot(normal).recip();
        let (u, v, distance) = ((c - a).dot(across) * scale, (a - b).dot(across) * scale, offset.dot(normal) * scale);
        let is_hit = u >= -margin && v >= -margin && u + v <= 1.0 + margin && distance >= 0.0;
        is_hit.then(|| TriangleHit { distance, normal: normal.normalize() })
    }
}
