//! The retained records on the GPU, and the compute passes that update them and cull them.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use bytemuck::{Pod, Zeroable, cast_slice};
use gpu_allocator::MemoryLocation;

use super::draws::Command;
use super::frame::Frame;
use crate::render::error::Result;
use crate::render::gpu::{Access, Buffer, Commands, ComputePipelines, Gpu, Owned};
use crate::render::retained::{Block, MAX_BINDING, MAX_ROWS, MAX_VIEWS, Retained, Row, Volume, Write};

const ROW: usize = size_of::<Row>();
/// No device may require more alignment of a storage buffer's offset.
const ALIGNMENT: usize = 256;
const VOLUME: usize = 6 * ROW;
/// The two counters of `Jobs` in cull.wgsl, and its volumes.
const JOBS_HEADER: usize = ROW + MAX_VIEWS * VOLUME;
/// Every device can dispatch this many workgroups along an axis.
const MAX_GROUPS: usize = 65_535;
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
    /// The jobs and the sorted entries. The first is the current frame's.
    frames: [Inputs; 2],
    /// The writes have a submission of their own, ahead of their frame's. It is over long before that frame is, so all
    /// frames share one staging buffer.
    uploads: Commands,
    staging: Inputs,
    /// Scratch: the offset of each scatter's writes, and how many they are.
    scatters: Vec<[usize; 2]>,
    /// Where the current frame's commands, culled entries and sorted entries are.
    pub commands: Place,
    pub culled: Place,
    pub sorted: Place,
    /// The instances that culling kept, in the last frame that is known to have finished.
    pub instances_drawn: usize,
}

/// What the CPU writes for a pass.
struct Inputs {
    set: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
    buffer: Option<Buffer>,
}

impl Inputs {
    /// Its buffer, with room for `bytes`. The GPU must not be using it.
    fn fit(&mut self, gpu: &Arc<Gpu>, bytes: usize) -> Result<&mut Buffer> {
        let make = || make_buffer(gpu, bytes + bytes / 16, Usage::VERTEX_BUFFER, MemoryLocation::CpuToGpu);
        let buffer = self.buffer.take().filter(|buffer| fits(buffer, bytes)).map_or_else(make, Ok)?;
        Ok(self.buffer.insert(buffer))
    }
}

fn range(buffer: vk::Buffer, bytes: usize) -> vk::DescriptorBufferInfo {
    vk::DescriptorBufferInfo { buffer, offset: 0, range: bytes as u64 }
}

fn make_buffer(gpu: &Arc<Gpu>, bytes: usize, usage: Usage, location: MemoryLocation) -> Result<Buffer> {
    Buffer::new(gpu, bytes.max(SMALLEST_BUFFER) as u64, usage | Usage::STORAGE_BUFFER, location)
}

fn make_records(gpu: &Arc<Gpu>, bytes: usize) -> Result<Buffer> {
    make_buffer(
        gpu,
        bytes.min(MAX_ROWS as usize * ROW),
        Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
        MemoryLocation::GpuOnly,
    )
}

/// Frames differ, so a buffer is kept until it is too small or far too large.
fn fits(buffer: &Buffer, bytes: usize) -> bool {
    (bytes..=(3 * bytes).max(16 * SMALLEST_BUFFER)).contains(&(buffer.size as usize))
}

impl Culling {
    pub fn new(gpu: &Arc<Gpu>, code: &[u32]) -> Result<Self> {
        let pipelines = ComputePipelines::new(gpu, code)?;
        let inputs = || pipelines.set().map(|(set, _pool)| Inputs { set, _pool, buffer: None });
        let (frames, records) = ([inputs()?, inputs()?], make_records(gpu, 0)?);
        let (uploads, staging) = (Commands::new(gpu)?, inputs()?);
        let (output, scatters, commands, culled, sorted, instances_drawn) = Default::default();
        Ok(Self {
            gpu: gpu.clone(),
            pipelines,
            records,
            output,
            frames,
            uploads,
            staging,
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
        self.uploads.begin()?;
        // The frame before may still be drawing from the records and the output.
        self.uploads.barrier(Access::Records, &[Access::Compute]);
        self.grow_records(frame, list.rows as usize * ROW)?;
        self.scatter(&list.blocks)?;

        let commands = size_of::<Command>() * jobs.len();
        let output_bytes = commands + 4 * entries + 4;
        if !self.output.as_ref().is_some_and(|buffer| fits(buffer, output_bytes)) {
            let usage = Usage::INDIRECT_BUFFER | Usage::VERTEX_BUFFER;
            let buffer = make_buffer(&self.gpu, output_bytes + output_bytes / 16, usage, MemoryLocation::GpuOnly)?;
            self.commands = (*buffer.handle, 0);
            frame.retired_buffers.extend(self.output.replace(buffer));
        }
        self.culled = (self.commands.0, commands as u64);

        let (inputs, set) = (self.write_jobs(list, jobs)?, self.frames[0].set);
        self.bind(set, [self.records(), inputs, inputs, range(self.commands.0, output_bytes)]);
        if !jobs.is_empty() {
            self.dispatch(&frame.commands, *self.pipelines.cull, (set, 0), jobs.len());
        }

        let bytes = list.blocks.iter().map(Block::bytes).sum();
        // Only as many blocks are kept as this frame used, so a scene's first upload does not hold its memory for ever.
        list.spare_blocks.truncate(1 + list.blocks.len() / 8);
        list.spare_blocks.append(&mut list.blocks);
        list.device_rows = Self::device_rows(&self.gpu);
        Ok(bytes)
    }

    /// Submits the writes that were recorded. Their frame must be submitted after them.
    pub fn submit_uploads(&mut self) -> Result<()> {
        self.uploads.submit(None)
    }

    fn grow_records(&mut self, frame: &mut Frame, bytes: usize) -> Result<()> {
        if bytes as u64 > self.records.size {
            // Growth in proportion bounds the copying. A leap, as when a world is first sent, needs little to spare.
            let bytes = (bytes + bytes / 64).max(self.records.size as usize / 16 * 17);
            let former = std::mem::replace(&mut self.records, make_records(&self.gpu, bytes)?);
            let (commands, all) = (&self.uploads, [vk::BufferCopy::default().size(former.size)]);
            commands.barrier(Access::Compute, &[Access::CopyFrom]);
            // SAFETY: the commands are recording, the new buffer is larger, and the frame keeps the old one.
            unsafe { commands.device().cmd_copy_buffer(commands.buffer, *former.handle, *self.records.handle, &all) };
            commands.barrier(Access::CopyTo, &[Access::Compute, Access::Records, Access::CopyFrom]);
            frame.retired_buffers.push(former);
        }
        Ok(())
    }

    /// Returns where the jobs are.
    fn write_jobs(&mut self, list: &Retained, jobs: &[Job]) -> Result<vk::DescriptorBufferInfo> {
        let jobs_bytes = JOBS_HEADER + size_of::<Job>() * jobs.len().max(1);
        let buffer = self.frames[0].fit(&self.gpu, jobs_bytes + size_of_val(&list.sorted_entries[..]))?;
        self.sorted = (*buffer.handle, jobs_bytes as u64);
        let bytes = buffer.bytes();
        copy(bytes, 0, &[0, jobs.len() as u32]);
        for (offset, Volume { planes, smallest }) in (ROW..).step_by(VOLUME).zip(&list.volumes) {
            copy(bytes, offset, &planes.map(|plane| plane.to_array()));
            copy(bytes, offset + size_of_val(planes), &[*smallest]);
        }
        copy(bytes, JOBS_HEADER, jobs);
        copy(bytes, jobs_bytes, &list.sorted_entries);
        Ok(range(self.sorted.0, jobs_bytes))
    }

    /// Stages the blocks, and records the passes that apply them.
    fn scatter(&mut self, blocks: &[Block]) -> Result<()> {
        // `window` is the most bytes that one scatter reads.
        let (mut end, mut last, mut window) = (0_usize, 0, ROW);
        self.scatters.clear();
        for blocks in scatters(blocks) {
            let bytes = blocks.iter().map(Block::bytes).sum::<usize>();
            last = end.next_multiple_of(ALIGNMENT);
            self.scatters.push([last, blocks.iter().map(|block| block.writes.len()).sum()]);
            (end, window) = (last + bytes, window.max(bytes));
        }
        let buffer = self.staging.fit(&self.gpu, last + window)?;
        let (window, bytes) = (range(*buffer.handle, window), buffer.bytes());
        for (blocks, &[start, count]) in scatters(blocks).zip(&self.scatters) {
            let (mut write_at, mut row_at) = (0, count);
            for block in blocks {
                for write in &block.writes {
                    let write = Write { source_and_stride: write.source_and_stride + 4 * row_at as u32, ..*write };
                    copy(bytes, start + ROW * write_at, &[write]);
                    write_at += 1;
                }
                copy(bytes, start + ROW * row_at, &block.rows);
                row_at += block.rows.len();
            }
        }
        self.bind(self.staging.set, [self.records(), window]);
        for &[offset, writes] in &self.scatters {
            self.dispatch(&self.uploads, *self.pipelines.scatter, (self.staging.set, offset), writes);
        }
        Ok(())
    }

    /// Sets a set's first bindings.
    fn bind<const N: usize>(&self, set: vk::DescriptorSet, ranges: [vk::DescriptorBufferInfo; N]) {
        let writes: [_; N] = std::array::from_fn(|binding| {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding as u32);
            write.descriptor_type(ComputePipelines::BINDINGS[binding]).buffer_info(&ranges[binding..=binding])
        });
        // SAFETY: the set is not in flight, and each range is within its buffer and the device's limit.
        unsafe { self.gpu.device.update_descriptor_sets(&writes, &[]) };
    }

    fn dispatch(
        &self,
        commands: &Commands,
        pass: vk::Pipeline,
        (set, offset): (vk::DescriptorSet, usize),
        groups: usize,
    ) {
        let (device, buffer, compute) = (commands.device(), commands.buffer, vk::PipelineBindPoint::COMPUTE);
        let rows = groups.div_ceil(MAX_GROUPS);
        // SAFETY: the commands are recording, and what the set names is kept until they have run.
        unsafe {
            device.cmd_bind_pipeline(buffer, compute, pass);
            device.cmd_bind_descriptor_sets(buffer, compute, *self.pipelines.layout, 0, &[set], &[offset as u32]);
            device.cmd_dispatch(buffer, groups.div_ceil(rows) as u32, rows as u32, 1);
        }
        commands.barrier(Access::Compute, &[Access::Compute, Access::Records, Access::Host]);
    }
}

#[inline]
fn copy<T: Pod>(bytes: &mut [u8], offset: usize, items: &[T]) {
    bytes[offset..][..size_of_val(items)].copy_from_slice(cast_slice(items));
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
            !block.starts_paint && writes <= MAX_GROUPS && bytes <= MAX_BINDING / 128
        });
        blocks.split_off(..1 + more.count())
    })
}
