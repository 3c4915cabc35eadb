use std::ffi::CStr;
use std::sync::Arc;

use ash::vk::{DescriptorType, Format};
use ash::{Device, vk};
use bytemuck::{Pod, Zeroable};
use glam::Mat4;

use super::samplers::Samplers;
use super::{Commands, Gpu, Owned};
use crate::render::error::Result;
use crate::render::shaders::Shaders;

pub const COLOR_FORMAT: Format = Format::R8G8B8A8_SRGB;
pub const DEPTH_FORMAT: Format = Format::D32_SFLOAT;
/// The frame's set has this binding after its buffers, and then the map's sampler.
pub const SHADOW_MAP_BINDING: u32 = 14;

const FRAME_BINDINGS: [DescriptorType; 3] =
    [DescriptorType::UNIFORM_BUFFER, DescriptorType::STORAGE_BUFFER, DescriptorType::STORAGE_BUFFER];
const TEXTURE_BINDINGS: [DescriptorType; 2] = [DescriptorType::SAMPLED_IMAGE, DescriptorType::SAMPLER];

/// A vertex attribute's format, and its size.
type Attribute = (Format, u32);
const FLOAT: Attribute = (Format::R32_SFLOAT, 4);
const VEC2: Attribute = (Format::R32G32_SFLOAT, 8);
const VEC3: Attribute = (Format::R32G32B32_SFLOAT, 12);
const VEC4: Attribute = (Format::R32G32B32A32_SFLOAT, 16);
const UVEC2: Attribute = (Format::R32G32_UINT, 8);
const COLOR: Attribute = (Format::R16G16B16A16_UNORM, 8);
/// The attributes of each vertex, from location 0, and of each instance, from location 8.
const TERRAIN_INPUT: [&[Attribute]; 2] = [&[VEC3, VEC3], &[VEC4, VEC4, VEC4, VEC4, FLOAT]];
const TERRAIN_CASTER_INPUT: [&[Attribute]; 2] = [TERRAIN_INPUT[0], &[VEC3]];
const PLAIN: &[Attribute] = &[VEC3, VEC3, VEC2];
const DETAILED: &[Attribute] = &[VEC3, VEC3, VEC2, VEC2, COLOR];
const SKINNED: &[Attribute] = &[VEC3, VEC3, VEC2, VEC2, COLOR, (Format::R16G16B16A16_UINT, 8), UVEC2];
const INSTANCE: &[Attribute] = &[VEC4, VEC4, VEC4, VEC4, VEC4, VEC4, UVEC2];
const ENTRY: &[Attribute] = &[(Format::R32_UINT, 4)];
/// The vertex stage's entry points and their inputs: for immediate instances, and then for retained ones.
const MESH_INPUTS: [(&CStr, [&[Attribute]; 2]); 5] = [
    (c"vertex", [PLAIN, INSTANCE]),
    (c"detailed_vertex", [DETAILED, INSTANCE]),
    (c"retained_vertex", [PLAIN, ENTRY]),
    (c"retained_detailed_vertex", [DETAILED, ENTRY]),
    (c"skinned_vertex", [SKINNED, ENTRY]),
];

/// How many of those are for immediate instances.
pub const IMMEDIATE_INPUTS: usize = 2;
/// Where the pipelines with no `discard` start, among those that are not blended.
pub const SOLID_INPUTS: usize = MESH_INPUTS.len();

/// A pipeline for each of the vertex stage's entry points. Unless they blend, the retained ones come again for solid meshes.
pub type MeshPipelines = Vec<Owned<vk::Pipeline>>;

/// `Node` in terrain.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PatchData(pub [[f32; 4]; 4], pub f32);

pub struct Pipelines {
    pub terrain: Owned<vk::Pipeline>,
    pub fading_terrain: Owned<vk::Pipeline>,
    pub opaque: MeshPipelines,
    pub blended: MeshPipelines,
    pub sky: Owned<vk::Pipeline>,
    /// These two draw only depth, into shadow maps.
    pub terrain_casters: Owned<vk::Pipeline>,
    pub mesh_casters: MeshPipelines,
    pub layout: Owned<vk::PipelineLayout>,
    pub samplers: Samplers,
    frame_set: Owned<vk::DescriptorSetLayout>,
    /// For one texture, and for two.
    texture_sets: [Owned<vk::DescriptorSetLayout>; 2],
    _shadow_sampler: Owned<vk::Sampler>,
}

#[derive(Clone, Copy)]
struct Recipe<'a> {
    code: &'a [u32],
    vertex: &'a CStr,
    fragment: Option<&'a CStr>,
    input: &'a [&'a [Attribute]],
    blended: bool,
    is_ground: bool,
    is_depth_only: bool,
}

impl Pipelines {
    pub fn new(gpu: &Arc<Gpu>, shaders: &Shaders, samples: vk::SampleCountFlags) -> Result<Self> {
        let shadow_sampler = shadow_sampler(gpu)?;
        // The portability subset allows a comparison sampler only as part of a layout.
        let fixed = [*shadow_sampler];
        let [map, sampler] = [0, 1].map(|n| binding((SHADOW_MAP_BINDING + n, TEXTURE_BINDINGS[n as usize])));
        let shadows = [map, sampler.immutable_samplers(&fixed)];
        let frame_set = set_layout(gpu, (0..).zip(FRAME_BINDINGS).map(binding).chain(shadows))?;
        let texture_set = |count| set_layout(gpu, (0..).zip(TEXTURE_BINDINGS.repeat(count)).map(binding));
        let texture_sets = [texture_set(1)?, texture_set(2)?];
        let sets = [*frame_set, *texture_sets[0], *texture_sets[0], *texture_sets[1]];
        let projection = vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::VERTEX);
        let projection = [projection.size(size_of::<Mat4>() as u32)];
        let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&projection);
        // SAFETY: the description is within the limits of every device.
        let layout =
            gpu.own(unsafe { gpu.device.create_pipeline_layout(&layout, None) }?, Device::destroy_pipeline_layout);

        let mesh = Recipe {
            code: &shaders.mesh,
            vertex: c"vertex",
            fragment: Some(c"fragment"),
            input: &[],
            blended: false,
            is_ground: false,
            is_depth_only: false,
        };
        let terrain = Recipe { code: &shaders.terrain, input: &TERRAIN_INPUT, is_ground: true, ..mesh };
        let make = |recipe| pipeline(gpu, *layout, samples, recipe);
        let each_input = |recipe, first: usize| {
            MESH_INPUTS[first..].iter().map(move |(vertex, input)| make(Recipe { vertex, input, ..recipe }))
        };
        let with_solid = |recipe, fragment| -> Result<MeshPipelines> {
            each_input(recipe, 0).chain(each_input(Recipe { fragment, ..recipe }, IMMEDIATE_INPUTS)).collect()
        };
        Ok(Self {
            terrain: make(terrain)?,
            fading_terrain: make(Recipe { fragment: Some(c"fading"), ..terrain })?,
            opaque: with_solid(mesh, Some(c"solid"))?,
            blended: each_input(Recipe { blended: true, ..mesh }, 0).collect::<Result<_>>()?,
            sky: make(Recipe { code: &shaders.sky, ..mesh })?,
            terrain_casters: make(Recipe {
                code: &shaders.terrain,
                vertex: c"terrain_caster",
                fragment: None,
                input: &TERRAIN_CASTER_INPUT,
                is_depth_only: true,
                ..mesh
            })?,
            mesh_casters: with_solid(Recipe { fragment: Some(c"caster"), is_depth_only: true, ..mesh }, None)?,
            layout,
            samplers: Samplers::new(gpu)?,
            frame_set,
            texture_sets,
            _shadow_sampler: shadow_sampler,
        })
    }

    /// Binds a frame's set and the index buffer, and sets the matrix from camera-relative space to clip space.
    pub fn begin_view(&self, commands: &Commands, set: vk::DescriptorSet, indices: vk::Buffer, projection: Mat4) {
        let (device, buffer, matrix) = (commands.device(), commands.buffer, projection.to_cols_array());
        // SAFETY: the commands are recording, and the set and the buffer are kept until they have run.
        unsafe {
            device.cmd_bind_descriptor_sets(buffer, vk::PipelineBindPoint::GRAPHICS, *self.layout, 0, &[set], &[]);
            device.cmd_bind_index_buffer(buffer, indices, 0, vk::IndexType::UINT32);
            device.cmd_push_constants(
                buffer,
                *self.layout,
                vk::ShaderStageFlags::VERTEX,
                0,
                bytemuck::bytes_of(&matrix),
            );
        }
    }

    /// A set for a frame's uniforms and clip regions, and the pool that owns it.
    pub fn frame_set(&self) -> Result<(vk::DescriptorSet, Owned<vk::DescriptorPool>)> {
        lone_set(&self.frame_set, &[&FRAME_BINDINGS[..], &TEXTURE_BINDINGS].concat())
    }

    /// A set for one texture or two.
    pub fn texture_set(&self, count: usize) -> Result<(vk::DescriptorSet, Owned<vk::DescriptorPool>)> {
        lone_set(&self.texture_sets[count - 1], &TEXTURE_BINDINGS.repeat(count))
    }
}

/// It gives the share of four texels that are no nearer to the sun than the point.
fn shadow_sampler(gpu: &Arc<Gpu>) -> Result<Owned<vk::Sampler>> {
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::LINEAR)
        .min_filter(vk::Filter::LINEAR)
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .compare_enable(true)
        .compare_op(vk::CompareOp::GREATER_OR_EQUAL);
    // SAFETY: the description is within the limits of every device.
    Ok(gpu.own(unsafe { gpu.device.create_sampler(&info, None) }?, Device::destroy_sampler))
}

pub(super) fn binding<'a>((index, kind): (u32, DescriptorType)) -> vk::DescriptorSetLayoutBinding<'a> {
    let stages = vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT;
    vk::DescriptorSetLayoutBinding::default()
        .binding(index)
        .descriptor_type(kind)
        .descriptor_count(1)
        .stage_flags(stages)
}

pub(super) fn set_layout<'a>(
    gpu: &Arc<Gpu>,
    bindings: impl Iterator<Item = vk::DescriptorSetLayoutBinding<'a>>,
) -> Result<Owned<vk::DescriptorSetLayout>> {
    let bindings: Vec<_> = bindings.collect();
    // SAFETY: the bindings are distinct, and outlive the call.
    let layout = unsafe {
        gpu.device.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)
    }?;
    Ok(gpu.own(layout, Device::destroy_descriptor_set_layout))
}

/// Each set has its own pool, which cannot fragment or run out, and is destroyed with its texture.
pub(super) fn lone_set(
    layout: &Owned<vk::DescriptorSetLayout>,
    kinds: &[DescriptorType],
) -> Result<(vk::DescriptorSet, Owned<vk::DescriptorPool>)> {
    let (gpu, layouts) = (&layout.gpu, [**layout]);
    let sizes: Vec<_> = kinds.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 }).collect();
    // SAFETY: the pool has room for just this set.
    unsafe {
        let pool = gpu
            .device
            .create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes), None)?;
        let pool = gpu.own(pool, Device::destroy_descriptor_pool);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&layouts);
        Ok((gpu.device.allocate_descriptor_sets(&info)?[0], pool))
    }
}

fn vertex_input(
    input: &[&[Attribute]],
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
    let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
    for ((binding, list), input_rate) in
        (0..).zip(input).zip([vk::VertexInputRate::VERTEX, vk::VertexInputRate::INSTANCE])
    {
        let mut offset = 0;
        for (location, &(format, size)) in (8 * binding..).zip(*list) {
            attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset });
            offset += size;
        }
        bindings.push(vk::VertexInputBindingDescription { binding, stride: offset, input_rate });
    }
    (bindings, attributes)
}

fn pipeline(
    gpu: &Arc<Gpu>,
    layout: vk::PipelineLayout,
    samples: vk::SampleCountFlags,
    recipe: Recipe,
) -> Result<Owned<vk::Pipeline>> {
    // SAFETY: naga has validated the module that it made this from.
    let module =
        unsafe { gpu.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(recipe.code), None) }?;
    let module = gpu.own(module, Device::destroy_shader_module);
    let stage = |stage, name| vk::PipelineShaderStageCreateInfo::default().stage(stage).module(*module).name(name);
    let mut stages = vec![stage(vk::ShaderStageFlags::VERTEX, recipe.vertex)];
    stages.extend(recipe.fragment.map(|name| stage(vk::ShaderStageFlags::FRAGMENT, name)));
    let (samples, colors) = if recipe.is_depth_only { (vk::SampleCountFlags::TYPE_1, 0) } else { (samples, 1) };
    let (bindings, attributes) = vertex_input(recipe.input);
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    // The bias keeps the ground behind a scene's floor at a glancing angle too.
    let raster = vk::PipelineRasterizationStateCreateInfo::default()
        .front_face(vk::FrontFace::CLOCKWISE)
        .line_width(1.0)
        .depth_bias_enable(recipe.is_ground)
        .depth_bias_slope_factor(-0.1);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(!recipe.blended)
        .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
    let blend = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(recipe.blended)
        .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::R | vk::ColorComponentFlags::G | vk::ColorComponentFlags::B)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blend[..colors]);
    let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR, vk::DynamicState::CULL_MODE];
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
    let mut formats = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&[COLOR_FORMAT][..colors])
        .depth_attachment_format(DEPTH_FORMAT);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .push_next(&mut formats);
    // SAFETY: the shaders' inputs and bindings are those described here, and all outlives the call.
    let made = unsafe { gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(gpu.own(made.map_err(|(_, error)| error)?[0], Device::destroy_pipeline))
}
