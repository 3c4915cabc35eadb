//! Requests for memory that will soon be needed.

use super::{Page, Transforms};
use crate::protocol::{Entity, PAGE, locate};
use crate::simd::{Arithmetic, PrefetchQueue, ones};

/// The first page of a scene's own entities.
const FIRST_PAGE: usize = Entity::FIRST_NUMBER as usize / PAGE;
/// A larger scene's later pages are requested by its own update.
const FIRST_PAGES: usize = 2;

impl Transforms {
    #[inline(always)]
    pub fn prefetch_local(&self, lanes: impl Arithmetic, number: u16) {
        let (page, offset) = locate(number);
        if let Some(page) = self.pages.get(page) {
            lanes.prefetch_item(&page.locals, offset);
        }
    }

    /// Requests what a write to the entity's Transform reads.
    #[inline(always)]
    pub fn prefetch_transform(&self, lanes: impl Arithmetic, number: u16) {
        let (page, offset) = locate(number);
        self.prefetch_local(lanes, number);
        if let Some(nodes) = self.hierarchy.page(page) {
            lanes.prefetch_line((&raw const nodes[offset]).cast());
        }
    }

    /// Requests what says where a small scene's dirty entities are.
    #[inline(always)]
    pub fn prefetch_tables(&self, lanes: impl Arithmetic) {
        lanes.prefetch_item(self.pages.table(), FIRST_PAGE);
        for set in [&self.dirty, &self.moved] {
            lanes.prefetch_item(set.as_words(), 0);
            lanes.prefetch_item(set.as_words(), FIRST_PAGE);
            lanes.prefetch_item(set.as_words(), 2 * FIRST_PAGE - 1);
        }
    }

    /// Lists the memory that the update of the scene's first pages needs.
    #[inline(always)]
    pub fn queue_first_pages(&self, lanes: impl Arithmetic, queue: &mut PrefetchQueue) {
        for index in FIRST_PAGE..FIRST_PAGE + FIRST_PAGES {
            let (Some(Page { locals, matrices, parents, has_parent, .. }), dirty) =
                (self.pages.get(index), self.dirty.word(index))
            else {
                continue;
            };
            lanes.prefetch(parents);
            lanes.prefetch(std::slice::from_ref(has_parent));
            if dirty.count_ones() >= 4 {
                let reach = PAGE - dirty.leading_zeros() as usize;
                queue.add(locals, reach);
                queue.add(matrices, reach);
            } else {
                for offset in ones(dirty) {
                    lanes.prefetch_item(locals, offset);
                    lanes.prefetch_item(matrices, offset);
                }
            }
        }
    }
}
