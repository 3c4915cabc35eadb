//! A small scene is done sooner than its memory arrives, so the scenes that come next have theirs requested early.

use super::Scene;
use crate::protocol::{Entity, locate};
use crate::simd::{Arithmetic, PrefetchQueue, WideKernel};

/// Follows one more pointer in each of the scenes that come next. Each is read only after it has had time to arrive.
pub(crate) struct Prefetch<'a> {
    /// The nearest first.
    pub scenes: [Option<&'a Scene>; 3],
    pub purpose: Purpose<'a>,
}

/// What will be done with the scenes.
pub(crate) enum Purpose<'a> {
    Edit,
    /// The step spreads the queue's requests over its loops.
    Step(&'a mut PrefetchQueue),
    ReadChanges,
}

impl WideKernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { scenes: [next, second, third], purpose } = self;
        if let Some(scene) = third {
            let end = (&raw const scene.systems.tweens).addr();
            lanes.prefetch_lines(std::ptr::from_ref(scene).cast(), (end - std::ptr::from_ref(scene).addr()) / 64 + 2);
            if let Purpose::Edit = purpose {
                lanes.prefetch_lines((&raw const scene.state).cast(), 3);
            }
        }
        if let Some(scene) = second {
            scene.transforms.prefetch_tables(lanes);
            if let Purpose::Edit = purpose {
                scene.state.prefetch_edits(lanes);
            } else {
                let flags = scene.systems.bounds.pages().get(locate(Entity::FIRST_NUMBER).0..).unwrap_or_default();
                lanes.prefetch(flags.get(..2).unwrap_or(flags));
            }
            if let (Some(land), Purpose::Step(_)) = (&scene.land, &purpose) {
                land.prefetch(lanes);
            }
        }
        match (next, purpose) {
            (next, Purpose::Step(queue)) => {
                queue.finish(lanes);
                if let Some(scene) = next {
                    scene.transforms.queue_dirty(lanes, queue);
                }
            }
            (Some(scene), Purpose::ReadChanges) => scene.transforms.prefetch_moved(lanes),
            _ => {}
        }
    }
}
