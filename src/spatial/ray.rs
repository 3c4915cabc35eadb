use bitflags::bitflags;
use glam::{DVec3, Vec3};

use super::ColliderId;
use crate::protocol::Entity;

bitflags! {
    /// A collision mask, as in the SDK's `ColliderLayer`. A query meets a collider if their masks share a bit.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Layers: u32 {
        /// Stops the pointer's ray.
        const POINTER = 1;
        /// Stops players.
        const PHYSICS = 1 << 1;
        /// Any avatar.
        const PLAYER = 1 << 2;
        /// The primary player's avatar.
        const MAIN_PLAYER = 1 << 3;
        /// The layers of a collider that names none, and of the terrain.
        const DEFAULT = Self::POINTER.bits() | Self::PHYSICS.bits();
        /// Every layer, the SDK's custom ones included.
        const ALL = u32::MAX;
    }
}

/// A ray in a scene's coordinates or, with a [`DVec3`] origin, in the world's.
///
/// One whose direction is zero, or that is not finite, hits nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray<P = Vec3> {
    /// Where it starts.
    pub origin: P,
    /// Where it points. The length does not matter.
    pub direction: Vec3,
    /// In metres. It may be infinite.
    pub max_distance: f32,
    /// The layers that it meets.
    pub layers: Layers,
}

impl<P> Ray<P> {
    /// A ray from its four fields.
    pub fn new(origin: P, direction: Vec3, max_distance: f32, layers: Layers) -> Self {
        Self { origin, direction, max_distance, layers }
    }

    /// The direction at unit length, unless the ray can hit nothing.
    #[inline(always)]
    pub(crate) fn unit_direction(&self) -> Option<Vec3> {
        unit(self.direction).filter(|_| self.max_distance >= 0.0)
    }
}

impl Ray<DVec3> {
    /// The same ray in the coordinates of a scene, whose [`origin`](crate::Scene::origin) is given.
    pub fn relative_to(&self, origin: DVec3) -> Ray {
        Ray::new((self.origin - origin).as_vec3(), self.direction, self.max_distance, self.layers)
    }
}

/// Normalises a vector of any finite length but zero.
#[inline(always)]
pub(super) fn unit(vector: Vec3) -> Option<Vec3> {
    let square = vector.length_squared();
    if (1e-30..1e30).contains(&square) {
        return Some(vector / square.sqrt());
    }
    Some(vector.as_dvec3().try_normalize()?.as_vec3())
}

/// Where a ray or a sweep met a collider, in the scene's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The entity that has the collider.
    pub entity: Entity,
    /// The index of the model's node, or `None` for a `MeshCollider`.
    pub node: Option<u32>,
    /// How far the ray or the capsule went, in metres.
    pub distance: f32,
    /// The point on the collider.
    pub position: Vec3,
    /// The unit vector out of the collider there.
    pub normal: Vec3,
}

impl Hit {
    /// The collider that was hit.
    pub fn id(&self) -> ColliderId {
        ColliderId { entity: self.entity, node: self.node }
    }

    /// By distance and then by collider, so that a tie never depends on the shape of a tree.
    pub(crate) fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.distance.total_cmp(&other.distance).then_with(|| self.id().cmp(&other.id()))
    }
}
