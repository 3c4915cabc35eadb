use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::{Aabb, BoxLanes, Matrix, MatrixLanes};
use crate::simd::{LANES, Lanes};

/// A box that may be turned or sheared: the image of the cube from -1 to 1.
///
/// A part is kept so, since making it axis-aligned before the entity's matrix as well as after would inflate it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OrientedBox(Matrix);

impl OrientedBox {
    pub fn centred(half_size: Vec3) -> Self {
        Self(Affine3A::from_scale(half_size).into())
    }

    pub fn new(matrix: DAffine3, min: DVec3, max: DVec3) -> Self {
        let cube_to_box = DAffine3::from_translation((min + max) / 2.0) * DAffine3::from_scale((max - min) / 2.0);
        Self(Affine3A::from_cols_array(&(matrix * cube_to_box).to_cols_array().map(|value| value as f32)).into())
    }

    /// An axis-aligned box that holds this one after any matrix, with a margin for rounding.
    pub fn hull(&self) -> Aabb {
        let centre = self.0.translation();
        let reach = Vec3::from(self.0.0.map(|[x, y, z, _]| x.abs() + y.abs() + z.abs()));
        let reach = reach + (centre.abs() + reach) * (32.0 * f32::EPSILON);
        Aabb::new(centre - reach, centre + reach)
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

    /// The axis-aligned box of each part after `world`.
    #[inline(always)]
    pub fn carried_by<L: Lanes>(&self, lanes: L, world: &MatrixLanes<L>) -> BoxLanes<L> {
        let mut parts = *world;
        for (row, [a, b, c, d]) in parts.0.iter_mut().zip(&self.0) {
            *row = [lanes.load(a), lanes.load(b), lanes.load(c), lanes.load(d)];
        }
        let mut boxes = BoxLanes { min: world.translation(), max: world.translation() };
        for (axis, &[x, y, z, offset]) in world.linear_times(&parts).0.iter().enumerate() {
            let reach = lanes.abs(x) + lanes.abs(y) + lanes.abs(z);
            boxes.min[axis] = boxes.min[axis] + (offset - reach);
            boxes.max[axis] = boxes.max[axis] + (offset + reach);
        }
        boxes
    }
}
