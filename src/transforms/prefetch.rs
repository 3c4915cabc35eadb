//! Requests for memory that will soon be needed.

use super::Transforms;
use crate::protocol::{EntitySet, FIRST_PAGE, PAGE, locate};
use crate::simd::{Arithmetic, PrefetchQueue, ones};

/// A larger scene requests its later pages itself, as it goes.
const FIRST_PAGES: std::ops::Range<usize> = FIRST_PAGE..FIRST_PAGE + 2;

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
        if let Some(nodes) = self.hierarchy.node_pages().get(page) {
            lanes.prefetch_line((&raw const nodes[offset]).cast());
        }
    }

    /// Requests what posing a constrained entity reads and writes.
    #[inline(always)]
    pub fn prefetch_pose(&self, lanes: impl Arithmetic, number: u16) {
        self.prefetch_local(lanes, number);
        lanes.prefetch_item(std::slice::from_ref(&self.poses[number]), 0);
        if let Some(parent) = self.parent(number) {
            lanes.prefetch_item(std::slice::from_ref(self.matrix(parent)), 0);
        }
    }

    /// Requests what writes to all the Transforms of a page read.
    #[inline(always)]
    pub fn prefetch_page_of_transforms(&self, lanes: impl Arithmetic, page: usize) {
        if let (Some(page), Some(nodes)) = (self.pages.get(page), self.hierarchy.node_pages().get(page)) {
            lanes.prefetch(nodes);
            lanes.prefetch(&page.locals);
        }
    }

    /// Requests the tables that lead to a small scene's pages.
    #[inline(always)]
    pub fn prefetch_tables(&self, lanes: impl Arithmetic) {
        lanes.prefetch_item(self.pages.table(), FIRST_PAGE);
        lanes.prefetch_item(self.hierarchy.node_pages().table(), FIRST_PAGE);
        for set in [&self.dirty, &self.moved] {
            lanes.prefetch_lines(set.as_words().as_ptr().cast(), 3);
        }
    }

    /// Lists the memory that the update of the scene's first pages needs. If the scene `awaits_writes`, those are
    /// taken to be like its last.
    #[inline(always)]
    pub fn queue_first_pages(&self, lanes: impl Arithmetic, awaits_writes: bool, queue: &mut PrefetchQueue) {
        lanes.prefetch(self.parents.pages().get(..FIRST_PAGES.len()).unwrap_or(self.parents.pages()));
        for nodes in FIRST_PAGES.filter_map(|index| self.hierarchy.node_pages().get(index)).filter(|_| awaits_writes) {
            queue.add(nodes, PAGE);
        }
        self.for_first_pages(if awaits_writes { &self.moved } else { &self.dirty }, |page, word| {
            request(lanes, &page.locals, word, queue);
            request(lanes, &page.matrices, word, queue);
        });
    }

    /// Requests the first pages' matrices that moved.
    #[inline(always)]
    pub fn prefetch_moved(&self, lanes: impl Arithmetic) {
        self.for_first_pages(&self.moved, |page, word| {
            for offset in ones(word) {
                lanes.prefetch_line((&raw const page.matrices[offset % PAGE]).cast());
            }
        });
    }

    #[inline(always)]
    fn for_first_pages(&self, set: &EntitySet, mut visit: impl FnMut(&super::Page, u64)) {
        for index in FIRST_PAGES {
            if let Some(page) = self.pages.get(index) {
                visit(page, set.word(index));
            }
        }
    }
}

/// A few items are requested at once, and many through the queue.
#[inline(always)]
fn request<T>(lanes: impl Arithmetic, items: &[T], chosen: u64, queue: &mut PrefetchQueue) {
    if chosen.count_ones() >= 4 {
        queue.add(items, PAGE - chosen.leading_zeros() as usize);
    } else {
        ones(chosen).for_each(|offset| lanes.prefetch_item(items, offset));
    }
}
