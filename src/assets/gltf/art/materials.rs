use std::collections::HashMap;
use std::sync::Arc;

use gltf::json::Index;
use serde::Deserialize;
use serde_json::Value;

use crate::assets::art::{Material, ModelArt, Texture};
use crate::assets::gltf::accessors::Accessors;

/// Each may take 5 MiB, however small its file.
const MAX_TEXTURES: usize = 128;

pub(super) struct Materials<'a, 'b> {
    accessors: &'b mut Accessors<'a>,
    /// From the file's images to the model's textures.
    loaded: HashMap<usize, usize>,
}

/// A missing or ill-typed property has its default.
fn get<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    T::deserialize(value).ok()
}

impl<'a, 'b> Materials<'a, 'b> {
    pub fn new(accessors: &'b mut Accessors<'a>) -> Self {
        Self { accessors, loaded: HashMap::new() }
    }

    pub fn read(&mut self, index: Option<usize>, art: &mut ModelArt) -> Material<usize> {
        let json = index.map_or(&Value::Null, |index| &self.accessors.document().materials[index]);
        let (pbr, extensions) = (&json["pbrMetallicRoughness"], &json["extensions"]);
        let strength = get(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"]).unwrap_or(1.0);
        let placement = &pbr["baseColorTexture"]["extensions"]["KHR_texture_transform"];
        let ([across, down], [left, top]) =
            (get(&placement["scale"]).unwrap_or([1.0; 2]), get(&placement["offset"]).unwrap_or([0.0; 2]));
        let (color, color_texture) =
            (get(&pbr["baseColorFactor"]).unwrap_or([1.0; 4]), self.texture(&pbr["baseColorTexture"], art));
        // Exporters often mark solid things as blended, and their far faces would then paint over the near ones.
        let is_solid = color[3] >= 1.0 && color_texture.is_none_or(|index| art.textures[index].is_opaque);
        Material {
            color,
            emissive: get(&json["emissiveFactor"]).unwrap_or([0.0; 3]).map(|level| level * strength),
            color_texture,
            emissive_texture: self.texture(&json["emissiveTexture"], art),
            uv_transform: [across, down, left, top],
            cutoff: if json["alphaMode"] == "MASK" { get(&json["alphaCutoff"]).unwrap_or(0.5) } else { 0.0 },
            blended: json["alphaMode"] == "BLEND" && !is_solid,
            double_sided: json["doubleSided"] == true,
            lit: extensions["KHR_materials_unlit"].is_null(),
        }
    }

    fn texture(&mut self, reference: &Value, art: &mut ModelArt) -> Option<usize> {
        let document = self.accessors.document();
        let image = get(&document.textures[get::<usize>(&reference["index"])?]["source"]).unwrap_or(usize::MAX);
        if let Some(&known) = self.loaded.get(&image) {
            return Some(known);
        }
        if art.textures.len() == MAX_TEXTURES {
            art.notes.push(format!("it has over {MAX_TEXTURES} textures, and the rest are not drawn"));
            return None;
        }
        let texture =
            document.images.get(image).ok_or_else(|| "it does not exist".to_owned()).and_then(|json| self.decode(json));
        let placeholder = |cause| {
            art.notes.push(format!("its image {image} is shown as a chequer: {cause}"));
            Texture::placeholder()
        };
        art.textures.push(Arc::new(texture.unwrap_or_else(placeholder)));
        Some(*self.loaded.entry(image).or_insert(art.textures.len() - 1))
    }

    fn decode(&mut self, image: &Value) -> Result<Texture, String> {
        match (get(&image["bufferView"]), get::<&str>(&image["uri"])) {
            (Some(view), _) => {
                Texture::decode(self.accessors.view(Index::new(view)).map_err(|error| error.to_string())?)
            }
            (_, Some(uri)) => Texture::decode(&self.accessors.fetch(uri).map_err(|error| error.to_string())?),
            _ => Err("it has no data".to_owned()),
        }
    }
}
