use std::collections::HashMap;
use std::sync::Arc;

use gltf::json::Index;
use gltf::json::texture::{CLAMP_TO_EDGE, MIRRORED_REPEAT, NEAREST};
use serde_json::Value;

use super::get;
use crate::assets::art::{ModelArt, Sampling, Texture, Wrap};
use crate::assets::gltf::buffers::Buffers;

/// Each may take 5 MiB, however small its file.
const MAX_TEXTURES: usize = 128;

pub(super) struct Textures<'a> {
    buffers: Buffers<'a>,
    /// From the file's images to the model's textures.
    loaded: HashMap<(usize, Sampling), usize>,
}

impl<'a> Textures<'a> {
    pub fn new(buffers: Buffers<'a>) -> Self {
        Self { buffers, loaded: HashMap::new() }
    }

    /// The index among the art's textures of the one that a material refers to.
    pub fn load(&mut self, reference: &Value, art: &mut ModelArt) -> Option<usize> {
        let document = self.buffers.document;
        let json = &document.textures[get::<usize>(&reference["index"])?];
        // KTX2 cannot be read, so it is tried last, and only for the sake of the note.
        let sources = [json, &json["extensions"]["EXT_texture_webp"], &json["extensions"]["KHR_texture_basisu"]];
        let image = sources.iter().find_map(|it| get(&it["source"])).unwrap_or(usize::MAX);
        let sampling =
            get::<usize>(&json["sampler"]).map(|index| sampling(&document.samplers[index])).unwrap_or_default();
        if let Some(&known) = self.loaded.get(&(image, sampling)) {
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
        art.textures.push(Arc::new(texture.map_or_else(placeholder, |texture| texture.sampled(sampling))));
        Some(*self.loaded.entry((image, sampling)).or_insert(art.textures.len() - 1))
    }

    fn decode(&mut self, image: &Value) -> Result<Texture, String> {
        match (get(&image["bufferView"]), get::<&str>(&image["uri"])) {
            (Some(view), _) => {
                Texture::decode(self.buffers.view(Index::new(view)).map_err(|error| error.to_string())?.0)
            }
            (_, Some(uri)) => Texture::decode(&self.buffers.fetch(uri).map_err(|error| error.to_string())?),
            _ => Err("it has no data".to_owned()),
        }
    }
}

fn sampling(sampler: &Value) -> Sampling {
    let wrap = |name| match get(&sampler[name]) {
        Some(CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    Sampling { wrap: ["wrapS", "wrapT"].map(wrap), is_blocky: sampler["magFilter"] == NEAREST }
}
