//! PNG files, which cannot be read in parts.

use std::io::BufReader;

use image::ImageDecoder;
use image::codecs::png::PngDecoder;

use super::encoding::Encoding;
use super::map_file::MapFile;
use super::raster::Pixels;
use super::{ByteOrder, HeightmapSettings, SampleType};
use crate::terrain::TerrainError;

/// The decoder widens depths under 8 bits, looks up a palette, and turns a transparent value into alpha.
pub(super) fn open(file: &MapFile, settings: &HeightmapSettings, budget: &mut u64) -> Result<Pixels<u8>, TerrainError> {
    let decoder = PngDecoder::new(BufReader::new(file.open()?)).map_err(|error| file.error(error))?;
    let (size, colour) = (file.check_size(decoder.dimensions())?, decoder.color_type());
    let sample = if colour.bytes_per_pixel() == colour.channel_count() { SampleType::U8 } else { SampleType::U16 };
    settings.range.ok_or_else(|| file.missing_range(sample))?;
    let mut data = file.allocate(decoder.total_bytes(), budget)?;
    decoder.read_image(&mut data).map_err(|error| file.error(error))?;
    let encoding = Encoding::new(sample, ByteOrder::NATIVE, settings);
    Ok(Pixels { data, size, channels: colour.channel_count().into(), encoding })
}
