//! Which entities use which models, and how far each has loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::assets::{LoadResult, Loader, Model, ModelError, ModelErrorKind};
use crate::jobs::Background;

/// Every part of every entity may need testing in one frame, which other scenes share.
const MAX_PLACED_PARTS: usize = 1 << 23;
/// Spellings that nobody uses are remembered, so that a model that returns lands at once, but only about so many.
const MAX_UNUSED: usize = 1024;

#[derive(Clone, Debug)]
pub(super) enum ModelState {
    Loading,
    Loaded(Arc<Model>),
    Failed(Arc<ModelError>),
}

impl ModelState {
    pub fn loaded(&self) -> Option<&Model> {
        if let Self::Loaded(model) = self { Some(model) } else { None }
    }

    fn parts(&self) -> usize {
        self.loaded().map_or(0, |model| model.parts.len())
    }

    fn failed(src: &str, kind: ModelErrorKind) -> Self {
        Self::Failed(Arc::new(ModelError::new(src, kind)))
    }
}

pub(super) struct Models {
    pub loader: Loader,
    by_src: BTreeMap<Arc<str>, Entry>,
    /// Those whose users have yet to hear of a new state.
    changed: Vec<Arc<str>>,
    placed_parts: usize,
    overloaded: bool,
    fell_unused: usize,
}

struct Entry {
    state: ModelState,
    users: BTreeSet<u16>,
}

impl Entry {
    fn state_for_users(&self, src: &str, overloaded: bool) -> ModelState {
        if overloaded && self.state.loaded().is_some() {
            let what = "parts over all of a scene's entities";
            return ModelState::failed(src, ModelErrorKind::OverLimit { what, limit: MAX_PLACED_PARTS });
        }
        self.state.clone()
    }
}

impl Models {
    pub fn new(loader: Loader) -> Self {
        Self {
            loader,
            by_src: BTreeMap::new(),
            changed: Vec::new(),
            placed_parts: 0,
            overloaded: false,
            fell_unused: 0,
        }
    }

    pub fn is_loading(&self) -> bool {
        !self.loader.is_idle()
    }

    pub fn acquire(&mut self, src: &str, user: u16) -> (Arc<str>, ModelState) {
        let src = self.by_src.get_key_value(src).map_or_else(|| src.into(), |(shared, _)| shared.clone());
        let entry = self.by_src.entry(src.clone()).or_insert_with(|| {
            self.loader.request(src.clone());
            Entry { state: ModelState::Loading, users: BTreeSet::new() }
        });
        entry.users.insert(user);
        self.placed_parts += entry.state.parts();
        let state = entry.state_for_users(&src, self.overloaded);
        (src, state)
    }

    pub fn release(&mut self, src: &str, user: u16) {
        if let Some(entry) = self.by_src.get_mut(src) {
            entry.users.remove(&user);
            self.placed_parts -= entry.state.parts();
            self.forget_if_unused(src);
        }
    }

    pub fn start_loads(&mut self, background: &Background) {
        self.loader.start(background);
    }

    pub fn finish_loads(&mut self, background: &Background) {
        while let Some(landing) = self.loader.wait(background) {
            self.land(landing);
        }
    }

    /// Takes in finished loads, and tells each entity whose model has a new state.
    pub fn collect(&mut self, mut tell: impl FnMut(u16, &ModelState)) {
        while let Some(landing) = self.loader.poll() {
            self.land(landing);
        }
        if self.overloaded != (self.placed_parts > MAX_PLACED_PARTS) {
            self.overloaded ^= true;
            self.changed = self.by_src.keys().cloned().collect();
        }
        for src in self.changed.drain(..) {
            if let Some(entry) = self.by_src.get(&src) {
                let state = entry.state_for_users(&src, self.overloaded);
                entry.users.iter().for_each(|&user| tell(user, &state));
            }
        }
    }

    fn land(&mut self, LoadResult { src, model: loaded }: LoadResult) {
        if let Some(entry) = self.by_src.get_mut(&src).filter(|entry| entry.state.loaded().is_none()) {
            entry.state = loaded.map_or_else(|kind| ModelState::failed(&src, kind), ModelState::Loaded);
            self.placed_parts += entry.state.parts() * entry.users.len();
            self.forget_if_unused(&src);
            self.changed.push(src);
        }
    }

    fn forget_if_unused(&mut self, src: &str) {
        let Some(entry) = self.by_src.get(src).filter(|entry| entry.users.is_empty()) else { return };
        match entry.state {
            ModelState::Loading | ModelState::Failed(_) => {
                self.by_src.remove(src);
                self.loader.cancel(src);
            }
            ModelState::Loaded(_) => self.fell_unused += 1,
        }
        if self.fell_unused > MAX_UNUSED.max(self.by_src.len() / 2) && self.by_src.len() > MAX_UNUSED {
            self.by_src.retain(|_, entry| !entry.users.is_empty() || entry.state.loaded().is_none());
            self.fell_unused = 0;
        }
    }
}
