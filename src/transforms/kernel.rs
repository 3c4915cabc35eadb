//! The frame's inner loops: local transforms to world matrices, up to 64 at a time.
//!
//! Each batch takes short loops over scratch memory, because one long loop is more than the CPU can look ahead over.
//! Local matrices are made with an entity in each lane. They are multiplied by their parents' one after another, so a
//! parent may be in the same batch as its child.
//!
//! A page with many dirty entities is one batch. Elsewhere the dirty entities are gathered, so that no time goes on
//! the memory of their clean neighbours.

use super::{Local, Page, Transforms, local};
use crate::math::Matrix;
use crate::protocol::{EntityMap, EntitySet, PAGE, Pages, locate, number_at};
use crate::simd::{Arithmetic, PrefetchQueue, WideKernel, ones};

/// How many scattered entities are listed before they are computed. Memory is requested one batch ahead within a list.
const LISTED: usize = 32 * PAGE;
/// Whole pages are requested this many pages before their turn.
const PAGES_AHEAD: usize = 2;

/// Gets the new matrices while they are still in the cache.
pub(crate) trait Visitor {
    /// The matrices of a page, by offset. Only those in `dirty` are valid.
    fn visit_page<L: Arithmetic>(&mut self, lanes: L, page: usize, dirty: u64, matrices: &[Matrix; PAGE]);

    /// The matrices of up to 64 entities, in the order of `numbers`.
    fn visit_list<L: Arithmetic>(&mut self, lanes: L, numbers: &[u16], matrices: &[Matrix; PAGE]);
}

/// One thread's working memory, which is too much to clear for each small scene.
#[repr(C, align(64))]
pub(crate) struct Scratch {
    batch: Batch,
    list: [u16; LISTED + PAGE],
    /// The memory of the scene that comes next.
    pub prefetches: PrefetchQueue,
}

/// The lanes beyond a short batch work on whatever was there before.
#[repr(C, align(64))]
struct Batch {
    matrices: [Matrix; PAGE],
    locals: [Local; PAGE],
}

impl Default for Scratch {
    fn default() -> Self {
        let batch = Batch { matrices: [Matrix::IDENTITY; PAGE], locals: [local::IDENTITY; PAGE] };
        Self { batch, list: [0; LISTED + PAGE], prefetches: PrefetchQueue::EMPTY }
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
    constrained: &'a EntitySet,
    poses: &'a EntityMap<Local>,
    batch: &'a mut Batch,
    prefetches: &'a mut PrefetchQueue,
    visitor: &'a mut V,
}

impl<V: Visitor> WideKernel for Update<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { transforms, scratch: Scratch { batch, list, prefetches }, visitor } = self;
        transforms.propagate(lanes);
        let Transforms { pages, dirty, late, constrained, poses, late_queue, .. } = transforms;
        let mut pass = Pass { pages, constrained, poses, batch, prefetches, visitor };
        let (mut words, mut listed) = (dirty.words(), 0);
        loop {
            // Lists pages until one is dense, so that each kernel below is inlined just once.
            let mut dense = None;
            while listed < LISTED
                && let Some((index, word)) = words.next()
            {
                let word = word & !late.word(index);
                if is_dense::<L>(word) && word & constrained.word(index) == 0 {
                    dense = Some((index, word));
                    break;
                }
                for offset in ones(word) {
                    list[listed] = number_at(index, offset);
                    listed += 1;
                }
            }
            let is_last = dense.is_none() && listed == 0;
            pass.run_list(lanes, if is_last { late_queue } else { &list[..listed] });
            listed = 0;
            if let Some((index, word)) = dense {
                pass.run_page(lanes, index, word, dirty.word(index + PAGES_AHEAD) != 0);
            } else if is_last {
                return;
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

impl<V: Visitor> Pass<'_, V> {
    #[inline(always)]
    fn run_page<L: Arithmetic>(&mut self, lanes: L, index: usize, dirty: u64, prefetches_ahead: bool) {
        let Some(page) = self.pages.get(index) else { return };
        let ahead = self.pages.get(index + PAGES_AHEAD).filter(|_| prefetches_ahead);
        for first in (0..reach::<L>(dirty)).step_by(L::WIDTH) {
            self.prefetches.request(lanes, L::WIDTH / 2);
            if let Some(ahead) = ahead {
                lanes.prefetch(&ahead.locals[first..first + L::WIDTH]);
            }
            local::matrices(lanes, &page.locals[first..]).store(lanes, &mut self.batch.matrices[first..]);
        }

        let ahead = ahead.unwrap_or(page);
        lanes.prefetch(&ahead.parents);
        let (parents, matrices_ahead) = (page.parents, ahead.matrices.as_ptr());
        let next_parents = self.pages.get(index + 1).unwrap_or(page).parents;
        for offset in ones(dirty) {
            let offset = offset % PAGE;
            lanes.prefetch_line(matrices_ahead.wrapping_add(offset).cast());
            self.prefetch_matrix(lanes, next_parents[offset]);
            self.compose(lanes, offset, number_at(index, offset), parents[offset]);
        }
        self.prefetches.request(lanes, 16);
        self.visitor.visit_page(lanes, index, dirty, &self.batch.matrices);
        self.prefetches.request(lanes, 16);
    }

    #[inline(always)]
    fn run_list<L: Arithmetic>(&mut self, lanes: L, list: &[u16]) {
        for &number in list.iter().take(PAGE) {
            self.prefetch_local(lanes, number);
            self.prefetch_matrix(lanes, number);
        }
        for (turn, numbers) in list.chunks(PAGE).enumerate() {
            let ahead = list.get((turn + 1) * PAGE..).unwrap_or_default();
            let mut parents = [0; PAGE];
            for (lane, &number) in numbers.iter().enumerate() {
                let ((index, offset), lane) = (locate(number), lane % PAGE);
                let Some(page) = self.pages.get(index) else { continue };
                self.batch.locals[lane] = page.locals[offset];
                parents[lane] = page.parents[offset];
                self.prefetch_matrix(lanes, parents[lane]);
                if let Some(&next) = ahead.get(lane) {
                    self.prefetch_local(lanes, next);
                }
            }
            if !self.constrained.is_empty() {
                for (local, &number) in self.batch.locals.iter_mut().zip(numbers) {
                    if self.constrained.contains(number) {
                        *local = self.poses[number];
                    }
                }
            }
            for first in (0..numbers.len()).step_by(L::WIDTH) {
                self.prefetches.request(lanes, L::WIDTH / 2);
                local::matrices(lanes, &self.batch.locals[first..]).store(lanes, &mut self.batch.matrices[first..]);
            }
            for (lane, &number) in numbers.iter().enumerate() {
                if let Some(&next) = ahead.get(lane) {
                    self.prefetch_matrix(lanes, next);
                }
                self.compose(lanes, lane % PAGE, number, parents[lane % PAGE]);
            }
            self.visitor.visit_list(lanes, numbers, &self.batch.matrices);
        }
    }

    /// Turns the local matrix in a lane of the batch into the entity's world matrix, there and in its page.
    #[inline(always)]
    fn compose<L: Arithmetic>(&mut self, lanes: L, lane: usize, number: u16, parent: u16) {
        let (matrix, (index, offset)) = (&mut self.batch.matrices[lane], locate(parent));
        let world = match self.pages.get(index) {
            Some(page) if parent != 0 => Matrix(lanes.compose(&page.matrices[offset].0, &matrix.0)),
            _ => *matrix,
        };
        *matrix = world;
        let (index, offset) = locate(number);
        if let Some(page) = self.pages.get_mut(index) {
            page.matrices[offset] = world;
        }
    }

    #[inline(always)]
    fn prefetch_local<L: Arithmetic>(&self, lanes: L, number: u16) {
        let (index, offset) = locate(number);
        if let Some(page) = self.pages.get(index) {
            lanes.prefetch_item(&page.locals, offset);
            lanes.prefetch_line((&raw const page.parents[offset]).cast());
        }
    }

    #[inline(always)]
    fn prefetch_matrix<L: Arithmetic>(&self, lanes: L, number: u16) {
        let (index, offset) = locate(number);
        // With no page the address is a useless one, which costs less than a branch that is hard to predict.
        let page = self.pages.get(index).map_or(std::ptr::null(), std::ptr::from_ref).cast::<u8>();
        let matrix = page.wrapping_add(std::mem::offset_of!(Page, matrices) + offset * size_of::<Matrix>());
        lanes.prefetch_line(matrix);
        lanes.prefetch_line(matrix.wrapping_add(size_of::<Matrix>() - 1));
    }
}
