//! Textures on the GPU, and the descriptor sets that bind them.

use std::sync::Arc;

use ash::vk;

use crate::render::Texture;
use crate::render::error::Result;
use crate::render::gpu::{Access, COLOR_FORMAT, Commands, Gpu, Image, Owned, Pipelines};
use crate::render::texture::Encoding;

pub(super) struct GpuTexture {
    pub set: TextureSet,
    image: Image,
    sampler: vk::Sampler,
}

/// Binds one texture or two.
pub(super) struct TextureSet {
    pub handle: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
}

impl TextureSet {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, textures: &[(vk::ImageView, vk::Sampler)]) -> Result<Self> {
        let (handle, pool) = pipelines.texture_set(textures.len())?;
        for (first, &(view, sampler)) in (0..).step_by(2).zip(textures) {
            let info = vk::DescriptorImageInfo::default();
            let view = [info.image_view(view).image_layout(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL)];
            let sampler = [info.sampler(sampler)];
            let write = |binding| vk::WriteDescriptorSet::default().dst_set(handle).dst_binding(binding);
            let writes = [
                write(first).descriptor_type(vk::DescriptorType::SAMPLED_IMAGE).image_info(&view),
                write(first + 1).descriptor_type(vk::DescriptorType::SAMPLER).image_info(&sampler),
            ];
            // SAFETY: the set is new, and is not bound before the images have been filled.
            unsafe { gpu.device.update_descriptor_sets(&writes, &[]) };
        }
        Ok(Self { handle, _pool: pool })
    }
}

impl GpuTexture {
    pub fn new(gpu: &Arc<Gpu>, pipelines: &Pipelines, texture: &Texture) -> Result<Self> {
        let (usage, levels) =
            (vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST, texture.levels().count() as u32);
        let format = match texture.encoding {
            Encoding::Srgb => COLOR_FORMAT,
            Encoding::Linear => vk::Format::R8G8B8A8_UNORM,
            Encoding::Distance => vk::Format::R8_UNORM,
        };
        let image = Image::new(gpu, texture.size(), format, usage, vk::SampleCountFlags::TYPE_1, levels)?;
        let sampler = pipelines.samplers.get(texture.sampler);
        Ok(Self { set: TextureSet::new(gpu, pipelines, &[(*image.view, sampler)])?, image, sampler })
    }

    /// What a [`TextureSet`] holds of it.
    pub fn descriptors(&self) -> (vk::ImageView, vk::Sampler) {
        (*self.image.view, self.sampler)
    }

    pub fn fill(&self, commands: &Commands, staging: vk::Buffer, offset: usize, texture: &Texture) {
        let copy = |(level, (start, [width, height])): (u32, (usize, [u32; 2]))| {
            let layer = vk::ImageSubresourceLayers::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .mip_level(level)
                .layer_count(1);
            let copy = vk::BufferImageCopy::default().buffer_offset((offset + start) as u64).image_subresource(layer);
            copy.image_extent(vk::Extent3D { width, height, depth: 1 })
        };
        let (copies, image) = ((0..).zip(texture.levels()).map(copy).collect::<Vec<_>>(), *self.image.handle);
        commands.transition(image, self.image.range, Access::CopyTo, Access::CopyTo, false);
        // SAFETY: the commands are recording, and the staging buffer has every level where `levels` says.
        unsafe {
            commands.device().cmd_copy_buffer_to_image(
                commands.buffer,
                staging,
                image,
                vk::ImageLayout::TRANSFER_DST_OPTIMAL,
                &copies,
            )
        };
        commands.transition(image, self.image.range, Access::CopyTo, Access::Sampled, true);
    }
}
