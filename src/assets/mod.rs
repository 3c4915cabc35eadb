//! A scene's files, and the models in them.

#[cfg(feature = "render")]
pub(crate) mod art;
mod cache;
mod files;
mod folder;
mod gltf;
mod loader;
mod model;

pub(crate) use cache::ModelCache;
pub(crate) use files::as_text;
pub use files::{FileError, FileErrorKind, Files, MemoryFiles, ScenePath, src_note};
pub use folder::Folder;
#[cfg(feature = "render")]
pub(crate) use gltf::art::read as read_art;
pub(crate) use loader::{LoadResult, Loader};
pub use model::{Model, ModelError, ModelErrorKind};
