//! What a scene is told of its own entities: where tweens have moved them, and how tweens and models are getting on.

use bitflags::bitflags;

use super::Scene;
use super::entity_map::EntityMap;
use super::models::ModelState;
use crate::assets::{FileErrorKind, ModelErrorKind};
use crate::protocol::pb::{LoadingState, PbGltfContainerLoadingState};
use crate::protocol::{ComponentId, Entity, Message};

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub(super) struct Reply: u8 {
        const TRANSFORM = 1;
        const TWEEN_STATE = 1 << 1;
        const LOADING_STATE = 1 << 2;
    }
}

/// Only which replies are owed is kept, so a scene that is slow to collect gets just the latest.
#[derive(Debug, Default)]
pub(super) struct Replies {
    owed: EntityMap<Reply>,
    numbers: Vec<u16>,
    scratch: Vec<u8>,
}

impl Replies {
    pub fn owe(&mut self, number: u16, reply: Reply) {
        if self.owed[number].is_empty() {
            self.numbers.push(number);
        }
        self.owed[number] |= reply;
    }

    /// The number stays listed, so it must not seem free to be listed again.
    pub fn forget(&mut self, number: u16) {
        if !self.owed[number].is_empty() {
            self.owed[number] = Reply::LOADING_STATE;
        }
    }
}

impl Scene {
    /// Each reply is a write to the CRDT state, one tick after the last. Ticking only here, and not in every frame,
    /// keeps the clock from running away from a scene that is slow.
    #[inline]
    pub(super) fn write_replies(&mut self, out: &mut Vec<u8>) {
        while let Some(number) = self.replies.numbers.pop() {
            let (entity, owed) = (self.crdt.current(number), self.replies.owed.take(number));
            if let Some(transform) = self.written_transform(number).filter(|_| owed.contains(Reply::TRANSFORM)) {
                let (component, timestamp) = (ComponentId::TRANSFORM, self.crdt.tick_transform(number));
                Message::Put { entity, component, timestamp, data: &transform.to_bytes() }.write(out);
            }
            if owed.contains(Reply::TWEEN_STATE) {
                self.reply(entity, ComponentId::TWEEN_STATE, self.tweens.state(number), out);
            }
            if owed.contains(Reply::LOADING_STATE) {
                let state = self.bodies.model(number).map(|(_, state)| loading_state(state).into());
                let state = state.map(|current_state| PbGltfContainerLoadingState { current_state });
                self.reply(entity, ComponentId::GLTF_CONTAINER_LOADING_STATE, state, out);
            }
        }
    }

    fn reply(&mut self, entity: Entity, component: ComponentId, value: Option<impl prost::Message>, out: &mut Vec<u8>) {
        let scratch = &mut self.replies.scratch;
        scratch.clear();
        let data = value.and_then(|value| value.encode(scratch).ok()).map(|()| &scratch[..]);
        if self.crdt.component(entity.number(), component) != data {
            let timestamp = self.crdt.timestamp(entity.number(), component).saturating_add(1);
            self.crdt.merge(entity.number(), component, Some(timestamp), data);
            Message::write_of(entity, component, timestamp, data).write(out);
        }
    }
}

fn loading_state(state: &ModelState) -> LoadingState {
    match state {
        ModelState::Loading => LoadingState::Loading,
        ModelState::Loaded(_) => LoadingState::Finished,
        ModelState::Failed(error) if error.kind == ModelErrorKind::File(FileErrorKind::Missing) => {
            LoadingState::NotFound
        }
        ModelState::Failed(_) => LoadingState::FinishedWithError,
    }
}
