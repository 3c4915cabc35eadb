//! A scene's files, and the glTF models that are loaded from them.
//!
//! A [`Model`] is parsed once for a world, and shared by every scene that has the same bytes. All its data is in the
//! coordinates of scenes, which are left-handed: glTF's X axis is already negated.

mod cache;
pub(crate) mod error;
mod files;
mod folder;
mod gltf;
mod loader;
pub(crate) mod loading;
mod model;
mod path;
mod quota;

pub(crate) use cache::ModelCache;
pub use error::{FileError, FileErrorKind, ModelError, ModelErrorKind};
pub use files::{FileReply, Files, MemoryFiles};
pub(crate) use files::{as_text, read_if_present};
pub use folder::Folder;
pub use gltf::{ImageSource, RenderDataReader};
pub(crate) use loader::{LoadResult, Loader};
pub use model::{
    AlphaMode, Channel, Clip, Influence, Interpolation, KeyValues, Material, Mesh, MeshPrimitive, Model, ModelPart,
    MorphTarget, Node, Sampler, Skin, TextureRef, Wrap,
};
pub(crate) use model::{Body, BodyKinds, placed_triangles};
pub use path::{ScenePath, src_note};
pub(crate) use quota::BuiltBodies;
