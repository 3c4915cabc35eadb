use std::collections::HashMap;
use std::sync::Arc;

use ash::{Device, vk};

use super::{Gpu, Owned};
use crate::assets::{Sampler, Wrap};
use crate::render::error::Result;

const WRAPS: [(Wrap, vk::SamplerAddressMode); 3] = [
    (Wrap::Repeat, vk::SamplerAddressMode::REPEAT),
    (Wrap::Mirror, vk::SamplerAddressMode::MIRRORED_REPEAT),
    (Wrap::Clamp, vk::SamplerAddressMode::CLAMP_TO_EDGE),
];

/// A Vulkan sampler for each [`Sampler`]. Textures share them, since a device may allow only 4,000.
pub struct Samplers(HashMap<Sampler, Owned<vk::Sampler>>);

impl Samplers {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        // On a CPU, anisotropic filtering costs far more than it gives.
        let is_anisotropic = gpu.choice.features.sampler_anisotropy == vk::TRUE
            && gpu.choice.properties.device_type != vk::PhysicalDeviceType::CPU;
        let mut samplers = HashMap::new();
        for (across, down) in WRAPS.into_iter().flat_map(|across| WRAPS.map(|down| (across, down))) {
            for (is_nearest, filter) in [(false, vk::Filter::LINEAR), (true, vk::Filter::NEAREST)] {
                let info = vk::SamplerCreateInfo::default()
                    .address_mode_u(across.1)
                    .address_mode_v(down.1)
                    .mag_filter(filter)
                    .min_filter(vk::Filter::LINEAR)
                    .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
                    .max_lod(vk::LOD_CLAMP_NONE)
                    // Some drivers ignore the nearest filter when anisotropy is on.
                    .anisotropy_enable(is_anisotropic && !is_nearest)
                    .max_anisotropy(gpu.limits().max_sampler_anisotropy.min(8.0));
                // SAFETY: the description is within the limits of every device.
                let sampler = gpu.own(unsafe { gpu.device.create_sampler(&info, None) }?, Device::destroy_sampler);
                samplers.insert(Sampler { wrap: [across.0, down.0], is_nearest }, sampler);
            }
        }
        Ok(Self(samplers))
    }

    pub fn get(&self, sampling: Sampler) -> vk::Sampler {
        *self.0[&sampling]
    }
}
