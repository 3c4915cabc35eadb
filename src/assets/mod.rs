//! A scene's files, and the models in them.

#[cfg(feature = "render")]
pub(crate) mod art;
mod files;
mod folder;
mod gltf;
mod loader;
mod model;

pub(crate) use files::as_text;
pub use files::{FileError, FileErrorKind, Files, MemoryFiles, ScenePath};
pub use folder::Folder;
#[cfg(feature = "render")]
pub(crate) use gltf::art::read as read_art;
pub(crate) use loader::{Landing, Loader};
pub(crate) use model::Model;
pub use model::{ModelError, ModelErrorKind};
