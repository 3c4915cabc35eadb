//! A small scene is judged sooner than its memory arrives, so the scenes that come next have theirs requested early.

use std::slice;

use super::Scene;
use crate::simd::{Arithmetic, PrefetchQueue, WideKernel};

/// Follows one more pointer in each of the scenes that come next. Each is read only after it has had time to arrive.
pub(crate) struct Prefetch<'a> {
    /// The nearest first.
    pub scenes: [Option<&'a Scene>; 3],
    pub queue: &'a mut PrefetchQueue,
}

impl WideKernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { scenes: [next, second, third], queue } = self;
        queue.finish(lanes);
        if let Some(scene) = third {
            lanes.prefetch(slice::from_ref(&scene.feed));
            lanes.prefetch(slice::from_ref(&scene.land));
            lanes.prefetch(slice::from_ref(&scene.transforms));
            lanes.prefetch(slice::from_ref(&scene.systems.bounds));
            lanes.prefetch(slice::from_ref(&scene.systems.constraints));
        }
        if let Some(scene) = second {
            scene.transforms.prefetch_tables(lanes);
            lanes.prefetch(scene.systems.bounds.pages().get(8..).filter(|pages| pages.len() <= 8).unwrap_or_default());
            if let Some(land) = &scene.land {
                land.prefetch(lanes);
            }
        }
        if let Some(scene) = next {
            scene.transforms.queue_first_pages(lanes, queue);
        }
    }
}
