//! Divides a list among threads by the cost of its items, since a few scenes may have most of a world's entities.

use super::Jobs;
use crate::profile::zone;

/// This many chunks even out wrong guesses at the cost, and still keep the cost of forking low.
const CHUNKS_PER_THREAD: usize = 32;

/// A list that jobs can work on in parts.
pub(crate) trait Divisible: Send + Sized {
    /// About what each item costs.
    fn costs(&self) -> impl ExactSizeIterator<Item = usize>;

    fn split_at(self, index: usize) -> [Self; 2];

    /// Calls `work` on parts of about equal cost, in parallel. Without `jobs` there is one part.
    fn share(self, jobs: Option<&Jobs>, work: &(impl Fn(Self) + Sync)) {
        match jobs.filter(|jobs| jobs.threads() > 1) {
            _ if self.costs().len() == 0 => {}
            Some(jobs) => {
                let cost = self.costs().sum::<usize>();
                split(self, cost, cost.div_ceil(CHUNKS_PER_THREAD * jobs.threads()), jobs, work);
            }
            None => work(self),
        }
    }
}

fn split<D: Divisible>(list: D, cost: usize, max_cost: usize, jobs: &Jobs, work: &(impl Fn(D) + Sync)) {
    let len = list.costs().len();
    if cost <= max_cost || len == 1 {
        zone!("job: scenes");
        return work(list);
    }
    let (mut low_len, mut low_cost) = (0, 0);
    for item in list.costs().take(len - 1) {
        if low_len > 0 && 2 * low_cost + item > cost {
            break;
        }
        (low_len, low_cost) = (low_len + 1, low_cost + item);
    }
    let [low, high] = list.split_at(low_len);
    jobs.join(|| split(low, low_cost, max_cost, jobs, work), || split(high, cost - low_cost, max_cost, jobs, work));
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    impl Divisible for &[usize] {
        fn costs(&self) -> impl ExactSizeIterator<Item = usize> {
            self.iter().copied()
        }

        fn split_at(self, index: usize) -> [Self; 2] {
            [&self[..index], &self[index..]]
        }
    }

    #[test]
    fn costly_neighbours_go_to_different_jobs() {
        let costs = [vec![1; 300], vec![50_000; 15], vec![25; 10_000]].concat();
        let (jobs, parts) = (Jobs::with_threads(2.try_into().unwrap()).unwrap(), Mutex::new(Vec::new()));
        costs[..].share(Some(&jobs), &|part| parts.lock().unwrap().push(part));
        let mut parts = parts.into_inner().unwrap();
        parts.sort_by_key(|part| part.as_ptr());
        assert_eq!(parts.concat(), costs);
        assert!(parts.iter().all(|part| part.len() == 1 || part.iter().sum::<usize>() <= 1_000_300 / 64 + 1));
        assert!(parts.len() < 128, "{}", parts.len());
    }
}
