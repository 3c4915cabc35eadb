//! The player's input on its way to a scene, and which of the scene's entities need the pointer followed for them.

use std::collections::VecDeque;

use glam::Vec2;
use smallvec::SmallVec;

use super::Listener;
use super::flags::ComponentFlags as Flags;
use crate::crdt::Outbox;
use crate::protocol::components::{
    Component, InputAction, InteractionType, MalformedComponent, PointerEventType, PointerEventsResult, PointerLock,
    PointerType, PrimaryPointerInfo, RaycastHit, UiCanvasInformation, Vector2, Vector3, protobuf_component,
};
use crate::protocol::{ComponentId, Entity, EntitySet};
use crate::scene::Scene;

/// A scene that does not collect keeps only this many, the newest.
const MAX_QUEUED: usize = 256;

/// Only the fields that say what kinds of entry there are.
#[derive(prost::Message)]
pub(in crate::scene) struct PointerEvents {
    #[prost(message, repeated, tag = "1")]
    entries: Vec<Entry>,
}

#[derive(prost::Message)]
struct Entry {
    #[prost(int32, tag = "1")]
    event_type: i32,
    #[prost(int32, tag = "3")]
    interaction_type: i32,
}

protobuf_component!(PointerEvents, POINTER_EVENTS);

/// One thing that the player did.
pub(crate) enum InputEvent {
    Pointer {
        button: InputAction,
        state: PointerEventType,
        hit: Option<RaycastHit>,
    },
    /// A new value of a text field's or a dropdown's result.
    Value(ComponentId, Vec<u8>),
}

#[derive(Default)]
pub(crate) struct SceneInput {
    /// The entities with a hover entry. UI elements are among them.
    pub hoverable: EntitySet,
    /// The entities with a proximity entry.
    pub approachable: EntitySet,
    queue: VecDeque<(Entity, InputEvent)>,
    /// Of the last pointer result. The SDK ignores one that is not above all earlier ones, on whatever entity.
    timestamp: u32,
    cursor: Cursor,
    is_cursor_dirty: bool,
    /// What the scene was last told. If its `PointerLock` says otherwise, the scene has written that.
    is_locked: bool,
}

/// What goes into `PrimaryPointerInfo`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cursor {
    /// `None` for the middle of the canvas.
    pub position: Option<Vec2>,
    pub delta: Vec2,
    pub direction: [f32; 3],
}

impl Listener<PointerEvents> for SceneInput {
    fn set(&mut self, entity: Entity, events: Option<&PointerEvents>, flags: &mut Flags) {
        let entries = events.map_or(&[][..], |events| &events.entries);
        let hovers = [PointerEventType::PetHoverEnter, PointerEventType::PetHoverLeave].map(i32::from);
        let proximity = i32::from(InteractionType::Proximity);
        flags.set(Flags::POINTER_EVENTS, !entries.is_empty());
        self.hoverable.set(entity.number(), entries.iter().any(|entry| hovers.contains(&entry.event_type)));
        self.approachable.set(entity.number(), entries.iter().any(|entry| entry.interaction_type == proximity));
    }
}

impl SceneInput {
    pub fn push(&mut self, entity: Entity, event: InputEvent) {
        if self.queue.len() == MAX_QUEUED {
            // A key's last release stays, or the SDK would hold that key down for ever.
            let released = |index: usize| self.queue[index].1.released_button();
            let can_go = |&index: &usize| {
                released(index).is_none_or(|button| (index + 1..MAX_QUEUED).any(|it| released(it) == Some(button)))
            };
            self.queue.remove((0..MAX_QUEUED).find(can_go).unwrap_or(0));
        }
        self.queue.push_back((entity, event));
    }

    /// Deltas add up until the scene collects, so that a slow scene loses none of the movement.
    pub fn move_cursor(&mut self, cursor: Cursor) {
        let cursor = Cursor { delta: self.cursor.delta + cursor.delta, ..cursor };
        self.is_cursor_dirty |= std::mem::replace(&mut self.cursor, cursor) != cursor;
    }

    /// Queues the next events in the outbox, which has yet to write its queue.
    ///
    /// In one update the SDK calls an entity's handlers once each, in the order in which they were added. So a batch
    /// ends before an entity's second event, and that goes in the next. The root has no handlers, and takes one of each key.
    pub(in crate::scene) fn report(&mut self, tick_number: u32, outbox: &mut Outbox) {
        let mut sent = SmallVec::<[_; 8]>::new();
        while let Some((entity, event)) = self.queue.front() {
            let is_gone = !entity.is_host() && outbox.state.live(entity.number()) != Some(*entity);
            // A key must come up even if its target has gone, or the SDK holds it down for ever.
            if is_gone && !event.is_key() {
                self.queue.pop_front();
                continue;
            }
            let entity = if is_gone { Entity::ROOT } else { *entity };
            let button = event.button().filter(|_| entity == Entity::ROOT);
            if sent.contains(&(entity, button)) {
                break;
            }
            sent.push((entity, button));
            match self.queue.pop_front().map(|(_, event)| event) {
                Some(InputEvent::Pointer { button, state, hit }) => {
                    self.timestamp = self.timestamp.saturating_add(1);
                    let (button, state, hit) = (button.into(), state.into(), hit.filter(|_| !is_gone));
                    let timestamp = self.timestamp;
                    let result = PointerEventsResult { button, hit, state, timestamp, analog: None, tick_number };
                    outbox.state.send_append(entity.number(), PointerEventsResult::ID, &result.to_data());
                }
                Some(InputEvent::Value(id, data)) => outbox.state.send(entity.number(), id, Some(&data)),
                None => {}
            }
        }
        if self.is_cursor_dirty {
            self.report_cursor(outbox);
        }
    }

    fn report_cursor(&mut self, outbox: &mut Outbox) {
        let (Cursor { position, delta, direction: [x, y, z] }, root) = (self.cursor, Entity::ROOT.number());
        let middle = || {
            let canvas = UiCanvasInformation::read(outbox.state.component(root, UiCanvasInformation::ID)?).ok()?;
            Some(Vec2::new(canvas.width as f32, canvas.height as f32) / 2.0)
        };
        let vector = |Vec2 { x, y }| Vector2 { x, y };
        let info = PrimaryPointerInfo {
            pointer_type: Some(PointerType::PotMouse.into()),
            screen_coordinates: position.or_else(middle).map(vector),
            screen_delta: Some(vector(delta)),
            world_ray_direction: Some(Vector3 { x, y, z }),
        };
        outbox.put(root, &info);
        (self.cursor.delta, self.is_cursor_dirty) = (Vec2::ZERO, delta != Vec2::ZERO);
    }
}

impl InputEvent {
    fn button(&self) -> Option<InputAction> {
        if let Self::Pointer { button, .. } = self { Some(*button) } else { None }
    }

    fn released_button(&self) -> Option<InputAction> {
        if let Self::Pointer { button, state: PointerEventType::PetUp, .. } = self { Some(*button) } else { None }
    }

    fn is_key(&self) -> bool {
        matches!(self, Self::Pointer { state: PointerEventType::PetDown | PointerEventType::PetUp, .. })
    }
}

impl Scene {
    /// `None` until the scene has pointer events, or gets input.
    pub(crate) fn input(&self) -> Option<&SceneInput> {
        self.systems.input.as_deref()
    }

    pub(crate) fn input_mut(&mut self) -> &mut SceneInput {
        self.systems.input.get_or_insert_default()
    }

    /// The value that the scene has written to its `PointerLock`, if that is not what it was told.
    pub(crate) fn pointer_lock_request(&self) -> Option<bool> {
        let told = self.input().is_some_and(|input| input.is_locked);
        self.get::<PointerLock>(Entity::CAMERA).map(|lock| lock.is_pointer_locked).filter(|&wanted| wanted != told)
    }

    pub(crate) fn set_pointer_lock(&mut self, is_pointer_locked: bool) {
        self.input_mut().is_locked = is_pointer_locked;
        let lock = PointerLock { is_pointer_locked };
        if self.get(Entity::CAMERA) != Some(lock) {
            self.state.send(Entity::CAMERA.number(), PointerLock::ID, Some(&lock.to_data()));
        }
    }
}
