//! Rays, sweeps and overlaps against a scene's colliders.
//!
//! Start from [`Scene::colliders`](crate::Scene::colliders). [`World::raycast`](crate::World::raycast) and its
//! neighbours ask the same of every scene, the terrain and the avatars.

// Each collider is an `Instance`: a shape under a matrix, and a leaf of its scene's tree. Rays have exact tests for each
// shape (`primitives`). Sweeps and overlaps find the convex pieces near them (`near`), and measure each by GJK (`gjk`).

mod aim;
mod avatars;
mod batch;
mod budget;
mod cast;
mod collider;
mod convex;
mod gjk;
mod instance;
mod near;
mod primitives;
mod queries;
mod ray;
mod set;
mod volume;

pub(crate) use self::avatars::avatar;
pub(crate) use self::batch::cast_batch;
pub(crate) use self::budget::Budget;
pub use self::collider::{Collider, ColliderId, ColliderShape};
pub(crate) use self::convex::{Contact, Convex, Solid};
pub(crate) use self::instance::{Instance, Shape};
pub use self::queries::Colliders;
pub use self::ray::{Hit, Layers, Ray};
pub(crate) use self::set::ColliderSet;
pub use self::volume::{Capsule, Volume};
