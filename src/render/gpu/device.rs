use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use ash::{Device, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::Vulkan;
use super::choice::Choice;
use super::instance::has_extension;
use crate::render::error::Result;

const BLOCK_BYTES: u64 = 32 << 20;

/// A device, with its queues and its memory.
pub struct Gpu {
    pub device: Device,
    pub choice: Choice,
    pub graphics: vk::Queue,
    pub presenter: vk::Queue,
    /// This is `None` only during construction and drop.
    pub(super) allocator: Mutex<Option<Allocator>>,
    pub bytes_held: AtomicU64,
    pub(super) memory_limit: u64,
    pub vulkan: Vulkan,
}

impl Gpu {
    /// `wanted` names a device, as [`RenderSettings::device`](crate::render::RenderSettings::device) does.
    pub fn new(vulkan: Vulkan, wanted: Option<&str>, memory_limit: u64) -> Result<Arc<Self>> {
        let choice = Choice::new(&vulkan, wanted)?;
        let queue = |family| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]);
        let queues = choice.families.map(queue);
        // SAFETY: the device is this instance's.
        let offered = unsafe { vulkan.instance.enumerate_device_extension_properties(choice.physical) }?;
        let mut extensions = Vec::new();
        extensions.extend((vulkan.surface != vk::SurfaceKHR::null()).then_some(khr::swapchain::NAME.as_ptr()));
        // A device that offers the subset must have it enabled. The renderer uses none of its optional features.
        let subset = khr::portability_subset::NAME;
        extensions.extend(has_extension(&offered, subset).then_some(subset.as_ptr()));
        // Every device with Vulkan 1.3 has these two.
        let mut modern = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).synchronization2(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues[..1 + usize::from(choice.families[0] != choice.families[1])])
            .enabled_extension_names(&extensions)
            .enabled_features(&choice.features)
            .push_next(&mut modern);
        // SAFETY: the device has all that `info` asks for, and so the queues that are then fetched.
        let (device, [graphics, presenter]) = unsafe {
            let device = vulkan.instance.create_device(choice.physical, &info, None)?;
            let queues = choice.families.map(|family| device.get_device_queue(family, 0));
            (device, queues)
        };

        let (allocator, bytes_held) = Default::default();
        let mut gpu = Self { device, choice, graphics, presenter, allocator, bytes_held, memory_limit, vulkan };
        gpu.allocator = Mutex::new(Some(Allocator::new(&AllocatorCreateDesc {
            instance: gpu.vulkan.instance.clone(),
            device: gpu.device.clone(),
            physical_device: gpu.choice.physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        })?));
        Ok(Arc::new(gpu))
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.choice.properties.limits
    }

    pub fn wait_until_idle(&self) -> Result<()> {
        // SAFETY: the queues are used only through one submitter's `&mut self`, as this is.
        Ok(unsafe { self.device.device_wait_idle() }?)
    }

    /// `destroy` is the function of [`Device`] that suits `handle`, which this device has just made.
    pub fn own<T: Copy>(self: &Arc<Self>, handle: T, destroy: Destroy<T>) -> Owned<T> {
        Owned { gpu: self.clone(), handle, destroy }
    }

    pub fn semaphore(self: &Arc<Self>) -> Result<Owned<vk::Semaphore>> {
        // SAFETY: the default is a plain binary semaphore.
        Ok(self.own(unsafe { self.device.create_semaphore(&Default::default(), None) }?, Device::destroy_semaphore))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.allocator = Mutex::default();
        // SAFETY: every object of the device holds a reference to this, so none is left.
        unsafe { self.device.destroy_device(None) }
    }
}

type Destroy<T> = unsafe fn(&Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// A handle that is destroyed when this is dropped.
pub struct Owned<T: Copy> {
    pub gpu: Arc<Gpu>,
    handle: T,
    destroy: Destroy<T>,
}

impl<T: Copy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: nothing else destroys the handle, and by this module's rule the GPU is done with it.
        unsafe { (self.destroy)(&self.gpu.device, self.handle, None) }
    }
}
