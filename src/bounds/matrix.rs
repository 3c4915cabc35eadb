use glam::Affine3A;

use super::BoxLanes;
use crate::simd::{LANES, Lanes};

/// An affine matrix as three rows.
///
/// World matrices are the one thing kept whole rather than by lane: children fetch them from anywhere, and three
/// loads and a transpose cost less than twelve gathers.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub(crate) struct Matrix(pub [[f32; 4]; 3]);

impl Matrix {
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);
}

impl From<Affine3A> for Matrix {
    #[inline]
    fn from(affine: Affine3A) -> Self {
        let columns = affine.to_cols_array_2d();
        Self(std::array::from_fn(|row| columns.map(|column| column[row])))
    }
}

impl From<Matrix> for Affine3A {
    fn from(Matrix(rows): Matrix) -> Self {
        Self::from_cols_array_2d(&std::array::from_fn(|column| rows.map(|row| row[column])))
    }
}

/// Eight matrices: six cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct MatrixBlock(pub [Matrix; LANES]);

/// A matrix in each lane, by row and column.
#[derive(Clone, Copy)]
pub(crate) struct MatrixLanes<L: Lanes>(pub [[L::Floats; 4]; 3]);

impl<L: Lanes> MatrixLanes<L> {
    #[inline(always)]
    pub fn splat(lanes: L, matrix: &Matrix) -> Self {
        let mut rows = [[lanes.splat(0.0); 4]; 3];
        for (row, &[a, b, c, d]) in rows.iter_mut().zip(&matrix.0) {
            *row = [lanes.splat(a), lanes.splat(b), lanes.splat(c), lanes.splat(d)];
        }
        Self(rows)
    }

    #[inline(always)]
    pub fn gather(lanes: L, matrices: [&Matrix; LANES]) -> Self {
        Self([
            lanes.columns(row_of_each(matrices, 0)),
            lanes.columns(row_of_each(matrices, 1)),
            lanes.columns(row_of_each(matrices, 2)),
        ])
    }

    #[inline(always)]
    pub fn store(&self, lanes: L, block: &mut MatrixBlock) {
        let rows = [lanes.rows(self.0[0]), lanes.rows(self.0[1]), lanes.rows(self.0[2])];
        for (lane, matrix) in block.0.iter_mut().enumerate() {
            *matrix = Matrix([rows[0][lane], rows[1][lane], rows[2][lane]]);
        }
    }

    /// `self * other`.
    #[inline(always)]
    pub fn then_local(&self, other: &Self) -> Self {
        let mut product = self.linear_times(other);
        for (row, own) in product.0.iter_mut().zip(&self.0) {
            row[3] = row[3] + own[3];
        }
        product
    }

    /// `self * other`, less the translation of `self`.
    #[inline(always)]
    pub(super) fn linear_times(&self, other: &Self) -> Self {
        let [x, y, z] = &other.0;
        let mut product = *self;
        for (out, row) in product.0.iter_mut().zip(&self.0) {
            for column in 0..4 {
                out[column] = row[0] * x[column] + row[1] * y[column] + row[2] * z[column];
            }
        }
        product
    }

    #[inline(always)]
    pub fn translation(&self) -> [L::Floats; 3] {
        [self.0[0][3], self.0[1][3], self.0[2][3]]
    }

    /// The axis-aligned boxes around `local` after the matrices (Arvo, Graphics Gems, 1990).
    #[inline(always)]
    pub fn carry(&self, lanes: L, local: &BoxLanes<L>) -> BoxLanes<L> {
        let half = lanes.splat(0.5);
        let (mut centre, mut extent) = (local.min, local.max);
        for axis in 0..3 {
            let (min, max) = (local.min[axis] * half, local.max[axis] * half);
            (centre[axis], extent[axis]) = (max + min, max - min);
        }
        let mut world = *local;
        for (axis, &[x, y, z, translation]) in self.0.iter().enumerate() {
            let offset = x * centre[0] + y * centre[1] + z * centre[2];
            let reach = lanes.abs(x) * extent[0] + lanes.abs(y) * extent[1] + lanes.abs(z) * extent[2];
            // The translation comes last, so that rounding cannot put a box beyond one that holds it.
            world.min[axis] = translation + (offset - reach);
            world.max[axis] = translation + (offset + reach);
        }
        world
    }
}

#[inline(always)]
fn row_of_each([a, b, c, d, e, f, g, h]: [&Matrix; LANES], row: usize) -> [&[f32; 4]; LANES] {
    [&a.0[row], &b.0[row], &c.0[row], &d.0[row], &e.0[row], &f.0[row], &g.0[row], &h.0[row]]
}
