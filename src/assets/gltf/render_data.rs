//! What only drawing needs. A model keeps it encoded, with a record of where it lies.

use std::borrow::Cow;
use std::fmt;

use glam::{Affine3A, Vec2, Vec3};
use gltf::json::buffer::View;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};
use serde_json::Value;

use super::accessors::{AccessorReader, Attribute};
use super::budget::DecodeBudget;
use super::buffers::{Buffers, Uri};
use super::topology::UsedVertices;
use super::{Result, lenient, space};
use crate::assets::{MeshPrimitive, ModelErrorKind, ScenePath};

/// A model's buffers and images.
pub(in crate::assets) struct RenderSource {
    /// `None` in a world that keeps no render data.
    buffers: Option<Buffers>,
    images: Box<[Option<Image>]>,
}

enum Image {
    View(Index<View>),
    Uri(String),
}

impl RenderSource {
    pub(super) fn new(images: Vec<Value>, buffers: Option<Buffers>) -> Self {
        let image = |json: &Value| {
            lenient(&json["bufferView"]).map(Image::View).or_else(|| lenient(&json["uri"]).map(Image::Uri))
        };
        Self { buffers, images: images.iter().map(image).collect() }
    }

    fn buffers(&self) -> Result<&Buffers> {
        self.buffers.as_ref().ok_or(ModelErrorKind::NoRenderData)
    }
}

impl fmt::Debug for RenderSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RenderSource").finish_non_exhaustive()
    }
}

/// Where a primitive's normals, texture coordinates and colours are.
#[derive(Debug, Default)]
pub(in crate::assets) struct RenderAttributes {
    pub(super) used: UsedVertices,
    attributes: Box<[(Semantic, Attribute)]>,
    morph_normals: Box<[Option<Index<Accessor>>]>,
}

impl RenderAttributes {
    pub(super) fn new(primitive: &Primitive, used: UsedVertices) -> Self {
        let attribute = |semantic: &Checked<Semantic>| match semantic {
            Checked::Valid(semantic @ (Semantic::Normals | Semantic::TexCoords(_) | Semantic::Colors(0))) => {
                Some((semantic.clone(), Attribute::of(primitive, semantic.clone()).ok()??))
            }
            _ => None,
        };
        Self {
            used,
            attributes: primitive.attributes.keys().filter_map(attribute).collect(),
            morph_normals: primitive.targets.iter().flatten().map(|target| target.normals).collect(),
        }
    }

    fn get(&self, semantic: &Semantic) -> Option<Attribute> {
        self.attributes.iter().find(|(it, _)| it == semantic).map(|&(_, attribute)| attribute)
    }
}

/// Where the bytes of one of a model's images are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImageSource<'a> {
    /// They are in the model. They are still encoded, most often as a PNG or a JPEG.
    Embedded(Cow<'a, [u8]>),
    /// They are in this file of the scene.
    File(ScenePath),
}

/// Decodes what only drawing needs from one model. It comes from [`Model::render_data`](crate::assets::Model::render_data).
///
/// Each list has an element for each of the primitive's positions. It is empty if the primitive lacks that attribute,
/// or has it for another number of vertices. All of one reader's calls share one limit on work.
pub struct RenderDataReader<'a> {
    source: &'a RenderSource,
    reader: Option<AccessorReader<'a>>,
}

impl<'a> RenderDataReader<'a> {
    pub(in crate::assets) fn new(source: &'a RenderSource) -> Self {
        let reader =
            |buffers: &'a Buffers| AccessorReader::new(buffers, DecodeBudget::for_render_data(buffers.stored_bytes()));
        Self { source, reader: source.buffers.as_ref().map(reader) }
    }

    /// A primitive's normals, deformed as by [`MeshPrimitive::deformed_positions`]. They are not normalised.
    pub fn normals(
        &mut self,
        primitive: &MeshPrimitive,
        morph_weights: &[f32],
        joint_matrices: &[Affine3A],
    ) -> Result<Vec<Vec3>> {
        let mut normals = self.morphed_normals(primitive, morph_weights)?;
        primitive.skin(&mut normals, joint_matrices, Affine3A::transform_vector3);
        Ok(normals)
    }

    /// A primitive's normals, before skinning.
    pub(crate) fn morphed_normals(&mut self, primitive: &MeshPrimitive, morph_weights: &[f32]) -> Result<Vec<Vec3>> {
        let attributes = &primitive.render_attributes;
        let mut normals = self.read(attributes, attributes.get(&Semantic::Normals), space::vector)?;
        for (target, &weight) in morph_weights.iter().enumerate().filter(|it| *it.1 != 0.0) {
            let offsets = self.morph_normals(primitive, target)?;
            normals.iter_mut().zip(offsets).for_each(|(normal, offset)| *normal += offset * weight);
        }
        Ok(normals)
    }

    /// How a morph target changes each normal. The list is empty if it changes none.
    pub(crate) fn morph_normals(&mut self, primitive: &MeshPrimitive, target: usize) -> Result<Vec<Vec3>> {
        let attributes = &primitive.render_attributes;
        let Some(&target) = attributes.morph_normals.get(target) else { return Ok(Vec::new()) };
        self.read(attributes, target.map(Attribute::from), space::vector)
    }

    /// One set of a primitive's texture coordinates. They start at the top left of the image.
    pub fn uvs(&mut self, primitive: &MeshPrimitive, set: u32) -> Result<Vec<Vec2>> {
        let attributes = &primitive.render_attributes;
        self.read(attributes, attributes.get(&Semantic::TexCoords(set)), Vec2::from_array)
    }

    /// A primitive's linear vertex colours, with their opacity.
    pub fn colors(&mut self, primitive: &MeshPrimitive) -> Result<Vec<[f32; 4]>> {
        let attributes = &primitive.render_attributes;
        match attributes.get(&Semantic::Colors(0)) {
            Some(rgb) if self.reader()?.describe::<3>(rgb.accessor).is_ok() => {
                self.read(attributes, Some(rgb), |[red, green, blue]| [red, green, blue, 1.0])
            }
            rgba => self.read(attributes, rgba, |color| color),
        }
    }

    /// Where an image is. The path of the model's file is needed because scenes share a model, but not its images' files.
    pub fn image(&self, index: u32, model_path: &ScenePath) -> Result<ImageSource<'a>> {
        let refuse = |cause| Err(ModelErrorKind::malformed(format!("images[{index}]"), cause));
        match self.source.images.get(index as usize) {
            Some(Some(Image::View(view))) => {
                Ok(ImageSource::Embedded(self.source.buffers()?.stored_view(*view)?.into()))
            }
            Some(Some(Image::Uri(uri))) => Ok(match Uri::parse(uri)? {
                Uri::Data(bytes) => ImageSource::Embedded(bytes.into()),
                Uri::RelativePath(path) => ImageSource::File(model_path.sibling(&path)?),
            }),
            Some(None) => refuse("it has no data"),
            None => refuse("it does not exist"),
        }
    }

    fn reader(&mut self) -> Result<&mut AccessorReader<'a>> {
        self.reader.as_mut().ok_or(ModelErrorKind::NoRenderData)
    }

    fn read<T, const N: usize>(
        &mut self,
        attributes: &RenderAttributes,
        attribute: Option<Attribute>,
        convert: impl Fn([f32; N]) -> T,
    ) -> Result<Vec<T>> {
        let reader = self.reader()?;
        let Some(attribute) = attribute else { return Ok(Vec::new()) };
        Ok(attributes.used.select(reader.read(attribute)?).into_iter().flatten().map(convert).collect())
    }
}
