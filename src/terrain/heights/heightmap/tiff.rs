//! TIFF files of one band, with GeoTIFF's coordinates and GDAL's no-data value, scale and offset.

use std::fs::File;
use std::io::BufReader;

use glam::DVec2;
use tiff::decoder::{ChunkType, Decoder, DecodingResult};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError, TiffResult, TiffUnsupportedError};

use super::encoding::Encoding;
use super::map_file::MapFile;
use super::mosaic::Opened;
use super::placement::Placement;
use super::raster::{Pixels, Raster, Visitor, Window, part_in};
use super::{ByteOrder, HeightmapSettings, SampleType};
use crate::assets::error::shortened;
use crate::terrain::TerrainError;

const GDAL_METADATA: Tag = Tag::Unknown(42_112);
/// A strip or tile with more samples than this is too slow to decode for each page, so its file is decoded whole.
const LARGEST_CHUNK: usize = 1 << 22;
/// A mask comes after an image's overviews at the latest, and those halve its size each time.
const DIRECTORIES_SEARCHED: usize = 64;

type Reader = Decoder<BufReader<File>>;

struct TiffFile {
    file: MapFile,
    size: [usize; 2],
    /// The columns and rows of a strip or tile.
    chunk: [usize; 2],
    /// GDAL may leave out the chunks that have only gaps, or only zeros if there is no value for a gap.
    is_chunk_absent: Vec<bool>,
    absent_height: f32,
    encoding: Encoding,
}

pub(super) fn open(file: MapFile, settings: &HeightmapSettings, budget: &mut u64) -> Result<Opened, TerrainError> {
    let error = |error| explain(&file, error);
    let mut reader = Reader::new(BufReader::new(file.open()?)).map_err(error)?;
    let size = file.check_size(reader.dimensions().map_err(error)?)?;
    let sample = sample_type(&mut reader).map_err(error)?.map_err(|cause| file.error(cause))?;
    if settings.no_data.is_none() && (has_mask(&mut reader) || file.has_sidecar("msk")) {
        return Err(file.error(
            "its gaps are marked by a mask, which is not read: convert it with `gdalwarp -dstnodata VALUE`, or set `no_data` to the value under the mask",
        ));
    }
    let mut encoding = Encoding::new(sample, ByteOrder::NATIVE, settings);
    let no_data = reader.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| text.trim().parse::<f64>().ok());
    if let (Some(value), None) = (no_data, settings.no_data) {
        encoding.no_data = Some([value as f32; 4]);
    }
    if let (Ok(metadata), None) = (reader.get_tag_ascii_string(GDAL_METADATA), settings.range) {
        encoding.scale = gdal_item(&metadata, "scale").unwrap_or(1.0);
        encoding.offset = gdal_item(&metadata, "offset").unwrap_or(0.0);
    }

    let (placement, (columns, rows)) = (placement(&mut reader), reader.chunk_dimensions());
    let is_strip = reader.get_chunk_type() == ChunkType::Strip;
    let chunk = [columns as usize, if is_strip { size[1].min(rows as usize) } else { rows as usize }];
    // The padding is decoded too.
    if chunk[0] > 2 * size[0] + 4096 {
        return Err(file.error("its tiles are far wider than it is"));
    }
    let lengths = reader.get_tag_u64_vec(if is_strip { Tag::StripByteCounts } else { Tag::TileByteCounts });
    let is_chunk_absent: Vec<_> = lengths.map_err(error)?.iter().map(|&bytes| bytes == 0).collect();
    if chunk[0].saturating_mul(chunk[1]) > LARGEST_CHUNK {
        if is_chunk_absent.contains(&true) {
            return Err(file.error("it is sparse and its tiles are large: save it with smaller tiles"));
        }
        let mut data = file.allocate(size[0] as u64 * size[1] as u64 * sample.bytes() as u64, budget)?;
        reader.with_limits(tiff::decoder::Limits::unlimited()).read_image_bytes(&mut data).map_err(error)?;
        return Ok((Box::new(Pixels { data, size, channels: 1, encoding }), placement));
    }
    let absent_height = if no_data.is_some() || settings.no_data == Some(0.0) { f32::NAN } else { encoding.offset };
    Ok((Box::new(TiffFile { file, size, chunk, is_chunk_absent, absent_height, encoding }), placement))
}

fn explain(file: &MapFile, error: TiffError) -> TerrainError {
    match error {
        TiffError::UnsupportedError(TiffUnsupportedError::UnsupportedCompressionMethod(method)) => {
            file.error(format_args!("its compression is {method:?}, and must be none, Deflate, LZW or PackBits"))
        }
        _ => file.error(format_args!("it is not a readable TIFF: {}", shortened(&error.to_string()))),
    }
}

fn sample_type(reader: &mut Reader) -> TiffResult<Result<SampleType, String>> {
    let bands: u16 = reader.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1);
    let (1, ColorType::Gray(bits)) = (bands, reader.colortype()?) else {
        return Ok(Err(format!("it has {bands} bands, and a heightmap must have one")));
    };
    let format = reader.find_tag_unsigned_vec::<u16>(Tag::SampleFormat)?.and_then(|formats| formats.first().copied());
    // TIFF 6.0, section 19: the format is 1 for unsigned, 2 for signed and 3 for floating point.
    Ok(Ok(match (format.unwrap_or(1), bits) {
        (1, 8) => SampleType::U8,
        (1, 16) => SampleType::U16,
        (1, 32) => SampleType::U32,
        (2, 8) => SampleType::I8,
        (2, 16) => SampleType::I16,
        (2, 32) => SampleType::I32,
        (3, 32) => SampleType::F32,
        (3, 64) => SampleType::F64,
        _ => {
            return Ok(Err(format!(
                "its samples have {bits} bits, and must be integers of 8, 16 or 32, or floats of 32 or 64"
            )));
        }
    }))
}

/// TIFF 6.0, section 8: a directory is a transparency mask if its `NewSubfileType` has the bit of value 4.
fn has_mask(reader: &mut Reader) -> bool {
    let mut next = reader.ifd_pointer();
    for _ in 0..DIRECTORIES_SEARCHED {
        let Some(Ok(directory)) = next.map(|pointer| reader.read_directory(pointer)) else { break };
        let kind = reader.read_directory_tags(&directory).find_tag_unsigned::<u32>(Tag::NewSubfileType);
        if matches!(kind, Ok(Some(kind)) if kind & 4 != 0) {
            return true;
        }
        next = directory.next();
    }
    false
}

/// The number in an element such as `<Item name="SCALE" sample="0" role="scale">0.1</Item>`.
fn gdal_item(metadata: &str, role: &str) -> Option<f32> {
    let (_, rest) = metadata.split_once(&format!("role=\"{role}\""))?.1.split_once('>')?;
    rest.split_once('<')?.0.trim().parse().ok().filter(|value: &f32| value.is_finite())
}

fn placement(reader: &mut Reader) -> Option<Placement> {
    // GeoTIFF 1.1: keys are four numbers each, after a header of four. Key 1024 is the model type, and 2 is geographic.
    let keys = reader.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
    let is_degrees = keys.as_chunks::<4>().0.contains(&[1024, 0, 1, 2]);
    let mut numbers = |tag| reader.get_tag_f64_vec(tag).unwrap_or_default();
    if let [dx, 0.0, _, x, 0.0, dy, _, y, ..] = numbers(Tag::ModelTransformationTag)[..] {
        return Some(Placement { corner: DVec2::new(x, y), step: DVec2::new(dx, dy), is_degrees });
    }
    let (scale, tie) = (numbers(Tag::ModelPixelScaleTag), numbers(Tag::ModelTiepointTag));
    let (&[dx, dy, ..], &[column, row, _, x, y, ..]) = (&scale[..], &tie[..]) else { return None };
    let step = DVec2::new(dx, -dy);
    Some(Placement { corner: DVec2::new(x, y) - step * DVec2::new(column, row), step, is_degrees })
}

impl Raster for TiffFile {
    fn size(&self) -> [usize; 2] {
        self.size
    }

    fn visit(&self, window: &Window, visitor: Visitor) -> Result<(), TerrainError> {
        let error = |error| explain(&self.file, error);
        let mut reader = Reader::new(BufReader::new(self.file.open()?)).map_err(error)?;
        let (depth, mut chunk, mut heights) =
            (self.encoding.sample.bytes(), DecodingResult::U8(Vec::new()), Vec::new());
        // Rows keep their padding, so that a chunk is one read. The decoder can fail on LZW that it reads row by row.
        let stride = self.chunk[0] * depth;
        let [across, down] =
            [0, 1].map(|axis| window[axis].start / self.chunk[axis]..window[axis].end.div_ceil(self.chunk[axis]));
        for place in down.flat_map(|y| across.clone().map(move |x| [x, y])) {
            let index = place[1] * self.size[0].div_ceil(self.chunk[0]) + place[0];
            let corner = [0, 1].map(|axis| place[axis] * self.chunk[axis]);
            let size = [0, 1].map(|axis| self.chunk[axis].min(self.size[axis] - corner[axis]));
            let Some([columns, rows]) = part_in(window, corner, size) else { continue };
            let is_present = self.is_chunk_absent.get(index) != Some(&true);
            if is_present {
                reader.read_chunk_to_buffer(&mut chunk, index as u32, stride).map_err(error)?;
            }
            heights.clear();
            heights.resize(columns.len(), self.absent_height);
            for row in rows {
                if is_present {
                    self.encoding
                        .decode(&chunk.as_buffer(0).as_bytes()[row * stride + columns.start * depth..], &mut heights);
                }
                visitor([corner[0] + columns.start, corner[1] + row], &heights);
            }
        }
        Ok(())
    }
}
