//! A small scene is done sooner than its memory arrives, so the scenes that come next have theirs requested early.

use std::mem::offset_of;

use super::Scene;
use crate::protocol::FIRST_PAGE;
use crate::simd::{Arithmetic, CACHE_LINE, PrefetchQueue, WideKernel};

/// Follows one more pointer in each of the scenes that come next. Each is read only after it has had time to arrive.
pub(crate) struct Prefetch<'a> {
    /// The nearest first.
    pub scenes: [Option<&'a Scene>; 3],
    pub purpose: Purpose<'a>,
}

/// What will be done with the scenes.
pub(crate) enum Purpose<'a> {
    Edit,
    /// The step spreads the queue's requests over its loops. Clients also edit scenes, and collect from them.
    Step {
        queue: &'a mut PrefetchQueue,
        has_clients: bool,
    },
    ReadChanges,
}

impl WideKernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { scenes: [next, second, third], purpose } = self;
        let is_edited = matches!(purpose, Purpose::Edit | Purpose::Step { has_clients: true, .. });
        if let Some(scene) = third {
            // A step reads the fields up to the systems that few scenes have. A client's calls read nearly all.
            let bytes = if is_edited { size_of::<Scene>() } else { offset_of!(Scene, systems.tweens) };
            lanes.prefetch_lines(std::ptr::from_ref(scene).cast(), bytes / CACHE_LINE + 2);
        }
        if let Some(scene) = second {
            scene.transforms.prefetch_tables(lanes);
            if is_edited {
                scene.state.prefetch_edits(lanes);
            }
            if !matches!(purpose, Purpose::Edit) {
                let flags = scene.systems.bounds.pages().get(FIRST_PAGE..).unwrap_or_default();
                lanes.prefetch(flags.get(..2).unwrap_or(flags));
            }
            if let (Some(land), Purpose::Step { .. }) = (&scene.land, &purpose) {
                land.prefetch(lanes);
                scene.systems.shapes.prefetch_handles(lanes, FIRST_PAGE);
                scene.systems.shapes.prefetch_hulls(lanes);
                scene.systems.prefetch_motion(lanes);
            }
        }
        match (next, purpose) {
            (next, Purpose::Step { queue, has_clients }) => {
                queue.finish(lanes);
                if let Some(scene) = next {
                    scene.transforms.queue_first_pages(lanes, has_clients, queue);
                }
            }
            (Some(scene), Purpose::ReadChanges) => scene.transforms.prefetch_moved(lanes),
            _ => {}
        }
    }
}
