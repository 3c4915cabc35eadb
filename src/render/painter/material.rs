//! Materials as the shader needs them.

use bytemuck::{Pod, Zeroable};

use crate::render::{Cull, ResourceId, Style};

/// The place of the colour texture in [`Style::textures`].
pub(super) const COLOR_MAP: usize = 0;

/// A material as the shader needs it, with its textures identified by `T`. Colours are linear.
#[derive(Clone, Copy, Debug)]
pub(super) struct DrawMaterial<T> {
    pub color: [f32; 4],
    /// The light that it gives off, or the colour of a text's outline.
    pub emissive: [f32; 3],
    /// Colour, emission, normals, and last metal and roughness if it is lit, or opacity if it is not.
    pub textures: [Option<T>; 4],
    pub uv_transform: [f32; 4],
    pub cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub blended: bool,
    pub double_sided: bool,
    pub lit: bool,
    /// Whether it casts a shadow when it is not blended.
    pub has_shadow: bool,
    /// Whether its colour map is a page of glyphs.
    pub is_text: bool,
    /// Whether its mesh has [`DetailedVertex`](crate::render::DetailedVertex)es.
    pub has_details: bool,
}

/// A material's rows among the retained records. The vertex stage reads up to `lit`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MaterialRecord {
    pub color: [f32; 4],
    pub emissive: [f32; 3],
    pub cutoff: f32,
    pub uv_transform: [f32; 4],
    /// As [`Instance::lit`](crate::render::Instance::lit). material.wgsl describes its bits.
    pub lit: u32,
    unused: [u32; 3],
}

impl DrawMaterial<ResourceId> {
    pub fn record(&self) -> MaterialRecord {
        let Self { color, emissive, cutoff, uv_transform, .. } = *self;
        let flags = (0..).zip([self.lit, self.is_text].into_iter().chain(self.textures.map(|it| it.is_some())));
        let byte = |fraction: f32| u32::from((fraction * 255.0).round() as u8);
        let normal_scale = (self.normal_scale * 64.0).round().clamp(-512.0, 511.0) as i32 as u32;
        let lit = flags.map(|(bit, is_set)| u32::from(is_set) << bit).sum::<u32>()
            | byte(self.metallic) << 6
            | byte(1.0 - self.roughness) << 14
            | normal_scale << 22;
        MaterialRecord { color, emissive, cutoff, uv_transform, lit, unused: [0; 3] }
    }

    pub fn style(&self, is_mirrored: bool) -> Style {
        let cull = match self.double_sided {
            true => Cull::Neither,
            false if is_mirrored => Cull::Front,
            false => Cull::Back,
        };
        Style { blended: self.blended, textures: self.textures, cull }
    }

    /// As [`DrawState::is_solid`](crate::render::retained::DrawState::is_solid).
    pub fn is_solid(&self) -> bool {
        let least_alpha = if self.textures[COLOR_MAP].is_some() { self.color[3].min(0.0) } else { self.color[3] };
        !self.blended && least_alpha >= self.cutoff
    }

    pub fn casts_shadows(&self) -> bool {
        self.has_shadow && !self.blended
    }
}

impl<T> DrawMaterial<T> {
    /// A matt colour.
    pub fn plain(color: [f32; 4]) -> Self {
        Self {
            color,
            emissive: [0.0; 3],
            textures: Default::default(),
            uv_transform: [1.0, 1.0, 0.0, 0.0],
            cutoff: 0.0,
            metallic: 0.0,
            roughness: 1.0,
            normal_scale: 1.0,
            blended: false,
            double_sided: false,
            lit: true,
            has_shadow: true,
            is_text: false,
            has_details: false,
        }
    }

    /// What the official client gives a mesh that has no material.
    pub fn unstated() -> Self {
        Self { roughness: 0.5, ..Self::plain([1.0; 4]) }
    }

    pub fn map<U>(self, mut name: impl FnMut(T) -> Option<U>) -> DrawMaterial<U> {
        DrawMaterial {
            color: self.color,
            emissive: self.emissive,
            textures: self.textures.map(|texture| texture.and_then(&mut name)),
            uv_transform: self.uv_transform,
            cutoff: self.cutoff,
            metallic: self.metallic,
            roughness: self.roughness,
            normal_scale: self.normal_scale,
            blended: self.blended,
            double_sided: self.double_sided,
            lit: self.lit,
            has_shadow: self.has_shadow,
            is_text: self.is_text,
            has_details: self.has_details,
        }
    }
}
