//! Draws terrain into the shadow maps.
//!
//! Only the faces that are turned from the sun are drawn. A ray toward the sun enters a hill through such a face, so no
//! shadow is lost, and lit ground is never in the map to shadow itself.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use bytemuck::cast_slice;
use gpu_allocator::MemoryLocation;

use super::draws::{self, Command, Draws};
use super::resources::Resources;
use crate::render::error::Result;
use crate::render::gpu::{Buffer, Commands, Gpu, Pipelines};
use crate::render::{Cascade, DrawList};
use crate::terrain::TerrainVertex;

/// The casters of one frame in flight.
#[derive(Default)]
pub(super) struct TerrainCasters {
    /// It holds the origins, and then the commands.
    buffer: Option<Buffer>,
    origins: Vec<[f32; 3]>,
    commands: Vec<Command>,
    runs: [Range<usize>; Cascade::MAX],
}

impl TerrainCasters {
    pub fn prepare(&mut self, gpu: &Arc<Gpu>, list: &DrawList, resources: &Resources) -> Result<()> {
        self.origins.clear();
        self.origins.extend(list.terrain_casters.iter().map(|caster| caster.origin.to_array()));
        self.commands.clear();
        for (cascade, run) in self.runs.iter_mut().enumerate() {
            let start = self.commands.len();
            let casters = (0..).zip(&list.terrain_casters).filter(|(_, caster)| caster.cascades >> cascade & 1 == 1);
            self.commands.extend(casters.filter_map(|(index, caster)| {
                draws::command(
                    resources,
                    [caster.vertices, caster.indices],
                    size_of::<TerrainVertex>(),
                    index..index + 1,
                )
            }));
            *run = start..self.commands.len();
        }
        if !self.commands.is_empty() {
            let [origins, commands]: [&[u8]; 2] = [cast_slice(&self.origins), cast_slice(&self.commands)];
            let usage = vk::BufferUsageFlags::VERTEX_BUFFER | vk::BufferUsageFlags::INDIRECT_BUFFER;
            let make = |size| Buffer::new(gpu, size, usage, MemoryLocation::CpuToGpu);
            let bytes = Buffer::fitted(&mut self.buffer, (origins.len() + commands.len()) as u64, make)?.bytes();
            bytes[..origins.len()].copy_from_slice(origins);
            bytes[origins.len()..][..commands.len()].copy_from_slice(commands);
        }
        Ok(())
    }

    /// Returns the number of calls. Rendering must have begun, with the index buffer bound.
    pub fn record(
        &self,
        cascade: usize,
        commands: &Commands,
        draws: &Draws,
        pipelines: &Pipelines,
        geometry: vk::Buffer,
    ) -> usize {
        let run = self.runs[cascade].clone();
        let Some(inputs) = self.buffer.as_ref().filter(|_| !run.is_empty()) else { return 0 };
        let (device, buffer) = (commands.device(), commands.buffer);
        // SAFETY: the commands are recording, and all that is bound is kept until they have run.
        unsafe {
            device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::GRAPHICS, *pipelines.terrain_casters);
            device.cmd_set_cull_mode(buffer, vk::CullModeFlags::FRONT);
            device.cmd_bind_vertex_buffers(buffer, 0, &[geometry, *inputs.handle], &[0, 0]);
        }
        let offset = size_of_val(&self.origins[..]) + size_of_val(&self.commands[..run.start]);
        let copy = (*inputs.handle, offset as u64);
        draws.issue(commands, &self.commands[run], copy, geometry, size_of::<TerrainVertex>())
    }
}
