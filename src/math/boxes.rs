use glam::Affine3A;

use super::{Aabb, Matrix, MatrixLanes};
use crate::simd::{Arithmetic, Kernel, LANES, Lanes, Simd};

/// Eight boxes as a structure of arrays, which fills three cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct BoxBlock {
    min: [[f32; LANES]; 3],
    max: [[f32; LANES]; 3],
}

/// One box in each lane.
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
    pub fn select(mut self, lanes: L, chosen: u16, other: &Self) -> Self {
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

    /// Whether the list is empty.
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

    /// Replaces all the boxes. This is faster than pushing each.
    #[inline]
    pub fn assign<B: Copy + Into<Aabb>>(&mut self, boxes: &[B]) {
        self.len = boxes.len();
        self.blocks.resize(self.len.div_ceil(LANES), BoxBlock::default());
        let (whole, rest) = boxes.as_chunks::<LANES>();
        for (block, boxes) in self.blocks.iter_mut().zip(whole) {
            (0..LANES).for_each(|lane| block.set(lane, &boxes[lane].into()));
        }
        for (lane, &aabb) in rest.iter().enumerate() {
            self.blocks[whole.len()].set(lane, &aabb.into());
        }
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

    /// Transforms each valid box by its matrix, and overwrites `out` with the axis-aligned bounds of the results.
    ///
    /// Panics unless there is one matrix for each box.
    pub fn transform(&self, simd: Simd, matrices: &[Affine3A], out: &mut Self) {
        assert_eq!(matrices.len(), self.len, "each box needs one matrix");
        out.blocks.resize(self.blocks.len(), BoxBlock::default());
        out.len = self.len;
        simd.run(TransformAll { blocks: &self.blocks, matrices, out: &mut out.blocks });
    }

    pub(crate) fn blocks(&self) -> &[BoxBlock] {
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
            *out = MatrixLanes::load(lanes, &rows).transform_aabb(lanes, &block.load(lanes)).store(lanes);
        }
    }
}
