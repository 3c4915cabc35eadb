use super::{Arithmetic, CACHE_LINE};

const ROOM: usize = 512;
/// Lines are listed this many at a time, and those beyond the last are overwritten by the next.
const STEP: usize = 16;

/// Cache lines that will soon be needed, to be requested a few at a time between other work.
///
/// Requested all at once they take twice as long to come, since the CPU drops what it has no room to track.
pub(crate) struct Wishlist {
    lines: [usize; ROOM + STEP],
    listed: usize,
    requested: usize,
}

impl Wishlist {
    pub const EMPTY: Self = Self { lines: [0; ROOM + STEP], listed: 0, requested: 0 };

    /// Lists the first `most` items, as far as there is room.
    #[inline(always)]
    pub fn add<T>(&mut self, items: &[T], most: usize) {
        if items.is_empty() {
            return;
        }
        let span = items[..items.len().min(most)].as_ptr_range();
        let mut line = span.start.addr() / CACHE_LINE * CACHE_LINE;
        let end = (self.listed + (span.end.addr() - line).div_ceil(CACHE_LINE)).min(ROOM);
        for first in (self.listed..end).step_by(STEP) {
            for (offset, listed) in self.lines[first..first + STEP].iter_mut().enumerate() {
                *listed = line + offset * CACHE_LINE;
            }
            line += STEP * CACHE_LINE;
        }
        self.listed = end;
    }

    /// Requests the next `count` lines, which is at most 16. A few stale ones may come with the last.
    #[inline(always)]
    pub fn request(&mut self, lanes: impl Arithmetic, count: usize) {
        if self.requested < self.listed {
            for &line in &self.lines[self.requested..][..count] {
                lanes.prefetch_line(std::ptr::without_provenance(line));
            }
            self.requested += count;
        }
    }

    /// Requests what is left, and empties the list.
    #[inline(always)]
    pub fn finish(&mut self, lanes: impl Arithmetic) {
        while self.requested < self.listed {
            self.request(lanes, 4);
        }
        (self.listed, self.requested) = (0, 0);
    }
}
