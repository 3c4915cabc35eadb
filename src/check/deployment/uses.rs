//! The files that a scene's components name in any frame.

use std::collections::BTreeMap;
use std::fmt;

use prost::Message;

use crate::assets::{ImageSource, Model};
use crate::check::report::short_name;
use crate::components::{
    AudioSource, AvatarShape, GltfNodeModifiers, LightSource, Material, Texture, TextureUnion, UiBackground,
    VideoPlayer, pb_material, texture_union,
};
use crate::{ComponentId, Entity, Scene, ScenePath};

/// A scene can invent paths without end.
const MAX_FILES: usize = 20_000;

/// The first use of each `src`.
#[derive(Debug, Default)]
pub struct FileUses(BTreeMap<String, FileUse>);

#[derive(Debug)]
pub enum FileUse {
    Model(Entity),
    Component(&'static str, Entity),
    ImageOf(String),
}

/// This has only the field that names a file.
#[derive(Message)]
struct Particles {
    #[prost(message, optional, tag = "14")]
    texture: Option<Texture>,
}

impl FileUses {
    /// Call for each entity whose shape or components changed.
    pub fn on_change(&mut self, scene: &Scene, id: Entity) {
        let data = |component| scene.component(id, component);
        let modifiers = scene.get::<GltfNodeModifiers>(id);
        let modified = modifiers.into_iter().flat_map(|it| it.modifiers).filter_map(|it| it.material);
        let textures = (scene.get::<Material>(id).into_iter().chain(modified).flat_map(textures_of))
            .chain(scene.get::<UiBackground>(id).and_then(|background| file_of(background.texture)))
            .chain(scene.get::<LightSource>(id).and_then(|light| file_of(light.shadow_mask_texture)))
            .chain(data(ComponentId::PARTICLE_SYSTEM).and_then(|data| Particles::decode(data).ok()?.texture));
        for texture in textures {
            self.add(&texture.src, FileUse::Component("a texture", id));
        }
        if let Some(sound) = scene.get::<AudioSource>(id) {
            self.add(&sound.audio_clip_url, FileUse::Component("the sound", id));
        }
        if let Some(video) = scene.get::<VideoPlayer>(id) {
            self.add(&video.src, FileUse::Component("the video", id));
        }
        if let Some(emote) = scene.get::<AvatarShape>(id).and_then(|avatar| avatar.expression_trigger_id) {
            self.on_emote(&emote, id);
        }
        if let Some(entity) = scene.entity(id)
            && let Some((src, model)) = entity.model_src().zip(entity.model())
            && self.add(src, FileUse::Model(id))
        {
            self.add_images(src, model);
        }
    }

    /// An emote is either one of Decentraland's, or a file of the scene.
    pub fn on_emote(&mut self, emote: &str, id: Entity) {
        if super::is_model(emote) {
            self.add(emote, FileUse::Component("an emote", id));
        }
    }

    pub fn into_uses(self) -> impl Iterator<Item = (String, FileUse)> {
        self.0.into_iter()
    }

    /// Adds the uses of another copy of the scene.
    pub fn merge(&mut self, other: Self) {
        other.into_uses().for_each(|(src, file_use)| _ = self.add(&src, file_use));
    }

    /// Says whether the file is new.
    fn add(&mut self, src: &str, file_use: FileUse) -> bool {
        let is_new = self.0.len() < MAX_FILES && !self.0.contains_key(src) && !src.is_empty() && !is_url(src);
        is_new && self.0.insert(src.to_owned(), file_use).is_none()
    }

    fn add_images(&mut self, src: &str, model: &Model) {
        let (Ok(path), reader) = (ScenePath::new(src), model.render_data()) else { return };
        let textures = model
            .materials()
            .iter()
            .flat_map(|it| [it.color_texture, it.emissive_texture, it.metallic_roughness_texture, it.normal_texture]);
        let images: std::collections::BTreeSet<_> = textures.filter_map(|texture| texture?.image).collect();
        for image in images {
            if let Ok(ImageSource::File(file)) = reader.image(image, &path) {
                self.add(file.as_str(), FileUse::ImageOf(short_name(src)));
            }
        }
    }
}

impl FileUse {
    pub fn is_model(&self) -> bool {
        matches!(self, Self::Model(_))
    }
}

impl fmt::Display for FileUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model(entity) => write!(f, "the model of entity {entity}"),
            Self::Component(what, entity) => write!(f, "{what} of entity {entity}"),
            Self::ImageOf(model) => write!(f, "a texture of {model}"),
        }
    }
}

fn textures_of(material: Material) -> impl Iterator<Item = Texture> {
    let textures = match material.material {
        Some(pb_material::Material::Pbr(it)) => [it.texture, it.alpha_texture, it.emissive_texture, it.bump_texture],
        Some(pb_material::Material::Unlit(it)) => [it.texture, it.alpha_texture, None, None],
        None => Default::default(),
    };
    textures.into_iter().filter_map(file_of)
}

fn file_of(texture: Option<TextureUnion>) -> Option<Texture> {
    match texture?.tex? {
        texture_union::Tex::Texture(texture) => Some(texture),
        _ => None,
    }
}

/// A scheme of one letter is a drive on Windows, which is a path that cannot work.
fn is_url(src: &str) -> bool {
    let is_in_scheme = |it: char| it.is_ascii_alphanumeric() || "+-.".contains(it);
    src.trim_start().split_once(':').is_some_and(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(is_in_scheme))
}
