//! Turns patches and batches into indirect commands, and runs of those into draw calls.

use std::ops::Range;

use ash::vk;
use bytemuck::{Pod, Zeroable};

use super::frame::{Frame, Inputs};
use super::resources::Resources;
use crate::render::error::Result;
use crate::render::gpu::{Commands, Gpu, MeshPipelines, Pipelines};
use crate::render::{Cull, DetailedVertex, DrawList, MeshVertex, RenderError, ResourceChange, ResourceId};
use crate::terrain::TerrainVertex;

const MAX_RESOURCES: u32 = 1 << 24;

/// `VkDrawIndexedIndirectCommand`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Command {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    first_vertex: u32,
    first_instance: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Terrain { fading: bool },
    Meshes { blended: bool, has_details: bool, textures: [vk::DescriptorSet; 4], cull: Cull },
}

#[derive(Default)]
pub(super) struct DrawCalls {
    pub total: usize,
    pub terrain: usize,
}

pub(super) struct Draws {
    /// The patches' commands come first.
    commands: Vec<Command>,
    patches_drawn: usize,
    /// Memory that is reused from frame to frame.
    fading: Vec<Command>,
    runs: Vec<(Pass, Range<usize>)>,
    /// How many commands one call may draw, or `None` to draw each directly.
    commands_per_call: Option<usize>,
}

/// Refuses a list that would take the GPU outside its buffers. Indices cannot, since buffer access is robust.
pub(super) fn check(gpu: &Gpu, list: &DrawList) -> Result<()> {
    let id = |change: &ResourceChange| match *change {
        ResourceChange::Blob(id, _)
        | ResourceChange::UrgentBlob(id, _)
        | ResourceChange::Texture(id, _)
        | ResourceChange::Release(id) => id,
    };
    if list.camera.check().is_err() {
        Err(RenderError::BadList("its camera is not finite, or has an impossible lens"))
    } else if list.batches.iter().any(|batch| batch.instances.end as usize > list.instances.len()) {
        Err(RenderError::BadList("a batch names instances that it lacks"))
    } else if list.changes.iter().any(|change| id(change).0 >= MAX_RESOURCES) {
        Err(RenderError::BadList("a resource's id is 2^24 or more"))
    } else if size_of_val(&list.clip_regions[..]) > gpu.limits().max_storage_buffer_range as usize {
        Err(RenderError::BadList("its clip regions are too large for the device"))
    } else {
        Ok(())
    }
}

#[inline]
pub(super) fn command<Vertex>(
    resources: &Resources,
    vertices: ResourceId,
    indices: ResourceId,
    instances: Range<u32>,
) -> Option<Command> {
    let ([vertices, _], [indices, length]) = (resources.span(vertices)?, resources.span(indices)?);
    Some(Command {
        index_count: length / 4,
        instance_count: instances.len() as u32,
        first_index: indices / 4,
        first_vertex: vertices / size_of::<Vertex>() as u32,
        first_instance: instances.start,
    })
}

impl Draws {
    pub fn new(gpu: &Gpu, multi_draw: bool) -> Self {
        let features = &gpu.choice.features;
        let can =
            multi_draw && features.multi_draw_indirect == vk::TRUE && features.draw_indirect_first_instance == vk::TRUE;
        let commands_per_call = can.then_some(gpu.limits().max_draw_indirect_count as usize);
        Self { commands: Vec::new(), patches_drawn: 0, fading: Vec::new(), runs: Vec::new(), commands_per_call }
    }

    pub fn patches_drawn(&self) -> usize {
        self.patches_drawn
    }

    pub fn commands(&self) -> &[Command] {
        if self.commands_per_call.is_some() { &self.commands } else { &[] }
    }

    pub fn instances_drawn(&self) -> usize {
        self.commands[self.patches_drawn..].iter().map(|command| command.instance_count as usize).sum()
    }

    pub fn prepare(&mut self, list: &DrawList, resources: &Resources) {
        self.commands.clear();
        self.runs.clear();
        for (index, patch) in (0..).zip(&list.patches) {
            match command::<TerrainVertex>(resources, patch.vertices, patch.indices, index..index + 1) {
                Some(command) if patch.dither == [0.0, 1.0] => self.commands.push(command),
                Some(command) => self.fading.push(command),
                None => {}
            }
        }
        let solid = self.commands.len();
        self.commands.append(&mut self.fading);
        self.patches_drawn = self.commands.len();
        self.runs.push((Pass::Terrain { fading: false }, 0..solid));
        self.runs.push((Pass::Terrain { fading: true }, solid..self.patches_drawn));
        for batch in &list.batches {
            let style = &batch.style;
            let Some(textures) = resources.textures(style) else { continue };
            let has_details = resources.has_details(batch.vertices);
            let command = if has_details { command::<DetailedVertex> } else { command::<MeshVertex> };
            let Some(command) = command(resources, batch.vertices, batch.indices, batch.instances.clone()) else {
                continue;
            };
            let (pass, index) =
                (Pass::Meshes { blended: style.blended, has_details, textures, cull: style.cull }, self.commands.len());
            self.commands.push(command);
            match self.runs.last_mut() {
                Some((last, commands)) if *last == pass => commands.end += 1,
                _ => self.runs.push((pass, index..index + 1)),
            }
        }
        self.runs.retain(|(_, commands)| !commands.is_empty());
    }

    /// Draws opaque geometry, then the sky behind it, then transparent geometry. Rendering must have begun.
    pub fn record(&self, frame: &Frame, inputs: &Inputs, pipelines: &Pipelines, geometry: vk::Buffer) -> DrawCalls {
        let (device, buffer, graphics) =
            (frame.commands.device(), frame.commands.buffer, vk::PipelineBindPoint::GRAPHICS);
        let solid =
            self.runs.iter().take_while(|(pass, _)| !matches!(pass, Pass::Meshes { blended: true, .. })).count();
        let mut calls = DrawCalls { total: 1, terrain: 0 };
        let mut draw = |runs: &[(Pass, Range<usize>)]| {
            for (pass, commands) in runs {
                let made = self.record_run(frame, inputs, (pipelines, None), geometry, *pass, commands.clone());
                calls.total += made;
                calls.terrain += if matches!(pass, Pass::Terrain { .. }) { made } else { 0 };
            }
        };
        draw(&self.runs[..solid]);
        // SAFETY: the commands are recording. The sky reads no vertices.
        unsafe {
            device.cmd_bind_pipeline(buffer, graphics, *pipelines.sky);
            device.cmd_set_cull_mode(buffer, vk::CullModeFlags::NONE);
            device.cmd_draw(buffer, 3, 1, 0, 0);
        }
        draw(&self.runs[solid..]);
        calls
    }

    /// Draws the meshes that cast shadows into a cascade, and returns the number of calls. Rendering must have begun,
    /// with the frame's set and the index buffer bound.
    pub fn record_casters(
        &self,
        _cascade: usize,
        frame: &Frame,
        inputs: &Inputs,
        pipelines: &Pipelines,
        casters: &MeshPipelines,
        geometry: vk::Buffer,
    ) -> usize {
        let runs = self.runs.iter().filter(|(pass, _)| matches!(pass, Pass::Meshes { blended: false, .. }));
        runs.map(|(pass, run)| self.record_run(frame, inputs, (pipelines, Some(casters)), geometry, *pass, run.clone()))
            .sum()
    }

    fn record_run(
        &self,
        frame: &Frame,
        inputs: &Inputs,
        (pipelines, casters): (&Pipelines, Option<&MeshPipelines>),
        geometry: vk::Buffer,
        pass: Pass,
        run: Range<usize>,
    ) -> usize {
        let (device, buffer, graphics) =
            (frame.commands.device(), frame.commands.buffer, vk::PipelineBindPoint::GRAPHICS);
        let (pipeline, instances, stride, cull) = match pass {
            Pass::Terrain { fading } => (
                if fading { &pipelines.fading_terrain } else { &pipelines.terrain },
                inputs.patches,
                size_of::<TerrainVertex>(),
                Cull::Back,
            ),
            Pass::Meshes { blended, has_details, cull, .. } => (
                &casters.unwrap_or(if blended { &pipelines.blended } else { &pipelines.opaque })
                    [usize::from(has_details)],
                inputs.instances,
                if has_details { size_of::<DetailedVertex>() } else { size_of::<MeshVertex>() },
                cull,
            ),
        };
        // SAFETY: the commands are recording, and all that is bound has been uploaded and is kept until they have run.
        unsafe {
            device.cmd_bind_pipeline(buffer, graphics, **pipeline);
            device.cmd_set_cull_mode(
                buffer,
                [vk::CullModeFlags::BACK, vk::CullModeFlags::FRONT, vk::CullModeFlags::NONE][cull as usize],
            );
            device.cmd_bind_vertex_buffers(buffer, 0, &[geometry, inputs.buffer], &[0, instances]);
            if let Pass::Meshes { textures, .. } = pass {
                device.cmd_bind_descriptor_sets(buffer, graphics, *pipelines.layout, 1, &textures, &[]);
            }
        }
        let copy = (inputs.buffer, inputs.commands + size_of_val(&self.commands[..run.start]) as u64);
        self.issue(&frame.commands, &self.commands[run], copy, geometry, stride)
    }

    /// Draws `run` with what is bound, and returns the number of calls. `copy` is where the GPU has the same commands.
    pub fn issue(
        &self,
        commands: &Commands,
        run: &[Command],
        (copy, offset): (vk::Buffer, u64),
        geometry: vk::Buffer,
        stride: usize,
    ) -> usize {
        let (device, buffer) = (commands.device(), commands.buffer);
        let Some(most) = self.commands_per_call else {
            for it in run {
                // SAFETY: each command's ranges are those of uploaded blobs and of checked instances.
                unsafe {
                    device.cmd_bind_vertex_buffers(
                        buffer,
                        0,
                        &[geometry],
                        &[u64::from(it.first_vertex) * stride as u64],
                    );
                    device.cmd_draw_indexed(
                        buffer,
                        it.index_count,
                        it.instance_count,
                        it.first_index,
                        0,
                        it.first_instance,
                    );
                }
            }
            return run.len();
        };
        for first in (0..run.len()).step_by(most) {
            let (offset, count) = (offset + size_of_val(&run[..first]) as u64, most.min(run.len() - first) as u32);
            // SAFETY: the buffer has these commands, whose ranges are as above.
            unsafe { device.cmd_draw_indexed_indirect(buffer, copy, offset, count, size_of::<Command>() as u32) };
        }
        run.len().div_ceil(most)
    }
}
