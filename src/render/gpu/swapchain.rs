use std::sync::Arc;

use ash::{khr, vk};

use super::{Gpu, Owned};
use crate::render::RenderError;
use crate::render::error::Result;

/// A window's images, at one size.
pub struct Swapchain {
    gpu: Arc<Gpu>,
    functions: khr::swapchain::Device,
    handle: vk::SwapchainKHR,
    /// Each image has the semaphore that its presentation waits for, which can be reused only when the image can.
    pub images: Vec<(vk::Image, Owned<vk::Semaphore>)>,
    pub extent: vk::Extent2D,
    pub size_asked: [u32; 2],
    pub is_stale: bool,
}

impl Swapchain {
    /// `None` while the window has no area. Any former swapchain must be gone.
    pub fn new(gpu: &Arc<Gpu>, size: [u32; 2]) -> Result<Option<Self>> {
        let (surfaces, surface, physical) = (&gpu.vulkan.surfaces, gpu.vulkan.surface, gpu.choice.physical);
        // SAFETY: the device was chosen for this surface.
        let (limits, formats) = unsafe {
            (
                surfaces.get_physical_device_surface_capabilities(physical, surface)?,
                surfaces.get_physical_device_surface_formats(physical, surface)?,
            )
        };
        let (least, most) = (limits.min_image_extent, limits.max_image_extent);
        let extent = vk::Extent2D {
            width: size[0].max(least.width).min(most.width),
            height: size[1].max(least.height).min(most.height),
        };
        if extent.width == 0 || extent.height == 0 {
            return Ok(None);
        }
        let is_srgb = |found: &&vk::SurfaceFormatKHR| {
            [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB].contains(&found.format)
        };
        let format = formats
            .iter()
            .find(is_srgb)
            .filter(|_| limits.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_DST));
        let format =
            format.ok_or_else(|| RenderError::Vulkan("no sRGB picture can be copied to this window".to_owned()))?;
        let alpha = limits.supported_composite_alpha.as_raw();
        let mut info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count((limits.min_image_count + 1).min(if limits.max_image_count == 0 {
                u32::MAX
            } else {
                limits.max_image_count
            }))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(limits.current_transform)
            // This picks the lowest bit, which is "opaque" where that is offered.
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alpha & alpha.wrapping_neg()))
            .present_mode(vk::PresentModeKHR::FIFO)
            .clipped(true);
        if gpu.choice.families[0] != gpu.choice.families[1] {
            info = info.image_sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&gpu.choice.families);
        }

        let functions = khr::swapchain::Device::new(&gpu.vulkan.instance, &gpu.device);
        // SAFETY: the extension is enabled, and every value is one that the surface offers.
        let handle = unsafe { functions.create_swapchain(&info, None) }?;
        let mut swapchain =
            Self { gpu: gpu.clone(), functions, handle, images: Vec::new(), extent, size_asked: size, is_stale: false };
        // SAFETY: the swapchain is live.
        for image in unsafe { swapchain.functions.get_swapchain_images(handle) }? {
            swapchain.images.push((image, gpu.semaphore()?));
        }
        Ok(Some(swapchain))
    }

    /// The next image, if one comes soon: a hidden window may give none. `ready` must be unsignalled and unused.
    pub fn acquire(&mut self, ready: vk::Semaphore) -> Result<Option<usize>> {
        const PATIENCE_NANOSECONDS: u64 = 100_000_000;
        // SAFETY: at most one image is held at a time, and the caller vouches for the semaphore.
        match unsafe { self.functions.acquire_next_image(self.handle, PATIENCE_NANOSECONDS, ready, vk::Fence::null()) }
        {
            Ok((index, is_suboptimal)) => self.note(Ok(is_suboptimal)).map(|()| Some(index as usize)),
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(None),
            Err(error) => self.note(Err(error)).map(|()| None),
        }
    }

    pub fn present(&mut self, index: usize) -> Result<()> {
        let (waits, chains, indices) = ([*self.images[index].1], [self.handle], [index as u32]);
        let info = vk::PresentInfoKHR::default().wait_semaphores(&waits).swapchains(&chains).image_indices(&indices);
        // SAFETY: the image was acquired, and the submission that signals its semaphore leaves it ready to present.
        self.note(unsafe { self.functions.queue_present(self.gpu.presenter, &info) })
    }

    fn note(&mut self, outcome: ash::prelude::VkResult<bool>) -> Result<()> {
        self.is_stale |= outcome == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) || outcome?;
        Ok(())
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: by this module's rule the GPU is done with its images.
        unsafe { self.functions.destroy_swapchain(self.handle, None) }
    }
}
