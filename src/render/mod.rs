//! Draws a world with Vulkan 1.3.
//!
//! A [`Painter`] turns a world into a [`DrawList`], which is plain data. A [`Submitter`] draws the list, and knows
//! nothing of scenes or quadtrees. All `unsafe` is in `gpu` and `submitter`.

mod error;
mod gpu;
mod list;
mod painter;
mod shaders;
mod submitter;

pub use error::RenderError;
pub use list::{
    Batch, Blob, Cull, DetailedVertex, DrawList, Instance, MeshVertex, Patch, ResourceChange, ResourceId, Sky, Style,
    Texture,
};
pub use painter::{Outside, Painter};
pub use submitter::{FrameStats, Picture, RenderSettings, Submitter, ValidationLog};
