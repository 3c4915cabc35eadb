//! The entity that the player points at, the one that they are near, and the events for when either changes.

use super::{Action, Binding, Input, Pointer, Target, bindings};
use crate::components::{PointerEventType, RaycastHit};
use crate::scene::{InputEvent, SceneInput};

/// An entity that the pointer or the player has reached.
#[derive(Debug)]
pub(super) struct Focus {
    pub target: Target,
    /// `None` for a UI element.
    pub hit: Option<RaycastHit>,
    /// Its entries for this way of reaching it, split by their ranges.
    pub in_range: Vec<Binding>,
    pub out_of_range: Vec<Binding>,
}

impl Focus {
    /// As in the official client, a target gets every key, even one that it does not list. The exception is a key that
    /// it lists with too short a range.
    pub fn takes_key(&self, action: Action) -> bool {
        let lists = |bindings: &[Binding]| bindings.iter().any(|binding| binding.is_key() && binding.takes(action));
        lists(&self.in_range) || !lists(&self.out_of_range)
    }

    /// The button to name in an enter or a leave, if the entity listens for that event.
    fn button_for(&self, event: PointerEventType) -> Option<Action> {
        let mut entries = self.in_range.iter().chain(&self.out_of_range).filter(|binding| binding.event == event);
        // The SDK calls no handler for a result whose button is "any".
        match self.target.is_proximity {
            true => entries.next().map(|binding| binding.action.unwrap_or(Action::Pointer)),
            false => entries.any(|binding| binding.takes(Action::Pointer)).then_some(Action::Pointer),
        }
    }
}

impl Input<'_> {
    pub(super) fn find_focus(&self) -> Option<Focus> {
        self.pointed_at().or_else(|| self.nearest())
    }

    pub(super) fn pointed_at(&self) -> Option<Focus> {
        let Pointer::Ui { scene, entity } = self.pointer() else { return self.along_ray() };
        let owner = self.world.scene(scene).ok().filter(|_| self.listeners().contains(&scene))?;
        let (in_range, target) = (bindings(owner, entity), Target { scene, entity, is_proximity: false });
        let takes_input = !entity.is_host() && super::ui::is_button(owner, entity);
        takes_input.then_some(Focus { target, hit: None, in_range, out_of_range: Vec::new() })
    }

    /// Sends the enters and leaves that are due. It casts no ray unless a scene listens for them.
    pub(super) fn update_focus(&mut self) {
        let listens = |input: &SceneInput| !input.hoverable.is_empty() || !input.approachable.is_empty();
        let is_wanted = self.scenes().any(|id| self.world.scene(id).is_ok_and(|it| it.input().is_some_and(listens)));
        let pointed_at = is_wanted.then(|| self.pointed_at()).flatten();
        let near = (is_wanted && pointed_at.is_none()).then(|| self.nearest()).flatten();
        let hovered = pointed_at.filter(|focus| focus.in_range.iter().any(Binding::is_hover));

        let state = &mut self.world.input;
        let (was_hovered, was_near) = (state.hovered.take(), state.near.take());
        self.send_change(&was_hovered, &hovered, [PointerEventType::PetHoverLeave, PointerEventType::PetHoverEnter]);
        self.send_change(&was_near, &near, [PointerEventType::PetProximityLeave, PointerEventType::PetProximityEnter]);
        (self.world.input.hovered, self.world.input.near) = (hovered, near);
    }

    fn send_change(&mut self, before: &Option<Focus>, now: &Option<Focus>, [leave, enter]: [PointerEventType; 2]) {
        if before.as_ref().map(|focus| focus.target) == now.as_ref().map(|focus| focus.target) {
            return;
        }
        for (focus, state) in [(before, leave), (now, enter)] {
            if let Some(focus) = focus
                && let Some(action) = focus.button_for(state)
            {
                let event = InputEvent::Pointer { button: action.into(), state, hit: focus.hit.clone() };
                self.push(focus.target.scene, focus.target.entity, event);
            }
        }
    }
}
