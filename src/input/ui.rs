//! A scene's buttons, text fields and dropdowns. They are named by entity, so no layout is needed.

use std::collections::BTreeMap;

use super::{Action, Input, Pointer, bindings};
use crate::components::{
    Component, UiDropdown, UiDropdownResult, UiInput, UiInputBinding, UiInputResult, UiText, UiTransform, YgDisplay,
};
use crate::scene::InputEvent;
use crate::{Entity, Scene, SceneId};

/// A control's text is cut to this many characters, since each of its ancestors may have a copy.
const MAX_TEXT_CHARACTERS: usize = 200;
const MAX_TYPED_BYTES: usize = 64 << 10;

/// An element of a scene's UI that takes input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UiControl {
    /// The element.
    pub entity: Entity,
    /// What it is.
    pub kind: UiKind,
    /// A text field's placeholder, or what a dropdown shows. For a button it is its own text, or else that of an
    /// element inside it. It may be empty.
    pub text: String,
}

/// What a [`UiControl`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UiKind {
    /// It has pointer events or a `UiInputBinding`, for [`Input::click_ui`].
    Button,
    /// It has a `UiInput`, for [`Input::type_text`].
    TextField,
    /// It has a `UiDropdown`, for [`Input::choose`].
    Dropdown {
        /// The texts to choose from.
        options: Vec<String>,
    },
}

/// Why input for a scene's UI was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// Only global scenes, and the one that the primary player stands in, show their UI.
    #[error("the player is not in that scene, so its UI is not shown")]
    NotInScene,
    /// The entity is not that kind of control, or is hidden or disabled.
    #[error("entity {0} is not a {1} that is shown and enabled")]
    NoControl(Entity, &'static str),
    /// The dropdown has fewer options.
    #[error("there is no option {index}: the dropdown has {count}, counted from 0")]
    NoOption {
        /// The option that was asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// The text is too long.
    #[error("the text is over {} KiB", MAX_TYPED_BYTES >> 10)]
    TextTooLong,
}

/// The controls of a scene that are shown and enabled, by entity.
pub fn ui_controls(scene: &Scene) -> Vec<UiControl> {
    let shown = shown_elements(scene);
    let mut texts = BTreeMap::new();
    // Children come after their parents, so from the end each text moves up before its parent is read.
    for &(entity, parent) in shown.iter().rev() {
        let own = scene.get::<UiText>(entity).map(|text| shorten(&text.value)).filter(|text| !text.is_empty());
        if let Some(text) = own.or_else(|| texts.get(&entity).cloned()) {
            texts.extend([(entity, text.clone()), (parent, text)]);
        }
    }
    let control = |entity| {
        let (kind, text) = if let Some(field) = scene.get::<UiInput>(entity) {
            (!field.disabled).then(|| (UiKind::TextField, shorten(&field.placeholder)))?
        } else if let Some(menu) = scene.get::<UiDropdown>(entity) {
            let selected = menu.selected_index.or((!menu.accept_empty).then_some(0));
            let option = selected.and_then(|index| menu.options.get(usize::try_from(index).ok()?));
            let text = shorten(option.or(menu.empty_label.as_ref()).map_or("", String::as_str));
            (!menu.disabled).then_some((UiKind::Dropdown { options: menu.options }, text))?
        } else if is_button(scene, entity) {
            (UiKind::Button, texts.get(&entity).cloned().unwrap_or_default())
        } else {
            return None;
        };
        Some(UiControl { entity, kind, text })
    };
    let mut controls: Vec<_> = shown.iter().filter_map(|&(entity, _)| control(entity)).collect();
    controls.sort_unstable_by_key(|control| control.entity.number());
    controls
}

/// Each with its parent, breadth first. A cycle of parents hangs from no root, and so is not shown.
fn shown_elements(scene: &Scene) -> Vec<(Entity, Entity)> {
    let mut children = BTreeMap::<_, Vec<_>>::new();
    for (entity, transform) in scene.query::<UiTransform>().filter(|(entity, _)| !entity.is_host()) {
        let parent = Entity::from_bits(transform.parent as u32);
        let is_element = !parent.is_host() && scene.component(parent, UiTransform::ID).is_some();
        let parent = if is_element { parent } else { Entity::ROOT };
        if transform.display() != YgDisplay::YgdNone {
            children.entry(parent).or_default().push((entity, parent));
        }
    }
    let (mut shown, mut next) = (children.remove(&Entity::ROOT).unwrap_or_default(), 0);
    while let Some(&(entity, _)) = shown.get(next) {
        shown.extend(children.remove(&entity).into_iter().flatten());
        next += 1;
    }
    shown
}

fn shorten(text: &str) -> String {
    text.trim().chars().take(MAX_TEXT_CHARACTERS).collect()
}

pub(super) fn is_button(scene: &Scene, entity: Entity) -> bool {
    !bindings(scene, entity).is_empty() || !bound_actions(scene, entity).is_empty()
}

/// The actions that an element holds down while it is pressed.
pub(super) fn bound_actions(scene: &Scene, entity: Entity) -> Vec<Action> {
    let binding = scene.get::<UiInputBinding>(entity).unwrap_or_default();
    let is_bound = |action: &Action| binding.actions().any(|bound| bound == (*action).into());
    Action::ALL.into_iter().filter(is_bound).collect()
}

impl Input<'_> {
    /// Moves the pointer onto a control, presses and releases the mouse button, and moves the pointer back.
    ///
    /// A client that lays out the UI sets [`Pointer::Ui`] instead, and passes on each press and release.
    pub fn click_ui(&mut self, scene: SceneId, entity: Entity) -> Result<(), InputError> {
        self.control(scene, entity)?.ok_or(InputError::NoControl(entity, "control"))?;
        let before = self.pointer();
        self.release(Action::Pointer);
        self.set_pointer(Pointer::Ui { scene, entity });
        self.tap(Action::Pointer);
        self.set_pointer(before);
        self.update_focus();
        Ok(())
    }

    /// Sets all the text of a text field. To `submit` is to press Enter there.
    pub fn type_text(&mut self, scene: SceneId, entity: Entity, text: &str, submit: bool) -> Result<(), InputError> {
        if self.control(scene, entity)? != Some(UiKind::TextField) {
            return Err(InputError::NoControl(entity, "text field"));
        } else if text.len() > MAX_TYPED_BYTES {
            return Err(InputError::TextTooLong);
        }
        let result = UiInputResult { value: text.to_owned(), is_submit: Some(submit) };
        self.push(scene, entity, InputEvent::Value(UiInputResult::ID, result.to_data()));
        Ok(())
    }

    /// Chooses an option of a dropdown, counting from 0.
    pub fn choose(&mut self, scene: SceneId, entity: Entity, index: usize) -> Result<(), InputError> {
        let Some(UiKind::Dropdown { options }) = self.control(scene, entity)? else {
            return Err(InputError::NoControl(entity, "dropdown"));
        };
        if index >= options.len() {
            return Err(InputError::NoOption { index, count: options.len() });
        }
        let result = UiDropdownResult { value: index as i32 };
        self.push(scene, entity, InputEvent::Value(UiDropdownResult::ID, result.to_data()));
        Ok(())
    }

    fn control(&self, id: SceneId, entity: Entity) -> Result<Option<UiKind>, InputError> {
        let scene = self.world.scene(id).ok().filter(|_| self.listeners().contains(&id));
        let mut controls = ui_controls(scene.ok_or(InputError::NotInScene)?).into_iter();
        Ok(controls.find(|control| control.entity == entity).map(|control| control.kind))
    }
}
