use std::time::Duration;

use super::ValidationLog;

/// How a [`Submitter`](super::Submitter) draws. Start from the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderSettings {
    /// The device to draw with: its number, part of its name, or one of the kinds `discrete`, `integrated`, `virtual`
    /// and `cpu`. With `None` it is the first device of the best kind.
    pub device: Option<String>,
    /// Whether to take four samples for each pixel.
    pub antialias: bool,
    /// WGSL with a `fn shade(surface: Surface) -> vec3f`, in place of the built-in terrain material.
    pub terrain_shader: Option<String>,
    /// The bytes to upload in a frame. Urgent blobs may exceed it, as may one texture on its own.
    pub upload_budget: usize,
    /// The most GPU memory to hold, in bytes. Beyond it, drawing fails as if memory had run out.
    pub memory_limit: u64,
    /// Whether to use multi-draw calls. Without them, or on a device that lacks them, each node and batch has its own draw call.
    pub multi_draw: bool,
    /// Turns Vulkan's validation on, with its checks of synchronisation, and collects its messages.
    pub validation: Option<ValidationLog>,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            device: None,
            antialias: true,
            terrain_shader: None,
            upload_budget: 8 << 20,
            memory_limit: u64::MAX,
            multi_draw: true,
            validation: None,
        }
    }
}

/// Statistics of one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// Vulkan's draw calls for the camera's view, the sky's among them.
    pub draw_calls: usize,
    /// The draw calls for terrain.
    pub terrain_draw_calls: usize,
    /// The draw calls into shadow maps, which the other two counts leave out.
    pub shadow_draw_calls: usize,
    /// Terrain nodes drawn.
    pub patches: usize,
    /// Mesh instances drawn. The GPU counts the opaque entities, so after `submit` their number is two frames old.
    pub instances: usize,
    /// The bytes copied to the GPU.
    pub bytes_uploaded: usize,
    /// The uploads left for later frames.
    pub uploads_waiting: usize,
    /// The bytes of all buffers and images.
    pub memory: u64,
    /// The CPU's time to stage uploads, write the frame's data and record its commands.
    pub recording: Duration,
}

/// A finished frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Its width and height.
    pub size: [u32; 2],
    /// Its sRGB pixels, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}
