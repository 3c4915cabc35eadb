//! Materials as the shader needs them, and how a Material component becomes one.

use bytemuck::{Pod, Zeroable};
use prost::Message;

use crate::protocol::pb::{self, MaterialTransparencyMode as Transparency, pb_material, texture_union};
use crate::render::{Cull, ResourceId, Style};

/// A material as the shader needs it, with its textures identified by `T`. Colours are linear.
#[derive(Clone, Copy, Debug)]
pub(super) struct DrawMaterial<T> {
    pub color: [f32; 4],
    pub emissive: [f32; 3],
    pub color_texture: Option<T>,
    pub emissive_texture: Option<T>,
    pub uv_transform: [f32; 4],
    pub cutoff: f32,
    pub blended: bool,
    pub double_sided: bool,
    pub lit: bool,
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
    pub lit: u32,
    unused: [u32; 3],
}

impl DrawMaterial<ResourceId> {
    pub fn record(&self) -> MaterialRecord {
        let Self { color, emissive, cutoff, uv_transform, lit, .. } = *self;
        MaterialRecord { color, emissive, cutoff, uv_transform, lit: lit.into(), unused: [0; 3] }
    }

    pub fn style(&self, is_mirrored: bool) -> Style {
        let Self { blended, color_texture, emissive_texture, .. } = *self;
        let cull = match self.double_sided {
            true => Cull::Neither,
            false if is_mirrored => Cull::Front,
            false => Cull::Back,
        };
        Style { blended, color_texture, emissive_texture, cull }
    }

    #[allow(dead_code)]
    pub fn casts_shadows(&self) -> bool {
        !self.blended
    }
}

impl<T> DrawMaterial<T> {
    pub fn plain(color: [f32; 4]) -> Self {
        let (emissive, uv_transform) = ([0.0; 3], [1.0, 1.0, 0.0, 0.0]);
        Self {
            color,
            emissive,
            color_texture: None,
            emissive_texture: None,
            uv_transform,
            cutoff: 0.0,
            blended: false,
            double_sided: false,
            lit: true,
            has_details: false,
        }
    }

    pub fn map<U>(&self, mut name: impl FnMut(&T) -> Option<U>) -> DrawMaterial<U> {
        let Self { color, emissive, uv_transform, cutoff, blended, double_sided, lit, has_details, .. } = *self;
        let (color_texture, emissive_texture) =
            (self.color_texture.as_ref().and_then(&mut name), self.emissive_texture.as_ref().and_then(&mut name));
        DrawMaterial {
            color,
            emissive,
            color_texture,
            emissive_texture,
            uv_transform,
            cutoff,
            blended,
            double_sided,
            lit,
            has_details,
        }
    }
}

/// Converts one channel from sRGB, in which scenes give their colours.
pub(super) fn linear(level: f32) -> f32 {
    if level <= 0.04045 { level.max(0.0) / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

/// Decodes a Material component. A video or an avatar's portrait counts as no texture.
pub(super) fn decode(data: &[u8]) -> DrawMaterial<String> {
    let file = |union: Option<pb::TextureUnion>| match union?.tex? {
        texture_union::Tex::Texture(texture) => Some(texture).filter(|texture| !texture.src.is_empty()),
        _ => None,
    };
    let tinted = |color: Option<pb::Color4>, texture: Option<pb::TextureUnion>| {
        let texture = file(texture);
        let pair = |pair: Option<pb::Vector2>, default| pair.map_or([default; 2], |pb::Vector2 { x, y }| [x, y]);
        let ([across, up], [left, bottom]) =
            texture.as_ref().map_or(([1.0; 2], [0.0; 2]), |it| (pair(it.tiling, 1.0), pair(it.offset, 0.0)));
        let color = color.map_or([1.0; 4], |pb::Color4 { r, g, b, a }| [linear(r), linear(g), linear(b), a]);
        // Scenes count V from the bottom.
        DrawMaterial {
            color_texture: texture.map(|it| it.src),
            uv_transform: [across, up, left, 1.0 - up - bottom],
            ..DrawMaterial::plain(color)
        }
    };
    match pb::PbMaterial::decode(data).unwrap_or_default().material {
        None => DrawMaterial::plain([0.8, 0.8, 0.8, 1.0]),
        Some(pb_material::Material::Unlit(unlit)) => {
            let base = tinted(unlit.diffuse_color, unlit.texture);
            let blended = base.color[3] < 1.0;
            DrawMaterial {
                lit: false,
                blended,
                cutoff: if blended { 0.0 } else { unlit.alpha_test.unwrap_or(0.5) },
                ..base
            }
        }
        Some(pb_material::Material::Pbr(pbr)) => {
            let mode = pbr.transparency_mode.map_or(Transparency::MtmAuto, |_| pbr.transparency_mode());
            let base = tinted(pbr.albedo_color, pbr.texture);
            let (tested, blended) = match mode {
                Transparency::MtmOpaque => (false, false),
                Transparency::MtmAlphaTest => (true, false),
                Transparency::MtmAlphaBlend => (false, true),
                Transparency::MtmAlphaTestAndAlphaBlend => (true, true),
                Transparency::MtmAuto => (base.color[3] >= 1.0, base.color[3] < 1.0),
            };
            let glow = pbr.emissive_color.map_or([0.0; 3], |pb::Color3 { r, g, b }| [r, g, b]);
            DrawMaterial {
                emissive: glow.map(|level| linear(level) * pbr.emissive_intensity.unwrap_or(2.0)),
                emissive_texture: file(pbr.emissive_texture).map(|it| it.src),
                cutoff: if tested { pbr.alpha_test.unwrap_or(0.5) } else { 0.0 },
                blended,
                ..base
            }
        }
    }
}
