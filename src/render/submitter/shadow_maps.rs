//! The sun's depth images, one layer for each cascade.

use std::sync::Arc;

use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage};

use crate::render::Cascade;
use crate::render::error::Result;
use crate::render::gpu::{Access, Commands, DEPTH_FORMAT, Gpu, Image, Owned, SHADOW_MAP_BINDING};

/// Frames in flight share the maps, since each begins with a barrier against the previous frame.
pub(super) struct ShadowMaps {
    pub side: u32,
    layers: Vec<Owned<vk::ImageView>>,
    image: Image,
}

impl ShadowMaps {
    /// The side at which a texel is about as large as a pixel of a picture of this height.
    pub fn side_for(height: u32) -> u32 {
        (2 * height).next_power_of_two().clamp(*Cascade::SIDES.start(), *Cascade::SIDES.end())
    }

    /// Makes the maps, and binds them to `sets`, which must not be in flight.
    pub fn new(gpu: &Arc<Gpu>, side: u32, sets: [vk::DescriptorSet; 2]) -> Result<Self> {
        let (usage, count) = (Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED, Cascade::MAX as u32);
        let image = Image::with_layers(gpu, [side; 2], DEPTH_FORMAT, usage, vk::SampleCountFlags::TYPE_1, [1, count])?;
        let layers = (0..count).map(|layer| image.layer(DEPTH_FORMAT, layer)).collect::<Result<_>>()?;
        let view = vk::DescriptorImageInfo::default().image_view(*image.view);
        let view = [view.image_layout(Layout::SHADER_READ_ONLY_OPTIMAL)];
        let write = vk::WriteDescriptorSet::default().dst_binding(SHADOW_MAP_BINDING).image_info(&view);
        let writes = sets.map(|set| write.dst_set(set).descriptor_type(vk::DescriptorType::SAMPLED_IMAGE));
        // SAFETY: the caller vouches for the sets, and `record` leaves the image in this layout before each use.
        unsafe { gpu.device.update_descriptor_sets(&writes, &[]) };
        Ok(Self { side, layers, image })
    }

    /// Renders a layer for each cascade by calling `draw`, which returns its number of calls. Returns their sum.
    pub fn record(&self, commands: &Commands, cascades: &[Cascade], draw: impl Fn(usize, &Cascade) -> usize) -> usize {
        commands.transition(*self.image.handle, self.image.range, Access::Sampled, Access::Depth, false);
        let mut calls = 0;
        for (index, (cascade, layer)) in cascades.iter().zip(&self.layers).enumerate() {
            // It is cleared to 0, which is furthest from the sun.
            let depth = vk::RenderingAttachmentInfo::default()
                .image_view(**layer)
                .image_layout(Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .store_op(vk::AttachmentStoreOp::STORE);
            commands.begin_rendering([self.side; 2], &[], &depth);
            calls += draw(index, cascade);
            commands.end_rendering();
        }
        commands.transition(*self.image.handle, self.image.range, Access::Depth, Access::Sampled, true);
        calls
    }
}
