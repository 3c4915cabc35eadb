use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::{Files, Model, ModelErrorKind, ScenePath, gltf};
use crate::jobs::Background;

/// So few of a scene's loads share the queue that they cannot keep other scenes waiting.
const MAX_IN_FLIGHT: usize = 8;

const MAX_PARTS_LOADED: usize = 1 << 22;

type Loaded = Result<Arc<Model>, ModelErrorKind>;
/// A `src`, and what came of it.
pub(crate) type Landing = (Arc<str>, Loaded);

/// Loads one scene's models in the background. Dropping it cancels the loads that have not begun.
pub(crate) struct Loader {
    shared: Arc<Shared>,
    landed: Receiver<Landing>,
    in_flight: usize,
}

struct Shared {
    files: Box<dyn Files>,
    /// By true name, so that a file is read once however it is spelt.
    models: Mutex<HashMap<ScenePath, Arc<OnceLock<Loaded>>>>,
    parts_loaded: AtomicUsize,
    land: Sender<Landing>,
}

impl Loader {
    pub fn new(files: Box<dyn Files>) -> Self {
        let (land, landed) = unbounded();
        Self {
            shared: Arc::new(Shared { files, models: Mutex::default(), parts_loaded: AtomicUsize::new(0), land }),
            landed,
            in_flight: 0,
        }
    }

    pub fn has_room(&self) -> bool {
        self.in_flight < MAX_IN_FLIGHT
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight == 0
    }

    pub fn start(&mut self, background: &Background, src: Arc<str>) {
        self.in_flight += 1;
        let shared = Arc::downgrade(&self.shared);
        background.spawn(move || {
            let Some(shared) = shared.upgrade() else { return };
            // `Files` is the embedder's code, and its panic must not take a worker or leave the scene waiting.
            let loaded =
                catch_unwind(AssertUnwindSafe(|| shared.load(&src))).unwrap_or(Err(ModelErrorKind::ReaderPanicked));
            // Nobody listens if the scene was unloaded meanwhile.
            let _ = shared.land.send((src, loaded));
        });
    }

    /// A load that has finished, if there is one.
    pub fn poll(&mut self) -> Option<Landing> {
        self.landed.try_recv().ok().inspect(|_| self.in_flight -= 1)
    }

    /// The next load to finish, or `None` if none is under way.
    pub fn wait(&mut self, background: &Background) -> Option<Landing> {
        self.in_flight = self.in_flight.checked_sub(1)?;
        while self.landed.is_empty() && background.help() {}
        self.landed.recv().ok()
    }
}

impl Shared {
    fn load(&self, src: &str) -> Loaded {
        let path = ScenePath::new(src).and_then(|path| self.files.resolve(&path)).map_err(|error| error.kind)?;
        let once = self.models.lock().unwrap_or_else(PoisonError::into_inner).entry(path.clone()).or_default().clone();
        once.get_or_init(|| self.read(&path)).clone()
    }

    fn read(&self, path: &ScenePath) -> Loaded {
        let model = gltf::read(&*self.files, path)?;
        if self.parts_loaded.fetch_add(model.parts.len(), Ordering::Relaxed) + model.parts.len() > MAX_PARTS_LOADED {
            return Err(ModelErrorKind::OverLimit { what: "parts in all of a scene's files", limit: MAX_PARTS_LOADED });
        }
        Ok(Arc::new(model))
    }
}
