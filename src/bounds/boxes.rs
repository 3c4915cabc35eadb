use glam::{Affine3A, Vec3};

use super::{Matrix, MatrixLanes};
use crate::simd::{Arithmetic, Kernel, LANES, Lanes, Simd};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    /// The corner with the lowest coordinates.
    pub min: Vec3,
    /// The corner with the highest coordinates.
    pub max: Vec3,
}

impl Aabb {
    /// The box from `min` to `max`.
    pub fn new(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    /// Whether the box is finite, and `min` nowhere exceeds `max`.
    pub fn is_valid(&self) -> bool {
        self.min.is_finite() && self.max.is_finite() && self.min.cmple(self.max).all()
    }

    /// The box around both. It is NaN if either is not valid, so a bad box cannot hide in a good one.
    pub fn union(self, other: Self) -> Self {
        if self.is_valid() && other.is_valid() {
            Self { min: self.min.min(other.min), max: self.max.max(other.max) }
        } else {
            Self { min: Vec3::NAN, max: Vec3::NAN }
        }
    }
}

/// Eight boxes, a coordinate at a time: three cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct BoxBlock {
    min: [[f32; LANES]; 3],
    max: [[f32; LANES]; 3],
}

#[derive(Clone, Copy)]
pub(crate) struct BoxLanes<L: Arithmetic> {
    pub min: [L::Floats; 3],
    pub max: [L::Floats; 3],
}

impl BoxBlock {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Aabb {
        Aabb::new(self.min.map(|axis| axis[lane]), self.max.map(|axis| axis[lane]))
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, aabb: &Aabb) {
        for axis in 0..3 {
            self.min[axis][lane] = aabb.min[axis];
            self.max[axis][lane] = aabb.max[axis];
        }
    }

    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L) -> BoxLanes<L> {
        BoxLanes {
            min: [lanes.load(&self.min[0]), lanes.load(&self.min[1]), lanes.load(&self.min[2])],
            max: [lanes.load(&self.max[0]), lanes.load(&self.max[1]), lanes.load(&self.max[2])],
        }
    }
}

impl<L: Arithmetic> BoxLanes<L> {
    /// These boxes in the `chosen` lanes, and `other` in the rest.
    #[inline(always)]
    pub fn or_else(mut self, lanes: L, chosen: u16, other: &Self) -> Self {
        let chosen = lanes.mask(chosen);
        for axis in 0..3 {
            self.min[axis] = lanes.select(chosen, self.min[axis], other.min[axis]);
            self.max[axis] = lanes.select(chosen, self.max[axis], other.max[axis]);
        }
        self
    }
}

impl<L: Lanes> BoxLanes<L> {
    #[inline(always)]
    pub fn store(&self, lanes: L) -> BoxBlock {
        BoxBlock {
            min: [lanes.store(self.min[0]), lanes.store(self.min[1]), lanes.store(self.min[2])],
            max: [lanes.store(self.max[0]), lanes.store(self.max[1]), lanes.store(self.max[2])],
        }
    }
}

/// A list of boxes, laid out for the kernels in blocks of eight.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    blocks: Vec<BoxBlock>,
    len: usize,
}

impl Boxes {
    /// How many boxes there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Removes every box, and keeps the memory.
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.len = 0;
    }

    /// Adds a box at the end.
    pub fn push(&mut self, aabb: Aabb) {
        self.len += 1;
        self.blocks.resize(self.len.div_ceil(LANES), BoxBlock::default());
        self.set(self.len - 1, aabb);
    }

    /// Replaces a box. Panics if there is none at `index`.
    pub fn set(&mut self, index: usize, aabb: Aabb) {
        assert!(index < self.len, "there is no box {index} among {}", self.len);
        self.blocks[index / LANES].set(index % LANES, &aabb);
    }

    /// The box at `index`.
    pub fn get(&self, index: usize) -> Option<Aabb> {
        (index < self.len).then(|| self.blocks[index / LANES].get(index % LANES))
    }

    /// Overwrites `out` with the axis-aligned box around each valid box after its matrix. Panics unless each has one.
    pub fn transform(&self, simd: Simd, matrices: &[Affine3A], out: &mut Self) {
        assert_eq!(matrices.len(), self.len, "each box needs one matrix");
        out.blocks.resize(self.blocks.len(), BoxBlock::default());
        out.len = self.len;
        simd.run(TransformAll { blocks: &self.blocks, matrices, out: &mut out.blocks });
    }

    pub(super) fn blocks(&self) -> &[BoxBlock] {
        &self.blocks
    }
}

impl FromIterator<Aabb> for Boxes {
    fn from_iter<I: IntoIterator<Item = Aabb>>(source: I) -> Self {
        let mut boxes = Self::default();
        source.into_iter().for_each(|aabb| boxes.push(aabb));
        boxes
    }
}

struct TransformAll<'a> {
    blocks: &'a [BoxBlock],
    matrices: &'a [Affine3A],
    out: &'a mut [BoxBlock],
}

impl Kernel for TransformAll<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for ((block, matrices), out) in self.blocks.iter().zip(self.matrices.chunks(LANES)).zip(self.out) {
            let mut rows = [Matrix::IDENTITY; LANES];
            for (rows, matrix) in rows.iter_mut().zip(matrices) {
                *rows = Matrix::from(*matrix);
            }
            *out = MatrixLanes::load(lanes, &rows).carry(lanes, &block.load(lanes)).store(lanes);
        }
    }
}

/// Which of a list of boxes are inside, a bit for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdicts {
    inside: Vec<u8>,
    len: usize,
}

impl Verdicts {
    /// Whether the box at `index` is inside. Panics if there is none.
    pub fn is_inside(&self, index: usize) -> bool {
        assert!(index < self.len, "there is no verdict {index} among {}", self.len);
        self.inside[index / LANES] >> (index % LANES) & 1 == 1
    }

    /// How many are inside.
    pub fn count_inside(&self) -> usize {
        self.inside.iter().map(|bits| bits.count_ones() as usize).sum()
    }

    /// The indices of those outside, in order.
    pub fn outside(&self) -> impl Iterator<Item = usize> {
        (0..self.len).filter(|&index| !self.is_inside(index))
    }

    pub(super) fn fill_with(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) {
        self.len = len;
        self.inside.resize(len.div_ceil(LANES), 0);
        fill(&mut self.inside);
        let padding = self.inside.len() * LANES - len;
        if let Some(last) = self.inside.last_mut() {
            *last &= u8::MAX >> padding;
        }
    }
}
