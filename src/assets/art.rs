//! What a model or a primitive looks like, with no GPU types.

use std::io::Cursor;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use image::{ImageError, ImageReader, Limits, Rgba, RgbaImage, imageops};

/// Decentraland's own pipeline scales textures down to this.
const MAX_SIDE: u32 = 1024;
const MAX_FILE_SIDE: u32 = 8192;

/// A corner of a mesh. Its triangles run clockwise from outside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MeshVertex {
    /// In the mesh's space.
    pub position: [f32; 3],
    /// Zero for a faceted mesh.
    pub normal: [f32; 3],
    /// From the top left of the texture.
    pub uv: [f32; 2],
}

/// A corner of a mesh that has colours of its own, or whose emission lies otherwise than its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DetailedVertex {
    /// What every corner has. Its `uv` is that of the colour.
    pub vertex: MeshVertex,
    /// From the top left of the emission's texture.
    pub emissive_uv: [f32; 2],
    /// Linear, with its opacity, and with 65,535 for 1. It multiplies the colour.
    pub color: [u16; 4],
}

#[derive(Debug)]
pub(crate) enum Vertices {
    Plain(Vec<MeshVertex>),
    Detailed(Vec<DetailedVertex>),
}

#[derive(Debug, Default)]
pub(crate) struct Mesh<V = Vec<MeshVertex>> {
    pub vertices: V,
    pub indices: Vec<u32>,
}

/// A surface, with its textures named by `T`. Colours are linear.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Material<T> {
    pub color: [f32; 4],
    pub emissive: [f32; 3],
    pub color_texture: Option<T>,
    pub emissive_texture: Option<T>,
    pub uv_transform: [f32; 4],
    pub cutoff: f32,
    pub blended: bool,
    pub double_sided: bool,
    pub lit: bool,
    /// Whether its mesh has [`DetailedVertex`]es.
    pub has_details: bool,
}

impl<T> Material<T> {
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

    pub fn map<U>(&self, mut name: impl FnMut(&T) -> Option<U>) -> Material<U> {
        let Self { color, emissive, uv_transform, cutoff, blended, double_sided, lit, has_details, .. } = *self;
        let (color_texture, emissive_texture) =
            (self.color_texture.as_ref().and_then(&mut name), self.emissive_texture.as_ref().and_then(&mut name));
        Material {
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

/// A model's visible parts in its entity's space, joined into one mesh for each material.
#[derive(Debug, Default)]
pub(crate) struct ModelArt {
    pub pieces: Vec<(Mesh<Vertices>, Material<usize>)>,
    pub textures: Vec<Arc<Texture>>,
    /// What could not be shown.
    pub notes: Vec<String>,
}

/// What lies past the edge of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sampling {
    /// Across, and down.
    pub wrap: [Wrap; 2],
    /// Whether its pixels are squares when seen up close.
    pub is_blocky: bool,
}

/// An sRGB picture with alpha, and its smaller copies down to one pixel.
#[derive(Debug)]
pub struct Texture {
    size: [u32; 2],
    bytes: Vec<u8>,
    pub(crate) is_opaque: bool,
    pub(crate) sampling: Sampling,
}

impl Texture {
    /// Reads a PNG, a JPEG or a WebP, and scales it down to 1,024 pixels a side if it is larger.
    pub fn decode(file: &[u8]) -> Result<Self, String> {
        let mut reader =
            ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(|error| error.to_string())?;
        if !reader.format().is_some_and(|format| format.reading_enabled()) {
            return Err("it is not a PNG, a JPEG or a WebP".to_owned());
        }
        let mut limits = Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_FILE_SIDE), Some(MAX_FILE_SIDE));
        reader.limits(limits);
        let picture = reader.decode().map_err(|error| match error {
            ImageError::Limits(_) => {
                format!("it is too large: the limit is {MAX_FILE_SIDE} pixels a side, and 512 MiB")
            }
            error => error.to_string(),
        })?;
        Ok(Self::new(picture.into_rgba8()))
    }

    pub(crate) fn sampled(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    pub(crate) fn white() -> Self {
        Self::new(RgbaImage::from_pixel(1, 1, Rgba([255; 4])))
    }

    /// A chequer that nobody will take for their own work.
    pub(crate) fn placeholder() -> Self {
        Self::new(RgbaImage::from_fn(64, 64, |x, y| {
            Rgba(if (x ^ y) & 8 == 0 { [255, 0, 255, 255] } else { [40, 40, 40, 255] })
        }))
    }

    fn new(mut picture: RgbaImage) -> Self {
        let mut texture = Self {
            size: [picture.width(), picture.height()].map(|side| side.clamp(1, MAX_SIDE)),
            bytes: Vec::new(),
            is_opaque: picture.pixels().all(|pixel| pixel[3] == u8::MAX),
            sampling: Sampling::default(),
        };
        for (_, [width, height]) in texture.levels() {
            if picture.dimensions() != (width, height) {
                picture = imageops::thumbnail(&picture, width, height);
            }
            texture.bytes.extend_from_slice(&picture);
        }
        texture
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        self.size
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where each copy starts among the bytes, and its size.
    pub(crate) fn levels(&self) -> impl Iterator<Item = (usize, [u32; 2])> + use<> {
        std::iter::successors(Some((0, self.size)), |&(start, size @ [width, height])| {
            (size != [1, 1]).then(|| (start + 4 * (width * height) as usize, size.map(|side| (side / 2).max(1))))
        })
    }
}
