use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3};

use super::{Aabb, BoxLanes};
use crate::simd::Arithmetic;

/// An affine matrix as three rows.
///
/// Matrices are stored whole and not by lane, because children read their parents' at random, and three loads and a
/// transpose cost less than twelve gathers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Matrix(pub [[f32; 4]; 3]);

impl Matrix {
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    #[inline]
    pub fn translation(&self) -> Vec3 {
        Vec3::from(self.0.map(|row| row[3]))
    }

    /// `self * other`, with the same bits as [`MatrixLanes::multiply`].
    #[inline(always)]
    pub fn multiply(&self, other: &Self) -> Self {
        use wide::f32x4;
        let [x, y, z] = [f32x4::from(other.0[0]), f32x4::from(other.0[1]), f32x4::from(other.0[2])];
        let mut product = *self;
        for row in &mut product.0 {
            let linear = f32x4::splat(row[0]) * x + f32x4::splat(row[1]) * y + f32x4::splat(row[2]) * z;
            // Adding a negative zero changes no value.
            *row = (linear + f32x4::from([-0.0, -0.0, -0.0, row[3]])).to_array();
        }
        product
    }

    /// Copies the matrix row by row. A plain assignment may compile to twice as many loads and stores.
    #[inline(always)]
    pub fn copy_to(&self, copy: &mut Self) {
        for (copy, &row) in copy.0.iter_mut().zip(&self.0) {
            *copy = wide::f32x4::from(row).to_array();
        }
    }

    /// The scalar form of [`MatrixLanes::transform_unit_cube`], which gives the same bits.
    #[inline(always)]
    pub fn transform_unit_cube(&self) -> Aabb {
        self.unit_cube_or(true, Aabb::default)
    }

    /// That box if the shape `is_cube`, and otherwise `other`'s.
    ///
    /// The two are joined as vectors. As boxes they would be joined in memory, where reading one back stalls.
    #[inline(always)]
    pub fn unit_cube_or(&self, is_cube: bool, other: impl FnOnce() -> Aabb) -> Aabb {
        let (min, max) = if is_cube {
            let Affine3A { matrix3: axes, translation } = self.to_affine();
            let radius = axes.x_axis.abs() * 0.5 + axes.y_axis.abs() * 0.5 + axes.z_axis.abs() * 0.5;
            (translation - radius, translation + radius)
        } else {
            let Aabb { min, max } = other();
            (min.into(), max.into())
        };
        Aabb::new(min, max)
    }

    #[inline(always)]
    pub fn to_affine(self) -> Affine3A {
        let [x, y, z] = self.0.map(glam::Vec4::from);
        Affine3A::from_mat4(glam::Mat4::from_cols(x, y, z, glam::Vec4::W).transpose())
    }

    /// The scalar form of [`MatrixLanes::transform_aabb`], which gives the same bits.
    #[inline]
    pub fn transform_aabb(&self, local: &Aabb) -> Aabb {
        let Affine3A { matrix3, translation } = self.to_affine();
        let [x, y, z] = [matrix3.x_axis, matrix3.y_axis, matrix3.z_axis];
        let (min, max) = (local.min * 0.5, local.max * 0.5);
        let (centre, extent) = (max + min, max - min);
        let offset = x * centre.x + y * centre.y + z * centre.z;
        let radius = x.abs() * extent.x + y.abs() * extent.y + z.abs() * extent.z;
        Aabb::new(translation + (offset - radius), translation + (offset + radius))
    }
}

impl From<Affine3A> for Matrix {
    #[inline]
    fn from(affine: Affine3A) -> Self {
        let columns = affine.to_cols_array_2d();
        Self(std::array::from_fn(|row| columns.map(|column| column[row])))
    }
}

impl From<Matrix> for Affine3A {
    #[inline]
    fn from(Matrix(rows): Matrix) -> Self {
        Self::from_cols_array_2d(&std::array::from_fn(|column| rows.map(|row| row[column])))
    }
}

/// A matrix in each lane, by row and column.
#[derive(Clone, Copy)]
pub(crate) struct MatrixLanes<L: Arithmetic>(pub [[L::Floats; 4]; 3]);

impl<L: Arithmetic> MatrixLanes<L> {
    #[inline(always)]
    pub fn splat(lanes: L, matrix: &Matrix) -> Self {
        let mut rows = [[lanes.splat(0.0); 4]; 3];
        for (row, &[a, b, c, d]) in rows.iter_mut().zip(&matrix.0) {
            *row = [lanes.splat(a), lanes.splat(b), lanes.splat(c), lanes.splat(d)];
        }
        Self(rows)
    }

    /// Scale, then rotation, then translation. The quaternion comes with its squared length, and need not be a unit one.
    #[inline(always)]
    pub fn compose(
        lanes: L,
        [px, py, pz]: [L::Floats; 3],
        ([x, y, z, w], square): ([L::Floats; 4], L::Floats),
        [sx, sy, sz]: [L::Floats; 3],
    ) -> Self {
        // Dividing the products by the squared length normalises the rotation without a square root.
        let (one, twice) = (lanes.splat(1.0), lanes.splat(2.0) / square);
        let (x2, y2, z2) = (x * twice, y * twice, z * twice);
        let (xx, xy, xz, yy, yz, zz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        Self([
            [(one - (yy + zz)) * sx, (xy - wz) * sy, (xz + wy) * sz, px],
            [(xy + wz) * sx, (one - (xx + zz)) * sy, (yz - wx) * sz, py],
            [(xz - wy) * sx, (yz + wx) * sy, (one - (xx + yy)) * sz, pz],
        ])
    }

    #[inline(always)]
    pub fn load(lanes: L, matrices: &[Matrix]) -> Self {
        Self(lanes.unpack(bytemuck::cast_slice(&matrices[..L::WIDTH])))
    }

    /// Loads each lane's matrix from anywhere.
    #[inline(always)]
    pub fn gather(lanes: L, matrices: &[&Matrix]) -> Self {
        let matrices = &matrices[..L::WIDTH];
        Self([
            lanes.columns(|lane| &matrices[lane].0[0]),
            lanes.columns(|lane| &matrices[lane].0[1]),
            lanes.columns(|lane| &matrices[lane].0[2]),
        ])
    }

    /// `self * other` in the `chosen` lanes, and `other` in the rest.
    #[inline(always)]
    pub fn multiply(&self, lanes: L, chosen: u16, other: &Self) -> Self {
        let (mut product, chosen) = (self.linear_times(other), lanes.mask(chosen));
        for row in 0..3 {
            product.0[row][3] = product.0[row][3] + self.0[row][3];
            for column in 0..4 {
                product.0[row][column] = lanes.select(chosen, product.0[row][column], other.0[row][column]);
            }
        }
        product
    }

    #[inline(always)]
    pub fn store(&self, lanes: L, matrices: &mut [Matrix]) {
        lanes.pack(self.0, bytemuck::cast_slice_mut(&mut matrices[..L::WIDTH]));
    }

    /// `self * other`, without the translation of `self`.
    #[inline(always)]
    pub(super) fn linear_times(&self, other: &Self) -> Self {
        Self([other.combine_rows(&self.0[0]), other.combine_rows(&self.0[1]), other.combine_rows(&self.0[2])])
    }

    #[inline(always)]
    fn combine_rows(&self, &[a, b, c, _]: &[L::Floats; 4]) -> [L::Floats; 4] {
        let [x, y, z] = &self.0;
        let mut sum = *x;
        for column in 0..4 {
            sum[column] = a * x[column] + b * y[column] + c * z[column];
        }
        sum
    }

    #[inline(always)]
    pub fn translation(&self) -> [L::Floats; 3] {
        [self.0[0][3], self.0[1][3], self.0[2][3]]
    }

    /// Transforms the `local` boxes, and returns their axis-aligned bounds (Arvo, Graphics Gems, 1990).
    #[inline(always)]
    pub fn transform_aabb(&self, lanes: L, local: &BoxLanes<L>) -> BoxLanes<L> {
        let half = lanes.splat(0.5);
        let (mut centre, mut extent) = (local.min, local.max);
        for axis in 0..3 {
            let (min, max) = (local.min[axis] * half, local.max[axis] * half);
            (centre[axis], extent[axis]) = (max + min, max - min);
        }
        let mut world = *local;
        for (axis, &[x, y, z, translation]) in self.0.iter().enumerate() {
            let offset = x * centre[0] + y * centre[1] + z * centre[2];
            let radius = lanes.abs(x) * extent[0] + lanes.abs(y) * extent[1] + lanes.abs(z) * extent[2];
            // The translation comes last, so that rounding cannot move a box out of a larger one that contains it.
            world.min[axis] = translation + (offset - radius);
            world.max[axis] = translation + (offset + radius);
        }
        world
    }

    /// A faster [`transform_aabb`](Self::transform_aabb) for the 1 m cube that is centred on the origin.
    #[inline(always)]
    pub fn transform_unit_cube(&self, lanes: L) -> BoxLanes<L> {
        let half = lanes.splat(0.5);
        let mut world = BoxLanes { min: self.translation(), max: self.translation() };
        for (axis, &[x, y, z, translation]) in self.0.iter().enumerate() {
            let radius = lanes.abs(x) * half + lanes.abs(y) * half + lanes.abs(z) * half;
            (world.min[axis], world.max[axis]) = (translation - radius, translation + radius);
        }
        world
    }
}
