//! What a scene's `PointerEvents` ask for.

use super::Action;
use crate::components::pb_pointer_events::Entry;
use crate::components::{InteractionType, PointerEventType, PointerEvents};
use crate::{ComponentId, Entity, Scene};

/// The range from the player of an entry that states none.
const DEFAULT_RANGE: f32 = 10.0;
/// A target's entries are decoded in each step, and the SDK adds one each time that some handlers are set again.
const MAX_BYTES_READ: usize = 16 << 10;

/// An entity that has pointer events, and is not part of the UI.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clickable {
    /// The entity.
    pub entity: Entity,
    /// Whether it has a collider that the pointer's ray can hit now. Without one it gets no input.
    pub has_collider: bool,
    /// Its entries, in the scene's order.
    pub bindings: Vec<Binding>,
}

/// One entry of a `PointerEvents`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// What it listens for.
    pub event: PointerEventType,
    /// The button, or `None` for any.
    pub action: Option<Action>,
    /// Whether the player reaches it by standing near it and facing it, and not by pointing at it.
    pub is_proximity: bool,
    /// The hover text. With none, the official client shows "Interact".
    pub text: Option<String>,
    /// How far from the player's feet it works. If both ranges are set, either is enough.
    pub player_range: Option<f32>,
    /// How far from the camera it works.
    pub camera_range: Option<f32>,
    /// Of two entities that the player is near, the one with the higher priority gets the input.
    pub priority: u32,
}

/// The entities of a scene that have pointer events, by number. [`ui_controls`](super::ui_controls) lists the UI's.
pub fn clickables(scene: &Scene) -> Vec<Clickable> {
    let is_ui = |entity| scene.component(entity, ComponentId::UI_TRANSFORM).is_some();
    let entities = scene.entities_with(ComponentId::POINTER_EVENTS).filter(|&it| !it.is_host() && !is_ui(it));
    let clickable = |entity| Clickable {
        entity,
        has_collider: scene.entity(entity).is_some_and(|entity| entity.state().clickable),
        bindings: bindings(scene, entity),
    };
    entities.map(clickable).filter(|clickable| !clickable.bindings.is_empty()).collect()
}

/// The entries of one entity, as for the hover text of a [`Target`](super::Target).
pub fn bindings(scene: &Scene, entity: Entity) -> Vec<Binding> {
    let data = scene.component(entity, ComponentId::POINTER_EVENTS).unwrap_or_default();
    let mut events = PointerEvents::default();
    // Where the data is cut or malformed this fails, and keeps the entries before that.
    let _ = prost::Message::merge(&mut events, &data[..data.len().min(MAX_BYTES_READ)]);
    events.pointer_events.into_iter().filter_map(Binding::new).collect()
}

impl Binding {
    /// Gives `None` for an event or a button that a later protocol has added.
    fn new(entry: Entry) -> Option<Self> {
        let is_proximity = entry.interaction_type() == InteractionType::Proximity;
        let info = entry.event_info.unwrap_or_default();
        let button = info.button.map(TryInto::try_into).transpose().ok()?;
        // `max_player_distance` is an older name for `max_distance`.
        let stated = info.max_distance.into_iter().chain(info.max_player_distance).reduce(f32::max);
        Some(Self {
            event: entry.event_type.try_into().ok()?,
            action: button.and_then(Action::from_protocol),
            is_proximity,
            player_range: stated.or(info.max_camera_distance.is_none().then_some(DEFAULT_RANGE)),
            camera_range: info.max_camera_distance,
            priority: info.priority.unwrap_or(0),
            text: info.hover_text,
        })
    }

    /// Whether a point at these distances is in range.
    pub fn reaches(&self, from_player: f32, from_camera: f32) -> bool {
        self.player_range.is_some_and(|range| from_player <= range)
            || self.camera_range.is_some_and(|range| from_camera <= range)
    }

    pub(super) fn takes(&self, action: Action) -> bool {
        self.action.is_none_or(|own| own == action)
    }

    pub(super) fn is_key(&self) -> bool {
        matches!(self.event, PointerEventType::PetDown | PointerEventType::PetUp)
    }

    pub(super) fn is_hover(&self) -> bool {
        matches!(self.event, PointerEventType::PetHoverEnter | PointerEventType::PetHoverLeave)
    }
}
