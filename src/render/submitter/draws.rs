//! Turns patches and batches into indirect commands, and runs of those into draw calls.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};

use super::culling::{Culling, Job};
use super::frame::{Frame, Inputs};
use super::resources::Resources;
use crate::render::error::Result;
use crate::render::gpu::{Commands, Gpu, IMMEDIATE_INPUTS, MeshPipelines, Pipelines, SOLID_INPUTS};
use crate::render::retained::{DrawState, MAX_BATCHES, MAX_ENTRIES, Retained, VertexKind};
use crate::render::{Batch, Cull, DrawList, RenderError, ResourceChange, ResourceId};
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

/// Where a run's commands and instances are.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Immediate,
    /// Retained instances in the painter's order.
    Sorted,
    /// Retained instances that the GPU culls for this view, and so writes the commands of.
    Culled(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Terrain {
        fading: bool,
    },
    Meshes {
        source: Source,
        blended: bool,
        is_solid: bool,
        vertex_kind: VertexKind,
        textures: [vk::DescriptorSet; 3],
        cull: Cull,
    },
}

#[derive(Default)]
pub(super) struct DrawCalls {
    pub total: usize,
    pub terrain: usize,
}

pub(super) struct Draws {
    pub culling: Culling,
    /// The patches' commands come first.
    commands: Vec<Command>,
    jobs: Vec<Job>,
    patches_drawn: usize,
    /// Unlit immediate instances are lines, which cast no shadow.
    has_immediate_casters: bool,
    /// Memory that is reused from frame to frame.
    fading: Vec<Command>,
    /// Each has a range of the commands, or of the jobs if it is culled.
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
    } else if list.retained.rows > Culling::device_rows(gpu) {
        Err(RenderError::BadList("it was painted for another device"))
    } else if size_of_val(&list.clip_regions[..]) > gpu.limits().max_storage_buffer_range as usize {
        Err(RenderError::BadList("its clip regions are too large for the device"))
    } else {
        Ok(())
    }
}

#[inline]
pub(super) fn command(
    resources: &Resources,
    [vertices, indices]: [ResourceId; 2],
    stride: usize,
    instances: Range<u32>,
) -> Option<Command> {
    let ([vertices, _], [indices, length]) = (resources.span(vertices)?, resources.span(indices)?);
    Some(Command {
        index_count: length / 4,
        instance_count: instances.len() as u32,
        first_index: indices / 4,
        first_vertex: vertices / stride as u32,
        first_instance: instances.start,
    })
}

/// `None` until its textures have been uploaded.
fn mesh_pass(resources: &Resources, source: Source, state: DrawState) -> Option<Pass> {
    let DrawState { style, vertex_kind, is_solid } = state;
    let textures = resources.textures(&style)?;
    Some(Pass::Meshes { source, blended: style.blended, is_solid, vertex_kind, textures, cull: style.cull })
}

impl Draws {
    pub fn new(gpu: &Arc<Gpu>, cull_shader: &[u32], multi_draw: bool) -> Result<Self> {
        let features = &gpu.choice.features;
        let can =
            multi_draw && features.multi_draw_indirect == vk::TRUE && features.draw_indirect_first_instance == vk::TRUE;
        let commands_per_call = can.then_some(gpu.limits().max_draw_indirect_count as usize);
        let (culling, (commands, jobs, patches_drawn, fading, runs)) =
            (Culling::new(gpu, cull_shader)?, Default::default());
        Ok(Self {
            culling,
            commands,
            jobs,
            patches_drawn,
            has_immediate_casters: false,
            fading,
            runs,
            commands_per_call,
        })
    }

    pub fn patches_drawn(&self) -> usize {
        self.patches_drawn
    }

    pub fn commands(&self) -> &[Command] {
        if self.commands_per_call.is_some() { &self.commands } else { &[] }
    }

    pub fn instances_drawn(&self) -> usize {
        let counts = self.commands[self.patches_drawn..].iter().map(|command| command.instance_count as usize);
        counts.sum::<usize>() + self.culling.instances_drawn
    }

    /// Makes the commands, and records the compute passes. Returns the bytes that those upload.
    pub fn prepare(&mut self, list: &mut DrawList, resources: &Resources, frame: &mut Frame) -> Result<usize> {
        self.commands.clear();
        self.runs.clear();
        self.has_immediate_casters = list.instances.iter().any(|instance| instance.lit & 1 == 1);
        for (index, patch) in (0..).zip(&list.patches) {
            match command(resources, [patch.vertices, patch.indices], size_of::<TerrainVertex>(), index..index + 1) {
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
        let entries = self.add_jobs(&list.retained, resources);
        let (opaque, blended) = list.batches.split_at(list.batches.iter().take_while(|it| !it.style.blended).count());
        let immediate = |batch: &Batch| {
            let vertex_kind =
                if resources.has_details(batch.vertices) { VertexKind::Detailed } else { VertexKind::Plain };
            (
                DrawState { style: batch.style, vertex_kind, is_solid: false },
                [batch.vertices, batch.indices],
                batch.instances.clone(),
            )
        };
        self.add_commands(resources, Source::Immediate, opaque.iter().map(immediate));
        self.add_commands(resources, Source::Sorted, list.retained.sorted_batches.iter().cloned());
        self.add_commands(resources, Source::Immediate, blended.iter().map(immediate));
        self.runs.retain(|(_, commands)| !commands.is_empty());
        self.culling.record(frame, &mut list.retained, &self.jobs, entries as usize)
    }

    fn add_commands(
        &mut self,
        resources: &Resources,
        source: Source,
        batches: impl Iterator<Item = (DrawState, [ResourceId; 2], Range<u32>)>,
    ) {
        for (state, mesh, instances) in batches {
            let command = command(resources, mesh, state.vertex_kind.stride(), instances);
            let (Some(pass), Some(command)) = (mesh_pass(resources, source, state), command) else { continue };
            match self.runs.last_mut() {
                Some((last, commands)) if *last == pass => commands.end += 1,
                _ => self.runs.push((pass, self.commands.len()..self.commands.len() + 1)),
            }
            self.commands.push(command);
        }
    }

    /// Returns how many entries the jobs may write.
    fn add_jobs(&mut self, list: &Retained, resources: &Resources) -> u32 {
        let mut entries = 0;
        self.jobs.clear();
        for run in &list.runs {
            let state = DrawState { is_solid: run.state.is_solid && !list.clips, ..run.state };
            let Some(pass) = mesh_pass(resources, Source::Culled(run.view), state) else { continue };
            let (start, stride, view) = (self.jobs.len(), run.state.vertex_kind.stride(), run.view as u32);
            for batch in &list.batches[run.batches.clone()] {
                let end = entries + u32::from(batch.instances);
                if let Some(Command { index_count, first_index, first_vertex, .. }) =
                    command(resources, batch.mesh, stride, 0..0)
                    && end <= MAX_ENTRIES
                    && self.jobs.len() < MAX_BATCHES
                {
                    let (first_cluster, clusters) = (batch.first_cluster, batch.clusters.into());
                    let (first_entry, first_instance) =
                        (entries, if self.commands_per_call.is_some() { entries } else { 0 });
                    self.jobs.push(Job {
                        index_count,
                        first_index,
                        first_vertex,
                        first_instance,
                        first_entry,
                        first_cluster,
                        clusters,
                        view,
                    });
                    entries = end;
                }
            }
            self.runs.push((pass, start..self.jobs.len()));
        }
        entries
    }

    /// Draws opaque geometry, then the sky behind it, then transparent geometry. Rendering must have begun.
    pub fn record(&self, frame: &Frame, inputs: &Inputs, pipelines: &Pipelines, geometry: vk::Buffer) -> DrawCalls {
        let (device, buffer, graphics) =
            (frame.commands.device(), frame.commands.buffer, vk::PipelineBindPoint::GRAPHICS);
        let is_blended =
            |pass| matches!(pass, Pass::Meshes { blended: true, source: Source::Immediate | Source::Sorted, .. });
        let solid = self.runs.iter().take_while(|&&(pass, _)| !is_blended(pass)).count();
        let mut calls = DrawCalls { total: 1, terrain: 0 };
        let mut draw = |runs: &[(Pass, Range<usize>)]| {
            for (pass, commands) in
                runs.iter().filter(|(pass, _)| !matches!(pass, Pass::Meshes { source: Source::Culled(1..), .. }))
            {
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
        cascade: usize,
        frame: &Frame,
        inputs: &Inputs,
        pipelines: &Pipelines,
        casters: &MeshPipelines,
        geometry: vk::Buffer,
    ) -> usize {
        let runs = self.runs.iter().filter(|(pass, _)| match *pass {
            Pass::Meshes { source: Source::Culled(view), .. } => view == cascade + 1,
            Pass::Meshes { blended, .. } => !blended && self.has_immediate_casters,
            Pass::Terrain { .. } => false,
        });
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
                (inputs.buffer, inputs.patches),
                size_of::<TerrainVertex>(),
                Cull::Back,
            ),
            Pass::Meshes { source, blended, is_solid, vertex_kind, cull, .. } => {
                let (first_input, instances) = match source {
                    Source::Immediate => (0, (inputs.buffer, inputs.instances)),
                    Source::Sorted => (IMMEDIATE_INPUTS, self.culling.sorted),
                    Source::Culled(_) if is_solid => (SOLID_INPUTS, self.culling.culled),
                    Source::Culled(_) => (IMMEDIATE_INPUTS, self.culling.culled),
                };
                let pipelines = casters.unwrap_or(if blended { &pipelines.blended } else { &pipelines.opaque });
                (&pipelines[first_input + vertex_kind as usize], instances, vertex_kind.stride(), cull)
            }
        };
        // SAFETY: the commands are recording, and all that is bound has been uploaded and is kept until they have run.
        unsafe {
            device.cmd_bind_pipeline(buffer, graphics, **pipeline);
            device.cmd_set_cull_mode(
                buffer,
                [vk::CullModeFlags::BACK, vk::CullModeFlags::FRONT, vk::CullModeFlags::NONE][cull as usize],
            );
            device.cmd_bind_vertex_buffers(buffer, 0, &[geometry, instances.0], &[0, instances.1]);
            if let Pass::Meshes { textures, .. } = pass {
                device.cmd_bind_descriptor_sets(buffer, graphics, *pipelines.layout, 1, &textures, &[]);
            }
        }
        if !matches!(pass, Pass::Meshes { source: Source::Culled(_), .. }) {
            let copy = (inputs.buffer, inputs.commands + size_of_val(&self.commands[..run.start]) as u64);
            return self.issue(&frame.commands, &self.commands[run], copy, geometry, stride);
        }
        let most = self.commands_per_call.unwrap_or(1);
        for first in run.clone().step_by(most) {
            let (offset, count) = ((first * size_of::<Command>()) as u64, most.min(run.end - first) as u32);
            // SAFETY: the compute pass has written these commands, and the entries that they name.
            unsafe {
                if self.commands_per_call.is_none() {
                    let entries = instances.1 + 4 * u64::from(self.jobs[first].first_entry);
                    device.cmd_bind_vertex_buffers(buffer, 1, &[instances.0], &[entries]);
                }
                device.cmd_draw_indexed_indirect(
                    buffer,
                    self.culling.commands.0,
                    offset,
                    count,
                    size_of::<Command>() as u32,
                );
            }
        }
        run.len().div_ceil(most)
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
