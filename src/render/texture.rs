use std::io::Cursor;

use image::{ImageError, ImageReader, Limits, Rgba, RgbaImage, imageops};

use crate::assets::{Sampler, Wrap};

/// Decentraland's own pipeline scales textures down to this.
const MAX_SIDE: u32 = 1024;
const MAX_FILE_SIDE: u32 = 8192;

/// What a texture's bytes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Encoding {
    /// A colour and an opacity.
    Srgb,
    /// Four numbers, such as a normal, or metal and roughness.
    Linear,
    /// One distance. It has no mipmaps, since they would blur thin strokes away.
    Distance,
}

/// An image and its mipmaps.
#[derive(Debug)]
pub struct Texture {
    size: [u32; 2],
    bytes: Vec<u8>,
    pub(super) is_opaque: bool,
    pub(super) sampler: Sampler,
    pub(super) encoding: Encoding,
}

impl Texture {
    /// Reads an sRGB image from a PNG, a JPEG or a WebP, and scales it down to 1,024 pixels a side if
    /// it is larger.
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

    pub(super) fn read_as(self, sampler: Sampler, encoding: Encoding) -> Self {
        Self { sampler, encoding, ..self }
    }

    pub(super) fn distance_field(size: [u32; 2], bytes: Vec<u8>) -> Self {
        let sampler = Sampler { wrap: [Wrap::Clamp; 2], is_nearest: false };
        Self { size, bytes, is_opaque: true, sampler, encoding: Encoding::Distance }
    }

    pub(super) fn white() -> Self {
        Self::new(RgbaImage::from_pixel(1, 1, Rgba([255; 4])))
    }

    /// A magenta chequer, for a texture that could not be read.
    pub(super) fn placeholder() -> Self {
        Self::new(RgbaImage::from_fn(64, 64, |x, y| {
            Rgba(if (x ^ y) & 8 == 0 { [255, 0, 255, 255] } else { [40, 40, 40, 255] })
        }))
    }

    fn new(mut picture: RgbaImage) -> Self {
        let mut texture = Self {
            size: [picture.width(), picture.height()].map(|side| side.clamp(1, MAX_SIDE)),
            bytes: Vec::new(),
            is_opaque: picture.pixels().all(|pixel| pixel[3] == u8::MAX),
            sampler: Sampler::default(),
            encoding: Encoding::Srgb,
        };
        for (_, [width, height]) in texture.levels() {
            if picture.dimensions() != (width, height) {
                picture = imageops::thumbnail(&picture, width, height);
            }
            texture.bytes.extend_from_slice(&picture);
        }
        texture
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.size
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Each mip level's offset in the bytes, and its size.
    pub(super) fn levels(&self) -> impl Iterator<Item = (usize, [u32; 2])> + use<> {
        let has_mipmaps = self.encoding != Encoding::Distance;
        std::iter::successors(Some((0, self.size)), move |&(start, size @ [width, height])| {
            (has_mipmaps && size != [1, 1])
                .then(|| (start + 4 * (width * height) as usize, size.map(|side| (side / 2).max(1))))
        })
    }
}
