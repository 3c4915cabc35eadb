//! The images that a frame is drawn into, and their copy to a window or to a picture.

use std::sync::Arc;

use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::Picture;
use crate::render::RenderError;
use crate::render::error::Result;
use crate::render::gpu::{Access, Buffer, COLOR_FORMAT, Commands, DEPTH_FORMAT, Gpu, Image};

/// This is a little over an 8K picture.
const MAX_PIXELS: u64 = 1 << 25;
const FIRST_LAYER: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

/// Frames in flight share one target, since each begins with barriers against the previous frame.
pub(super) struct Target {
    pub size: [u32; 2],
    color: Image,
    multisampled: Option<Image>,
    depth: Image,
}

impl Target {
    pub fn check_size(gpu: &Gpu, [width, height]: [u32; 2]) -> Result<()> {
        let limits = gpu.limits();
        let side = limits.max_image_dimension2_d.min(limits.max_framebuffer_width).min(limits.max_framebuffer_height);
        if width.min(height) == 0 || width.max(height) > side || u64::from(width) * u64::from(height) > MAX_PIXELS {
            return Err(RenderError::PictureSize { width, height, side, pixels: MAX_PIXELS });
        }
        Ok(())
    }

    pub fn new(gpu: &Arc<Gpu>, size: [u32; 2], samples: vk::SampleCountFlags) -> Result<Self> {
        let one = vk::SampleCountFlags::TYPE_1;
        Ok(Self {
            size,
            color: Image::new(gpu, size, COLOR_FORMAT, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC, one, 1)?,
            multisampled: (samples != one)
                .then(|| Image::new(gpu, size, COLOR_FORMAT, Usage::COLOR_ATTACHMENT, samples, 1))
                .transpose()?,
            depth: Image::new(gpu, size, DEPTH_FORMAT, Usage::DEPTH_STENCIL_ATTACHMENT, samples, 1)?,
        })
    }

    pub fn begin(&self, commands: &Commands) {
        commands.transition(*self.color.handle, self.color.range, Access::CopyFrom, Access::Color, false);
        commands.transition(*self.depth.handle, self.depth.range, Access::Depth, Access::Depth, false);
        let attachment = |image: &Image, layout| {
            let cleared = vk::RenderingAttachmentInfo::default()
                .image_view(*image.view)
                .image_layout(layout)
                .load_op(vk::AttachmentLoadOp::CLEAR);
            cleared.store_op(vk::AttachmentStoreOp::DONT_CARE)
        };
        let color = match &self.multisampled {
            None => attachment(&self.color, Layout::COLOR_ATTACHMENT_OPTIMAL).store_op(vk::AttachmentStoreOp::STORE),
            Some(image) => {
                commands.transition(*image.handle, image.range, Access::Color, Access::Color, false);
                let resolved =
                    attachment(image, Layout::COLOR_ATTACHMENT_OPTIMAL).resolve_mode(vk::ResolveModeFlags::AVERAGE);
                resolved.resolve_image_view(*self.color.view).resolve_image_layout(Layout::COLOR_ATTACHMENT_OPTIMAL)
            }
        };
        // Nothing writes alpha, so the window stays opaque. Depth is cleared to 0, which is infinitely far.
        let colors =
            [color.clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } })];
        let depth = attachment(&self.depth, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
        commands.begin_rendering(self.size, &colors, &depth);
    }

    pub fn end(&self, commands: &Commands) {
        commands.end_rendering();
        commands.transition(*self.color.handle, self.color.range, Access::Color, Access::CopyFrom, true);
    }

    pub fn copy_to_window(&self, commands: &Commands, image: vk::Image, extent: vk::Extent2D) {
        let corners = |[width, height]: [u32; 2]| {
            [vk::Offset3D::default(), vk::Offset3D { x: width as i32, y: height as i32, z: 1 }]
        };
        let blit = vk::ImageBlit::default().src_subresource(FIRST_LAYER).dst_subresource(FIRST_LAYER);
        let blit = [blit.src_offsets(corners(self.size)).dst_offsets(corners([extent.width, extent.height]))];
        let (from, to) = (Layout::TRANSFER_SRC_OPTIMAL, Layout::TRANSFER_DST_OPTIMAL);
        commands.transition(image, self.color.range, Access::Present, Access::CopyTo, false);
        // SAFETY: the commands are recording, and every device can blit between these two sRGB formats.
        unsafe {
            commands.device().cmd_blit_image(
                commands.buffer,
                *self.color.handle,
                from,
                image,
                to,
                &blit,
                vk::Filter::NEAREST,
            )
        };
        commands.transition(image, self.color.range, Access::CopyTo, Access::Present, true);
    }

    /// Submits the frame with a copy of its pixels, and waits for them.
    pub fn read(&self, commands: &mut Commands) -> Result<Picture> {
        let ([width, height], gpu) = (self.size, &self.color.handle.gpu);
        let count = width as usize * height as usize;
        let mut buffer =
            Buffer::new(gpu, 4 * count as u64, vk::BufferUsageFlags::TRANSFER_DST, MemoryLocation::GpuToCpu)?;
        let copy = [vk::BufferImageCopy::default().image_subresource(FIRST_LAYER).image_extent(vk::Extent3D {
            width,
            height,
            depth: 1,
        })];
        // SAFETY: the commands are recording, and the buffer has room and is kept until they have been waited for.
        unsafe {
            gpu.device.cmd_copy_image_to_buffer(
                commands.buffer,
                *self.color.handle,
                Layout::TRANSFER_SRC_OPTIMAL,
                *buffer.handle,
                &copy,
            )
        };
        commands.barrier(Access::CopyTo, &[Access::Host]);
        commands.submit(None)?;
        commands.wait()?;
        let pixels = buffer.bytes().as_chunks().0[..count].iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        Ok(Picture { size: self.size, pixels })
    }
}
