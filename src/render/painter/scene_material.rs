//! Turns a scene's Material component into a material for the shader.

use glam::Vec2;

use super::material::DrawMaterial;
use crate::assets::{Sampler, Wrap};
use crate::protocol::pb::pb_material::{Material, PbrMaterial, UnlitMaterial};
use crate::protocol::pb::{self, MaterialTransparencyMode as Transparency, TextureFilterMode, TextureWrapMode};
use crate::render::texture::{Encoding, linear};

/// A texture as a material asks for it.
pub(super) struct TextureSource {
    pub src: String,
    pub sampler: Sampler,
    pub encoding: Encoding,
}

/// `tween` gives the offset and the tiling of the textures, from the material's own.
pub(super) fn convert(
    material: Option<Material>,
    tween: impl FnOnce(Vec2, Vec2) -> [Vec2; 2],
) -> DrawMaterial<TextureSource> {
    let (mut converted, texture) = match &material {
        None => return DrawMaterial::unstated(),
        Some(Material::Unlit(material)) => (unlit(material), &material.texture),
        Some(Material::Pbr(material)) => (pbr(material), &material.texture),
    };
    if is_video(texture) {
        converted.color[..3].fill(0.0);
    }
    // The client places every map by the colour texture's offset and tiling.
    let (offset, tiling) = file(texture).map_or((None, None), |it| (it.offset, it.tiling));
    let pair = |pair: Option<pb::Vector2>, default| pair.map_or(default, |it| Vec2::new(it.x, it.y));
    DrawMaterial { uv_transform: uv_transform(tween(pair(offset, Vec2::ZERO), pair(tiling, Vec2::ONE))), ..converted }
}

/// Scenes count V from the bottom.
pub(super) fn uv_transform([offset, tiling]: [Vec2; 2]) -> [f32; 4] {
    [tiling.x, tiling.y, offset.x, 1.0 - tiling.y - offset.y]
}

pub(super) fn color3(pb::Color3 { r, g, b }: pb::Color3) -> [f32; 3] {
    [r, g, b].map(linear)
}

/// White if there is none.
pub(super) fn color4(color: Option<pb::Color4>) -> [f32; 4] {
    color.map_or([1.0; 4], |pb::Color4 { r, g, b, a }| [linear(r), linear(g), linear(b), a])
}

fn unlit(material: &UnlitMaterial) -> DrawMaterial<TextureSource> {
    let (color, opacity) = (color4(material.diffuse_color), source(&material.alpha_texture, Encoding::Srgb));
    let blended = color[3] < 1.0 || opacity.is_some();
    DrawMaterial {
        textures: [source(&material.texture, Encoding::Srgb), None, None, opacity],
        lit: false,
        blended,
        cutoff: if blended { 0.0 } else { material.alpha_test.unwrap_or(0.5) },
        has_shadow: material.cast_shadows != Some(false),
        ..DrawMaterial::plain(color)
    }
}

/// The client makes no use of a PBR material's alpha texture, reflectivity or intensities of light.
fn pbr(material: &PbrMaterial) -> DrawMaterial<TextureSource> {
    let color = color4(material.albedo_color);
    let mode = material.transparency_mode.map_or(Transparency::MtmAuto, |_| material.transparency_mode());
    let (tested, blended) = match mode {
        Transparency::MtmOpaque => (false, false),
        Transparency::MtmAlphaTest => (true, false),
        Transparency::MtmAlphaBlend => (false, true),
        Transparency::MtmAlphaTestAndAlphaBlend => (true, true),
        Transparency::MtmAuto => (color[3] >= 1.0, color[3] < 1.0),
    };
    let glow = material.emissive_color.filter(|_| !is_video(&material.emissive_texture)).map_or([0.0; 3], color3);
    DrawMaterial {
        emissive: glow.map(|level| level * material.emissive_intensity.unwrap_or(2.0)),
        textures: [
            source(&material.texture, Encoding::Srgb),
            source(&material.emissive_texture, Encoding::Srgb),
            source(&material.bump_texture, Encoding::Linear),
            None,
        ],
        cutoff: if tested { material.alpha_test.unwrap_or(0.5) } else { 0.0 },
        metallic: material.metallic.unwrap_or(0.5),
        roughness: material.roughness.unwrap_or(0.5),
        blended,
        has_shadow: material.cast_shadows != Some(false),
        ..DrawMaterial::plain(color)
    }
}

/// No video is played, so its screen is black.
fn is_video(union: &Option<pb::TextureUnion>) -> bool {
    matches!(union, Some(pb::TextureUnion { tex: Some(pb::texture_union::Tex::VideoTexture(_)) }))
}

/// A video or an avatar's portrait counts as no texture.
fn file(union: &Option<pb::TextureUnion>) -> Option<&pb::Texture> {
    match union.as_ref()?.tex.as_ref()? {
        pb::texture_union::Tex::Texture(texture) => Some(texture).filter(|texture| !texture.src.is_empty()),
        _ => None,
    }
}

fn source(union: &Option<pb::TextureUnion>, encoding: Encoding) -> Option<TextureSource> {
    let texture = file(union)?;
    let wrap = match texture.wrap_mode.map(|_| texture.wrap_mode()) {
        Some(TextureWrapMode::TwmRepeat) => Wrap::Repeat,
        Some(TextureWrapMode::TwmMirror) => Wrap::Mirror,
        Some(TextureWrapMode::TwmClamp) | None => Wrap::Clamp,
    };
    let is_nearest = texture.filter_mode == Some(TextureFilterMode::TfmPoint.into());
    Some(TextureSource { src: texture.src.clone(), sampler: Sampler { wrap: [wrap; 2], is_nearest }, encoding })
}
