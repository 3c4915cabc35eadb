use super::Jobs;
use crate::profile::zone;

/// This many chunks balance items of unequal cost, and still keep the cost of forking low.
const CHUNKS_PER_THREAD: usize = 32;

/// The part of a sparse parallel loop that one job runs: some indices, and mutable access to their items.
pub(crate) struct Chunk<'a, T> {
    /// Sorted indices into the whole slice.
    pub indices: &'a [u32],
    items: &'a mut [T],
    /// The index of `items[0]` in the whole slice.
    first: u32,
}

impl<T: Send> Chunk<'_, T> {
    /// Splits the sorted `indices` into chunks, and calls `work` on each in parallel. Without `jobs` there is one
    /// chunk.
    pub fn for_each(items: &mut [T], indices: &[u32], jobs: Option<&Jobs>, work: &(impl Fn(Chunk<T>) + Sync)) {
        let whole = Chunk { indices, items, first: 0 };
        match jobs.filter(|jobs| jobs.threads() > 1) {
            _ if indices.is_empty() => {}
            Some(jobs) => whole.split(indices.len().div_ceil(CHUNKS_PER_THREAD * jobs.threads()), jobs, work),
            None => work(whole),
        }
    }

    pub fn slot(&self, index: u32) -> &T {
        &self.items[(index - self.first) as usize]
    }

    pub fn slot_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[(index - self.first) as usize]
    }

    fn split(self, max_len: usize, jobs: &Jobs, work: &(impl Fn(Chunk<T>) + Sync)) {
        if self.indices.len() <= max_len {
            zone!("job: scenes");
            return work(self);
        }
        let (low, high) = self.indices.split_at(self.indices.len() / 2);
        let (low_items, high_items) = self.items.split_at_mut((high[0] - self.first) as usize);
        jobs.join(
            || Chunk { indices: low, items: low_items, first: self.first }.split(max_len, jobs, work),
            || Chunk { indices: high, items: high_items, first: high[0] }.split(max_len, jobs, work),
        );
    }
}
