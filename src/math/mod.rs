//! Boxes, matrices, rays, frustums and the camera, which entities, terrain and the renderer share.

mod aabb;
mod boxes;
mod camera;
pub(crate) mod facing;
mod frustum;
mod matrix;
mod oriented_box;
mod ray;
pub(crate) mod rotation;

pub use aabb::Aabb;
pub use boxes::Boxes;
pub(crate) use boxes::{BoxBlock, BoxLanes};
pub use camera::Camera;
pub use frustum::{Frustum, Spheres};
pub(crate) use matrix::{Matrix, MatrixLanes};
pub(crate) use oriented_box::{OrientedBox, PartBlock};
pub(crate) use ray::Ray;
