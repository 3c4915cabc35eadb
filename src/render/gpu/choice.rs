//! Which device to draw with.

use ash::vk::{self, PhysicalDeviceType as Kind};

use super::{DEPTH_FORMAT, Vulkan};
use crate::render::RenderError;
use crate::render::error::Result;

/// The kinds of device by name, the best first.
const KINDS: [(Kind, &str); 5] = [
    (Kind::DISCRETE_GPU, "discrete"),
    (Kind::INTEGRATED_GPU, "integrated"),
    (Kind::VIRTUAL_GPU, "virtual"),
    (Kind::CPU, "cpu"),
    (Kind::OTHER, "other"),
];

/// A physical device that meets the renderer's needs.
pub struct Choice {
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    /// The optional features that it has, which are all enabled.
    pub features: vk::PhysicalDeviceFeatures,
    /// The queue families that draw and that present, which are usually the same.
    pub families: [u32; 2],
}

/// A device as a user sees it.
struct Listed<T> {
    name: String,
    /// Its place in [`KINDS`].
    kind: usize,
    /// The device, or why it will not do.
    choice: std::result::Result<T, String>,
}

impl Choice {
    /// The best device, of all or of those that `wanted` names.
    pub fn new(vulkan: &Vulkan, wanted: Option<&str>) -> Result<Self> {
        // SAFETY: the instance is live.
        let devices = unsafe { vulkan.instance.enumerate_physical_devices() }.unwrap_or_default();
        let listed = devices.into_iter().map(|physical| {
            // SAFETY: the device is this instance's.
            let properties = unsafe { vulkan.instance.get_physical_device_properties(physical) };
            Listed {
                name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
                kind: KINDS.iter().position(|&(kind, _)| kind == properties.device_type).unwrap_or(KINDS.len() - 1),
                choice: Self::consider(vulkan, physical, properties),
            }
        });
        pick(listed.collect(), wanted)
    }

    fn consider(
        vulkan: &Vulkan,
        physical: vk::PhysicalDevice,
        properties: vk::PhysicalDeviceProperties,
    ) -> std::result::Result<Self, String> {
        let (instance, version) = (&vulkan.instance, properties.api_version);
        if version < vk::API_VERSION_1_3 {
            return Err(format!("it has Vulkan {}.{}", vk::api_version_major(version), vk::api_version_minor(version)));
        }
        // SAFETY: these only ask about a device of this instance.
        let (has, queues, depth) = unsafe {
            (
                instance.get_physical_device_features(physical),
                instance.get_physical_device_queue_family_properties(physical),
                instance.get_physical_device_format_properties(physical, DEPTH_FORMAT).optimal_tiling_features,
            )
        };
        if !depth.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT) {
            return Err("it has no 32-bit depth buffer".to_owned());
        }
        if has.shader_clip_distance != vk::TRUE {
            return Err("it has no clip distances".to_owned());
        }
        let presents = |&family: &u32| {
            vulkan.surface == vk::SurfaceKHR::null()
                // SAFETY: the family is this device's, and the surface this instance's.
                || unsafe { vulkan.surfaces.get_physical_device_surface_support(physical, family, vulkan.surface) } == Ok(true)
        };
        let needs = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let drawing = (0..).zip(&queues).filter(|(_, queue)| queue.queue_flags.contains(needs));
        let graphics = drawing.map(|(family, _)| family).min_by_key(|family| !presents(family));
        let graphics = graphics.ok_or("it cannot draw")?;
        let presenter = [graphics].into_iter().chain(0..queues.len() as u32).find(presents);
        let presenter = presenter.ok_or("it cannot show this window")?;
        let features = vk::PhysicalDeviceFeatures {
            robust_buffer_access: has.robust_buffer_access,
            multi_draw_indirect: has.multi_draw_indirect,
            draw_indirect_first_instance: has.draw_indirect_first_instance,
            shader_clip_distance: has.shader_clip_distance,
            sampler_anisotropy: has.sampler_anisotropy,
            ..Default::default()
        };
        Ok(Self { physical, properties, features, families: [graphics, presenter] })
    }
}

fn pick<T>(listed: Vec<Listed<T>>, wanted: Option<&str>) -> Result<T> {
    let describe = |(number, it): (usize, &Listed<T>)| {
        let flaw = it.choice.as_ref().err().map(|flaw| format!(", but {flaw}")).unwrap_or_default();
        format!("{number}: {} ({}{flaw})", it.name, KINDS[it.kind].1)
    };
    let devices: Vec<_> = listed.iter().enumerate().map(describe).collect();
    let words = wanted.unwrap_or_default().trim().to_lowercase();
    // A number past the end of the list may be a model's, such as 4090.
    let number = words.parse().ok().filter(|&number: &usize| number < listed.len() || words.len() < 3);
    let is_wanted = |(place, it): &(usize, Listed<T>)| match number {
        Some(number) => number == *place,
        None => KINDS[it.kind].1 == words || it.name.to_lowercase().contains(&words),
    };
    let usable =
        listed.into_iter().enumerate().filter(is_wanted).filter_map(|(_, it)| Some((it.kind, it.choice.ok()?)));
    usable.min_by_key(|&(kind, _)| kind).map(|(_, choice)| choice).ok_or_else(|| match wanted {
        _ if devices.is_empty() => RenderError::NoDriver("no device has one".to_owned()),
        Some(wanted) => RenderError::NoDevice { wanted: wanted.to_owned(), devices },
        None => RenderError::NoDriver(format!("none of these devices will do: {}", devices.join("; "))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picked(wanted: Option<&str>) -> Result<usize> {
        let devices = [
            ("llvmpipe (LLVM 17)", 3, Ok(0)),
            ("Intel UHD 630", 1, Ok(1)),
            ("GeForce GT 730", 0, Err("it has Vulkan 1.2".to_owned())),
            ("GeForce RTX 4090", 0, Ok(3)),
            ("Radeon RX 7600", 0, Ok(4)),
        ];
        pick(devices.map(|(name, kind, choice)| Listed { name: name.to_owned(), kind, choice }).into(), wanted)
    }

    #[test]
    fn a_device_is_named_by_its_number_its_kind_or_part_of_its_name() {
        assert_eq!(picked(None), Ok(3));
        for (wanted, place) in [("0", 0), ("4", 4), ("CPU", 0), (" intel ", 1), ("geforce", 3), ("7600", 4)] {
            assert_eq!(picked(Some(wanted)), Ok(place), "{wanted}");
        }
        for wanted in ["2", "7", "Voodoo"] {
            let message = picked(Some(wanted)).unwrap_err().to_string();
            assert!(message.contains("2: GeForce GT 730 (discrete, but it has Vulkan 1.2); 3: "), "{message}");
        }
    }
}
