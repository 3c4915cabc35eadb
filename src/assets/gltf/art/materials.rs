use serde_json::Value;

use super::get;
use super::mapping::Mapping;
use super::textures::Textures;
use crate::assets::art::{Material, ModelArt};
use crate::assets::gltf::document::Document;

/// With no reflections to show it, clear glass would vanish.
const GLASS_OPACITY: f32 = 0.25;

/// A material as the file has it.
pub(super) struct Stated<'a> {
    json: &'a Value,
    color: &'a Value,
    color_texture: &'a Value,
}

impl<'a> Stated<'a> {
    pub fn new(document: &'a Document, index: Option<usize>) -> Self {
        let json = index.map_or(&Value::Null, |index| &document.materials[index]);
        let (pbr, glossy) = (&json["pbrMetallicRoughness"], &json["extensions"]["KHR_materials_pbrSpecularGlossiness"]);
        match glossy.is_object() {
            true => Self { json, color: &glossy["diffuseFactor"], color_texture: &glossy["diffuseTexture"] },
            false => Self { json, color: &pbr["baseColorFactor"], color_texture: &pbr["baseColorTexture"] },
        }
    }

    /// Those of the colour and the emission. One with no texture takes the other's, so that vertices need only one.
    pub fn mappings(&self) -> [Mapping; 2] {
        let [color, emissive] = [self.color_texture, &self.json["emissiveTexture"]].map(Mapping::of);
        [color.or(emissive), emissive.or(color)].map(Option::unwrap_or_default)
    }

    pub fn load(&self, vertices_are_opaque: bool, textures: &mut Textures, art: &mut ModelArt) -> Material<usize> {
        let (json, extensions) = (self.json, &self.json["extensions"]);
        let strength = get(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"]).unwrap_or(1.0);
        let ([red, green, blue, alpha], color_texture) =
            (get(self.color).unwrap_or([1.0; 4]), textures.load(self.color_texture, art));
        // Exporters often mark solid things as blended, and their far faces would then paint over the near ones.
        let is_solid =
            alpha >= 1.0 && vertices_are_opaque && color_texture.is_none_or(|index| art.textures[index].is_opaque);
        let glass = &extensions["KHR_materials_transmission"];
        let clarity = get(&glass["transmissionFactor"]).filter(|_| glass["transmissionTexture"].is_null());
        let opacity = 1.0 - (1.0 - GLASS_OPACITY) * clarity.unwrap_or(0.0_f32).clamp(0.0, 1.0);
        Material {
            emissive: get(&json["emissiveFactor"]).unwrap_or([0.0; 3]).map(|level| level * strength),
            color_texture,
            emissive_texture: textures.load(&json["emissiveTexture"], art),
            cutoff: if json["alphaMode"] == "MASK" { get(&json["alphaCutoff"]).unwrap_or(0.5) * opacity } else { 0.0 },
            blended: (json["alphaMode"] == "BLEND" && !is_solid) || opacity < 1.0,
            double_sided: json["doubleSided"] == true,
            lit: extensions["KHR_materials_unlit"].is_null(),
            ..Material::plain([red, green, blue, alpha * opacity])
        }
    }
}
