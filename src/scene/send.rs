//! All that the host tells a scene: what the embedder sends, what the systems report, and the players.

use super::edit::Checked;
use super::{ChangeKinds, EditError, Scene};
use crate::crdt::{Admission, CostEstimate, Outbox};
use crate::players::{Players, REMOTE_NUMBERS};
use crate::protocol::components::Component;
use crate::protocol::{ComponentId, Entity};

/// Writes toward the scene's code. Each changes the scene's state at once, and goes out in the next
/// [`World::collect`](crate::World::collect) with a timestamp that wins over all that the scene has sent by then.
///
/// They work on the root, the players and the camera too, except for what [`Players`] tells scenes.
impl Scene {
    /// Sets a component, and tells the scene's code.
    pub fn send<C: Component>(&mut self, entity: Entity, value: &C) -> Result<(), EditError> {
        self.send_component(entity, C::ID, Some(&value.to_data()))
    }

    /// Deletes a component, and tells the scene's code.
    pub fn send_delete<C: Component>(&mut self, entity: Entity) -> Result<(), EditError> {
        self.send_component(entity, C::ID, None)
    }

    /// Adds a value to a grow-only set, and tells the scene's code. A set keeps its newest 100 values.
    pub fn send_append<C: Component>(&mut self, entity: Entity, value: &C) -> Result<(), EditError> {
        self.send_append_component(entity, C::ID, &value.to_data())
    }

    /// [`send`](Self::send) from the wire form, or [`send_delete`](Self::send_delete) with `None`.
    pub fn send_component(&mut self, entity: Entity, id: ComponentId, data: Option<&[u8]>) -> Result<(), EditError> {
        let (checked, estimate) = self.check_edit(entity, id, data)?;
        self.open_for_sending(entity, id, estimate)?;
        match checked {
            Checked::Transform(transform) => {
                self.state.send_transform(entity.number());
                self.write_transform(entity, transform.as_ref());
            }
            Checked::Other(value) => {
                self.state.send(entity.number(), id, data);
                self.write_component(entity, id, value.as_ref());
            }
        }
        Ok(())
    }

    /// [`send_append`](Self::send_append) from the wire form.
    pub fn send_append_component(&mut self, entity: Entity, id: ComponentId, data: &[u8]) -> Result<(), EditError> {
        let mut estimate = CostEstimate::default();
        self.state.estimate(&mut estimate, entity.number(), id, data)?;
        self.open_for_sending(entity, id, estimate)?;
        self.state.send_append(entity.number(), id, data);
        self.feed.mark(entity.number(), ChangeKinds::COMPONENT);
        Ok(())
    }

    fn open_for_sending(&mut self, entity: Entity, id: ComponentId, estimate: CostEstimate) -> Result<(), EditError> {
        if !entity.is_host() {
            self.open_for_editing(entity)?;
        } else if id.is_host_data() {
            return Err(EditError::PlayerData(entity, id));
        } else if !(self.admit_host_entity(entity) || is_remote_player(entity) && self.admit(entity)) {
            return Err(EditError::Deleted(entity));
        }
        self.state.accept(estimate);
        Ok(())
    }
}

/// A number's next player can be written to before the scene has collected their arrival.
fn is_remote_player(entity: Entity) -> bool {
    REMOTE_NUMBERS.contains(&entity.number())
}

impl Scene {
    /// The batch that the scene is collecting, for the host's own components. They are not in the change feed.
    pub(crate) fn outbox<'a>(&'a mut self, out: &'a mut Vec<u8>) -> Outbox<'a> {
        Outbox { state: &mut self.state, out }
    }

    /// Appends what is new since the scene last collected.
    #[inline]
    pub(crate) fn collect(&mut self, players: &Players, out: &mut Vec<u8>) {
        crate::profile::zone!("replies");
        let origin = self.origin();
        // What the scene keeps on a player's entity goes with that player. The embedder may be ahead of this batch.
        self.known_players.collect(players, origin, out, |entity, is_present| {
            let is_stale = match is_present {
                true => self.state.live(entity.number()) != Some(entity),
                false => self.state.admission(entity) != Admission::Dropped,
            };
            if entity != Entity::PLAYER && is_stale {
                self.state.reset(entity, !is_present);
            }
        });
        self.report_spatial(players);
        let Self { state, systems, transforms, .. } = self;
        let mut outbox = Outbox { state, out };
        if let Some(input) = &mut systems.input {
            input.report(self.tick, &mut outbox);
        }
        outbox.write_queued(|number| transforms.get(number));
        if let Some(tweens) = &mut systems.tweens {
            tweens.report(self.simd, transforms, &mut outbox);
        }
        if let Some(attachments) = &systems.attachments {
            attachments.report(players, origin, transforms, &mut outbox);
        }
        systems.models.report(&mut outbox);
    }
}
