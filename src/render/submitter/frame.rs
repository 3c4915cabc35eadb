use std::sync::Arc;

use ash::vk;
use bytemuck::cast_slice;
use gpu_allocator::MemoryLocation;

use super::draws::Draws;
use super::terrain_casters::TerrainCasters;
use super::textures::{GpuTexture, TextureSet};
use super::uniforms::Uniforms;
use crate::render::error::Result;
use crate::render::gpu::{Buffer, Commands, Gpu, Owned, PatchData, Pipelines};
use crate::render::{DrawList, Patch};

/// No device may require more alignment of a uniform or storage buffer's offset.
const ALIGNMENT: usize = 256;

/// The resources of one frame in flight. They may be changed only after waiting for its commands.
pub(super) struct Frame {
    pub commands: Commands,
    pub image_ready: Owned<vk::Semaphore>,
    pub set: vk::DescriptorSet,
    set_pool: Owned<vk::DescriptorPool>,
    inputs: Option<Buffer>,
    pub staging: Option<Buffer>,
    pub terrain_casters: TerrainCasters,
    /// Resources that were released in this frame, which the previous frame may still be reading.
    pub retired_textures: Vec<GpuTexture>,
    pub retired_sets: Vec<TextureSet>,
    pub retired_buffers: Vec<Buffer>,
}

/// Where a frame's data is.
pub(super) struct Inputs {
    pub buffer: vk::Buffer,
    pub patches: u64,
    pub instances: u64,
    pub commands: u64,
}

impl Frame {
    pub fn new(gpu: &Arc<Gpu>, pipelines: &Pipelines) -> Result<Self> {
        let ((set, set_pool), (inputs, staging, retired_textures, retired_buffers)) =
            (pipelines.frame_set()?, Default::default());
        Ok(Self {
            commands: Commands::new(gpu)?,
            image_ready: gpu.semaphore()?,
            set,
            set_pool,
            inputs,
            staging,
            terrain_casters: TerrainCasters::default(),
            retired_textures,
            retired_sets: Vec::new(),
            retired_buffers,
        })
    }

    pub fn write_inputs(&mut self, list: &DrawList, draws: &Draws, uniforms: Uniforms) -> Result<Inputs> {
        use vk::BufferUsageFlags as Usage;
        let (gpu, uniforms) = (&self.set_pool.gpu, [uniforms]);
        // A binding cannot be empty.
        let regions = if list.clip_regions.is_empty() { &[0] } else { &list.clip_regions[..] };
        let parts: [&[u8]; 4] =
            [cast_slice(&uniforms), cast_slice(regions), cast_slice(&list.instances), cast_slice(draws.commands())];
        let mut end = 0;
        let offsets = parts.map(|part| {
            let start = end;
            end += (part.len() + 1).next_multiple_of(ALIGNMENT);
            start
        });
        let patches = end..end + size_of::<PatchData>() * list.patches.len();
        let usage = Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER | Usage::VERTEX_BUFFER | Usage::INDIRECT_BUFFER;
        let buffer = Buffer::fitted(&mut self.inputs, patches.end as u64 + 1, |size| {
            Buffer::new(gpu, size, usage, MemoryLocation::CpuToGpu)
        })?;
        for (part, offset) in parts.into_iter().zip(offsets) {
            buffer.bytes()[offset..][..part.len()].copy_from_slice(part);
        }

        for (slot, patch) in buffer.bytes()[patches.clone()].chunks_exact_mut(size_of::<PatchData>()).zip(&list.patches)
        {
            slot.copy_from_slice(bytemuck::bytes_of(&patch_data(patch)));
        }

        let buffer = *buffer.handle;
        let ranges = [0, 1]
            .map(|n| [vk::DescriptorBufferInfo { buffer, offset: offsets[n] as u64, range: parts[n].len() as u64 }]);
        let write = |binding, kind| {
            vk::WriteDescriptorSet::default().dst_set(self.set).dst_binding(binding).descriptor_type(kind)
        };
        let records = [draws.culling.records()];
        let writes = [
            write(0, vk::DescriptorType::UNIFORM_BUFFER).buffer_info(&ranges[0]),
            write(1, vk::DescriptorType::STORAGE_BUFFER).buffer_info(&ranges[1]),
            write(2, vk::DescriptorType::STORAGE_BUFFER).buffer_info(&records),
        ];
        // SAFETY: the set is not in flight, and the ranges are aligned and within the buffer.
        unsafe { gpu.device.update_descriptor_sets(&writes, &[]) };
        let [_, _, instances, commands] = offsets.map(|offset| offset as u64);
        Ok(Inputs { buffer, patches: patches.start as u64, instances, commands })
    }
}

#[inline]
fn patch_data(patch: &Patch) -> PatchData {
    let Patch { origin, origin_height, centre, radius, heights: [low, high], dither: [from, to], values, .. } = *patch;
    let vectors = [origin.extend(origin_height).into(), centre.extend(radius).into(), [low, high, from, to], values];
    PatchData(vectors, patch.level.into())
}
