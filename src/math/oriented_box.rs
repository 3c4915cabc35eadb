use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::{Aabb, BoxLanes, Matrix, MatrixLanes};
use crate::simd::{LANES, Lanes};

/// A box that may be rotated or sheared, stored as the matrix that maps the cube from -1 to 1 onto it.
///
/// A model's parts are stored this way, because taking axis-aligned bounds both before and after the entity's matrix
/// would inflate them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OrientedBox(Matrix);

impl OrientedBox {
    pub fn new(matrix: DAffine3, min: DVec3, max: DVec3) -> Self {
        let cube_to_box = DAffine3::from_translation((min + max) / 2.0) * DAffine3::from_scale((max - min) / 2.0);
        Self(Affine3A::from_cols_array(&(matrix * cube_to_box).to_cols_array().map(|value| value as f32)).into())
    }

    /// An axis-aligned box that contains this one, with a margin that covers the rounding of any later transform.
    pub fn hull(&self) -> Aabb {
        let centre = self.0.translation();
        let radius = Vec3::from(self.0.0.map(|[x, y, z, _]| x.abs() + y.abs() + z.abs()));
        let radius = radius + (centre.abs() + radius) * (32.0 * f32::EPSILON);
        Aabb::new(centre - radius, centre + radius)
    }
}

/// Eight oriented boxes, by lane.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct PartBlock([[[f32; LANES]; 4]; 3]);

impl PartBlock {
    /// Takes from one to eight boxes. Spare lanes repeat the last, so they change no verdict.
    pub fn new(boxes: &[OrientedBox]) -> Self {
        let entry = |row: usize, column: usize, lane: usize| boxes[lane.min(boxes.len() - 1)].0.0[row][column];
        Self(std::array::from_fn(|row| {
            std::array::from_fn(|column| std::array::from_fn(|lane| entry(row, column, lane)))
        }))
    }

    /// Transforms each part by `world`, and returns its axis-aligned bounds.
    #[inline(always)]
    pub fn transform_aabbs<L: Lanes>(&self, lanes: L, world: &MatrixLanes<L>) -> BoxLanes<L> {
        let mut parts = *world;
        for (row, [a, b, c, d]) in parts.0.iter_mut().zip(&self.0) {
            *row = [lanes.load(a), lanes.load(b), lanes.load(c), lanes.load(d)];
        }
        let mut boxes = BoxLanes { min: world.translation(), max: world.translation() };
        for (axis, &[x, y, z, offset]) in world.linear_times(&parts).0.iter().enumerate() {
            let radius = lanes.abs(x) + lanes.abs(y) + lanes.abs(z);
            boxes.min[axis] = boxes.min[axis] + (offset - radius);
            boxes.max[axis] = boxes.max[axis] + (offset + radius);
        }
        boxes
    }
}
