use crate::scene::{Changes, Scene};

/// Your own side of one scene's frame, for [`World::step_with`](crate::World::step_with).
///
/// It writes before the scene is stepped, and the other methods are called afterwards. Other scenes run in parallel.
pub trait SceneClient: Send {
    /// Whether [`write`](Self::write) has anything to do. If not, an idle scene is not woken.
    fn has_writes(&self) -> bool {
        true
    }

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
