use super::files::shortened;
use super::{FileError, FileErrorKind};
use crate::bounds::{Aabb, OrientedBox, PartBlock};
use crate::simd::LANES;

/// The parts of a glTF model, in its entity's space.
#[derive(Debug)]
pub struct Model {
    pub(crate) parts: Box<[ModelPart]>,
    /// The parts' boxes, in the same order.
    pub(crate) blocks: Box<[PartBlock]>,
    /// A box around every part, if there is any.
    pub(crate) hull: Option<Aabb>,
    node_names: Box<[Option<String>]>,
    pub(crate) has_visible_parts: bool,
    pub(crate) has_colliders: bool,
    pub(crate) cost: Cost,
    notes: Vec<String>,
}

/// What drawing a model takes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub triangles: u64,
    pub bodies: u64,
    pub materials: u64,
    pub textures: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ModelPart {
    pub node: u32,
    pub primitive: u32,
    pub is_collider: bool,
}

impl Model {
    pub(crate) const MAX_PARTS: usize = 1 << 17;

    pub(crate) fn new(
        parts: Vec<ModelPart>,
        boxes: &[OrientedBox],
        node_names: Vec<Option<String>>,
        cost: Cost,
    ) -> Self {
        Self {
            blocks: boxes.chunks(LANES).map(PartBlock::new).collect(),
            hull: boxes.iter().map(OrientedBox::hull).reduce(Aabb::union),
            node_names: node_names.into(),
            has_visible_parts: parts.iter().any(|part| !part.is_collider),
            has_colliders: parts.iter().any(|part| part.is_collider),
            parts: parts.into(),
            cost,
            notes: Vec::new(),
        }
    }

    /// The name of a node, by its index in the file.
    pub fn node_name(&self, node: u32) -> Option<&str> {
        self.node_names.get(node as usize)?.as_deref()
    }

    /// What the model's author should know, although it loaded. Each note is a clause whose subject is "it".
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// Why a model could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {kind}")]
pub struct ModelError {
    /// The model's file, as the scene names it.
    pub path: String,
    /// What is wrong.
    pub kind: ModelErrorKind,
}

impl ModelError {
    pub(crate) fn new(src: &str, kind: ModelErrorKind) -> Self {
        Self { path: shortened(src), kind }
    }
}

/// What is wrong with a model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum ModelErrorKind {
    #[error(transparent)]
    File(#[from] FileErrorKind),
    #[error("it needs {0}")]
    Buffer(#[from] FileError),
    #[error("{place}: {cause}")]
    Malformed { place: String, cause: String },
    #[error("it is compressed in a way that cannot be read: export it plain, or with Draco or meshopt")]
    Compressed,
    #[error("it is a Git LFS pointer and not the model: run `git lfs pull`")]
    LfsPointer,
    #[error("it is over the limit of {limit} {what}")]
    OverLimit { what: &'static str, limit: usize },
    #[error("the code that reads the scene's files panicked")]
    ReaderPanicked,
}

impl ModelErrorKind {
    pub(super) fn malformed(place: impl ToString, cause: impl ToString) -> Self {
        Self::Malformed { place: shortened(&place.to_string()), cause: shortened(&cause.to_string()) }
    }
}
