//! The frame's inner loops: local transforms to world matrices, up to 64 at a time.
//!
//! A page with many dirty entities is one batch. Elsewhere the dirty entities are gathered, so that no time goes on
//! the memory of their clean neighbours.
//!
//! Local matrices are made with an entity in each lane. In a whole page, so are the products with parents in other
//! pages. The other products are made one after another, since each may need the one before.

use super::parents::{ParentPage, Parents};
use super::{Local, Page, Transforms, local};
use crate::math::{Matrix, MatrixLanes};
use crate::protocol::{EntitySet, PAGE, Pages, SparseMap, locate, number_at};
use crate::simd::{Arithmetic, PrefetchQueue, WideKernel, ones};

/// Whole pages are requested this many pages before their turn.
const PAGES_AHEAD: usize = 2;
/// Beyond about this many pages, a parent that was computed earlier in the update has left the cache.
const PAGES_IN_CACHE: usize = 128;

/// A page, and a bit for each of its entities that is meant.
pub(crate) type Run = (usize, u64);

/// Gets the new matrices while they are still in the cache.
pub(crate) trait Visitor {
    /// Requests what it will read of a page that is in the next batch.
    fn prefetch(&self, lanes: impl Arithmetic, page: usize);

    /// The matrices of a page, by offset. Only those in `dirty` are new.
    fn visit_page<L: Arithmetic>(&mut self, lanes: L, page: usize, dirty: u64, matrices: &[Matrix; PAGE]);

    /// The matrices of up to 64 entities, in the order of `numbers`. `runs` lists the same entities in the same order.
    fn visit_list<L: Arithmetic>(&mut self, lanes: L, runs: &[Run], numbers: &[u16], matrices: &[Matrix; PAGE]);
}

/// One thread's working memory, which is too much to clear for each small scene.
#[repr(C, align(64))]
pub(crate) struct Scratch {
    matrices: [Matrix; PAGE],
    /// The batch in hand, and the next.
    batches: [Batch; 2],
    /// The memory of the scene that comes next.
    pub prefetches: PrefetchQueue,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { matrices: [Matrix::IDENTITY; PAGE], batches: [Batch::EMPTY; 2], prefetches: PrefetchQueue::EMPTY }
    }
}

/// Up to 64 scattered entities, each after its parent.
struct Batch {
    runs: [Run; PAGE],
    numbers: [u16; PAGE],
    run_count: usize,
    len: usize,
}

impl Batch {
    const EMPTY: Self = Self { runs: [(0, 0); PAGE], numbers: [0; PAGE], run_count: 0, len: 0 };

    #[inline(always)]
    fn push(&mut self, (index, word): Run) {
        self.runs[self.run_count % PAGE] = (index, word);
        self.run_count += 1;
        for offset in ones(word) {
            self.numbers[self.len % PAGE] = number_at(index, offset);
            self.len += 1;
        }
    }

    #[inline(always)]
    fn runs(&self) -> &[Run] {
        &self.runs[..self.run_count.min(PAGE)]
    }

    #[inline(always)]
    fn numbers(&self) -> &[u16] {
        &self.numbers[..self.len.min(PAGE)]
    }
}

pub(super) struct Update<'a, V> {
    pub transforms: &'a mut Transforms,
    pub scratch: &'a mut Scratch,
    pub visitor: &'a mut V,
}

/// What the batches of one update share.
struct Pass<'a, V> {
    pages: &'a mut Pages<Page>,
    parents: &'a Parents,
    dirty: &'a EntitySet,
    constrained: &'a EntitySet,
    poses: &'a SparseMap<Local>,
    matrices: &'a mut [Matrix; PAGE],
    prefetches: &'a mut PrefetchQueue,
    visitor: &'a mut V,
}

impl<V: Visitor> WideKernel for Update<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { transforms, scratch: Scratch { matrices, batches: [batch, ahead], prefetches }, visitor } = self;
        transforms.propagate();
        let Transforms { pages, parents, dirty, late, constrained, poses, late_queue, .. } = transforms;
        let mut pass = Pass { pages, parents, dirty, constrained, poses, matrices, prefetches, visitor };
        let is_whole = |(index, word): Run| is_dense::<L>(word) && late.word(index) | constrained.word(index) == 0;
        let early = dirty.words().map(|(index, word)| (index, word & !late.word(index))).filter(|&(_, word)| word != 0);
        let late_runs = late_queue.iter().map(|&number| (locate(number).0, 1 << locate(number).1));
        let mut runs = early.chain(late_runs);

        // Each turn gathers the next batch and computes the one before it, so that its memory has time to arrive.
        let (mut batch, mut ahead, mut next) = (batch, ahead, runs.next());
        (batch.run_count, batch.len) = (0, 0);
        while batch.len > 0 || next.is_some() {
            (ahead.run_count, ahead.len) = (0, 0);
            while let Some(run) = next.filter(|&run| !is_whole(run) && ahead.len + run.1.count_ones() as usize <= PAGE)
            {
                ahead.push(run);
                next = runs.next();
            }
            if batch.len + ahead.len > 0 {
                pass.run_list(lanes, batch, ahead);
                (batch, ahead) = (ahead, batch);
            } else if let Some(run) = std::mem::replace(&mut next, runs.next()) {
                pass.run_page(lanes, run);
            }
        }
    }
}

/// How many of a page's lanes must be computed to reach its last dirty entity.
#[inline(always)]
fn reach<L: Arithmetic>(dirty: u64) -> usize {
    (PAGE - dirty.leading_zeros() as usize).next_multiple_of(L::WIDTH)
}

#[inline(always)]
fn is_dense<L: Arithmetic>(dirty: u64) -> bool {
    8 * dirty.count_ones() as usize > 5 * reach::<L>(dirty).max(PAGE / 2)
}

#[inline(always)]
pub(super) fn matrix_of(pages: &Pages<Page>, number: u16) -> &Matrix {
    let (index, offset) = locate(number);
    pages.get(index).map_or(&Matrix::IDENTITY, |page| &page.matrices[offset])
}

impl<V: Visitor> Pass<'_, V> {
    /// It computes the clean entities between the dirty ones too, which come out as they were.
    #[inline(always)]
    fn run_page<L: Arithmetic>(&mut self, lanes: L, (index, dirty): Run) {
        let is_ahead_dirty = self.dirty.word(index + PAGES_AHEAD) != 0;
        let ParentPage { has_parent, has_parent_in_page, numbers: parents } = self.parents.page(index);
        lanes.prefetch_lines(std::ptr::from_ref(self.parents.page(index + 2 * PAGES_AHEAD)).cast(), 3);
        let next = Some(self.parents.page(index + 1))
            .filter(|next| index > PAGES_IN_CACHE && next.has_parent != next.has_parent_in_page);
        let Self { pages, prefetches, visitor, .. } = self;
        pages.with_page_taken(
            index,
            #[inline(always)]
            |Page { locals, matrices }, others| {
                let (reach, far) = (reach::<L>(dirty), *has_parent & !*has_parent_in_page);
                let mut above = [&Matrix::IDENTITY; PAGE];
                if far != 0 {
                    for (above, &parent) in above.iter_mut().zip(&parents[..reach]) {
                        *above = matrix_of(others, parent);
                    }
                }
                // Requests are spread over the loop, so that memory arrives while it computes.
                let ahead = others.get(index + PAGES_AHEAD).filter(|_| is_ahead_dirty);
                for first in (0..reach).step_by(L::WIDTH) {
                    prefetches.request(lanes, 2 * L::WIDTH);
                    if let Some(ahead) = ahead {
                        lanes.prefetch(&ahead.locals[first..first + L::WIDTH]);
                        lanes.prefetch(&ahead.matrices[first..first + L::WIDTH]);
                    }
                    let chosen = (far >> first) as u16 & L::ALL;
                    let mut turn = local::matrices(lanes, &locals[first..]);
                    if chosen != 0 {
                        turn = MatrixLanes::gather(lanes, &above[first..]).multiply(lanes, chosen, &turn);
                    }
                    turn.store(lanes, &mut matrices[first..]);
                    prefetches.request(lanes, L::WIDTH);
                    for &parent in next.map_or(&[][..], |next| &next.numbers[first..first + L::WIDTH]) {
                        lanes.prefetch_item(std::slice::from_ref(matrix_of(others, parent)), 0);
                    }
                }
                // In a chain each waits for the last, which comes sooner from a register than from memory.
                let mut last = (PAGE, Matrix::IDENTITY);
                for offset in ones(*has_parent_in_page & u64::MAX >> (PAGE - reach)).map(|offset| offset % PAGE) {
                    let parent = locate(parents[offset]).1;
                    if parent != last.0 {
                        last.1 = matrices[parent];
                    }
                    last = (offset, last.1.multiply(&matrices[offset]));
                    matrices[offset] = last.1;
                }
                visitor.visit_page(lanes, index, dirty, matrices);
            },
        );
    }

    /// Computes a batch, and requests the memory of the one `ahead`.
    #[inline(always)]
    fn run_list<L: Arithmetic>(&mut self, lanes: L, batch: &Batch, ahead: &Batch) {
        let Self { pages, parents, constrained, poses, matrices, prefetches, visitor, .. } = self;
        let (numbers, mut locals) = (batch.numbers(), [&local::IDENTITY; PAGE]);
        // Roots and children come in no order, so they are sorted into two lists without a branch.
        let (mut roots, mut children, mut child_count) = ([0; PAGE], [(0, 0); PAGE], 0);
        let mut requests = ahead.numbers().iter();
        for (lane, &number) in numbers.iter().enumerate() {
            request(lanes, pages, requests.next(), |page| &page.locals);
            let (index, offset) = locate(number);
            let own = pages.get(index).map_or(&local::IDENTITY, |page| &page.locals[offset]);
            locals[lane] = if constrained.contains(number) { &poses[number] } else { own };
            let parent = parents.page(index).numbers[offset];
            (roots[(lane - child_count) % PAGE], children[child_count % PAGE]) = (lane as u16, (lane as u16, parent));
            child_count += usize::from(parent != 0);
        }
        for number in requests {
            request(lanes, pages, Some(number), |page| &page.locals);
        }
        let (roots, children) = (&roots[..numbers.len() - child_count], &children[..child_count]);
        for (_, parent) in children {
            request(lanes, pages, Some(parent), |page| &page.matrices);
        }
        for &(index, _) in ahead.runs() {
            visitor.prefetch(lanes, index);
        }

        for first in (0..numbers.len()).step_by(L::WIDTH) {
            prefetches.request(lanes, 2 * L::WIDTH);
            local::matrices(lanes, &locals[first..]).store(lanes, &mut matrices[first..]);
        }
        let mut requests = ahead.numbers().iter();
        for lane in roots.iter().map(|&lane| usize::from(lane) % PAGE) {
            request(lanes, pages, requests.next(), |page| &page.matrices);
            store(pages, batch.numbers[lane], &matrices[lane]);
        }
        for (lane, parent) in children.iter().map(|&(lane, parent)| (usize::from(lane) % PAGE, parent)) {
            request(lanes, pages, requests.next(), |page| &page.matrices);
            let matrix = matrix_of(pages, parent).multiply(&matrices[lane]);
            store(pages, batch.numbers[lane], &matrix);
            matrix.copy_to(&mut matrices[lane]);
        }
        for number in requests {
            request(lanes, pages, Some(number), |page| &page.matrices);
        }
        if !numbers.is_empty() {
            prefetches.request(lanes, numbers.len() / 2);
            visitor.visit_list(lanes, batch.runs(), numbers, matrices);
        }
    }
}

#[inline(always)]
fn store(pages: &mut Pages<Page>, number: u16, matrix: &Matrix) {
    let (index, offset) = locate(number);
    if let Some(page) = pages.get_mut(index) {
        matrix.copy_to(&mut page.matrices[offset]);
    }
}

/// Requests an entity's item in one column.
#[inline(always)]
fn request<T>(lanes: impl Arithmetic, pages: &Pages<Page>, number: Option<&u16>, column: impl Fn(&Page) -> &[T; PAGE]) {
    if let Some((index, offset)) = number.copied().map(locate)
        && let Some(page) = pages.get(index)
    {
        lanes.prefetch_item(column(page), offset);
    }
}
