use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use futures_util::lock::Mutex as AsyncMutex;

use super::loading::{FileReader, LoadQueue, Panicked};
use super::{Files, Model, ModelCache, ModelErrorKind, ScenePath};
use crate::jobs::Background;

const MAX_SCENE_PARTS: usize = 1 << 22;
const MAX_SCENE_BYTES: usize = 1 << 30;
/// The table of a scene's files is not pruned while it is smaller than this.
const MIN_PRUNED_LEN: usize = 4096;

type Loaded = Result<Arc<Model>, ModelErrorKind>;

/// A model that was requested, or the reason why it could not be loaded.
pub(crate) struct LoadResult {
    pub src: Arc<str>,
    pub model: Loaded,
}

/// Loads one scene's models in the background, in turn with other scenes. Dropping it cancels them.
pub(crate) struct Loader {
    queue: LoadQueue<Arc<str>, Loaded>,
    cache: ModelCache,
    /// Made by the first request.
    scene: Option<Arc<SceneModels>>,
}

/// What the loads of one scene share.
struct SceneModels {
    cache: ModelCache,
    /// By canonical path. An entry is locked while its file loads, so that other spellings wait for the result.
    files: Mutex<HashMap<ScenePath, Arc<AsyncMutex<Known>>>>,
    usage: Mutex<Usage>,
}

/// What is known of a file from an earlier load.
enum Known {
    Model(Weak<Model>),
    Invalid(ModelErrorKind),
}

/// The models that count against a scene's limits.
#[derive(Default)]
struct Usage {
    /// Each with its parts and bytes.
    models: Vec<(Weak<Model>, usize, usize)>,
    parts: usize,
    bytes: usize,
}

impl Loader {
    pub fn new(files: Arc<dyn Files>, cache: ModelCache) -> Self {
        Self { queue: LoadQueue::new(files), cache, scene: None }
    }

    pub fn files(&self) -> Arc<dyn Files> {
        self.queue.files()
    }

    /// Whether no model is loading or waiting for a retry.
    pub fn is_idle(&self) -> bool {
        self.queue.is_idle()
    }

    /// Asks for a model. Its result comes from `poll` or `wait`. If a read fails and a retry gets through, a second
    /// result follows.
    pub fn request(&mut self, src: Arc<str>) {
        let new = || SceneModels { cache: self.cache.clone(), files: Mutex::default(), usage: Mutex::default() };
        let scene = self.scene.get_or_insert_with(|| Arc::new(new())).clone();
        self.queue.request(src.clone(), move |reader| scene.clone().load(src.clone(), reader));
    }

    /// Says that no entity uses the model any more.
    pub fn cancel(&mut self, src: &str) {
        self.queue.cancel(src);
    }

    /// Starts the loads and retries that are due. Call it once in each frame.
    pub fn start(&mut self, background: &Background) {
        self.queue.start(background);
    }

    /// A load that has finished, if there is one.
    pub fn poll(&mut self) -> Option<LoadResult> {
        self.queue.poll().map(LoadResult::new)
    }

    /// The next load to finish, or `None` if none is queued or running.
    pub fn wait(&mut self, background: &Background) -> Option<LoadResult> {
        self.queue.wait(background).map(LoadResult::new)
    }
}

impl LoadResult {
    fn new((src, model): (Arc<str>, Result<Loaded, Panicked>)) -> Self {
        Self { src, model: model.unwrap_or(Err(ModelErrorKind::ReaderPanicked)) }
    }
}

impl SceneModels {
    async fn load(self: Arc<Self>, src: Arc<str>, reader: Arc<FileReader>) -> Loaded {
        let path = ScenePath::new(&src).map_err(|error| error.kind)?;
        let path = reader.resolve(&path).await.map_err(|error| error.kind)?;
        let entry = self.entry(&path);
        let mut known = entry.lock().await;
        match &*known {
            Known::Model(model) if let Some(model) = model.upgrade() => return Ok(model),
            Known::Model(_) => {}
            Known::Invalid(error) => return Err(error.clone()),
        }
        let model = match self.cache.load(&path, &reader).await {
            Ok(model) => model,
            // A file that could not be read may be there next time.
            Err(error @ (ModelErrorKind::File(_) | ModelErrorKind::Buffer(_))) => return Err(error),
            Err(error) => {
                *known = Known::Invalid(error.clone());
                return Err(error);
            }
        };
        lock(&self.usage).add(&model)?;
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

impl Usage {
    /// Counts a model for as long as it is alive, or refuses it and counts nothing.
    fn add(&mut self, model: &Arc<Model>) -> Result<(), ModelErrorKind> {
        if self.check(model).is_err() || self.models.len() == self.models.capacity() {
            for (_, parts, bytes) in self.models.extract_if(.., |(model, ..)| model.strong_count() == 0) {
                self.parts -= parts;
                self.bytes -= bytes;
            }
            self.models.reserve(self.models.len());
        }
        self.check(model)?;
        self.models.push((Arc::downgrade(model), model.parts.len(), model.bytes));
        self.parts += model.parts.len();
        self.bytes += model.bytes;
        Ok(())
    }

    fn check(&self, model: &Model) -> Result<(), ModelErrorKind> {
        if self.parts + model.parts.len() > MAX_SCENE_PARTS {
            return Err(ModelErrorKind::OverLimit { what: "parts in all of a scene's files", limit: MAX_SCENE_PARTS });
        }
        if self.bytes + model.bytes > MAX_SCENE_BYTES {
            return Err(ModelErrorKind::OverLimit { what: "bytes in all of a scene's models", limit: MAX_SCENE_BYTES });
        }
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
