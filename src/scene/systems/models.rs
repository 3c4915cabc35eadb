//! Which entities use which models, and how far each has loaded.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Listener;
use super::animator::Animators;
use super::flags::{ComponentFlags as Flags, DEFAULT_LAYERS};
use crate::animation::ModelPose;
use crate::assets::{BodyKinds, BuiltBodies, LoadResult, Loader, Model, ModelError, ModelErrorKind};
use crate::crdt::Outbox;
use crate::jobs::Background;
use crate::protocol::components::{Animator, GltfContainer, GltfContainerLoadingState, LoadingState};
use crate::protocol::{Entity, EntityMap, EntitySet, Keyed, Pool};
use crate::simd::Simd;

/// Every part of every entity may need testing in one frame, which other scenes share.
const MAX_PLACED_PARTS: usize = 1 << 23;
/// A scene whose clips can deform more vertices than this has its deformed parts judged by their joints' boxes.
const MAX_DEFORMED_VERTICES: usize = 1 << 24;
/// This many loaded models are kept after their last entity, so that one that returns is there at once.
const MAX_UNUSED: usize = 500;
/// Only with preloads can a scene name more. Those past it share the one handle that is left.
const MAX_MODELS: usize = u16::MAX as usize - 1;

pub(in crate::scene) struct Models {
    pub loader: Loader,
    pub animators: Option<Box<Animators>>,
    /// One more than the entity's handle in `entries`, or 0 if it has no model.
    handles: EntityMap<u16>,
    entries: Pool<Entry>,
    /// The unused models that are kept, oldest first. Each counts as a user in `entries`.
    kept: VecDeque<u16>,
    /// Whether any entry has a state that its entities have yet to hear of.
    has_results: bool,
    /// Whether any entry may have bodies that were refused.
    has_refusals: bool,
    placed_parts: usize,
    deformed_vertices: usize,
    is_overloaded: bool,
    /// The entities whose models have loaded or failed since the last step.
    finished: EntitySet,
    /// The entities whose loading state the scene has yet to collect.
    unreported: EntitySet,
}

#[derive(Default)]
struct Entry {
    src: Option<Arc<str>>,
    /// What the loader gave.
    result: State,
    /// What the entities see, which changes only in a step.
    state: State,
    /// The kinds of body that any of its entities has given a layer.
    wanted_bodies: BodyKinds,
    /// The same pair as `result` and `state`, for those bodies.
    built_bodies: BuiltBodies,
    bodies: BuiltBodies,
    is_new: bool,
    entities: usize,
}

#[derive(Clone, Debug, Default)]
pub(in crate::scene) enum State {
    #[default]
    Loading,
    Loaded(Arc<Model>),
    Failed(Arc<ModelError>),
}

impl State {
    #[inline]
    pub fn loaded(&self) -> Option<&Arc<Model>> {
        if let Self::Loaded(model) = self { Some(model) } else { None }
    }

    fn parts(&self) -> usize {
        self.loaded().map_or(0, |model| model.parts.len() + model.rig.as_ref().map_or(0, |rig| rig.cost()))
    }

    fn deformed_vertices(&self) -> usize {
        self.loaded().and_then(|model| model.rig.as_ref()).map_or(0, |rig| rig.deformed_vertices())
    }

    fn failed(src: &str, kind: ModelErrorKind) -> Self {
        Self::Failed(Arc::new(ModelError::new(src, kind)))
    }
}

impl Keyed for Entry {
    type Key = str;

    fn key(&self) -> &str {
        self.src.as_deref().unwrap_or_default()
    }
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
            let handle = src.map_or(0, |src| 1 + self.acquire(src, bodies));
            if let Some(before) = std::mem::replace(&mut self.handles[number], handle).checked_sub(1) {
                self.release(before);
            }
            let is_finished = self.of(number).is_some_and(|(_, state)| !matches!(state, State::Loading));
            self.finished.set(number, is_finished);
            self.animators.iter_mut().for_each(|animators| animators.set_model(number, None));
        }
        // A scene that hears that its model has loaded may cast a ray at it, so the news waits for the bodies.
        let awaits_bodies = self.handle(number).is_some_and(|handle| self.want_bodies(handle, bodies));
        self.unreported.set(number, !awaits_bodies);
    }
}

impl Listener<Animator> for Models {
    fn set(&mut self, entity: Entity, animator: Option<&Animator>, _: &mut Flags) {
        if animator.is_some() || self.animators.is_some() {
            let model = model_of(&self.handles, &self.entries, entity.number());
            self.animators.get_or_insert_default().set_component(entity.number(), animator, model);
        }
    }
}

#[inline]
fn model_of<'a>(handles: &EntityMap<u16>, entries: &'a Pool<Entry>, number: u16) -> Option<&'a Model> {
    Some(entries[handles[number].checked_sub(1)?].state.loaded()?)
}

impl Models {
    pub fn new(loader: Loader) -> Self {
        let (handles, entries, kept, finished, unreported) = Default::default();
        let (has_results, placed_parts, is_overloaded, animators, deformed_vertices) = Default::default();
        Self {
            loader,
            animators,
            deformed_vertices,
            handles,
            entries,
            kept,
            has_results,
            has_refusals: false,
            placed_parts,
            is_overloaded,
            finished,
            unreported,
        }
    }

    #[inline]
    pub fn handle(&self, number: u16) -> Option<u16> {
        self.handles[number].checked_sub(1)
    }

    /// The `src` and the state of the entity's model.
    #[inline]
    pub fn of(&self, number: u16) -> Option<(&str, &State)> {
        self.handle(number).map(|handle| (self.entries[handle].key(), &self.entries[handle].state))
    }

    #[inline(always)]
    pub fn loaded(&self, handle: u16) -> Option<&Arc<Model>> {
        self.entries[handle].state.loaded()
    }

    /// Which bodies of the entity's model are there to use.
    pub fn bodies(&self, number: u16) -> BuiltBodies {
        self.handle(number).map(|handle| self.entries[handle].bodies).unwrap_or_default()
    }

    pub fn state(&self, handle: u16) -> &State {
        &self.entries[handle].state
    }

    /// Holds the entity's model in one pose.
    pub fn freeze(&mut self, number: u16, layers: &[crate::animation::Layer]) {
        if let Some((animators, model)) = self.animators.as_mut().zip(model_of(&self.handles, &self.entries, number)) {
            animators.freeze(number, model, layers);
        }
    }

    /// The entity's model as its clips pose it. Asking has the next step test the entity again, if its clips play.
    #[inline]
    pub fn pose(&self, number: u16) -> Option<ModelPose<'_>> {
        let model = model_of(&self.handles, &self.entries, number)?;
        Some(match self.animators.as_ref().filter(|_| model.rig.is_some()) {
            Some(animators) => animators.pose(number, model, self.deformed_vertices > MAX_DEFORMED_VERTICES),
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
        let Self { handles, entries, animators, finished, .. } = self;
        for number in finished.iter() {
            let model = model_of(handles, entries, number);
            if animators.is_some() || model.is_some_and(|model| model.rig.is_some()) {
                animators.get_or_insert_default().set_model(number, model);
            }
        }
        if let Some(animators) = animators.as_mut().filter(|animators| animators.is_busy()) {
            animators.play(step, |number| model_of(handles, entries, number), retest, ended);
        }
    }

    pub fn is_loading(&self) -> bool {
        !self.loader.is_idle()
    }

    pub fn finish_loads(&mut self, background: &Background) {
        while let Some(result) = self.loader.wait(background) {
            self.receive(result);
        }
    }

    /// Takes in finished loads and starts others. The entities whose models have new states are added to `stale`, and
    /// `reshaped` gets those whose models have only new bodies.
    pub fn update(&mut self, background: &Background, stale: &mut EntitySet, mut reshaped: impl FnMut(u16)) {
        while let Some(result) = self.loader.poll() {
            self.receive(result);
        }
        self.retry_refused_bodies();
        self.loader.start(background);
        let is_overloaded = self.placed_parts > MAX_PLACED_PARTS;
        let has_flipped = std::mem::replace(&mut self.is_overloaded, is_overloaded) != is_overloaded;
        if !std::mem::take(&mut self.has_results) && !has_flipped {
            return;
        }
        let (mut changed, mut rebuilt) = (EntitySet::default(), EntitySet::default());
        for handle in self.entries.handles().collect::<Vec<_>>() {
            let entry = &mut self.entries[handle];
            if std::mem::take(&mut entry.is_new) || has_flipped && entry.result.loaded().is_some() {
                let over =
                    ModelErrorKind::OverLimit { what: "parts over all of a scene's entities", limit: MAX_PLACED_PARTS };
                let is_refused = is_overloaded && entry.result.loaded().is_some();
                entry.state = if is_refused { State::failed(entry.key(), over) } else { entry.result.clone() };
                changed.insert(handle + 1);
            }
            if std::mem::replace(&mut entry.bodies, entry.built_bodies) != entry.built_bodies {
                rebuilt.insert(handle + 1);
            }
        }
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

    pub fn acquire(&mut self, src: &str, bodies: BodyKinds) -> u16 {
        let handle = if self.entries.used() < MAX_MODELS || self.entries.find(src).is_some() {
            self.entries.acquire(src, |entry| {
                let src = Arc::<str>::from(src);
                self.loader.request(src.clone(), bodies);
                *entry = Entry { src: Some(src), wanted_bodies: bodies, ..Entry::default() };
            })
        } else {
            self.entries.acquire("", |entry| {
                let over = ModelErrorKind::OverLimit { what: "different models in a scene", limit: MAX_MODELS };
                let state = State::failed("a further model", over);
                *entry = Entry { result: state.clone(), state, ..Entry::default() };
            })
        };
        self.entries[handle].entities += 1;
        self.placed_parts += self.entries[handle].result.parts();
        self.deformed_vertices += self.entries[handle].result.deformed_vertices();
        handle
    }

    pub fn release(&mut self, mut handle: u16) {
        let is_last_user = self.entries.users(handle) == 1;
        let entry = &mut self.entries[handle];
        entry.entities -= 1;
        self.placed_parts -= entry.result.parts();
        self.deformed_vertices -= entry.result.deformed_vertices();
        if is_last_user && entry.result.loaded().is_some() {
            self.kept.push_back(handle);
            if self.kept.len() <= MAX_UNUSED {
                return;
            }
            handle = self.kept.pop_front().unwrap_or(handle);
        }
        self.drop_user(handle);
    }

    /// Asks for any of these bodies that are not on their way. Says whether the model has loaded without them.
    fn want_bodies(&mut self, handle: u16, bodies: BodyKinds) -> bool {
        let entry = &mut self.entries[handle];
        let is_more = !entry.wanted_bodies.contains(bodies);
        entry.wanted_bodies |= bodies;
        let is_awaited = entry.state.loaded().is_some() && !entry.bodies.answers(bodies);
        if is_more && !matches!(entry.result, State::Failed(_)) {
            self.request(handle);
        }
        is_awaited
    }

    fn request(&mut self, handle: u16) {
        let Entry { src, wanted_bodies, .. } = &self.entries[handle];
        src.iter().for_each(|src| self.loader.request(src.clone(), *wanted_bodies));
    }

    /// The models that are kept count against the scene's limits, and must not crowd out one that is wanted.
    fn drop_kept(&mut self) {
        while let Some(kept) = self.kept.pop_front() {
            self.drop_user(kept);
        }
    }

    /// A model that has lost its last entity is among the kept, so only then can there be more room.
    fn retry_refused_bodies(&mut self) {
        if !self.kept.is_empty() && std::mem::take(&mut self.has_refusals) {
            self.drop_kept();
            let refused = self.entries.handles().filter(|&it| !self.entries[it].built_bodies.refused.is_empty());
            refused.collect::<Vec<_>>().into_iter().for_each(|handle| self.request(handle));
        }
    }

    fn drop_user(&mut self, handle: u16) {
        if let Some(entry) = self.entries.release(handle) {
            self.loader.cancel(entry.key());
            *entry = Entry::default();
        }
    }

    fn receive(&mut self, LoadResult { src, model, bodies }: LoadResult) {
        let Some(handle) = self.entries.find(&src) else { return };
        if matches!(model, Err(ModelErrorKind::OverLimit { .. })) && !self.kept.is_empty() {
            self.drop_kept();
            return self.request(handle);
        }
        let entry = &mut self.entries[handle];
        // A retry of a read was asked for when fewer bodies may have been wanted.
        let lacks_bodies = model.is_ok() && !bodies.answers(entry.wanted_bodies);
        (entry.built_bodies, self.has_results) = (bodies, true);
        self.has_refusals |= !bodies.refused.is_empty();
        if entry.result.loaded().is_none() {
            entry.result = model.map_or_else(|kind| State::failed(&src, kind), State::Loaded);
            self.placed_parts += entry.result.parts() * entry.entities;
            self.deformed_vertices += entry.result.deformed_vertices() * entry.entities;
            entry.is_new = true;
        }
        if lacks_bodies {
            self.request(handle);
        }
        self.retry_refused_bodies();
    }
}
