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
        Self::for_each_with(items, indices, (&mut [], |()| 0), jobs, &|chunk, _| work(chunk));
    }

    /// The same, but each chunk also gets its part of a second list, which is sorted by the index that `index_of` gives.
    pub fn for_each_with<U: Send>(
        items: &mut [T],
        indices: &[u32],
        (extras, index_of): (&mut [U], fn(&U) -> u32),
        jobs: Option<&Jobs>,
        work: &(impl Fn(Chunk<T>, &mut [U]) + Sync),
    ) {
        let whole = Chunk { indices, items, first: 0 };
        match jobs.filter(|jobs| jobs.threads() > 1) {
            _ if indices.is_empty() => {}
            Some(jobs) => {
                let max_len = indices.len().div_ceil(CHUNKS_PER_THREAD * jobs.threads());
                whole.split((extras, index_of), max_len, jobs, work);
            }
            None => work(whole, extras),
        }
    }

    pub fn slot(&self, index: u32) -> &T {
        &self.items[(index - self.first) as usize]
    }

    pub fn slot_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[(index - self.first) as usize]
    }

    fn split<U: Send>(
        self,
        (extras, index_of): (&mut [U], fn(&U) -> u32),
        max_len: usize,
        jobs: &Jobs,
        work: &(impl Fn(Chunk<T>, &mut [U]) + Sync),
    ) {
        if self.indices.len() <= max_len {
            zone!("job: scenes");
            return work(self, extras);
        }
        let (low, high) = self.indices.split_at(self.indices.len() / 2);
        let (low_items, high_items) = self.items.split_at_mut((high[0] - self.first) as usize);
        let (low_extras, high_extras) = extras.split_at_mut(extras.partition_point(|it| index_of(it) < high[0]));
        let low = Chunk { indices: low, items: low_items, first: self.first };
        let high = Chunk { indices: high, items: high_items, first: high[0] };
        jobs.join(
            || low.split((low_extras, index_of), max_len, jobs, work),
            || high.split((high_extras, index_of), max_len, jobs, work),
        );
    }
}
