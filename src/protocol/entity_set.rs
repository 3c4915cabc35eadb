use super::{locate, number_at};
use crate::simd::{Arithmetic, ones};

/// The words in a span. There are 64 spans of entity numbers, so one word can say which are in use.
const SPAN: usize = 16;

/// A set of entity numbers: one word for each page, and one bit for each number.
#[derive(Clone, Debug, Default)]
pub(crate) struct EntitySet {
    /// A bit for each span that has a member, so that a sparse set is quick to visit and to clear.
    spans: u64,
    /// Whole spans.
    words: Box<[u64]>,
}

impl EntitySet {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.spans == 0
    }

    pub fn len(&self) -> usize {
        ones(self.spans).flat_map(|span| self.span(span)).map(|word| word.count_ones() as usize).sum()
    }

    #[inline(always)]
    pub fn word(&self, page: usize) -> u64 {
        // An empty set often has words, which are not worth a cache miss.
        if self.is_empty() { 0 } else { self.words.get(page).copied().unwrap_or(0) }
    }

    #[inline(always)]
    pub fn contains(&self, number: u16) -> bool {
        let (page, offset) = locate(number);
        self.word(page) >> offset & 1 == 1
    }

    /// Says whether the number is new to the set.
    #[inline(always)]
    pub fn insert(&mut self, number: u16) -> bool {
        let (page, offset) = locate(number);
        let is_new = !self.contains(number);
        self.insert_word(page, 1 << offset);
        is_new
    }

    #[inline(always)]
    pub fn insert_word(&mut self, page: usize, bits: u64) {
        if bits != 0 {
            match self.words.get_mut(page) {
                Some(word) => *word |= bits,
                None => self.grow(page, bits),
            }
            self.spans |= 1 << (page / SPAN);
        }
    }

    /// Says whether the number was in the set.
    #[inline]
    pub fn remove(&mut self, number: u16) -> bool {
        let (page, offset) = locate(number);
        self.remove_word(page, 1 << offset) != 0
    }

    /// Gives the bits that were removed.
    #[inline]
    pub fn remove_word(&mut self, page: usize, bits: u64) -> u64 {
        let removed = self.word(page) & bits;
        if removed != 0 {
            self.words[page] ^= removed;
            if self.words[page] == 0 && self.span(page / SPAN).iter().fold(0, |any, word| any | word) == 0 {
                self.spans &= !(1 << (page / SPAN));
            }
        }
        removed
    }

    /// Says whether that changed the set.
    #[inline]
    pub fn set(&mut self, number: u16, is_member: bool) -> bool {
        if is_member { self.insert(number) } else { self.remove(number) }
    }

    pub fn last(&self) -> Option<u16> {
        let pages = Self::pages_in(1 << self.spans.checked_ilog2()?);
        pages.filter_map(|page| Some(number_at(page, self.word(page).checked_ilog2()? as usize))).last()
    }

    pub fn pop_first(&mut self) -> Option<u16> {
        let first = self.iter().next()?;
        self.remove(first);
        Some(first)
    }

    #[inline]
    pub fn union_with(&mut self, other: &Self) {
        if self.words.len() < other.words.len() && !other.is_empty() {
            self.grow(other.words.len() - 1, 0);
        }
        for span in ones(other.spans) {
            self.words[span * SPAN..].iter_mut().zip(other.span(span)).for_each(|(word, other)| *word |= other);
        }
        self.spans |= other.spans;
    }

    /// Keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        for span in ones(std::mem::take(&mut self.spans)) {
            self.words.as_chunks_mut().0[span] = [0; SPAN];
        }
    }

    /// Each page that has a member, with its word, in order.
    #[inline(always)]
    pub fn words(&self) -> Words<'_> {
        Words { set: self, spans: self.spans, first: 0, pages: 0 }
    }

    /// The members, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u16> {
        self.words().flat_map(|(page, word)| ones(word).map(move |offset| number_at(page, offset)))
    }

    /// The members from `first` on, and then those before it. Work that is cut short takes turns this way.
    pub fn iter_from(&self, first: u16) -> impl Iterator<Item = u16> {
        self.iter().skip_while(move |&it| it < first).chain(self.iter().take_while(move |&it| it < first))
    }

    /// A bit for each span of pages that has a member.
    #[inline(always)]
    pub fn spans(&self) -> u64 {
        self.spans
    }

    /// Every page of these [`spans`](Self::spans).
    #[inline(always)]
    pub fn pages_in(spans: u64) -> impl Iterator<Item = usize> {
        ones(spans).flat_map(|span| span * SPAN..(span + 1) * SPAN)
    }

    /// A word for each page, up to some page at or beyond the last member's.
    pub fn as_words(&self) -> &[u64] {
        &self.words
    }

    /// Requests the first span, which is all that a small scene has.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Arithmetic) {
        if !self.words.is_empty() {
            lanes.prefetch_lines(self.words.as_ptr().cast(), 3);
        }
    }

    #[inline(always)]
    fn span(&self, span: usize) -> &[u64; SPAN] {
        &self.words.as_chunks().0[span]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, page: usize, bits: u64) {
        let mut words = std::mem::take(&mut self.words).into_vec();
        words.resize((page + 1).next_power_of_two().max(SPAN), 0);
        self.words = words.into();
        self.words[page] = bits;
    }
}

/// See [`EntitySet::words`].
#[derive(Clone)]
pub(crate) struct Words<'a> {
    set: &'a EntitySet,
    spans: u64,
    /// The first page of the current span, and a bit for each of its pages that is still to come.
    first: usize,
    pages: u32,
}

impl Iterator for Words<'_> {
    type Item = (usize, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, u64)> {
        if self.pages == 0 {
            let span = ones(self.spans).next()?;
            self.spans &= self.spans - 1;
            self.first = span * SPAN;
            for (index, &word) in self.set.span(span).iter().enumerate() {
                self.pages |= u32::from(word != 0) << index;
            }
        }
        let page = self.first + self.pages.trailing_zeros() as usize;
        self.pages &= self.pages - 1;
        Some((page, self.set.words[page]))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree_set() {
        let (mut rng, mut set, mut reference) = (fastrand::Rng::with_seed(1), EntitySet::default(), BTreeSet::new());
        for _ in 0..5000 {
            let number = rng.u16(..4) + [0, 62, 1022, 40_000, 65_532][rng.usize(..5)];
            match rng.u8(..40) {
                0 => (set.clear(), reference.clear()).0,
                1..4 => assert_eq!(set.pop_first(), reference.pop_first()),
                4..8 => {
                    let mut other = EntitySet::default();
                    other.insert(number);
                    set.union_with(&other);
                    reference.insert(number);
                }
                8..20 => assert_eq!(set.insert(number), reference.insert(number)),
                _ => assert_eq!(set.remove(number), reference.remove(&number)),
            }
            assert!(set.iter().eq(reference.iter().copied()));
            assert_eq!(set.last(), reference.last().copied());
            assert_eq!((set.len(), set.is_empty()), (reference.len(), reference.is_empty()));
        }
    }
}
