use crate::simd::LANES;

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

    /// A byte for each eight boxes. Bit `n % 8` of byte `n / 8` is set if box `n` is inside.
    pub fn bits(&self) -> &[u8] {
        &self.inside
    }

    /// The number of boxes that are inside.
    pub fn count_inside(&self) -> usize {
        self.inside.iter().map(|bits| bits.count_ones() as usize).sum()
    }

    /// The indices of the boxes that are outside, in order.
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
