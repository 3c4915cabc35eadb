//! Prepares a model's meshes and textures, or a single texture, for upload. This runs in the background.

use std::collections::HashMap;
use std::sync::Arc;

use super::gpu_budget::{Bytes, SCENE_LIMITS};
use super::material::{COLOR_MAP, DrawMaterial};
use super::model_meshes::{self, JoinedMeshes};
use super::node_modifiers::NodePaths;
use super::skeleton::Skeleton;
use crate::ScenePath;
use crate::assets::loading::FileReader;
use crate::assets::{AlphaMode, ImageSource, Material, Model, Sampler, TextureRef};
use crate::render::Texture;
use crate::render::mesh::{MeshData, SkinnedVertex, Vertices};
use crate::render::retained::VertexKind;
use crate::render::texture::Encoding;

/// The limit for one model. Each texture may take 5 MiB, however small its file.
const MAX_TEXTURES: usize = 256;
/// Blending dims its reflections too, so clear glass would vanish.
const GLASS_OPACITY: f32 = 0.25;
/// The official client gives every model's emission this strength.
const EMISSIVE_STRENGTH: f32 = 5.0;

/// One of a model's meshes.
#[derive(Clone, Copy)]
pub(super) struct ModelMesh<Mesh, Texture> {
    pub mesh: Mesh,
    pub material: DrawMaterial<Texture>,
    /// The node that it all belongs to, if the model was prepared with its nodes apart.
    pub node: Option<u32>,
}

#[derive(Default)]
pub(super) struct RenderData {
    /// Materials refer to `textures` by index.
    pub meshes: Vec<ModelMesh<MeshData<Vertices>, usize>>,
    pub textures: Vec<Arc<Texture>>,
    pub skeleton: Option<Arc<Skeleton>>,
    /// A model has these if it was prepared with its nodes apart.
    pub paths: Option<Arc<NodePaths>>,
    /// What could not be shown.
    pub notes: Vec<String>,
}

impl RenderData {
    pub async fn of_model(model: &Model, by_node: bool, src: &str, reader: &FileReader) -> Self {
        reader.move_to_worker().await;
        let (path, (joined, skeleton)) = match (ScenePath::new(src), join(model, by_node)) {
            (Ok(path), Ok(joined)) => (path, joined),
            (Err(error), _) => return Self::missing_model(error.kind),
            (_, Err(cause)) => return Self::missing_model(cause),
        };
        let mut loader = TextureLoader { model, path, reader, indices: HashMap::new(), data: Self::default() };
        if model.parts().iter().any(|part| !part.is_collider && model.primitive(part).is_points_or_lines) {
            loader.data.notes.push("its points and lines are not drawn".to_owned());
        }
        loader.data.paths = by_node.then(|| Arc::new(NodePaths::new(model)));
        loader.data.skeleton = skeleton.map(Arc::new);
        for ((material, kind, node), (MeshData { vertices, indices }, skins)) in joined {
            let material = match material {
                Some(index) => loader.material(&model.materials()[index as usize]).await,
                None => DrawMaterial::unstated(),
            };
            let material = DrawMaterial { has_details: kind == VertexKind::Detailed, ..material };
            let vertices = match kind {
                VertexKind::Skinned => Vertices::Skinned(
                    vertices.into_iter().zip(skins).map(|(it, skin)| SkinnedVertex(it, skin)).collect(),
                ),
                VertexKind::Detailed => Vertices::Detailed(vertices),
                VertexKind::Plain => Vertices::Plain(vertices.iter().map(|detailed| detailed.vertex).collect()),
            };
            loader.data.meshes.push(ModelMesh { mesh: MeshData { vertices, indices }, material, node });
        }
        loader.data
    }

    pub async fn of_texture(src: &str, sampler: Sampler, encoding: Encoding, reader: &FileReader) -> Self {
        let file = async { reader.read(&ScenePath::new(src)?).await }.await;
        match file.map_err(|error| error.kind.to_string()).and_then(|file| decode(&file, encoding)) {
            Ok(texture) => Self { textures: vec![Arc::new(texture.with_sampler(sampler))], ..Self::default() },
            Err(cause) => Self::missing_texture(cause),
        }
    }

    pub fn missing_model(cause: impl std::fmt::Display) -> Self {
        Self { notes: vec![format!("it is not drawn: {cause}")], ..Self::default() }
    }

    pub fn missing_texture(cause: impl std::fmt::Display) -> Self {
        let notes = vec![format!("it is shown as a chequer: {cause}")];
        Self { textures: vec![Arc::new(Texture::placeholder())], notes, ..Self::default() }
    }

    pub fn gpu_bytes(&self) -> Bytes {
        let meshes = self.meshes.iter().map(|it| it.mesh.gpu_bytes());
        let morphs = self.skeleton.as_ref().map_or(0, |skeleton| size_of_val(&skeleton.morphs[..]));
        [meshes.sum::<usize>() + morphs, self.texture_bytes()]
    }

    fn texture_bytes(&self) -> usize {
        self.textures.iter().map(|texture| texture.bytes().len()).sum()
    }
}

fn join(model: &Model, by_node: bool) -> Result<(JoinedMeshes, Option<Skeleton>), String> {
    crate::profile::zone!("job: render data");
    model_meshes::join(model, by_node).map_err(|error| error.to_string())
}

fn decode(file: &[u8], encoding: Encoding) -> Result<Texture, String> {
    crate::profile::zone!("job: render data");
    Texture::decode_as(file, encoding)
}

/// `is_opaque` says whether the material's colour texture is.
fn untextured(material: &Material, is_opaque: bool) -> DrawMaterial<usize> {
    let [red, green, blue, alpha] = material.color;
    let transmission = if material.transmission_texture.is_some() { 0.0 } else { material.transmission };
    let opacity = 1.0 - (1.0 - GLASS_OPACITY) * transmission;
    // Exporters often mark solid things as blended, and their far faces would then be drawn over the near ones.
    let is_solid = alpha >= 1.0 && is_opaque;
    DrawMaterial {
        emissive: material.emissive_factor.map(|level| level * EMISSIVE_STRENGTH),
        cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff * opacity } else { 0.0 },
        blended: (material.alpha_mode == AlphaMode::Blend && !is_solid) || opacity < 1.0,
        double_sided: material.is_double_sided,
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        lit: !material.is_unlit,
        ..DrawMaterial::plain([red, green, blue, alpha * opacity])
    }
}

/// Decodes each of a model's images once for each way that it is read.
struct TextureLoader<'a> {
    model: &'a Model,
    path: ScenePath,
    reader: &'a FileReader,
    indices: HashMap<(Option<u32>, Sampler, Encoding), usize>,
    data: RenderData,
}

impl TextureLoader<'_> {
    async fn material(&mut self, material: &Material) -> DrawMaterial<usize> {
        let if_lit = |texture: Option<TextureRef>| texture.filter(|_| !material.is_unlit);
        let textures = [
            self.load(material.color_texture, Encoding::Srgb).await,
            self.load(material.emissive_texture, Encoding::Srgb).await,
            self.load(if_lit(material.normal_texture), Encoding::Linear).await,
            self.load(if_lit(material.metallic_roughness_texture), Encoding::Linear).await,
        ];
        let is_opaque = textures[COLOR_MAP].is_none_or(|index| self.data.textures[index].is_opaque);
        DrawMaterial { textures, ..untextured(material, is_opaque) }
    }

    /// The texture's index in the render data.
    async fn load(&mut self, reference: Option<TextureRef>, encoding: Encoding) -> Option<usize> {
        let TextureRef { image, sampler, .. } = reference?;
        if let Some(&known) = self.indices.get(&(image, sampler, encoding)) {
            return Some(known);
        }
        let index = self.data.textures.len();
        if index == MAX_TEXTURES {
            self.data.notes.push(format!("it has over {MAX_TEXTURES} textures, and the rest are not drawn"));
            return None;
        }
        // The budget will refuse the model, so more textures would only take time and memory.
        if self.data.texture_bytes() > SCENE_LIMITS[1] {
            return None;
        }
        let texture = match image {
            Some(image) => self
                .decode(image, encoding)
                .await
                .map_err(|cause| format!("its image {image} is shown as a chequer: {cause}")),
            None => Err("a texture that names no image is shown as a chequer".to_owned()),
        };
        let texture = texture.map(|texture| texture.with_sampler(sampler)).unwrap_or_else(|note| {
            self.data.notes.push(note);
            Texture::placeholder()
        });
        self.data.textures.push(Arc::new(texture));
        self.indices.insert((image, sampler, encoding), index);
        Some(index)
    }

    async fn decode(&self, image: u32, encoding: Encoding) -> Result<Texture, String> {
        let source = self.model.render_data().image(image, &self.path).map_err(|error| error.to_string())?;
        match source {
            ImageSource::Embedded(file) => decode(&file, encoding),
            ImageSource::File(path) => {
                decode(&self.reader.read(&path).await.map_err(|error| error.to_string())?, encoding)
            }
        }
    }
}
