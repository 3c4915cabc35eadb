//! The frame's inner loops: local transforms to world matrices, up to 64 at a time.
//!
//! A page with many dirty entities is one batch. Elsewhere the dirty entities are gathered, so that no time goes on
//! the memory of their clean neighbours.
//!
//! Matrices are made with an entity in each lane. An entity whose parent is in the same batch gets only its local
//! matrix that way. Those are then multiplied by their parents' one after another.

use std::borrow::Borrow;

use super::parents::{ParentPage, Parents};
use super::{Local, Page, Transforms, local};
use crate::math::{Matrix, MatrixLanes};
use crate::protocol::{EntityMap, EntitySet, PAGE, Pages, locate, number_at};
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
    runs: [[Run; PAGE]; 2],
    /// The memory of the scene that comes next.
    pub prefetches: PrefetchQueue,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { matrices: [Matrix::IDENTITY; PAGE], runs: [[(0, 0); PAGE]; 2], prefetches: PrefetchQueue::EMPTY }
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
    poses: &'a EntityMap<Local>,
    matrices: &'a mut [Matrix; PAGE],
    prefetches: &'a mut PrefetchQueue,
    visitor: &'a mut V,
}

impl<V: Visitor> WideKernel for Update<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { transforms, scratch: Scratch { matrices, runs: [batch, next_batch], prefetches }, visitor } = self;
        transforms.propagate();
        let Transforms { pages, parents, dirty, late, constrained, poses, late_queue, .. } = transforms;
        let mut pass = Pass { pages, parents, dirty, constrained, poses, matrices, prefetches, visitor };
        let is_whole = |(index, word): Run| is_dense::<L>(word) && late.word(index) | constrained.word(index) == 0;
        let early = dirty.words().map(|(index, word)| (index, word & !late.word(index))).filter(|&(_, word)| word != 0);
        let late_runs = late_queue.iter().map(|&number| (locate(number).0, 1 << locate(number).1));
        let mut runs = early.chain(late_runs);

        // Each turn gathers the next batch and computes the one before it, so that its memory has time to arrive.
        let (mut batch, mut next_batch, mut count, mut next) = (batch, next_batch, 0, runs.next());
        while count > 0 || next.is_some() {
            let (mut next_count, mut len) = (0, 0);
            while let Some(run) = next.filter(|&run| !is_whole(run) && len + run.1.count_ones() <= PAGE as u32) {
                (next_batch[next_count % PAGE], next) = (run, runs.next());
                (next_count, len) = (next_count + 1, len + run.1.count_ones());
            }
            if count + next_count > 0 {
                pass.run_list(lanes, &batch[..count], &next_batch[..next_count], late_queue.is_empty());
                (batch, next_batch, count) = (next_batch, batch, next_count);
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

/// Makes the matrices of one turn's lanes. Those in `chosen` are multiplied by their parents'.
#[inline(always)]
fn compute<L: Arithmetic>(
    lanes: L,
    locals: &[impl Borrow<Local>],
    parents: &[&Matrix],
    chosen: u16,
    out: &mut [Matrix],
) {
    let mut matrices = local::matrices(lanes, locals);
    if chosen != 0 {
        matrices = MatrixLanes::gather(lanes, parents).multiply(lanes, chosen, &matrices);
    }
    matrices.store(lanes, out);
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
                    prefetches.request(lanes, L::WIDTH);
                    if let Some(ahead) = ahead {
                        lanes.prefetch(&ahead.locals[first..first + L::WIDTH]);
                        lanes.prefetch(&ahead.matrices[first..first + L::WIDTH]);
                    }
                    let chosen = (far >> first) as u16 & L::ALL;
                    compute(lanes, &locals[first..], &above[first..], chosen, &mut matrices[first..]);
                    prefetches.request(lanes, L::WIDTH / 2);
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

    /// Computes the entities of `runs`, and requests the memory of those `ahead`. They are `in_order` if their numbers
    /// only rise.
    #[inline(always)]
    fn run_list<L: Arithmetic>(&mut self, lanes: L, runs: &[Run], ahead: &[Run], in_order: bool) {
        let Self { pages, parents, dirty, constrained, poses, matrices, prefetches, visitor } = self;
        let (mut numbers, mut len, mut far, mut near) = ([0; PAGE], 0, 0, 0);
        let (mut locals, mut above) = ([&local::IDENTITY; PAGE], [&Matrix::IDENTITY; PAGE]);
        // A parent that comes before the batch is ready. Any other dirty one may be in it.
        let first =
            runs.first().filter(|_| in_order).map_or(0, |run| number_at(run.0, run.1.trailing_zeros() as usize));
        let mut requests = ahead.iter();
        for &(index, word) in runs {
            request(lanes, pages, requests.next(), |page| &page.locals);
            let (Some(page), parents) = (pages.get(index), &parents.page(index).numbers) else { continue };
            let posed = constrained.word(index);
            for offset in ones(word).map(|offset| offset % PAGE) {
                let (lane, number, parent) = (len % PAGE, number_at(index, offset), parents[offset]);
                numbers[lane] = number;
                locals[lane] = if posed >> offset & 1 == 0 { &page.locals[offset] } else { &poses[number] };
                above[lane] = matrix_of(pages, parent);
                lanes.prefetch_item(std::slice::from_ref(above[lane]), 0);
                far |= u64::from(parent != 0) << lane;
                if parent >= first && dirty.contains(parent) && (in_order || numbers[..lane].contains(&parent)) {
                    near |= 1 << lane;
                }
                len += 1;
            }
        }
        for run in requests {
            request(lanes, pages, Some(run), |page| &page.locals);
        }

        for &(index, _) in ahead {
            visitor.prefetch(lanes, index);
        }

        let mut requests = ahead.iter();
        for first in (0..len.min(PAGE)).step_by(L::WIDTH) {
            prefetches.request(lanes, L::WIDTH);
            request(lanes, pages, requests.next(), |page| &page.matrices);
            let chosen = ((far & !near) >> first) as u16 & L::ALL;
            compute(lanes, &locals[first..], &above[first..], chosen, &mut matrices[first..]);
        }
        let mut lane = 0;
        for &(index, word) in runs {
            request(lanes, pages, requests.next(), |page| &page.matrices);
            for offset in ones(word).map(|offset| offset % PAGE) {
                let matrix = &mut matrices[lane % PAGE];
                if near >> (lane % PAGE) & 1 == 1 {
                    *matrix = matrix_of(pages, parents.page(index).numbers[offset]).multiply(matrix);
                }
                if let Some(page) = pages.get_mut(index) {
                    matrix.copy_to(&mut page.matrices[offset]);
                }
                lane += 1;
            }
        }
        for run in requests {
            request(lanes, pages, Some(run), |page| &page.matrices);
        }
        if len > 0 {
            visitor.visit_list(lanes, runs, &numbers[..len], matrices);
        }
    }
}

/// Requests one column of a run's entities.
#[inline(always)]
fn request<T>(lanes: impl Arithmetic, pages: &Pages<Page>, run: Option<&Run>, column: impl Fn(&Page) -> &[T; PAGE]) {
    if let Some(&(index, word)) = run
        && let Some(page) = pages.get(index)
    {
        for offset in ones(word) {
            lanes.prefetch_item(column(page), offset);
        }
    }
}
