//! The memory that an update starts with: the first group of the first levels, which is all of a small scene.

use super::group::GROUP;
use super::level::Level;
use super::{LEVELS_KEPT, Store};
use crate::simd::{Arithmetic, PrefetchQueue};

/// With fewer changes than one slot in this many, most of the slots' memory will not be needed.
const SLOTS_PER_CHANGE: usize = 16;

impl Store {
    #[inline(always)]
    pub fn prefetch_levels(&self, lanes: impl Arithmetic) {
        lanes.prefetch(self.first_levels());
    }

    /// A line of each column, which brings its page's address.
    #[inline(always)]
    pub fn prefetch_pages(&self, lanes: impl Arithmetic) {
        for level in self.first_levels() {
            lanes.prefetch_line(level.groups.as_ptr().cast());
            lanes.prefetch_line(level.locals.as_ptr().cast());
            lanes.prefetch_line(level.matrices.as_ptr().cast());
        }
    }

    #[inline(always)]
    pub fn wish_slots(&self, wishes: &mut PrefetchQueue) {
        let mut is_busy = false;
        for level in self.first_levels() {
            wishes.add(&level.groups, 1);
            is_busy |= level.changes() * SLOTS_PER_CHANGE >= level.slots();
            if is_busy {
                wishes.add(&level.locals, GROUP);
                wishes.add(&level.matrices, GROUP);
                wishes.add(&level.boxes, GROUP);
            }
        }
    }

    #[inline(always)]
    fn first_levels(&self) -> &[Level] {
        &self.levels[..if self.changed_levels.is_empty() { 0 } else { self.levels.len().min(LEVELS_KEPT) }]
    }
}
