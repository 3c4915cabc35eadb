use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use range_alloc::RangeAllocator;

use super::frame::Frame;
use crate::render::RenderError;
use crate::render::error::Result;
use crate::render::gpu::{Access, Buffer, Gpu};

const UNIT: u64 = crate::render::mesh::BLOB_UNIT as u64;
const FIRST_UNITS: u64 = 1 << 15;
/// Every device can make a buffer of this size.
const MAX_UNITS: u64 = (1 << 30) / UNIT;

/// One buffer for all vertices and indices, so that one call can draw any of them.
pub(super) struct Pool {
    pub buffer: Buffer,
    units: RangeAllocator<u64>,
    /// The ranges that this frame and the one before have released, which frames in flight may still be reading.
    retired: [Vec<Range<u64>>; 2],
}

fn buffer_of(gpu: &Arc<Gpu>, units: u64) -> Result<Buffer> {
    use vk::BufferUsageFlags as Usage;
    let usage = Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    Buffer::new(gpu, units * UNIT, usage, MemoryLocation::GpuOnly)
}

impl Pool {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let (buffer, units) = (buffer_of(gpu, FIRST_UNITS)?, RangeAllocator::new(0..FIRST_UNITS));
        Ok(Self { buffer, units, retired: Default::default() })
    }

    /// Frees what the frame before last retired. That frame must have finished.
    pub fn begin_frame(&mut self) {
        self.retired.rotate_left(1);
        while let Some(bytes) = self.retired[0].pop() {
            self.free(bytes);
        }
    }

    /// Frees a range once the frames in flight have finished.
    pub fn retire(&mut self, bytes: Range<u64>) {
        self.retired[0].push(bytes);
    }

    /// A range of bytes. It may lie beyond the buffer until [`Pool::grow_buffer`].
    pub fn allocate(&mut self, bytes: usize) -> Result<Range<u64>> {
        loop {
            match self.units.allocate_range((bytes as u64).div_ceil(UNIT).max(1)) {
                Ok(units) => return Ok(units.start * UNIT..units.start * UNIT + bytes as u64),
                Err(_) if self.units.initial_range().end < MAX_UNITS => {
                    self.units.grow_to((2 * self.units.initial_range().end).min(MAX_UNITS));
                }
                Err(_) if self.retired.iter().all(Vec::is_empty) => return Err(RenderError::OutOfMemory),
                // Scenes that replace their meshes in every frame hold three times their budgets.
                Err(_) => {
                    self.buffer.handle.gpu.wait_until_idle()?;
                    (0..self.retired.len()).for_each(|_| self.begin_frame());
                }
            }
        }
    }

    pub fn free(&mut self, bytes: Range<u64>) {
        self.units.free_range(bytes.start / UNIT..bytes.end.div_ceil(UNIT).max(bytes.start / UNIT + 1));
    }

    /// Moves to a larger buffer if the ranges need one.
    pub fn grow_buffer(&mut self, frame: &mut Frame) -> Result<()> {
        let units = self.units.initial_range().end;
        if units * UNIT > self.buffer.size {
            let larger = buffer_of(&self.buffer.handle.gpu, units)?;
            let (former, commands) = (std::mem::replace(&mut self.buffer, larger), &frame.commands);
            let all = [vk::BufferCopy::default().size(former.size)];
            commands.barrier(Access::CopyTo, &[Access::CopyFrom]);
            // SAFETY: the commands are recording, the new buffer is larger, and the frame keeps the old one.
            unsafe { commands.device().cmd_copy_buffer(commands.buffer, *former.handle, *self.buffer.handle, &all) };
            commands.barrier(Access::CopyTo, &[Access::CopyTo, Access::Geometry]);
            frame.retired_buffers.push(former);
        }
        Ok(())
    }
}
