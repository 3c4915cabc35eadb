//! A small scene is judged sooner than its memory arrives, so the scenes that come next have theirs requested early.

use std::slice;

use super::Scene;
use crate::simd::{Arithmetic, PrefetchQueue, WideKernel};

/// Follows the pointers of many scenes at once. Each new page stalls the CPU, but several stall it no longer than one.
pub(crate) struct Survey<I>(pub I);

impl<'a, I: Iterator<Item = &'a Scene> + Clone> WideKernel for Survey<I> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        for scene in self.0.clone() {
            lanes.prefetch(slice::from_ref(&scene.store));
            lanes.prefetch(slice::from_ref(&scene.land));
            lanes.prefetch(slice::from_ref(&scene.verdicts));
        }
        for scene in self.0.clone() {
            scene.store.prefetch_levels(lanes);
            if let Some(land) = &scene.land {
                land.prefetch(lanes);
            }
        }
        for scene in self.0 {
            scene.store.prefetch_pages(lanes);
        }
    }
}

/// Lists the slots of the next scene, to be requested while this one is judged.
pub(crate) struct Wish<'a>(pub Option<&'a Scene>, pub &'a mut PrefetchQueue);

impl WideKernel for Wish<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self(next, wishes) = self;
        wishes.finish(lanes);
        if let Some(scene) = next {
            scene.store.wish_slots(wishes);
        }
    }
}
