//! Requests for memory that will soon be needed.

use super::{Run, Transforms};
use crate::protocol::{FIRST_PAGE, PAGE, locate};
use crate::simd::{Arithmetic, PrefetchQueue, Simd, ones};

/// A scene with up to this many entity numbers is requested whole before its turn.
pub(crate) const SMALL_SCENE: usize = 16 * PAGE;
/// A larger one requests all but this many pages itself, as it goes.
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
        self.pages.prefetch_table(lanes);
        self.hierarchy.node_pages().prefetch_table(lanes);
        self.dirty.prefetch(lanes);
        self.moved.prefetch(lanes);
        if !self.constrained.is_empty() {
            self.constrained.prefetch(lanes);
            self.awaiting_pose.prefetch(lanes);
            self.poses.prefetch(lanes);
        }
    }

    /// Each of the first pages that the next step is expected to change, and its entities that are. They are those
    /// that are dirty, and those that moved in the last step.
    #[inline(always)]
    pub fn expected_changes(&self) -> impl Iterator<Item = Run> {
        let pages = self.pages.len().saturating_sub(FIRST_PAGE);
        let pages = FIRST_PAGE..FIRST_PAGE + if pages <= SMALL_SCENE / PAGE { pages } else { FIRST_PAGES };
        pages.map(|index| (index, self.dirty.word(index) | self.moved.word(index))).filter(|&(_, word)| word != 0)
    }

    /// Queues what writes to a page's `chosen` Transforms read.
    #[inline(always)]
    pub fn queue_locals(
        &self,
        lanes: impl Arithmetic,
        (index, chosen): Run,
        has_writes: bool,
        queue: &mut PrefetchQueue,
    ) {
        if let Some(nodes) = self.hierarchy.node_pages().get(index).filter(|_| has_writes) {
            queue.add_chosen(lanes, nodes, chosen);
        }
        if let Some(page) = self.pages.get(index) {
            queue.add_chosen(lanes, &page.locals, chosen);
        }
    }

    /// Queues the rest of what the update of the first pages needs.
    #[inline(always)]
    pub fn queue_matrices(&self, lanes: impl Arithmetic, queue: &mut PrefetchQueue) {
        queue.add(self.parents.pages(), SMALL_SCENE / PAGE);
        for (index, chosen) in self.expected_changes() {
            if let Some(page) = self.pages.get(index) {
                queue.add_chosen(lanes, &page.matrices, chosen);
            }
        }
    }

    /// Whoever reads the first matrix of a page in a large scene is most likely reading them all in order.
    #[inline(always)]
    pub fn read_ahead(&self, simd: Simd, number: u16) {
        if let (page, 0) = locate(number)
            && self.count > SMALL_SCENE
        {
            self.prefetch_matrices(simd, page + 1);
        }
    }

    #[inline(never)]
    fn prefetch_matrices(&self, simd: Simd, page: usize) {
        self.pages.get(page).into_iter().for_each(|page| simd.prefetch(&page.matrices));
    }

    /// Requests the first pages' matrices that moved.
    #[inline(always)]
    pub fn prefetch_moved(&self, lanes: impl Arithmetic) {
        for index in FIRST_PAGE..FIRST_PAGE + FIRST_PAGES {
            let Some(page) = self.pages.get(index) else { continue };
            for offset in ones(self.moved.word(index)) {
                lanes.prefetch_line((&raw const page.matrices[offset % PAGE]).cast());
            }
        }
    }
}
