use super::{Arithmetic, CACHE_LINE, Simd, WideKernel, ones};

impl Simd {
    /// [`Arithmetic::prefetch`], from outside a kernel.
    #[inline]
    pub(crate) fn prefetch<T>(self, items: &[T]) {
        struct Prefetch<'a, T>(&'a [T]);

        impl<T> WideKernel for Prefetch<'_, T> {
            type Output = ();

            #[inline(always)]
            fn run<L: Arithmetic>(self, lanes: L) {
                lanes.prefetch(self.0);
            }
        }
        self.run_wide(Prefetch(items));
    }
}

/// Each entry stands for this many cache lines in a row.
const LINES: usize = 4;
const CAPACITY: usize = 512;

/// A queue of cache lines to prefetch, a few at a time between other work.
///
/// Prefetching them all at once takes twice as long, because the CPU drops the requests that it has no room to track.
#[derive(Debug)]
pub(crate) struct PrefetchQueue {
    starts: [usize; CAPACITY],
    len: usize,
    requested: usize,
}

impl PrefetchQueue {
    pub const EMPTY: Self = Self { starts: [0; CAPACITY], len: 0, requested: 0 };

    /// Queues the lines of up to `max_items` items. Lines beyond the queue's capacity are dropped.
    #[inline(always)]
    pub fn add<T>(&mut self, items: &[T], max_items: usize) {
        let (start, bytes) = (items.as_ptr().addr(), size_of_val(&items[..items.len().min(max_items)]));
        let Some(last) = bytes.checked_sub(1).map(|last| start + last) else { return };
        let count = (last / CACHE_LINE - start / CACHE_LINE) / LINES + 1;
        // The last entry overlaps the one before it, so that no line beyond the items is fetched.
        let last_start = last.saturating_sub((LINES - 1) * CACHE_LINE).max(start);
        let end = (self.len + count).min(CAPACITY);
        for (entry, queued) in self.starts[self.len..end].iter_mut().enumerate() {
            *queued = (start + entry * LINES * CACHE_LINE).min(last_start);
        }
        self.len = end;
    }

    /// Queues the items up to the last that has a bit in `chosen`, unless few have. It says whether it did.
    #[inline(always)]
    pub fn add_if_dense<T>(&mut self, items: &[T], chosen: u64) -> bool {
        let reach = (u64::BITS - chosen.leading_zeros()) as usize;
        let is_dense = chosen.count_ones() as usize * LINES * CACHE_LINE >= reach * size_of::<T>();
        if is_dense {
            self.add(items, reach);
        }
        is_dense
    }

    /// The same, but a few items are prefetched at once.
    #[inline(always)]
    pub fn add_chosen<T>(&mut self, lanes: impl Arithmetic, items: &[T], chosen: u64) {
        if !self.add_if_dense(items, chosen) {
            ones(chosen).for_each(|index| lanes.prefetch_item(items, index));
        }
    }

    /// Prefetches about this many more lines.
    #[inline(always)]
    pub fn request(&mut self, lanes: impl Arithmetic, lines: usize) {
        let end = self.len.min(self.requested + lines / LINES);
        while self.requested < end {
            lanes.prefetch_lines(std::ptr::without_provenance(self.starts[self.requested % CAPACITY]), LINES);
            self.requested += 1;
        }
    }

    /// Prefetches the remaining lines, and empties the queue.
    #[inline(always)]
    pub fn finish(&mut self, lanes: impl Arithmetic) {
        self.request(lanes, CAPACITY * LINES);
        (self.len, self.requested) = (0, 0);
    }
}
