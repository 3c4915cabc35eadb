//! The steps by which a guest uses one control, frame by frame.

use std::collections::VecDeque;

use super::controls::{Control, Kind};
use super::stance::{self, Stance};
use crate::check::{Step, StepKind};
use crate::input::{self, Action, Input};
use crate::{Entity, Scene, SceneId, World};

/// The SDK calls a handler in the tick of its event, and React or a tween shows the result a tick or two later.
const ANSWER_FRAMES: u32 = 3;
/// What a guest types, in turn: a field may want a word or a number.
const TYPED: [&str; 3] = ["Guest", "2", "10"];
/// What a guest presses, in turn, on an entity that takes any button.
const ANY: [Action; 3] = [Action::Pointer, Action::Primary, Action::Secondary];

/// What is left to do in a turn.
pub struct Turn {
    parts: VecDeque<TurnPart>,
    /// How many more frames the guest will wait for what they set moving.
    patience: u32,
}

enum TurnPart {
    Step(StepKind),
    Wait(u32),
}

/// A guest in their world, in one frame.
pub struct Actor<'a> {
    pub world: &'a mut World,
    pub scene: SceneId,
    pub address: &'a str,
    pub frame: u32,
    pub steps: &'a mut Vec<Step>,
}

/// A turn that has begun.
pub struct Start {
    pub turn: Turn,
    /// The button that it presses on an entity.
    pub action: Option<Action>,
    /// How to leave, if the scene would notice: the words before the control's name, and where to go.
    pub exit: Option<(&'static str, Stance)>,
}

impl Turn {
    fn new(parts: impl IntoIterator<Item = TurnPart>, patience: u32) -> Self {
        Self { parts: parts.into_iter().chain([TurnPart::Wait(ANSWER_FRAMES)]).collect(), patience }
    }

    pub fn going_to(stance: Stance, patience: u32) -> Self {
        Self::new(stance.steps().map(TurnPart::Step), patience)
    }

    /// Takes this frame's steps. It returns false if the turn was over, and so has left the frame to the next.
    pub fn advance(&mut self, actor: &mut Actor, is_scene_moving: bool) -> bool {
        while let Some(part) = self.parts.pop_front() {
            match part {
                TurnPart::Step(step) => _ = actor.take(step),
                TurnPart::Wait(0) => {}
                TurnPart::Wait(frames) => {
                    self.parts.push_front(TurnPart::Wait(frames - 1));
                    return true;
                }
            }
        }
        let waits = is_scene_moving && self.patience > 0;
        self.patience -= u32::from(waits);
        waits
    }
}

impl Actor<'_> {
    /// Goes to a control for its use of this number, counting from 0. It gives `None` if that cannot be reached.
    pub fn start(&mut self, control: &Control, number: u32, patience: u32) -> Option<Start> {
        let (id, entity, number) = (self.scene, control.entity, number as usize);
        let is_control = |target: input::Target, is_proximity| {
            (target.scene, target.entity, target.is_proximity) == (id, entity, is_proximity)
        };
        let press = |action| {
            let (down, up) = (StepKind::Press { action, hold: true }, StepKind::Release { action });
            vec![TurnPart::Step(down), TurnPart::Wait(1), TurnPart::Step(up)]
        };
        let (mut pressed, mut exit) = (None, None);
        let parts = match control.kind {
            Kind::Press { action, is_proximity } => {
                let action = *pressed.insert(action.unwrap_or(ANY[number % ANY.len()]));
                let reaches = |input: &Input| input.target_of(action).is_some_and(|it| is_control(it, is_proximity));
                self.stand(self.stances_for(control, is_proximity)?, reaches).then_some(())?;
                press(action).into_iter().chain([TurnPart::Wait(self.hover_frames(entity))]).collect()
            }
            Kind::Focus { is_proximity } => {
                let away = stance::facing_away_from(self.scene()?, entity);
                let reaches = |input: &Input| input.target().is_some_and(|it| is_control(it, is_proximity));
                self.stand(self.stances_for(control, is_proximity)?, reaches).then_some(())?;
                exit = Some(("turning from", away));
                vec![TurnPart::Wait(1)]
            }
            Kind::Button | Kind::TextField | Kind::Dropdown { .. } => {
                if !self.world.input().scenes().any(|scene| scene == id) {
                    self.stand(vec![Stance::at(stance::middle(self.scene()?))], |_| true);
                }
                let value = (control.kind == Kind::TextField).then(|| TYPED[number % TYPED.len()].to_owned());
                let option =
                    if let Kind::Dropdown { options } = control.kind { Some((number + 1) % options) } else { None };
                let (entity, submit) = (Some(entity.to_bits()), value.is_some());
                self.take(StepKind::Ui { entity, text: None, value, submit, option }).then_some(())?;
                // A click's up comes a tick after its down.
                vec![TurnPart::Wait(1 + self.hover_frames(control.entity))]
            }
            Kind::Trigger => {
                let [inside, outside] = stance::in_and_out_of(self.scene()?, entity)?;
                exit = Some(("leaving the area of", outside));
                self.stand(vec![inside], |_| true).then(|| vec![TurnPart::Wait(5)])?
            }
            Kind::Parcel(parcel) => self.stand(vec![Stance::at(parcel.middle())], |_| true).then(Vec::new)?,
            Kind::Key(action) => {
                // If something is in every direction, it gets the key too.
                self.stand(stance::looking_around(self.scene()?), |input| input.target().is_none());
                press(action)
            }
        };
        Some(Start { turn: Turn::new(parts, patience), action: pressed, exit })
    }

    fn scene(&self) -> Option<&Scene> {
        self.world.scene(self.scene).ok()
    }

    /// An enter and a leave take a tick each, if the entity listens for them.
    fn hover_frames(&self, entity: Entity) -> u32 {
        let bindings = self.scene().map(|scene| input::bindings(scene, entity)).unwrap_or_default();
        if bindings.iter().any(|binding| matches!(Kind::of(binding), Kind::Focus { .. })) { 2 } else { 0 }
    }

    fn stances_for(&self, control: &Control, is_proximity: bool) -> Option<Vec<Stance>> {
        let scene = self.scene()?;
        Some(if is_proximity { stance::beside(scene, control.entity) } else { stance::pointing_at(scene, control) })
    }

    /// Takes the first stance that works, or else stays in the last. Only that one is recorded: a scene never sees the others.
    fn stand(&mut self, stances: Vec<Stance>, works: impl Fn(&Input) -> bool) -> bool {
        let recorded = self.steps.len();
        stances.into_iter().any(|stance| {
            self.steps.truncate(recorded);
            stance.steps().into_iter().all(|step| self.take(step)) && works(&self.world.input())
        })
    }

    /// Says whether the world took the step.
    fn take(&mut self, kind: StepKind) -> bool {
        let step = Step { frame: self.frame, address: self.address.to_owned(), kind };
        let is_taken = step.apply(self.world).is_ok();
        self.steps.extend(is_taken.then_some(step));
        is_taken
    }
}
