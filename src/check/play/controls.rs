//! The things in a scene that a guest can use, as they are in one frame.

use crate::check::report::{Origins, label_of, short_name};
use crate::components::PointerEventType;
use crate::input::{self, Action, Binding, UiKind};
use crate::spatial::Layers;
use crate::{Entity, Parcel, Scene};

/// In the order of [`Action::ALL`], as the official client binds them.
const KEY_NAMES: [&str; 14] =
    ["the mouse button", "E", "F", "W", "S", "D", "A", "Space", "Ctrl", "1", "2", "3", "4", "Shift"];
const MAX_TEXT_CHARACTERS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A button or a key on an entity. `None` is any.
    Press {
        action: Option<Action>,
        is_proximity: bool,
    },
    /// Pointing at an entity, or coming near it.
    Focus {
        is_proximity: bool,
    },
    Button,
    TextField,
    Dropdown {
        options: usize,
    },
    Trigger,
    Parcel(Parcel),
    Key(Action),
}

#[derive(Clone, Debug)]
pub struct Control {
    pub kind: Kind,
    /// The root, for a key or a parcel.
    pub entity: Entity,
    /// Its hover text or its caption. It may be empty.
    pub text: String,
    /// False only for a clickable entity that the pointer's ray cannot hit.
    pub has_collider: bool,
    /// From how far it can be used, in metres.
    pub range: f32,
}

/// What a control has in common with one that the scene makes in its place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature(Kind, String, Vec<String>);

impl Kind {
    pub fn is_in_world(self) -> bool {
        matches!(self, Self::Press { .. } | Self::Focus { .. })
    }

    pub fn is_ui(self) -> bool {
        matches!(self, Self::Button | Self::TextField | Self::Dropdown { .. })
    }

    pub fn of(binding: &Binding) -> Self {
        let Binding { action, is_proximity, .. } = *binding;
        match binding.event {
            PointerEventType::PetDown | PointerEventType::PetUp => Self::Press { action, is_proximity },
            _ => Self::Focus { is_proximity },
        }
    }
}

impl Control {
    fn new(kind: Kind, entity: Entity, text: &str) -> Self {
        let text = crate::check::truncate(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_TEXT_CHARACTERS);
        Self { kind, entity, text, has_collider: true, range: 0.0 }
    }

    /// Those that a scene makes, which come and go.
    pub fn find_all(scene: &Scene) -> Vec<Self> {
        let mut controls = Vec::new();
        for clickable in input::clickables(scene) {
            let first = controls.len();
            for binding in &clickable.bindings {
                let (kind, range) = (Kind::of(binding), binding.player_range.or(binding.camera_range).unwrap_or(0.0));
                if !controls[first..].iter().any(|known: &Self| known.kind == kind) {
                    let control = Self::new(kind, clickable.entity, binding.text.as_deref().unwrap_or_default());
                    controls.push(Self { has_collider: clickable.has_collider, range, ..control });
                }
            }
        }
        for control in input::ui_controls(scene) {
            let kind = match &control.kind {
                UiKind::Button => Kind::Button,
                UiKind::TextField => Kind::TextField,
                UiKind::Dropdown { options } if options.is_empty() => continue,
                UiKind::Dropdown { options } => Kind::Dropdown { options: options.len() },
            };
            controls.push(Self::new(kind, control.entity, &control.text));
        }
        let areas = scene.trigger_areas().filter(|area| area.layers.intersects(Layers::PLAYER | Layers::MAIN_PLAYER));
        controls.extend(areas.map(|area| Self::new(Kind::Trigger, area.entity, "")));
        controls
    }

    /// The parcels and the keys.
    pub fn fixed(scene: &Scene) -> impl Iterator<Item = Self> {
        let parcels = scene.land().into_iter().flat_map(|land| land.parcels()).map(|parcel| Kind::Parcel(*parcel));
        parcels.chain(Action::ALL.map(Kind::Key)).map(|kind| Self::new(kind, Entity::ROOT, ""))
    }

    /// A counter in a caption, or a dropdown's choice, does not make a new control.
    pub fn signature(&self, origins: &Origins) -> Signature {
        let text = if matches!(self.kind, Kind::Dropdown { .. }) { "" } else { &self.text };
        Signature(self.kind, text.chars().filter(|it| it.is_alphabetic()).collect(), origins.lines_of(self.entity))
    }

    /// Such as `'Open' (src/gate.ts:12)`.
    pub fn name(&self, scene: &Scene, origins: &Origins) -> String {
        let entity = scene.entity(self.entity);
        let name = match (self.kind, self.text.as_str()) {
            (Kind::Parcel(parcel), _) => return format!("parcel {parcel}"),
            (Kind::Key(action), _) => return KEY_NAMES[action as usize].to_owned(),
            (kind, "") if kind.is_ui() => format!("UI entity {}", self.entity),
            (_, "") => {
                let label = entity.map_or_else(|| format!("entity {}", self.entity), label_of);
                let model = entity.and_then(|it| it.model_src()).map(|src| format!(", model {}", short_name(src)));
                label + &model.unwrap_or_default()
            }
            (_, text) => format!("'{text}'"),
        };
        match origins.lines_of(self.entity).first() {
            Some(line) => format!("{name} ({line})"),
            None => name,
        }
    }

    /// The words that go before its name, such as `pressing E at`.
    pub fn verb(&self, action: Option<Action>) -> String {
        let verb = match (self.kind, action) {
            (Kind::Press { is_proximity: true, .. }, action) => {
                return format!("pressing {} near", KEY_NAMES[action.unwrap_or_default() as usize]);
            }
            (Kind::Press { .. }, None | Some(Action::Pointer)) | (Kind::Button, _) => "clicking",
            (Kind::Press { .. }, Some(action)) => return format!("pressing {} at", KEY_NAMES[action as usize]),
            (Kind::Focus { is_proximity: false }, _) => "pointing at",
            (Kind::Focus { is_proximity: true }, _) => "coming near",
            (Kind::TextField, _) => "typing in",
            (Kind::Dropdown { .. }, _) => "choosing in",
            (Kind::Trigger, _) => "entering the area of",
            (Kind::Parcel(_), _) => "walking to",
            (Kind::Key(_), _) => "pressing",
        };
        verb.to_owned()
    }
}
