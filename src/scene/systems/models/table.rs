//! The models that one scene uses: their loads, their users and their limits.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::assets::{BodyKinds, BuiltBodies, LoadResult, Loader, Model, ModelError, ModelErrorKind};
use crate::jobs::Background;
use crate::protocol::{EntitySet, Keyed, Pool};

/// Every part of every entity may need testing in one frame, which other scenes share.
const MAX_PLACED_PARTS: usize = 1 << 23;
/// A scene whose clips can deform more vertices than this has its deformed parts judged by their joints' boxes.
const MAX_DEFORMED_VERTICES: usize = 1 << 24;
/// This many loaded models are kept after their last entity, so that one that returns is there at once.
const MAX_UNUSED: usize = 500;
/// Only with preloads can a scene name more. Those past it share the one handle that is left.
const MAX_MODELS: usize = u16::MAX as usize - 1;

pub(in crate::scene) struct ModelTable {
    pub loader: Loader,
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

impl ModelTable {
    pub fn new(loader: Loader) -> Self {
        let (entries, kept, has_results, has_refusals, placed_parts, deformed_vertices, is_overloaded) =
            Default::default();
        Self { loader, entries, kept, has_results, has_refusals, placed_parts, deformed_vertices, is_overloaded }
    }

    pub fn src(&self, handle: u16) -> &str {
        self.entries[handle].key()
    }

    pub fn state(&self, handle: u16) -> &State {
        &self.entries[handle].state
    }

    #[inline(always)]
    pub fn loaded(&self, handle: u16) -> Option<&Arc<Model>> {
        self.entries[handle].state.loaded()
    }

    pub fn bodies(&self, handle: u16) -> BuiltBodies {
        self.entries[handle].bodies
    }

    pub fn has_too_many_deformed_vertices(&self) -> bool {
        self.deformed_vertices > MAX_DEFORMED_VERTICES
    }

    pub fn finish_loads(&mut self, background: &Background) {
        while let Some(result) = self.loader.wait(background) {
            self.receive(result);
        }
    }

    /// Takes in finished loads and starts others. It gives the models that have new states, and those that have new
    /// bodies, each as one more than its handle.
    pub fn update(&mut self, background: &Background) -> Option<[EntitySet; 2]> {
        while let Some(result) = self.loader.poll() {
            self.receive(result);
        }
        self.retry_refused_bodies();
        self.loader.start(background);
        let is_overloaded = self.placed_parts > MAX_PLACED_PARTS;
        let has_flipped = std::mem::replace(&mut self.is_overloaded, is_overloaded) != is_overloaded;
        if !std::mem::take(&mut self.has_results) && !has_flipped {
            return None;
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
        Some([changed, rebuilt])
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
    pub fn want_bodies(&mut self, handle: u16, bodies: BodyKinds) -> bool {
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
