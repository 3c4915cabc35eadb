use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::{Aabb, BoxLanes, Matrix, MatrixLanes};
use crate::simd::{Arithmetic, WIDEST};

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

/// Up to sixteen oriented boxes, by lane.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct PartBlock {
    rows: [[[f32; WIDEST]; 4]; 3],
    len: usize,
    /// No box is rotated, which is so in most models and saves half the arithmetic.
    is_axis_aligned: bool,
}

impl PartBlock {
    pub const CAPACITY: usize = WIDEST;

    /// Takes from one to sixteen boxes. Spare lanes repeat the last, so they change no verdict.
    pub fn new(boxes: &[OrientedBox]) -> Self {
        let entry = |row: usize, column: usize, lane: usize| boxes[lane.min(boxes.len() - 1)].0.0[row][column];
        let rows: [[[f32; WIDEST]; 4]; 3] = std::array::from_fn(|row| {
            std::array::from_fn(|column| std::array::from_fn(|lane| entry(row, column, lane)))
        });
        let is_axis_aligned =
            (0..3).all(|row| (0..3).all(|column| row == column || rows[row][column] == [0.0; WIDEST]));
        Self { rows, len: boxes.len(), is_axis_aligned }
    }

    /// The first lane of each turn that a back end needs to cover the boxes.
    #[inline(always)]
    pub fn turns<L: Arithmetic>(&self) -> impl Iterator<Item = usize> + use<L> {
        // A block is never empty, so sixteen lanes need no loop.
        let turns = if L::WIDTH == WIDEST { 1 } else { self.len.min(WIDEST).div_ceil(L::WIDTH) };
        (0..turns).map(|turn| turn * L::WIDTH)
    }

    /// Transforms the parts from `first` on by `world`, and returns their axis-aligned bounds.
    #[inline(always)]
    pub fn transform_aabbs<L: Arithmetic>(&self, lanes: L, first: usize, world: &MatrixLanes<L>) -> BoxLanes<L> {
        let mut parts = *world;
        for (row, columns) in parts.0.iter_mut().zip(&self.rows) {
            for (entry, column) in row.iter_mut().zip(columns) {
                *entry = lanes.load_from(&column[first..]);
            }
        }
        let mut product = *world;
        if self.is_axis_aligned {
            let [x, y, z] = parts.0;
            for [a, b, c, offset] in &mut product.0 {
                *offset = *a * x[3] + *b * y[3] + *c * z[3];
                (*a, *b, *c) = (*a * x[0], *b * y[1], *c * z[2]);
            }
        } else {
            product = world.linear_times(&parts);
        }
        let mut boxes = BoxLanes { min: world.translation(), max: world.translation() };
        for (axis, &[x, y, z, offset]) in product.0.iter().enumerate() {
            let radius = lanes.abs(x) + lanes.abs(y) + lanes.abs(z);
            boxes.min[axis] = boxes.min[axis] + (offset - radius);
            boxes.max[axis] = boxes.max[axis] + (offset + radius);
        }
        boxes
    }
}
