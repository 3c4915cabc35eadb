//! Vulkan's objects, each owned by a value that destroys it.
//!
//! An object may be dropped only when the GPU is done with it. The submitter keeps released objects until their
//! frame's fence is signalled, and waits for the device before it is dropped itself.
#![expect(unsafe_code, reason = "Vulkan; see each block")]

mod choice;
mod commands;
mod compute;
mod device;
mod instance;
mod loader;
mod memory;
mod pipelines;
mod samplers;
mod swapchain;

pub(super) use commands::{Access, Commands};
pub(super) use compute::ComputePipelines;
pub(super) use device::{Gpu, Owned};
pub use instance::ValidationLog;
pub(super) use instance::{Vulkan, Window};
pub(super) use memory::{Buffer, Image};
pub(super) use pipelines::{
    COLOR_FORMAT, DEPTH_FORMAT, IMMEDIATE_INPUTS, MeshPipelines, PatchData, Pipelines, SHADOW_MAP_BINDING, SOLID_INPUTS,
};
pub(super) use swapchain::Swapchain;
