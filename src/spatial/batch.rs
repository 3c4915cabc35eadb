use crate::jobs::Jobs;

/// Fewer rays than this are cast sooner than another thread wakes.
const MIN_RUN: usize = 128;

/// Overwrites `hits` with what `cast` gives for each ray, in parallel.
pub(crate) fn cast_batch<R: Sync, H: Copy + Send>(
    jobs: &Jobs,
    rays: &[R],
    hits: &mut Vec<Option<H>>,
    cast: &(impl Fn(&R) -> Option<H> + Sync),
) {
    hits.resize(rays.len(), None);
    split(jobs, rays, hits, cast);
}

fn split<R: Sync, H: Send>(jobs: &Jobs, rays: &[R], hits: &mut [H], cast: &(impl Fn(&R) -> H + Sync)) {
    if rays.len() < 2 * MIN_RUN || jobs.threads() == 1 {
        return rays.iter().zip(hits).for_each(|(ray, hit)| *hit = cast(ray));
    }
    let ((low, high), (low_hits, high_hits)) = (rays.split_at(rays.len() / 2), hits.split_at_mut(rays.len() / 2));
    jobs.join(|| split(jobs, low, low_hits, cast), || split(jobs, high, high_hits, cast));
}
