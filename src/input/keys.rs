//! Presses and releases. Each scene that hears input gets one result for each: on the target, or else on its root.

use super::focus::Focus;
use super::ui::bound_actions;
use super::{Action, Input, Listeners, Pointer, Target};
use crate::Entity;
use crate::components::PointerEventType;
use crate::scene::InputEvent;

/// An action that is down.
#[derive(Debug)]
pub(super) struct Held {
    action: Action,
    /// Those that heard the press. They hear the release wherever the player has gone, or it would stay down for them.
    scenes: Listeners,
    /// The actions that a UI element pressed along with this one.
    bound: Vec<Action>,
}

impl Input<'_> {
    /// The entity whose hover text a client should show: the one that the player points at, if that is in range, or
    /// else the one that they are near.
    pub fn target(&self) -> Option<Target> {
        self.find_focus().map(|focus| focus.target)
    }

    /// The entity that would get a press of `action` now. An entity's actions may have different ranges.
    pub fn target_of(&self, action: Action) -> Option<Target> {
        self.focus_of(action).map(|focus| focus.target)
    }

    /// Presses a button, and gives the entity that gets it. With none, it goes to the root of each scene.
    ///
    /// It does nothing if the button is down already, so a keyboard's repeats do no harm.
    pub fn press(&mut self, action: Action) -> Option<Target> {
        if self.is_pressed(action) {
            return None;
        }
        let scenes = self.listeners();
        let target = self.send_key(action, PointerEventType::PetDown, &scenes);
        let element = target.filter(|_| matches!(self.pointer(), Pointer::Ui { .. }) && action == Action::Pointer);
        let bound = element.and_then(|it| Some(bound_actions(self.world.scene(it.scene).ok()?, it.entity)));
        let bound: Vec<_> = bound.into_iter().flatten().filter(|&it| it != action && !self.is_pressed(it)).collect();
        self.world.input.held.push(Held { action, scenes, bound: bound.clone() });
        bound.into_iter().for_each(|action| _ = self.press(action));
        target
    }

    /// Releases a button, and gives the entity that gets that. It does nothing if the button is not down.
    pub fn release(&mut self, action: Action) -> Option<Target> {
        let held = &mut self.world.input.held;
        let Held { mut scenes, bound, .. } = held.remove(held.iter().position(|held| held.action == action)?);
        scenes.extend(self.listeners());
        scenes.sort_unstable();
        scenes.dedup();
        let target = self.send_key(action, PointerEventType::PetUp, &scenes);
        bound.into_iter().for_each(|action| _ = self.release(action));
        target
    }

    /// Presses and releases a button, and gives the entity that gets the press.
    pub fn tap(&mut self, action: Action) -> Option<Target> {
        let target = self.press(action);
        self.release(action);
        target
    }

    /// Releases every button, as when the window loses the focus.
    pub fn release_all(&mut self) {
        Action::ALL.into_iter().for_each(|action| _ = self.release(action));
    }

    /// Whether a button is down.
    pub fn is_pressed(&self, action: Action) -> bool {
        self.world.input.held.iter().any(|held| held.action == action)
    }

    fn focus_of(&self, action: Action) -> Option<Focus> {
        let takes = |focus: &Focus| match focus.hit {
            Some(_) => focus.takes_key(action),
            // A UI element takes only the mouse button.
            None => action == Action::Pointer,
        };
        self.pointed_at().filter(takes).or_else(|| self.nearest().filter(takes))
    }

    fn send_key(&mut self, action: Action, state: PointerEventType, scenes: &Listeners) -> Option<Target> {
        // The pointer may have moved since the last step, and a scene must hear of the hover before the click.
        self.update_focus();
        let focus = self.focus_of(action);
        for &scene in scenes {
            let own = focus.as_ref().filter(|focus| focus.target.scene == scene);
            let (entity, hit) = own.map_or((Entity::ROOT, None), |focus| (focus.target.entity, focus.hit.clone()));
            self.push(scene, entity, InputEvent::Pointer { button: action.into(), state, hit });
        }
        focus.map(|focus| focus.target)
    }
}
