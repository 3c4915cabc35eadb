use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, Weak};

use futures_util::lock::Mutex as AsyncMutex;

use super::loading::{FileReader, LoadQueue, Panicked};
use super::quota::{BuiltBodies, CountedModel, Quota};
use super::{BodyKinds, Files, Model, ModelCache, ModelErrorKind, ScenePath};
use crate::jobs::{Background, lock};

/// The table of a scene's files is not pruned while it is smaller than this.
const MIN_PRUNED_LEN: usize = 4096;

type Loaded = Result<(Arc<CountedModel>, BuiltBodies), ModelErrorKind>;

/// A model that was requested, or the reason why it could not be loaded.
pub(crate) struct LoadResult {
    pub src: Arc<str>,
    pub model: Result<Arc<Model>, ModelErrorKind>,
    pub bodies: BuiltBodies,
}

/// Loads one scene's models in the background, in turn with other scenes. Dropping it cancels them.
pub(crate) struct Loader {
    queue: LoadQueue<Arc<str>, Loaded>,
    cache: ModelCache,
    /// Made by the first request.
    scene: Option<Arc<SceneModels>>,
    /// By `src`: the models that have been given to the scene, and not yet cancelled.
    held: BTreeMap<Arc<str>, Arc<CountedModel>>,
}

/// What the loads of one scene share.
struct SceneModels {
    cache: ModelCache,
    /// By canonical path. An entry is locked while its file loads, so that other spellings wait for the result.
    files: Mutex<HashMap<ScenePath, Arc<AsyncMutex<Known>>>>,
    quota: Arc<Mutex<Quota>>,
}

/// What is known of a file from an earlier load.
enum Known {
    Model(Weak<CountedModel>),
    Invalid(ModelErrorKind),
}

impl Loader {
    pub fn new(files: Arc<dyn Files>, cache: ModelCache) -> Self {
        Self { queue: LoadQueue::new(files), cache, scene: None, held: BTreeMap::new() }
    }

    pub fn files(&self) -> Arc<dyn Files> {
        self.queue.files()
    }

    /// Whether no model is loading or waiting for a retry.
    pub fn is_idle(&self) -> bool {
        self.queue.is_idle()
    }

    /// Asks for a model and some kinds of its bodies. Its result comes from `poll` or `wait`. If a read fails and a retry
    /// gets through, a second result follows. A model that the scene holds is not read again.
    pub fn request(&mut self, src: Arc<str>, bodies: BodyKinds) {
        let new = || SceneModels { cache: self.cache.clone(), files: Mutex::default(), quota: Arc::default() };
        let scene = self.scene.get_or_insert_with(|| Arc::new(new())).clone();
        let held = self.held.get(&src).cloned();
        self.queue.request(src.clone(), move |reader| {
            let (scene, src, held) = (scene.clone(), src.clone(), held.clone());
            async move {
                let model = match held {
                    Some(model) => model,
                    None => scene.load(&src, &reader).await?,
                };
                reader.move_to_worker().await;
                let built = model.build_bodies(bodies);
                Ok((model, built))
            }
        });
    }

    /// Says that the scene no longer holds the model, which then stops counting against its limits.
    pub fn cancel(&mut self, src: &str) {
        self.queue.cancel(src);
        self.held.remove(src);
    }

    /// Starts the loads and retries that are due. Call it once in each frame.
    pub fn start(&mut self, background: &Background) {
        self.queue.start(background);
    }

    /// A load that has finished, if there is one.
    pub fn poll(&mut self) -> Option<LoadResult> {
        self.queue.poll().map(|finished| self.hold(finished))
    }

    /// The next load to finish, or `None` if none is queued or running.
    pub fn wait(&mut self, background: &Background) -> Option<LoadResult> {
        self.queue.wait(background).map(|finished| self.hold(finished))
    }

    fn hold(&mut self, (src, loaded): (Arc<str>, Result<Loaded, Panicked>)) -> LoadResult {
        let loaded = loaded.unwrap_or(Err(ModelErrorKind::ReaderPanicked));
        let bodies = loaded.as_ref().map(|&(_, bodies)| bodies).unwrap_or_default();
        let model = loaded.map(|(counted, _)| self.held.entry(src.clone()).or_insert(counted).model.clone());
        LoadResult { src, model, bodies }
    }
}

impl SceneModels {
    async fn load(&self, src: &str, reader: &FileReader) -> Result<Arc<CountedModel>, ModelErrorKind> {
        let path = ScenePath::new(src).map_err(|error| error.kind)?;
        let path = reader.resolve(&path).await.map_err(|error| error.kind)?;
        let entry = self.entry(&path);
        let mut known = entry.lock().await;
        match &*known {
            Known::Model(model) if let Some(model) = model.upgrade() => return Ok(model),
            Known::Model(_) => {}
            Known::Invalid(error) => return Err(error.clone()),
        }
        let model = match self.cache.load(&path, reader).await {
            Ok(model) => model,
            // A file that could not be read may be there next time.
            Err(error @ (ModelErrorKind::File(_) | ModelErrorKind::Buffer(_))) => return Err(error),
            Err(error) => {
                *known = Known::Invalid(error.clone());
                return Err(error);
            }
        };
        let model = Arc::new(CountedModel::new(model, &self.quota)?);
        *known = Known::Model(Arc::downgrade(&model));
        Ok(model)
    }

    fn entry(&self, path: &ScenePath) -> Arc<AsyncMutex<Known>> {
        let mut files = lock(&self.files);
        if files.len() >= MIN_PRUNED_LEN && files.len() == files.capacity() {
            let is_loaded = |known: &Known| matches!(known, Known::Model(model) if model.strong_count() > 0);
            files.retain(|_, entry| Arc::get_mut(entry).is_none_or(|entry| is_loaded(entry.get_mut())));
            let len = files.len();
            files.reserve(len);
        }
        files.entry(path.clone()).or_insert_with(|| Arc::new(AsyncMutex::new(Known::Model(Weak::new())))).clone()
    }
}
