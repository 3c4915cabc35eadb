use glam::Affine2;

/// A glTF material. Colours are linear, and a property that is missing or of the wrong type has its default.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Its name in the file.
    pub name: Option<String>,
    /// Its base colour and opacity, or the diffuse colour of a specular-glossiness material.
    pub color: [f32; 4],
    /// The texture that multiplies `color`.
    pub color_texture: Option<TextureRef>,
    /// The light that it gives off, with its strength applied.
    pub emissive: [f32; 3],
    /// The same without its strength, which the official client ignores.
    #[cfg(feature = "render")]
    pub(crate) emissive_factor: [f32; 3],
    /// The texture that multiplies `emissive`.
    pub emissive_texture: Option<TextureRef>,
    /// How metallic it is, from 0 to 1. A specular-glossiness material has 0.
    pub metallic: f32,
    /// How rough it is, from 0 to 1. A specular-glossiness material has 1 less its glossiness.
    pub roughness: f32,
    /// The texture whose blue multiplies `metallic` and whose green multiplies `roughness`.
    pub metallic_roughness_texture: Option<TextureRef>,
    /// Its normal map.
    pub normal_texture: Option<TextureRef>,
    /// What the normal map's slopes are multiplied by.
    pub normal_scale: f32,
    /// How much light passes through it, from 0 to 1.
    pub transmission: f32,
    /// The texture whose red multiplies `transmission`.
    pub transmission_texture: Option<TextureRef>,
    /// What its opacity does.
    pub alpha_mode: AlphaMode,
    /// Whether the backs of its triangles are drawn too.
    pub is_double_sided: bool,
    /// Whether its colour is shown as it is, with no lighting.
    pub is_unlit: bool,
}

/// What a material's opacity does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// It is ignored.
    Opaque,
    /// Pixels that are less opaque than this cutoff are not drawn.
    Mask(f32),
    /// The surface is blended with what is behind it.
    Blend,
}

/// A material's use of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureRef {
    /// The image to ask [`RenderDataReader::image`](crate::assets::RenderDataReader::image) for, or `None` if the
    /// file names none.
    pub image: Option<u32>,
    /// How the image is sampled.
    pub sampler: Sampler,
    /// Which set of texture coordinates places it.
    pub uv_set: u32,
    /// What `KHR_texture_transform` does to those coordinates.
    pub uv_transform: Affine2,
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// What lies past its edges, horizontally and vertically.
    pub wrap: [Wrap; 2],
    /// Whether its pixels are squares when seen up close.
    pub is_nearest: bool,
}

/// What lies past the edge of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The pixels of its edge.
    Clamp,
}
