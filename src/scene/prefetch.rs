//! A small scene is done sooner than its memory arrives, so the scenes that come next have theirs requested early.

use std::mem::offset_of;

use super::Scene;
use crate::protocol::{FIRST_PAGE, PAGE};
use crate::simd::{Arithmetic, CACHE_LINE, PrefetchQueue, WideKernel};
use crate::transforms::SMALL_SCENE;

/// The processor's own prefetcher takes over after this much of an array.
const MAX_INPUT_BYTES: usize = 16 << 10;

/// Takes the memory that a [`SceneClient`](crate::world::SceneClient) is about to use, to fetch it into the cache.
#[derive(Debug)]
pub struct Prefetcher<'a> {
    scene: &'a Scene,
    queue: &'a mut PrefetchQueue,
}

impl Prefetcher<'_> {
    /// Something that will be read from its start, such as CRDT bytes or a list of Transforms.
    #[inline]
    pub fn input<T>(&mut self, items: &[T]) {
        self.queue.add(items, MAX_INPUT_BYTES / size_of::<T>().max(1));
    }

    /// An array by entity, such as [`copy_matrices`](super::Changes::copy_matrices) fills. It is fetched where many
    /// entities are expected to move.
    #[inline]
    pub fn by_entity<T>(&mut self, items: &[T]) {
        for (page, chosen) in self.scene.transforms.expected_changes() {
            self.queue.add_if_dense(items.get((page - FIRST_PAGE) * PAGE..).unwrap_or_default(), chosen);
        }
    }
}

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
        /// Whether the nearest scene's client has writes, and whether it has those or is awake.
        has_writes: bool,
        is_stepped: bool,
    },
    ReadChanges,
}

impl Scene {
    pub(crate) fn prefetcher<'a>(&'a self, queue: &'a mut PrefetchQueue) -> Prefetcher<'a> {
        Prefetcher { scene: self, queue }
    }
}

impl WideKernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Arithmetic>(self, lanes: L) {
        let Self { scenes: [next, second, third], mut purpose } = self;
        let is_edited = matches!(purpose, Purpose::Edit | Purpose::Step { has_clients: true, .. });
        if let Purpose::Step { queue, .. } = &mut purpose {
            queue.finish(lanes);
        }
        if let Some(scene) = third {
            // A step reads the fields up to the systems that few scenes have. A client's calls read nearly all.
            let bytes = if is_edited { size_of::<Scene>() } else { offset_of!(Scene, systems.models) };
            lanes.prefetch_lines(std::ptr::from_ref(scene).cast(), bytes / CACHE_LINE + 2);
        }
        if let Some(scene) = second {
            scene.transforms.prefetch_tables(lanes);
            if is_edited {
                scene.state.prefetch_edits(lanes);
            }
            if !matches!(purpose, Purpose::Edit) {
                let flags = scene.systems.bounds.pages().get(FIRST_PAGE..).unwrap_or_default();
                lanes.prefetch(flags.get(..SMALL_SCENE / PAGE).unwrap_or(flags));
            }
            if let (Some(land), Purpose::Step { .. }) = (&scene.land, &purpose) {
                land.prefetch(lanes);
                scene.systems.prefetch_motion(lanes);
            }
        }
        match (next, purpose) {
            (Some(scene), Purpose::Step { queue, has_writes, is_stepped: true, .. }) => {
                scene.systems.prefetch_motion_tables(lanes);
                for run in scene.transforms.expected_changes() {
                    if has_writes {
                        scene.state.queue_records(lanes, run, queue);
                    }
                    scene.transforms.queue_locals(lanes, run, has_writes, queue);
                }
                scene.transforms.queue_matrices(lanes, queue);
                scene.systems.shapes.queue_outlines(queue);
            }
            (Some(scene), Purpose::ReadChanges) => scene.transforms.prefetch_moved(lanes),
            _ => {}
        }
    }
}
