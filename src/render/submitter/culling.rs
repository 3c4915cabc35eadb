//! The retained records on the GPU, and the compute passes that update them and cull them.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use bytemuck::{Pod, Zeroable, cast_slice};
use gpu_allocator::MemoryLocation;

use super::draws::Command;
use super::frame::Frame;
use crate::render::error::Result;
use crate::render::gpu::{Access, Buffer, ComputePipelines, Gpu, Owned};
use crate::render::retained::{Block, MAX_ROWS, MAX_VIEWS, Retained, Row, Volume, Write};

const ROW: usize = size_of::<Row>();
/// No device may require more alignment of a storage buffer's offset.
const ALIGNMENT: usize = 256;
const VOLUME: usize = 6 * ROW;
/// The two counters of `Jobs` in cull.wgsl, and its volumes.
const JOBS_HEADER: usize = ROW + MAX_VIEWS * VOLUME;
/// Every device can dispatch this many workgroups along an axis, and bind this many bytes.
const MAX_GROUPS: usize = 65_535;
pub(super) const MAX_BINDING: usize = 1 << 27;
const SMALLEST_BUFFER: usize = 1 << 18;

/// `Job` in cull.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub index_count: u32,
    pub first_index: u32,
    pub first_vertex: u32,
    pub first_instance: u32,
    pub first_entry: u32,
    pub first_cluster: u32,
    pub clusters: u32,
    pub view: u32,
}

/// A place in a buffer.
pub(super) type Place = (vk::Buffer, u64);

pub(super) struct Culling {
    gpu: Arc<Gpu>,
    pipelines: ComputePipelines,
    records: Buffer,
    output: Option<Buffer>,
    /// The first is the current frame's.
    frames: [FrameInputs; 2],
    /// Scratch: the offset of each scatter's writes, and how many they are.
    scatters: Vec<[usize; 2]>,
    /// Where the current frame's commands, culled entries and sorted entries are.
    pub commands: Place,
    pub culled: Place,
    pub sorted: Place,
    /// The instances that culling kept, in the last frame that is known to have finished.
    pub instances_drawn: usize,
}

struct FrameInputs {
    set: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
    /// The jobs, the sorted entries and the writes.
    buffer: Option<Buffer>,
}

fn make_buffer(gpu: &Arc<Gpu>, bytes: usize, usage: Usage, location: MemoryLocation) -> Result<Buffer> {
    Buffer::new(
        gpu,
        (bytes + bytes / 16).clamp(SMALLEST_BUFFER, bytes.max(MAX_ROWS as usize * ROW)) as u64,
        usage | Usage::STORAGE_BUFFER,
        location,
    )
}

fn make_records(gpu: &Arc<Gpu>, bytes: usize) -> Result<Buffer> {
    make_buffer(gpu, bytes, Usage::TRANSFER_SRC | Usage::TRANSFER_DST, MemoryLocation::GpuOnly)
}

/// Frames differ, so a buffer is kept until it is too small or far too large.
fn fits(buffer: &Buffer, bytes: usize) -> bool {
    (bytes..=(3 * bytes).max(16 * SMALLEST_BUFFER)).contains(&(buffer.size as usize))
}

impl Culling {
    pub fn new(gpu: &Arc<Gpu>, code: &[u32]) -> Result<Self> {
        let pipelines = ComputePipelines::new(gpu, code)?;
        let inputs = || pipelines.set().map(|(set, _pool)| FrameInputs { set, _pool, buffer: None });
        let (frames, records) = ([inputs()?, inputs()?], make_records(gpu, 0)?);
        let (output, scatters, commands, culled, sorted, instances_drawn) = Default::default();
        Ok(Self {
            gpu: gpu.clone(),
            pipelines,
            records,
            output,
            frames,
            scatters,
            commands,
            culled,
            sorted,
            instances_drawn,
        })
    }

    pub fn device_rows(gpu: &Gpu) -> u32 {
        (gpu.limits().max_storage_buffer_range / ROW as u32).min(MAX_ROWS)
    }

    pub fn records(&self) -> vk::DescriptorBufferInfo {
        let range = self.records.size.min(u64::from(Self::device_rows(&self.gpu)) * ROW as u64);
        vk::DescriptorBufferInfo { buffer: *self.records.handle, offset: 0, range }
    }

    /// Reads the current frame's count of instances. That frame must have finished.
    pub fn read_count(&mut self) {
        let count = self.frames[0].buffer.as_mut().map(|buffer| bytemuck::pod_read_unaligned(&buffer.bytes()[..4]));
        self.instances_drawn = count.unwrap_or(0_u32) as usize;
    }

    /// Records both passes, and returns the bytes of the writes. The jobs have room for `entries` entries in all.
    pub fn record(&mut self, frame: &mut Frame, list: &mut Retained, jobs: &[Job], entries: usize) -> Result<usize> {
        crate::profile::zone!("retained instances");
        self.frames.rotate_left(1);
        self.read_count();
        self.grow_records(frame, list.rows as usize * ROW)?;
        let commands = size_of::<Command>() * jobs.len();
        let output_bytes = commands + 4 * entries + 4;
        if !self.output.as_ref().is_some_and(|buffer| fits(buffer, output_bytes)) {
            let usage = Usage::INDIRECT_BUFFER | Usage::VERTEX_BUFFER;
            let buffer = make_buffer(&self.gpu, output_bytes, usage, MemoryLocation::GpuOnly)?;
            self.commands = (*buffer.handle, 0);
            frame.retired_buffers.extend(self.output.replace(buffer));
        }
        self.culled = (self.commands.0, commands as u64);

        let [jobs_bytes, window] = self.write_inputs(list, jobs)?;
        let range = |buffer, bytes: usize| vk::DescriptorBufferInfo { buffer, offset: 0, range: bytes as u64 };
        let inputs = self.sorted.0;
        let ranges =
            [self.records(), range(inputs, window), range(inputs, jobs_bytes), range(self.commands.0, output_bytes)];
        let writes: [_; 4] = std::array::from_fn(|binding| {
            let write = vk::WriteDescriptorSet::default().dst_set(self.frames[0].set).dst_binding(binding as u32);
            write.descriptor_type(ComputePipelines::BINDINGS[binding]).buffer_info(&ranges[binding..=binding])
        });
        // SAFETY: the set is not in flight, and each range is within its buffer and the device's limit.
        unsafe { self.gpu.device.update_descriptor_sets(&writes, &[]) };
        self.dispatch(frame, jobs.len());

        let bytes = list.blocks.iter().map(Block::bytes).sum();
        // Only as many blocks are kept as this frame used, so a scene's first upload does not hold its memory for ever.
        list.spare_blocks.truncate(1 + list.blocks.len() / 8);
        list.spare_blocks.append(&mut list.blocks);
        list.device_rows = Self::device_rows(&self.gpu);
        Ok(bytes)
    }

    fn grow_records(&mut self, frame: &mut Frame, bytes: usize) -> Result<()> {
        if bytes as u64 > self.records.size {
            let former = std::mem::replace(&mut self.records, make_records(&self.gpu, bytes)?);
            let (commands, all) = (&frame.commands, [vk::BufferCopy::default().size(former.size)]);
            commands.barrier(Access::Compute, &[Access::CopyFrom]);
            // SAFETY: the commands are recording, the new buffer is larger, and the frame keeps the old one.
            unsafe { commands.device().cmd_copy_buffer(commands.buffer, *former.handle, *self.records.handle, &all) };
            commands.barrier(Access::CopyTo, &[Access::Compute, Access::Records, Access::CopyFrom]);
            frame.retired_buffers.push(former);
        }
        Ok(())
    }

    /// Returns the bytes of the jobs, and the most bytes that one scatter reads.
    fn write_inputs(&mut self, list: &Retained, jobs: &[Job]) -> Result<[usize; 2]> {
        let jobs_bytes = JOBS_HEADER + size_of::<Job>() * jobs.len().max(1);
        let (mut end, mut last, mut window) = (jobs_bytes + size_of_val(&list.sorted_entries[..]), 0, ROW);
        self.scatters.clear();
        for blocks in scatters(&list.blocks) {
            let bytes = blocks.iter().map(Block::bytes).sum::<usize>();
            last = end.next_multiple_of(ALIGNMENT);
            self.scatters.push([last, blocks.iter().map(|block| block.writes.len()).sum()]);
            (end, window) = (last + bytes, window.max(bytes));
        }
        let (size, slot) = (end.max(last + window), &mut self.frames[0].buffer);
        let make = || make_buffer(&self.gpu, size, Usage::VERTEX_BUFFER, MemoryLocation::CpuToGpu);
        let buffer = slot.take().filter(|buffer| fits(buffer, size)).map_or_else(make, Ok)?;
        self.sorted = (*buffer.handle, jobs_bytes as u64);

        let bytes = slot.insert(buffer).bytes();
        let mut copy = |offset: usize, part: &[u8]| bytes[offset..][..part.len()].copy_from_slice(part);
        copy(0, cast_slice(&[0, jobs.len() as u32]));
        for (offset, Volume { planes, smallest }) in (ROW..).step_by(VOLUME).zip(&list.volumes) {
            copy(offset, cast_slice(&planes.map(|plane| plane.to_array())));
            copy(offset + size_of_val(planes), bytemuck::bytes_of(smallest));
        }
        copy(JOBS_HEADER, cast_slice(jobs));
        copy(jobs_bytes, cast_slice(&list.sorted_entries));
        for (blocks, &[start, count]) in scatters(&list.blocks).zip(&self.scatters) {
            let (mut write_at, mut row_at) = (0, count);
            for block in blocks {
                for write in &block.writes {
                    let write = Write { source_and_stride: write.source_and_stride + 4 * row_at as u32, ..*write };
                    copy(start + ROW * write_at, bytemuck::bytes_of(&write));
                    write_at += 1;
                }
                copy(start + ROW * row_at, cast_slice(&block.rows));
                row_at += block.rows.len();
            }
        }
        Ok([jobs_bytes, window])
    }

    fn dispatch(&self, frame: &Frame, jobs: usize) {
        let (commands, compute) = (&frame.commands, vk::PipelineBindPoint::COMPUTE);
        let (device, buffer, layout) = (commands.device(), commands.buffer, *self.pipelines.layout);
        let run = |pipeline: vk::Pipeline, offset: usize, groups: usize| {
            let rows = groups.div_ceil(MAX_GROUPS);
            // SAFETY: the commands are recording, and what the set names is kept until they have run.
            unsafe {
                device.cmd_bind_pipeline(buffer, compute, pipeline);
                device.cmd_bind_descriptor_sets(buffer, compute, layout, 0, &[self.frames[0].set], &[offset as u32]);
                device.cmd_dispatch(buffer, groups.div_ceil(rows) as u32, rows as u32, 1);
            }
            commands.barrier(Access::Compute, &[Access::Compute, Access::Records, Access::Host]);
        };
        // The frame before may still be drawing from the records and the output.
        commands.barrier(Access::Records, &[Access::Compute]);
        self.scatters.iter().for_each(|&[offset, writes]| run(*self.pipelines.scatter, offset, writes));
        if jobs > 0 {
            run(*self.pipelines.cull, 0, jobs);
        }
    }
}

impl Block {
    fn bytes(&self) -> usize {
        ROW * (self.writes.len() + self.rows.len())
    }
}

/// Splits the blocks into those that one dispatch can apply.
fn scatters(mut blocks: &[Block]) -> impl Iterator<Item = &[Block]> {
    std::iter::from_fn(move || {
        let first = blocks.first()?;
        let (mut writes, mut bytes) = (first.writes.len(), first.bytes());
        let more = blocks[1..].iter().take_while(|block| {
            (writes, bytes) = (writes + block.writes.len(), bytes + block.bytes());
            !block.starts_paint && writes <= MAX_GROUPS && bytes <= MAX_BINDING / 16
        });
        blocks.split_off(..1 + more.count())
    })
}
