use super::Jobs;
use crate::profile::zone;

/// Enough shares to even out unequal items, and few enough that forking costs little beside tiny ones.
const SHARES_PER_THREAD: usize = 32;

/// One job's part of some chosen items of a slice.
pub(crate) struct Share<'a, T> {
    /// Into the whole slice, and sorted.
    pub indices: &'a [u32],
    items: &'a mut [T],
    /// The index of the first of `items`.
    first: u32,
}

impl<T: Send> Share<'_, T> {
    /// Has `work` do the items at `indices`: in parallel with `jobs`, and otherwise as one share.
    pub fn out(items: &mut [T], indices: &[u32], jobs: Option<&Jobs>, work: &(impl Fn(Share<T>) + Sync)) {
        let whole = Share { indices, items, first: 0 };
        match jobs.filter(|jobs| jobs.threads() > 1) {
            _ if indices.is_empty() => {}
            Some(jobs) => whole.split(indices.len().div_ceil(SHARES_PER_THREAD * jobs.threads()), jobs, work),
            None => work(whole),
        }
    }

    pub fn slot(&self, index: u32) -> &T {
        &self.items[(index - self.first) as usize]
    }

    pub fn slot_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[(index - self.first) as usize]
    }

    fn split(self, most: usize, jobs: &Jobs, work: &(impl Fn(Share<T>) + Sync)) {
        if self.indices.len() <= most {
            zone!("job: scenes");
            return work(self);
        }
        let (low, high) = self.indices.split_at(self.indices.len() / 2);
        let (low_items, high_items) = self.items.split_at_mut((high[0] - self.first) as usize);
        jobs.join(
            || Share { indices: low, items: low_items, first: self.first }.split(most, jobs, work),
            || Share { indices: high, items: high_items, first: high[0] }.split(most, jobs, work),
        );
    }
}
