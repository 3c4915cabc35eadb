use glam::{Affine2, Vec2};
use gltf::json::texture::{CLAMP_TO_EDGE, MIRRORED_REPEAT, NEAREST};
use serde_json::Value;

use super::document::Document;
use super::lenient;
use crate::assets::{AlphaMode, Material, Sampler, TextureRef, Wrap};

/// glTF's default material, for a primitive that names none.
impl Default for Material {
    fn default() -> Self {
        read(&Value::Null, |_| None)
    }
}

pub(super) fn read_all(document: &Document) -> Box<[Material]> {
    let stated = document.materials.as_array().into_iter().flatten();
    stated.map(|material| read(material, |reference| texture(document, reference))).collect()
}

fn read(json: &Value, texture: impl Fn(&Value) -> Option<TextureRef>) -> Material {
    let (pbr, extensions) = (&json["pbrMetallicRoughness"], &json["extensions"]);
    let (glossy, glass) =
        (&extensions["KHR_materials_pbrSpecularGlossiness"], &extensions["KHR_materials_transmission"]);
    let (color, color_texture) = match glossy.is_object() {
        true => (&glossy["diffuseFactor"], &glossy["diffuseTexture"]),
        false => (&pbr["baseColorFactor"], &pbr["baseColorTexture"]),
    };
    let strength = lenient(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"]).unwrap_or(1.0);
    let emissive_factor: [f32; 3] = lenient(&json["emissiveFactor"]).unwrap_or_default();
    let fraction = |value, default: f32| lenient(value).unwrap_or(default).clamp(0.0, 1.0);
    let (metallic, roughness) = match glossy.is_object() {
        true => (0.0, 1.0 - fraction(&glossy["glossinessFactor"], 1.0)),
        false => (fraction(&pbr["metallicFactor"], 1.0), fraction(&pbr["roughnessFactor"], 1.0)),
    };
    Material {
        name: lenient(&json["name"]),
        color: lenient(color).unwrap_or([1.0; 4]),
        color_texture: texture(color_texture),
        emissive: emissive_factor.map(|level| level * strength),
        #[cfg(feature = "render")]
        emissive_factor,
        emissive_texture: texture(&json["emissiveTexture"]),
        metallic,
        roughness,
        metallic_roughness_texture: texture(&pbr["metallicRoughnessTexture"]),
        normal_texture: texture(&json["normalTexture"]),
        normal_scale: lenient(&json["normalTexture"]["scale"]).unwrap_or(1.0),
        transmission: fraction(&glass["transmissionFactor"], 0.0),
        transmission_texture: texture(&glass["transmissionTexture"]),
        alpha_mode: match json["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask(lenient(&json["alphaCutoff"]).unwrap_or(0.5)),
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        is_double_sided: json["doubleSided"] == true,
        is_unlit: !extensions["KHR_materials_unlit"].is_null(),
    }
}

fn texture(document: &Document, reference: &Value) -> Option<TextureRef> {
    let json = &document.textures[lenient::<usize>(&reference["index"])?];
    // KTX2 comes last, since the renderer cannot decode it.
    let sources = [json, &json["extensions"]["EXT_texture_webp"], &json["extensions"]["KHR_texture_basisu"]];
    let transform = &reference["extensions"]["KHR_texture_transform"];
    let pair = |name, default| lenient::<[f32; 2]>(&transform[name]).map_or(default, Vec2::from);
    // glTF turns anticlockwise in a picture whose V runs down.
    let angle = -lenient(&transform["rotation"]).unwrap_or(0.0);
    Some(TextureRef {
        image: sources.iter().find_map(|it| lenient(&it["source"])),
        sampler: lenient(&json["sampler"]).map(|index: usize| sampler(&document.samplers[index])).unwrap_or_default(),
        uv_set: lenient(&transform["texCoord"]).or(lenient(&reference["texCoord"])).unwrap_or(0),
        uv_transform: Affine2::from_scale_angle_translation(
            pair("scale", Vec2::ONE),
            angle,
            pair("offset", Vec2::ZERO),
        ),
    })
}

fn sampler(json: &Value) -> Sampler {
    let wrap = |name| match lenient(&json[name]) {
        Some(CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    Sampler { wrap: ["wrapS", "wrapT"].map(wrap), is_nearest: json["magFilter"] == NEAREST }
}
