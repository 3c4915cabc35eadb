//! A scene's files, and the models in them.

mod files;
mod folder;
mod gltf;
mod loader;
mod model;

pub(crate) use files::as_text;
pub use files::{FileError, FileErrorKind, Files, MemoryFiles, ScenePath};
pub use folder::Folder;
pub(crate) use loader::{Landing, Loader};
pub(crate) use model::Model;
pub use model::{ModelError, ModelErrorKind};
