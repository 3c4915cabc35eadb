//! AssetLoad: the files that a scene asks for before it shows them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Listener;
use super::flags::ComponentFlags;
use super::models::{ModelTable, State as ModelState};
use crate::assets::loading::{LoadQueue, Panicked};
use crate::assets::{BodyKinds, FileErrorKind, ModelErrorKind, ScenePath};
use crate::crdt::CrdtState;
use crate::jobs::Background;
use crate::protocol::Entity;
use crate::protocol::components::{AssetLoad, AssetLoadLoadingState, Component, LoadingState};

/// Over all of a scene's entities. Those past it are not loaded, and get no answer.
const MAX_ASSETS: usize = 4096;

/// An entity and one of its paths.
type Key = (Entity, Arc<str>);

#[derive(Default)]
pub(in crate::scene) struct Preloads {
    /// The lists that have changed since the last step.
    changed: BTreeMap<Entity, Vec<Arc<str>>>,
    assets: BTreeMap<Key, Asset>,
    unfinished: Vec<Key>,
    /// Models are loaded and held. Metes has no use for other files, so it only looks for them.
    searches: Option<LoadQueue<Key, LoadingState>>,
    timestamp: u32,
}

struct Asset {
    /// Its handle among the scene's models.
    model: Option<u16>,
    /// Of any other file.
    search: LoadingState,
}

impl Listener<AssetLoad> for Preloads {
    fn set(&mut self, entity: Entity, list: Option<&AssetLoad>, _: &mut ComponentFlags) {
        let paths = list.iter().flat_map(|list| &list.assets).take(MAX_ASSETS);
        self.changed.insert(entity, paths.map(|path| path.as_str().into()).collect());
    }
}

impl Preloads {
    pub fn is_busy(&self) -> bool {
        !self.unfinished.is_empty()
    }

    pub fn finish_loads(&mut self, background: &Background) {
        while let Some(result) = self.searches.as_mut().and_then(|searches| searches.wait(background)) {
            self.receive(result);
        }
    }

    /// Tells the scene of what has finished, and then asks for what is new. So the two states of one file are never
    /// told in the same step, which the SDK counts on.
    pub fn update(&mut self, background: &Background, models: &mut ModelTable, state: &mut CrdtState) {
        while let Some(result) = self.searches.as_mut().and_then(LoadQueue::poll) {
            self.receive(result);
        }
        let mut unfinished = std::mem::take(&mut self.unfinished);
        unfinished.retain(|key| {
            let loading_state = self.assets[key].state(models);
            if loading_state != LoadingState::Loading {
                self.tell(key, loading_state, state);
            }
            loading_state == LoadingState::Loading
        });
        self.unfinished = unfinished;

        let changed = std::mem::take(&mut self.changed);
        for (&entity, paths) in &changed {
            self.drop_unlisted(entity, paths, models);
        }
        self.unfinished.retain(|key| self.assets.contains_key(key));
        for key in changed.into_iter().flat_map(|(entity, paths)| paths.into_iter().map(move |path| (entity, path))) {
            if self.assets.len() < MAX_ASSETS && !self.assets.contains_key(&key) {
                self.tell(&key, LoadingState::Loading, state);
                self.request(key, models);
            }
        }
        self.searches.iter_mut().for_each(|searches| searches.start(background));
    }

    /// Gives back the models that it holds.
    pub fn release(self, models: &mut ModelTable) {
        self.assets.into_values().filter_map(|asset| asset.model).for_each(|handle| models.release(handle));
    }

    fn drop_unlisted(&mut self, entity: Entity, paths: &[Arc<str>], models: &mut ModelTable) {
        let listed: std::collections::BTreeSet<_> = paths.iter().collect();
        let held = self.assets.range((entity, "".into())..).map(|(key, _)| key).take_while(|key| key.0 == entity);
        for key in held.filter(|key| !listed.contains(&key.1)).cloned().collect::<Vec<_>>() {
            self.searches.iter_mut().for_each(|searches| searches.cancel(&key));
            if let Some(handle) = self.assets.remove(&key).and_then(|asset| asset.model) {
                models.release(handle);
            }
        }
    }

    fn request(&mut self, key: Key, models: &mut ModelTable) {
        let path = key.1.clone();
        let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
        let model =
            matches!(extension.as_deref(), Some("glb" | "gltf")).then(|| models.acquire(&path, BodyKinds::INVISIBLE));
        if model.is_none() {
            let searches = self.searches.get_or_insert_with(|| LoadQueue::new(models.loader.files()));
            searches.request(key.clone(), move |reader| {
                let path = ScenePath::new(&path);
                async move {
                    let Ok(path) = path else { return LoadingState::NotFound };
                    reader.resolve(&path).await.map_or_else(|error| failure(&error.kind), |_| LoadingState::Finished)
                }
            });
        }
        self.assets.insert(key.clone(), Asset { model, search: LoadingState::Loading });
        self.unfinished.push(key);
    }

    fn receive(&mut self, (key, result): (Key, Result<LoadingState, Panicked>)) {
        if let Some(asset) = self.assets.get_mut(&key) {
            asset.search = result.unwrap_or(LoadingState::FinishedWithError);
        }
    }

    fn tell(&mut self, (entity, path): &Key, loading_state: LoadingState, state: &mut CrdtState) {
        if state.live(entity.number()) == Some(*entity) {
            self.timestamp = self.timestamp.saturating_add(1);
            let (current_state, asset) = (loading_state.into(), path.to_string());
            let value = AssetLoadLoadingState { current_state, asset, timestamp: self.timestamp };
            state.send_append(entity.number(), AssetLoadLoadingState::ID, &value.to_data());
        }
    }
}

impl Asset {
    fn state(&self, models: &ModelTable) -> LoadingState {
        match self.model.map(|handle| models.state(handle)) {
            None => self.search,
            Some(ModelState::Loading) => LoadingState::Loading,
            Some(ModelState::Loaded(_)) => LoadingState::Finished,
            Some(ModelState::Failed(error)) => match &error.kind {
                ModelErrorKind::File(kind) => failure(kind),
                _ => LoadingState::FinishedWithError,
            },
        }
    }
}

fn failure(kind: &FileErrorKind) -> LoadingState {
    if matches!(kind, FileErrorKind::Unreadable(_)) { LoadingState::FinishedWithError } else { LoadingState::NotFound }
}
