use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::{Device, vk};
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::{DEPTH_FORMAT, Gpu, Owned};
use crate::jobs::lock;
use crate::render::RenderError;
use crate::render::error::Result;

struct Memory {
    gpu: Arc<Gpu>,
    allocation: Allocation,
}

impl Memory {
    fn new(
        gpu: &Arc<Gpu>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let mut allocator = lock(&gpu.allocator);
        let is_allowed = gpu.bytes_held.load(Ordering::Relaxed).saturating_add(requirements.size) <= gpu.memory_limit;
        let allocator = allocator.as_mut().filter(|_| is_allowed).ok_or(RenderError::OutOfMemory)?;
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let allocation = allocator.allocate(&AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear,
            allocation_scheme,
        })?;
        gpu.bytes_held.fetch_add(allocation.size(), Ordering::Relaxed);
        Ok(Self { gpu: gpu.clone(), allocation })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.gpu.bytes_held.fetch_sub(self.allocation.size(), Ordering::Relaxed);
        if let Some(allocator) = &mut *lock(&self.gpu.allocator) {
            // Freeing fails only for another allocator's allocation.
            let _ = allocator.free(std::mem::take(&mut self.allocation));
        }
    }
}

pub struct Buffer {
    pub handle: Owned<vk::Buffer>,
    pub size: u64,
    memory: Memory,
}

impl Buffer {
    /// Memory that the CPU can see is coherent, since the allocator picks no other.
    pub fn new(gpu: &Arc<Gpu>, size: u64, usage: vk::BufferUsageFlags, location: MemoryLocation) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(size.max(1)).usage(usage);
        // SAFETY: the buffer is new, and is bound once, to memory that meets its requirements.
        unsafe {
            let handle = gpu.own(gpu.device.create_buffer(&info, None)?, Device::destroy_buffer);
            let memory = Memory::new(gpu, gpu.device.get_buffer_memory_requirements(*handle), location, true)?;
            gpu.device.bind_buffer_memory(*handle, memory.allocation.memory(), memory.allocation.offset())?;
            Ok(Self { handle, size, memory })
        }
    }

    /// Keeps the buffer in `slot` if it has room for `size` and is not far too large, and otherwise replaces it.
    pub fn fitted(slot: &mut Option<Self>, size: u64, make: impl FnOnce(u64) -> Result<Self>) -> Result<&mut Self> {
        const SMALLEST: u64 = 1 << 20;
        let kept =
            slot.take().filter(|buffer| (size..=size.saturating_mul(4).max(32 * SMALLEST)).contains(&buffer.size));
        Ok(slot.insert(kept.map_or_else(|| make((size + size / 2).max(SMALLEST)), Ok)?))
    }

    /// The mapped bytes, or none if the CPU cannot see the buffer. The GPU must not be using them.
    pub fn bytes(&mut self) -> &mut [u8] {
        self.memory.allocation.mapped_slice_mut().unwrap_or_default()
    }
}

pub struct Image {
    pub view: Owned<vk::ImageView>,
    pub handle: Owned<vk::Image>,
    pub range: vk::ImageSubresourceRange,
    _memory: Memory,
}

impl Image {
    pub fn new(
        gpu: &Arc<Gpu>,
        size: [u32; 2],
        format: vk::Format,
        usage: vk::ImageUsageFlags,
        samples: vk::SampleCountFlags,
        mip_levels: u32,
    ) -> Result<Self> {
        Self::with_layers(gpu, size, format, usage, samples, [mip_levels, 1])
    }

    /// With more than one layer, its view is of an array.
    pub fn with_layers(
        gpu: &Arc<Gpu>,
        [width, height]: [u32; 2],
        format: vk::Format,
        usage: vk::ImageUsageFlags,
        samples: vk::SampleCountFlags,
        [mip_levels, layers]: [u32; 2],
    ) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(mip_levels)
            .array_layers(layers)
            .samples(samples)
            .usage(usage);
        let aspect = if format == DEPTH_FORMAT { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let range =
            vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(mip_levels).layer_count(layers);
        // SAFETY: callers keep to the device's limits. The image is bound once, to memory that meets its
        // requirements, before its view is made.
        unsafe {
            let handle = gpu.own(gpu.device.create_image(&info, None)?, Device::destroy_image);
            let memory =
                Memory::new(gpu, gpu.device.get_image_memory_requirements(*handle), MemoryLocation::GpuOnly, false)?;
            gpu.device.bind_image_memory(*handle, memory.allocation.memory(), memory.allocation.offset())?;
            Ok(Self { view: view(&handle, format, range)?, handle, range, _memory: memory })
        }
    }

    /// A view of one layer. It must be dropped before the image.
    pub fn layer(&self, format: vk::Format, layer: u32) -> Result<Owned<vk::ImageView>> {
        view(&self.handle, format, self.range.base_array_layer(layer).layer_count(1))
    }
}

fn view(
    image: &Owned<vk::Image>,
    format: vk::Format,
    range: vk::ImageSubresourceRange,
) -> Result<Owned<vk::ImageView>> {
    let kind = if range.layer_count > 1 { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
    let info = vk::ImageViewCreateInfo::default().image(**image).view_type(kind).format(format);
    // SAFETY: the image has its memory, and callers give its own format and a range within it.
    let view = unsafe { image.gpu.device.create_image_view(&info.subresource_range(range), None) }?;
    Ok(image.gpu.own(view, Device::destroy_image_view))
}
