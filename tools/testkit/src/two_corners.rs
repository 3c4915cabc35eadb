//! ADR-192's rule, as today's clients have it.

use metes::glam::Vec3;
use metes::{Aabb, Land};
use rustc_hash::FxHashSet;

/// The outer rectangle and the ceiling, then a look-up for each extreme corner of the box less the tolerance.
pub struct TwoCorners {
    parcels: FxHashSet<(i32, i32)>,
    outer: Aabb,
}

impl TwoCorners {
    /// The land's base must be its south-west corner.
    pub fn new(land: &Land) -> Self {
        let corners =
            land.parcels().iter().map(|parcel| parcel.corner().as_vec3() + Vec3::new(16.0, land.ceiling(), 16.0));
        let outer = Aabb::new(Vec3::new(0.0, f32::MIN, 0.0), corners.fold(Vec3::ZERO, Vec3::max));
        Self { parcels: land.parcels().iter().map(|parcel| (parcel.x, parcel.z)).collect(), outer }
    }

    #[inline]
    pub fn contains(&self, aabb: &Aabb) -> bool {
        let (min, max) = (aabb.min + Land::TOLERANCE, aabb.max - Land::TOLERANCE);
        // Past the outer test nothing is negative, so a cast rounds down without the call that `floor` costs on SSE2.
        let owned = |corner: Vec3| self.parcels.contains(&((corner.x / 16.0) as i32, (corner.z / 16.0) as i32));
        min.cmpge(self.outer.min).all() && max.cmple(self.outer.max).all() && owned(min) && owned(max)
    }
}
