use std::ffi::CStr;
use std::sync::Arc;

use ash::vk::DescriptorType;
use ash::{Device, vk};

use super::pipelines::{binding, lone_set, set_layout};
use super::{Gpu, Owned};
use crate::render::error::Result;

/// The passes of cull.wgsl.
pub struct ComputePipelines {
    pub scatter: Owned<vk::Pipeline>,
    pub cull: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    set_layout: Owned<vk::DescriptorSetLayout>,
}

impl ComputePipelines {
    pub const BINDINGS: [DescriptorType; 4] = [
        DescriptorType::STORAGE_BUFFER,
        DescriptorType::STORAGE_BUFFER_DYNAMIC,
        DescriptorType::STORAGE_BUFFER,
        DescriptorType::STORAGE_BUFFER,
    ];

    pub fn new(gpu: &Arc<Gpu>, code: &[u32]) -> Result<Self> {
        let bindings = (0..).zip(Self::BINDINGS).map(|it| binding(it).stage_flags(vk::ShaderStageFlags::COMPUTE));
        let set_layout = set_layout(gpu, bindings)?;
        let sets = [*set_layout];
        // SAFETY: the layout is within the limits of every device, and naga has validated the module.
        let (layout, module) = unsafe {
            let layout =
                gpu.device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?;
            let layout = gpu.own(layout, Device::destroy_pipeline_layout);
            let module = gpu.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            (layout, gpu.own(module, Device::destroy_shader_module))
        };
        let make = |name: &CStr| -> Result<_> {
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(*module).name(name)).layout(*layout);
            // SAFETY: the shader's bindings are those of the layout, and all outlives the call.
            let made = unsafe { gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
            Ok(gpu.own(made.map_err(|(_, error)| error)?[0], Device::destroy_pipeline))
        };
        Ok(Self { scatter: make(c"scatter")?, cull: make(c"cull")?, layout, set_layout })
    }

    /// A descriptor set, and the pool that owns it.
    pub fn set(&self) -> Result<(vk::DescriptorSet, Owned<vk::DescriptorPool>)> {
        lone_set(&self.set_layout, &Self::BINDINGS)
    }
}
