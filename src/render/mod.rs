//! Draws a world with Vulkan 1.3.
//!
//! A [`Painter`] turns a world into a [`DrawList`], which is plain data. A [`Submitter`] draws the list, and knows
//! nothing of scenes or quadtrees. All `unsafe` is in `gpu` and `submitter`.

mod cascade;
mod error;
pub mod framing;
mod gpu;
mod light;
mod list;
mod mesh;
mod overlay;
mod painter;
mod retained;
mod shaders;
mod submitter;
mod texture;

pub use cascade::Cascade;
pub use error::RenderError;
pub use light::Light;
pub use list::{
    Batch, Blob, Cull, DrawList, Instance, Patch, ResourceChange, ResourceId, Sea, Sky, Style, TerrainCaster,
};
pub use mesh::{DetailedVertex, MeshVertex};
pub use overlay::{Overlay, Pen};
pub use painter::{Outside, Painter};
pub use retained::Retained;
pub use submitter::{FrameStats, Picture, RenderSettings, Submitter, ValidationLog};
pub use texture::Texture;
