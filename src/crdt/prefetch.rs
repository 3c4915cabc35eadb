//! Requests for memory that will soon be needed.

use super::CrdtState;
use crate::protocol::FIRST_PAGE;
use crate::simd::{Arithmetic, PrefetchQueue};

impl CrdtState {
    /// Requests the tables that edits and messages to a small scene read.
    #[inline(always)]
    pub fn prefetch_edits(&self, lanes: impl Arithmetic) {
        lanes.prefetch_item(&self.transform_edits.0, FIRST_PAGE);
        self.records.pages().prefetch_table(lanes);
        lanes.prefetch_line(self.column_indices.as_ptr().cast());
    }

    /// Queues what messages to a page's `chosen` Transforms read.
    #[inline(always)]
    pub fn queue_records(&self, lanes: impl Arithmetic, (page, chosen): (usize, u64), queue: &mut PrefetchQueue) {
        if let Some(records) = self.records.page(page) {
            queue.add_chosen(lanes, records, chosen);
        }
    }

    /// Requests what a message to the entity's Transform reads.
    #[inline(always)]
    pub fn prefetch_record(&self, lanes: impl Arithmetic, number: u16) {
        lanes.prefetch_line(std::ptr::from_ref(&self.records[number]).cast());
    }

    /// Requests what messages to all of a page's entities read, in these columns.
    #[inline(always)]
    pub fn prefetch_page(&self, lanes: impl Arithmetic, page: usize, columns: impl Iterator<Item = usize>) {
        self.records.page(page).into_iter().for_each(|records| lanes.prefetch(records));
        columns.for_each(|column| self.columns[column].prefetch_page(lanes, page));
    }
}
