use crate::scene::{Changes, Prefetcher, Scene};

/// Your own side of one scene's frame, for [`World::step_with`](crate::World::step_with).
///
/// It writes before the scene is stepped, and the other methods are called afterwards. Other scenes run in parallel.
pub trait SceneClient: Send {
    /// Whether [`write`](Self::write) has anything to do. If not, an idle scene is not woken. A step may ask twice.
    fn has_writes(&self) -> bool {
        true
    }

    /// Names the memory that the other methods will use, which is then fetched while an earlier scene is stepped.
    /// It changes no result, and pays in a world of many small scenes.
    fn prefetch(&self, _memory: &mut Prefetcher) {}

    /// Applies the scene's CRDT bytes, or changes its entities.
    fn write(&mut self, _scene: &mut Scene) {}

    /// Where to append what [`World::collect`](crate::World::collect) would. With `None`, nothing is collected.
    fn replies(&mut self) -> Option<&mut Vec<u8>> {
        None
    }

    /// Reads what the step changed. It is not called if nothing did.
    fn read(&mut self, _changes: Changes) {}
}

/// The type of an empty list of clients.
pub(super) enum NoClient {}

impl SceneClient for NoClient {}
