//! Which entities use which models, and what they have been told of them.

mod table;

use std::sync::Arc;

pub(in crate::scene) use self::table::{ModelTable, State};
use super::Listener;
use super::animator::Animators;
use super::flags::{ComponentFlags as Flags, DEFAULT_LAYERS};
use crate::animation::ModelPose;
use crate::assets::{BodyKinds, BuiltBodies, Loader, Model};
use crate::crdt::Outbox;
use crate::jobs::Background;
use crate::protocol::components::{Animator, GltfContainer, GltfContainerLoadingState, LoadingState};
use crate::protocol::{Entity, EntityMap, EntitySet};
use crate::simd::Simd;

pub(in crate::scene) struct Models {
    pub table: ModelTable,
    pub animators: Option<Box<Animators>>,
    /// One more than the entity's handle in `table`, or 0 if it has no model.
    handles: EntityMap<u16>,
    /// The entities whose models have loaded or failed since the last step.
    finished: EntitySet,
    /// The entities whose loading state the scene has yet to collect.
    unreported: EntitySet,
}

impl Listener<GltfContainer> for Models {
    fn set(&mut self, entity: Entity, container: Option<&GltfContainer>, flags: &mut Flags) {
        let meshes = container.map_or(0, |it| it.visible_meshes_collision_mask.unwrap_or(0));
        let colliders = container.map_or(0, |it| it.invisible_meshes_collision_mask.unwrap_or(DEFAULT_LAYERS));
        flags.set_layers(meshes, Flags::MODEL_MESHES_BLOCK, Flags::MODEL_MESHES_TAKE_POINTER);
        flags.set_layers(colliders, Flags::MODEL_COLLIDERS_BLOCK, Flags::MODEL_COLLIDERS_TAKE_POINTER);
        // An empty `src` names no file, so it is an empty container and not a missing model.
        let (number, src) = (entity.number(), container.map(|it| &it.src[..]).filter(|src| !src.is_empty()));
        flags.set(Flags::MODEL, src.is_some());
        let mut bodies = BodyKinds::empty();
        bodies.set(BodyKinds::VISIBLE, meshes != 0);
        bodies.set(BodyKinds::INVISIBLE, colliders != 0);
        if src != self.of(number).map(|(src, _)| src) {
            let handle = src.map_or(0, |src| 1 + self.table.acquire(src, bodies));
            if let Some(before) = std::mem::replace(&mut self.handles[number], handle).checked_sub(1) {
                self.table.release(before);
            }
            let is_finished = self.of(number).is_some_and(|(_, state)| !matches!(state, State::Loading));
            self.finished.set(number, is_finished);
            self.animators.iter_mut().for_each(|animators| animators.set_model(number, None));
        }
        // A scene that hears that its model has loaded may cast a ray at it, so the news waits for the bodies.
        let awaits_bodies = self.handle(number).is_some_and(|handle| self.table.want_bodies(handle, bodies));
        self.unreported.set(number, !awaits_bodies);
    }
}

impl Listener<Animator> for Models {
    fn set(&mut self, entity: Entity, animator: Option<&Animator>, _: &mut Flags) {
        if animator.is_some() || self.animators.is_some() {
            let model = model_of(&self.handles, &self.table, entity.number());
            self.animators.get_or_insert_default().set_component(entity.number(), animator, model);
        }
    }
}

#[inline]
fn model_of<'a>(handles: &EntityMap<u16>, table: &'a ModelTable, number: u16) -> Option<&'a Model> {
    Some(table.loaded(handles[number].checked_sub(1)?)?)
}

impl Models {
    pub fn new(loader: Loader) -> Self {
        let (handles, finished, unreported) = Default::default();
        Self { table: ModelTable::new(loader), animators: None, handles, finished, unreported }
    }

    #[inline]
    pub fn handle(&self, number: u16) -> Option<u16> {
        self.handles[number].checked_sub(1)
    }

    /// The `src` and the state of the entity's model.
    #[inline]
    pub fn of(&self, number: u16) -> Option<(&str, &State)> {
        self.handle(number).map(|handle| (self.table.src(handle), self.table.state(handle)))
    }

    #[inline(always)]
    pub fn loaded(&self, handle: u16) -> Option<&Arc<Model>> {
        self.table.loaded(handle)
    }

    /// Which bodies of the entity's model are there to use.
    pub fn bodies(&self, number: u16) -> BuiltBodies {
        self.handle(number).map(|handle| self.table.bodies(handle)).unwrap_or_default()
    }

    /// Holds the entity's model in one pose.
    pub fn freeze(&mut self, number: u16, layers: &[crate::animation::Layer]) {
        if let Some((animators, model)) = self.animators.as_mut().zip(model_of(&self.handles, &self.table, number)) {
            animators.freeze(number, model, layers);
        }
    }

    /// The entity's model as its clips pose it. Asking has the next step test the entity again, if its clips play.
    #[inline]
    pub fn pose(&self, number: u16) -> Option<ModelPose<'_>> {
        let model = model_of(&self.handles, &self.table, number)?;
        Some(match self.animators.as_ref().filter(|_| model.rig.is_some()) {
            Some(animators) => animators.pose(number, model, self.table.has_too_many_deformed_vertices()),
            None => ModelPose::rest(model),
        })
    }

    /// The entities whose poses changed in this step, or in the last if none is under way.
    pub fn reposed(&self) -> Option<&EntitySet> {
        self.animators.as_ref().map(|animators| &animators.reposed)
    }

    /// Whether the next step has work, although nothing else changes.
    pub fn is_busy(&self) -> bool {
        self.is_loading() || self.animators.as_ref().is_some_and(|animators| animators.is_busy())
    }

    /// Starts the clips of the models that have loaded, and plays all clips on. See [`Animators::play`].
    pub fn play(&mut self, step: (Simd, f64), retest: impl FnMut(usize, u64), ended: impl FnMut(u16, &Animator)) {
        let Self { handles, table, animators, finished, .. } = self;
        for number in finished.iter() {
            let model = model_of(handles, table, number);
            if animators.is_some() || model.is_some_and(|model| model.rig.is_some()) {
                animators.get_or_insert_default().set_model(number, model);
            }
        }
        if let Some(animators) = animators.as_mut().filter(|animators| animators.is_busy()) {
            animators.play(step, |number| model_of(handles, table, number), retest, ended);
        }
    }

    pub fn is_loading(&self) -> bool {
        !self.table.loader.is_idle()
    }

    /// Takes in finished loads and starts others. The entities whose models have new states are added to `stale`, and
    /// `reshaped` gets those whose models have only new bodies.
    pub fn update(&mut self, background: &Background, stale: &mut EntitySet, mut reshaped: impl FnMut(u16)) {
        let Some([changed, rebuilt]) = self.table.update(background) else { return };
        for (number, &handle) in self.handles.iter() {
            if changed.contains(handle) {
                for set in [&mut *stale, &mut self.finished, &mut self.unreported] {
                    set.insert(number);
                }
            } else if rebuilt.contains(handle) {
                self.unreported.insert(number);
                reshaped(number);
            }
        }
    }

    /// Visits the entities whose models have loaded or failed since the last call.
    pub fn take_finished(&mut self, visit: impl FnMut(u16)) {
        self.finished.iter().for_each(visit);
        self.finished.clear();
    }

    /// Tells the scene how its models are loading.
    #[inline]
    pub fn report(&mut self, outbox: &mut Outbox) {
        if self.unreported.is_empty() {
            return;
        }
        let loading_state = |state: &State| match state {
            State::Loading => LoadingState::Loading,
            State::Loaded(_) => LoadingState::Finished,
            State::Failed(_) => LoadingState::FinishedWithError,
        };
        let component = |(_, state)| GltfContainerLoadingState { current_state: loading_state(state).into() };
        let states = self.unreported.iter().map(|number| (number, self.of(number).map(component)));
        outbox.put_all::<GltfContainerLoadingState>(states, true);
        self.unreported.clear();
    }
}
