//! The limits on all the models that one scene holds.

use std::sync::{Arc, Mutex};

use super::{BodyKinds, Model, ModelErrorKind};
use crate::jobs::lock;

const MAX_PARTS: usize = 1 << 22;
const MAX_BYTES: usize = 1 << 30;
/// A triangle takes about 60 bytes in its tree.
const MAX_BODY_TRIANGLES: usize = 1 << 22;

/// How much of its limits a scene's models take.
#[derive(Default)]
pub(super) struct Quota {
    parts: usize,
    bytes: usize,
    body_triangles: usize,
}

/// A model that counts against one scene's quota until this is dropped. Other scenes may keep the model alive longer.
pub(super) struct CountedModel {
    pub model: Arc<Model>,
    quota: Arc<Mutex<Quota>>,
    /// The kinds of its bodies that count, and their triangles.
    bodies: Mutex<(BodyKinds, usize)>,
}

/// What became of the bodies that a scene asked for.
///
/// A scene goes by this and not by the shared model, so that what other scenes ask for never changes its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BuiltBodies {
    pub ready: BodyKinds,
    /// Those that would pass the scene's limit.
    pub refused: BodyKinds,
}

impl BuiltBodies {
    pub fn answers(self, kinds: BodyKinds) -> bool {
        (self.ready | self.refused).contains(kinds)
    }
}

impl CountedModel {
    /// A model that is refused counts for nothing.
    pub fn new(model: Arc<Model>, quota: &Arc<Mutex<Quota>>) -> Result<Self, ModelErrorKind> {
        let mut used = lock(quota);
        let (parts, bytes) = (used.parts + model.parts.len(), used.bytes + model.bytes);
        if parts > MAX_PARTS {
            return Err(ModelErrorKind::OverLimit { what: "parts in all of a scene's files", limit: MAX_PARTS });
        }
        if bytes > MAX_BYTES {
            return Err(ModelErrorKind::OverLimit { what: "bytes in all of a scene's models", limit: MAX_BYTES });
        }
        (used.parts, used.bytes) = (parts, bytes);
        Ok(Self { model, quota: quota.clone(), bodies: Mutex::default() })
    }

    /// Builds the bodies of each kind that the quota has room for. That can take seconds.
    pub fn build_bodies(&self, wanted: BodyKinds) -> BuiltBodies {
        let ready: BodyKinds = wanted.iter().filter(|&kind| self.count_bodies(kind)).collect();
        ready.iter().for_each(|kind| _ = self.model.bodies(kind));
        BuiltBodies { ready, refused: wanted - ready }
    }

    fn count_bodies(&self, kind: BodyKinds) -> bool {
        let triangles = self.model.body_triangles(kind);
        let (mut counted, mut used) = (lock(&self.bodies), lock(&self.quota));
        if !counted.0.contains(kind) && triangles <= MAX_BODY_TRIANGLES - used.body_triangles {
            *counted = (counted.0 | kind, counted.1 + triangles);
            used.body_triangles += triangles;
        }
        counted.0.contains(kind)
    }
}

impl Drop for CountedModel {
    fn drop(&mut self) {
        let (counted, mut used) = (lock(&self.bodies), lock(&self.quota));
        used.parts -= self.model.parts.len();
        used.bytes -= self.model.bytes;
        used.body_triangles -= counted.1;
    }
}
