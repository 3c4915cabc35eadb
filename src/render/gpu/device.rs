use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use ash::{Device, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::{DEPTH_FORMAT, Vulkan};
use crate::render::RenderError;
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

/// A physical device that meets the renderer's needs.
pub struct Choice {
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    /// The optional features that it has, which are all enabled.
    pub features: vk::PhysicalDeviceFeatures,
    /// The queue families that draw and that present, which are usually the same.
    pub families: [u32; 2],
}

impl Choice {
    fn consider(vulkan: &Vulkan, physical: vk::PhysicalDevice) -> Option<Self> {
        let instance = &vulkan.instance;
        // SAFETY: these only ask about a device of this instance.
        let (properties, has, queues, depth) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_features(physical),
                instance.get_physical_device_queue_family_properties(physical),
                instance.get_physical_device_format_properties(physical, DEPTH_FORMAT).optimal_tiling_features,
            )
        };
        let presents = |&family: &u32| {
            vulkan.surface == vk::SurfaceKHR::null()
                // SAFETY: the family is this device's, and the surface this instance's.
                || unsafe { vulkan.surfaces.get_physical_device_surface_support(physical, family, vulkan.surface) } == Ok(true)
        };
        let drawing = (0..).zip(&queues).filter(|(_, queue)| queue.queue_flags.contains(vk::QueueFlags::GRAPHICS));
        let graphics = drawing.map(|(family, _)| family).min_by_key(|family| !presents(family))?;
        let presenter = [graphics].into_iter().chain(0..queues.len() as u32).find(presents)?;
        let features = vk::PhysicalDeviceFeatures {
            robust_buffer_access: has.robust_buffer_access,
            multi_draw_indirect: has.multi_draw_indirect,
            draw_indirect_first_instance: has.draw_indirect_first_instance,
            sampler_anisotropy: has.sampler_anisotropy,
            ..Default::default()
        };
        let will_do = properties.api_version >= vk::API_VERSION_1_3
            && depth.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT);
        will_do.then_some(Self { physical, properties, features, families: [graphics, presenter] })
    }

    fn rank(&self) -> Option<usize> {
        use vk::PhysicalDeviceType as Kind;
        [Kind::CPU, Kind::VIRTUAL_GPU, Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU]
            .iter()
            .position(|&kind| kind == self.properties.device_type)
    }
}

impl Gpu {
    pub fn new(vulkan: Vulkan, memory_limit: u64) -> Result<Arc<Self>> {
        // SAFETY: the instance is live.
        let devices = unsafe { vulkan.instance.enumerate_physical_devices() }.unwrap_or_default();
        let choice = devices
            .into_iter()
            .rev()
            .filter_map(|physical| Choice::consider(&vulkan, physical))
            .max_by_key(Choice::rank);
        let choice = choice.ok_or_else(|| RenderError::NoDriver("no device has one".to_owned()))?;

        let queue = |family| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]);
        let queues = choice.families.map(queue);
        let extensions = [khr::swapchain::NAME.as_ptr()];
        // Every device with Vulkan 1.3 has these two.
        let mut modern = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).synchronization2(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues[..1 + usize::from(choice.families[0] != choice.families[1])])
            .enabled_extension_names(&extensions[..usize::from(vulkan.surface != vk::SurfaceKHR::null())])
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
