use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::{Files, Model, ModelCache, ModelErrorKind, ScenePath, gltf};
use crate::jobs::Background;

const MAX_PARTS_LOADED: usize = 1 << 22;

type Loaded = Result<Arc<Model>, ModelErrorKind>;

/// A model that was requested, or the reason why it could not be loaded.
pub(crate) struct LoadResult {
    pub src: Arc<str>,
    pub model: Loaded,
}

/// Loads one scene's models in the background, in turn with other scenes. Dropping it cancels those not yet begun.
pub(crate) struct Loader {
    files: Arc<dyn Files>,
    running: Option<(Arc<Shared>, Receiver<LoadResult>)>,
    queued: BTreeSet<Arc<str>>,
    in_flight: usize,
}

struct Shared {
    files: Arc<dyn Files>,
    /// By true name, so that a file is read once however it is spelt.
    models: Mutex<HashMap<ScenePath, Arc<Mutex<Option<Loaded>>>>>,
    parts_loaded: AtomicUsize,
    cancelled: AtomicBool,
    land: Sender<LoadResult>,
}

impl Loader {
    pub fn new(files: Arc<dyn Files>, _cache: ModelCache) -> Self {
        Self { files, running: None, queued: BTreeSet::new(), in_flight: 0 }
    }

    pub fn files(&self) -> Arc<dyn Files> {
        self.files.clone()
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight == 0 && self.queued.is_empty()
    }

    /// Asks for a model. Its result comes from `poll` or `wait`.
    pub fn request(&mut self, src: Arc<str>) {
        self.queued.insert(src);
    }

    /// Says that no entity uses the model any more. A result for it may still come.
    pub fn cancel(&mut self, src: &str) {
        self.queued.remove(src);
    }

    /// Starts the loads that are due.
    pub fn start(&mut self, background: &Background) {
        if self.in_flight > 0 || self.queued.is_empty() {
            return;
        }
        let (shared, _) = self.running.get_or_insert_with(|| {
            let ((land, landed), (models, parts_loaded, cancelled)) = (unbounded(), Default::default());
            (Arc::new(Shared { files: self.files.clone(), models, parts_loaded, cancelled, land }), landed)
        });
        let sources: Vec<_> = std::iter::from_fn(|| self.queued.pop_first()).take(64).collect();
        self.in_flight += sources.len();
        for share in sources.chunks(sources.len().div_ceil(background.fair_share())) {
            let (shared, mut share) = (shared.clone(), share.to_vec());
            background.spawn(move || {
                let Some(src) = share.pop().filter(|_| !shared.cancelled.load(Ordering::Relaxed)) else { return false };
                // `Files` is the embedder's code, and its panic must not take a worker or leave the scene waiting.
                let loaded = catch_unwind(AssertUnwindSafe(|| shared.load(&src)));
                let model = loaded.unwrap_or(Err(ModelErrorKind::ReaderPanicked));
                shared.land.send(LoadResult { src, model }).is_ok() && !share.is_empty()
            });
        }
    }

    /// A load that has finished, if there is one.
    pub fn poll(&mut self) -> Option<LoadResult> {
        self.running.as_ref()?.1.try_recv().ok().inspect(|_| self.in_flight -= 1)
    }

    /// The next load to finish, or `None` if none is under way. It starts the loads that are due.
    pub fn wait(&mut self, background: &Background) -> Option<LoadResult> {
        self.start(background);
        self.in_flight = self.in_flight.checked_sub(1)?;
        background.receive(&self.running.as_ref()?.1)
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        if let Some((shared, _)) = &self.running {
            shared.cancelled.store(true, Ordering::Relaxed);
        }
    }
}

impl Shared {
    fn load(&self, src: &str) -> Loaded {
        crate::profile::zone!("job: model");
        let path = ScenePath::new(src).and_then(|path| self.files.resolve(&path)).map_err(|error| error.kind)?;
        let known = self.models.lock().unwrap_or_else(PoisonError::into_inner).entry(path.clone()).or_default().clone();
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        // A file that could not be read may be there next time. One that is malformed will not mend.
        known.take_if(|loaded| matches!(loaded, Err(ModelErrorKind::File(_) | ModelErrorKind::Buffer(_))));
        known.get_or_insert_with(|| self.read(&path)).clone()
    }

    fn read(&self, path: &ScenePath) -> Loaded {
        let model = gltf::read(&*self.files, path)?;
        if self.parts_loaded.fetch_add(model.parts.len(), Ordering::Relaxed) + model.parts.len() > MAX_PARTS_LOADED {
            return Err(ModelErrorKind::OverLimit { what: "parts in all of a scene's files", limit: MAX_PARTS_LOADED });
        }
        Ok(Arc::new(model))
    }
}
