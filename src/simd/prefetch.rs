use super::{Arithmetic, CACHE_LINE};

const CAPACITY: usize = 512;
/// `add` writes this many lines at a time, so that its loop vectorises. The next call overwrites the excess.
const STEP: usize = 16;

/// A queue of cache lines to prefetch, a few at a time between other work.
///
/// Prefetching them all at once takes twice as long, because the CPU drops the requests that it has no room to track.
pub(crate) struct PrefetchQueue {
    lines: [usize; CAPACITY + STEP],
    len: usize,
    requested: usize,
}

impl PrefetchQueue {
    pub const EMPTY: Self = Self { lines: [0; CAPACITY + STEP], len: 0, requested: 0 };

    /// Queues the lines of up to `max_items` items. Lines beyond the queue's capacity are dropped.
    #[inline(always)]
    pub fn add<T>(&mut self, items: &[T], max_items: usize) {
        if items.is_empty() {
            return;
        }
        let span = items[..items.len().min(max_items)].as_ptr_range();
        let mut line = span.start.addr() / CACHE_LINE * CACHE_LINE;
        let end = (self.len + (span.end.addr() - line).div_ceil(CACHE_LINE)).min(CAPACITY);
        for first in (self.len..end).step_by(STEP) {
            for (offset, queued) in self.lines[first..first + STEP].iter_mut().enumerate() {
                *queued = line + offset * CACHE_LINE;
            }
            line += STEP * CACHE_LINE;
        }
        self.len = end;
    }

    /// Prefetches the next `count` lines, up to 16. At the end of the queue this may include a few stale lines.
    #[inline(always)]
    pub fn request(&mut self, lanes: impl Arithmetic, count: usize) {
        if self.requested < self.len {
            for &line in &self.lines[self.requested..][..count] {
                lanes.prefetch_line(std::ptr::without_provenance(line));
            }
            self.requested += count;
        }
    }

    /// Prefetches the remaining lines, and empties the queue.
    #[inline(always)]
    pub fn finish(&mut self, lanes: impl Arithmetic) {
        while self.requested < self.len {
            self.request(lanes, 4);
        }
        (self.len, self.requested) = (0, 0);
    }
}
