//! Prepares a model's meshes and textures, or a single texture, for upload. This runs in the background.

use std::collections::HashMap;
use std::sync::Arc;

use super::gpu_budget::Bytes;
use super::material::DrawMaterial;
use super::model_meshes::{self, JoinedMeshes};
use crate::ScenePath;
use crate::assets::loading::FileReader;
use crate::assets::{AlphaMode, ImageSource, Material, Model, Sampler, TextureRef};
use crate::render::mesh::{MeshData, Vertices};
use crate::render::{Blob, Texture};

/// The limit for one model. Each texture may take 5 MiB, however small its file.
const MAX_TEXTURES: usize = 128;
/// With no reflections to show it, clear glass would vanish.
const GLASS_OPACITY: f32 = 0.25;

#[derive(Default)]
pub(super) struct RenderData {
    /// Materials refer to `textures` by index.
    pub meshes: Vec<(MeshData<Vertices>, DrawMaterial<usize>)>,
    pub textures: Vec<Arc<Texture>>,
    /// What could not be shown.
    pub notes: Vec<String>,
}

impl RenderData {
    pub async fn of_model(model: &Model, src: &str, reader: &FileReader) -> Self {
        reader.move_to_worker().await;
        let (path, joined) = match (ScenePath::new(src), join(model)) {
            (Ok(path), Ok(joined)) => (path, joined),
            (Err(error), _) => return Self::missing_model(error.kind),
            (_, Err(cause)) => return Self::missing_model(cause),
        };
        let mut loader = TextureLoader { model, path, reader, indices: HashMap::new(), data: Self::default() };
        if model.parts().iter().any(|part| !part.is_collider && model.primitive(part).is_points_or_lines) {
            loader.data.notes.push("its points and lines are not drawn".to_owned());
        }
        let default_material = Material::default();
        for ((material, has_details), MeshData { vertices, indices }) in joined {
            let material = material.map_or(&default_material, |index| &model.materials()[index as usize]);
            let color_texture = loader.load(material.color_texture).await;
            let emissive_texture = loader.load(material.emissive_texture).await;
            let is_opaque = vertices.iter().all(|vertex| vertex.color[3] == u16::MAX)
                && color_texture.is_none_or(|index| loader.data.textures[index].is_opaque);
            let material =
                DrawMaterial { color_texture, emissive_texture, has_details, ..untextured(material, is_opaque) };
            let vertices = match has_details {
                true => Vertices::Detailed(vertices),
                false => Vertices::Plain(vertices.iter().map(|detailed| detailed.vertex).collect()),
            };
            loader.data.meshes.push((MeshData { vertices, indices }, material));
        }
        loader.data
    }

    pub async fn of_texture(src: &str, reader: &FileReader) -> Self {
        let file = async { reader.read(&ScenePath::new(src)?).await }.await;
        match file.map_err(|error| error.kind.to_string()).and_then(|file| decode(&file)) {
            Ok(texture) => Self { textures: vec![Arc::new(texture)], ..Self::default() },
            Err(cause) => Self::missing_texture(cause),
        }
    }

    pub fn missing_model(cause: impl std::fmt::Display) -> Self {
        Self { notes: vec![format!("it is not drawn: {cause}")], ..Self::default() }
    }

    pub fn missing_texture(cause: impl std::fmt::Display) -> Self {
        let notes = vec![format!("it is shown as a chequer: {cause}")];
        Self { textures: vec![Arc::new(Texture::placeholder())], notes, meshes: Vec::new() }
    }

    pub fn gpu_bytes(&self) -> Bytes {
        let meshes = self.meshes.iter().map(|(mesh, _)| mesh.vertices.bytes().len() + mesh.indices.bytes().len());
        [meshes.sum(), self.textures.iter().map(|texture| texture.bytes().len()).sum()]
    }
}

fn join(model: &Model) -> Result<JoinedMeshes, String> {
    crate::profile::zone!("job: render data");
    model_meshes::join(model).map_err(|error| error.to_string())
}

fn decode(file: &[u8]) -> Result<Texture, String> {
    crate::profile::zone!("job: render data");
    Texture::decode(file)
}

/// `is_opaque` says whether the material's vertices and its colour texture are.
fn untextured(material: &Material, is_opaque: bool) -> DrawMaterial<usize> {
    let [red, green, blue, alpha] = material.color;
    let transmission = if material.transmission_texture.is_some() { 0.0 } else { material.transmission };
    let opacity = 1.0 - (1.0 - GLASS_OPACITY) * transmission;
    // Exporters often mark solid things as blended, and their far faces would then be drawn over the near ones.
    let is_solid = alpha >= 1.0 && is_opaque;
    DrawMaterial {
        emissive: material.emissive,
        cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff * opacity } else { 0.0 },
        blended: (material.alpha_mode == AlphaMode::Blend && !is_solid) || opacity < 1.0,
        double_sided: material.is_double_sided,
        lit: !material.is_unlit,
        ..DrawMaterial::plain([red, green, blue, alpha * opacity])
    }
}

/// Decodes each of a model's images once for each sampler that it is used with.
struct TextureLoader<'a> {
    model: &'a Model,
    path: ScenePath,
    reader: &'a FileReader,
    indices: HashMap<(Option<u32>, Sampler), usize>,
    data: RenderData,
}

impl TextureLoader<'_> {
    /// The texture's index in the render data.
    async fn load(&mut self, reference: Option<TextureRef>) -> Option<usize> {
        let TextureRef { image, sampler, .. } = reference?;
        if let Some(&known) = self.indices.get(&(image, sampler)) {
            return Some(known);
        }
        let index = self.data.textures.len();
        if index == MAX_TEXTURES {
            self.data.notes.push(format!("it has over {MAX_TEXTURES} textures, and the rest are not drawn"));
            return None;
        }
        let texture = match image {
            Some(image) => {
                self.decode(image).await.map_err(|cause| format!("its image {image} is shown as a chequer: {cause}"))
            }
            None => Err("a texture that names no image is shown as a chequer".to_owned()),
        };
        let texture = texture.map(|texture| texture.with_sampler(sampler)).unwrap_or_else(|note| {
            self.data.notes.push(note);
            Texture::placeholder()
        });
        self.data.textures.push(Arc::new(texture));
        self.indices.insert((image, sampler), index);
        Some(index)
    }

    async fn decode(&self, image: u32) -> Result<Texture, String> {
        let source = self.model.render_data().image(image, &self.path).map_err(|error| error.to_string())?;
        match source {
            ImageSource::Embedded(file) => decode(&file),
            ImageSource::File(path) => decode(&self.reader.read(&path).await.map_err(|error| error.to_string())?),
        }
    }
}
