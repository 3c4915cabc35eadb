use std::io::Cursor;
use std::sync::LazyLock;

use glam::Vec4;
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
        Self::decode_as(file, Encoding::Srgb)
    }

    pub(super) fn decode_as(file: &[u8], encoding: Encoding) -> Result<Self, String> {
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
        Ok(Self::new(picture.into_rgba8(), encoding))
    }

    pub(super) fn with_sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    pub(super) fn distance_field(size: [u32; 2], bytes: Vec<u8>) -> Self {
        let sampler = Sampler { wrap: [Wrap::Clamp; 2], is_nearest: false };
        Self { size, bytes, is_opaque: true, sampler, encoding: Encoding::Distance }
    }

    pub(super) fn white() -> Self {
        Self::new(RgbaImage::from_pixel(1, 1, Rgba([255; 4])), Encoding::Srgb)
    }

    /// A magenta chequer, for a texture that could not be read.
    pub(super) fn placeholder() -> Self {
        Self::new(
            RgbaImage::from_fn(64, 64, |x, y| {
                Rgba(if (x ^ y) & 8 == 0 { [255, 0, 255, 255] } else { [40, 40, 40, 255] })
            }),
            Encoding::Srgb,
        )
    }

    fn new(mut picture: RgbaImage, encoding: Encoding) -> Self {
        let mut texture = Self {
            size: [picture.width(), picture.height()].map(|side| side.clamp(1, MAX_SIDE)),
            bytes: Vec::new(),
            is_opaque: picture.pixels().all(|pixel| pixel[3] == u8::MAX),
            sampler: Sampler::default(),
            encoding,
        };
        for (_, [width, height]) in texture.levels() {
            if picture.dimensions() != (width, height) {
                picture = match encoding {
                    Encoding::Srgb => shrink_colors(&picture, width, height),
                    _ => imageops::thumbnail(&picture, width, height),
                };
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

/// Converts one channel from sRGB, in which scenes give their colours.
pub(super) fn linear(level: f32) -> f32 {
    if level <= 0.04045 { level.max(0.0) / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

/// Averages light and not its encoding, which would darken a fine pattern. Clear pixels lend almost no colour.
fn shrink_colors(picture: &RgbaImage, width: u32, height: u32) -> RgbaImage {
    /// The linear value of each level, and of the point half way to the next.
    static TABLES: LazyLock<[[f32; 256]; 2]> =
        LazyLock::new(|| [0.0, 0.5].map(|step| std::array::from_fn(|level| linear((level as f32 + step) / 255.0))));
    let ([levels, midpoints], (full_width, full_height)) = (&*TABLES, picture.dimensions());
    let span = |index: u32, count: u32, full: u32| index * full / count..(index + 1) * full / count;
    RgbaImage::from_fn(width, height, |x, y| {
        let (columns, rows, mut sum) = (span(x, width, full_width), span(y, height, full_height), Vec4::ZERO);
        let count = (columns.len() * rows.len()) as f32;
        for Rgba(pixel) in rows.flat_map(|row| columns.clone().map(move |column| *picture.get_pixel(column, row))) {
            let [red, green, blue, _] = pixel.map(|level| levels[usize::from(level)]);
            sum += Vec4::new(red, green, blue, 1.0) * (f32::from(pixel[3]) + 1.0);
        }
        let encode = |value: f32| midpoints[..255].partition_point(|&midpoint| midpoint < value / sum.w) as u8;
        Rgba([encode(sum.x), encode(sum.y), encode(sum.z), (sum.w / count - 0.5) as u8])
    })
}
