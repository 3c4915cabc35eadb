//! RAW files and SRTM tiles: rows of samples with no header.

use std::io::{Read, Seek, SeekFrom};

use super::encoding::Encoding;
use super::map_file::MapFile;
use super::raster::{Raster, Visitor, Window, check_size};
use super::{ByteOrder, HeightmapSettings, SampleType, misread};
use crate::terrain::TerrainError;

/// The most rows that are read to judge a file's settings.
const ROWS_JUDGED: usize = 64;
const SRTM_VOID: f32 = -32_768.0;

pub(super) struct RawFile {
    file: MapFile,
    size: [usize; 2],
    encoding: Encoding,
}

impl RawFile {
    pub fn open(file: MapFile, settings: &HeightmapSettings) -> Result<Self, TerrainError> {
        let HeightmapSettings { sample, byte_order, size, .. } = *settings;
        let size = fit(file.bytes, sample, size).ok_or_else(|| file.error(wrong_length(file.bytes, settings)))?;
        let size = check_size(size).map_err(|error| file.error(error))?;
        let raw = Self { file, size, encoding: Encoding::new(sample, byte_order, settings) };

        // Each row comes with the next, so that columns can be judged too.
        let (count, mut pairs) = (ROWS_JUDGED.min(size[1] - 1), Vec::new());
        for row in (0..count).map(|n| (2 * n + 1) * (size[1] - 1) / (2 * count)) {
            let mut pair = misread::RowPair { offset: raw.offset(0, row), bytes: Vec::new() };
            raw.read_rows(&[0..size[0], row..row + 2], |_, bytes| pair.bytes.extend(bytes))?;
            pairs.push(pair);
        }
        if let Some(advice) = misread::advice(&pairs, size, settings) {
            return Err(raw.file.error(advice));
        }
        if sample.is_unsigned() && settings.range.is_none() { Err(raw.file.missing_range(sample)) } else { Ok(raw) }
    }

    /// An SRTM tile has big-endian metres. It is square, or half as wide at high latitudes.
    pub fn open_hgt(file: MapFile, settings: &HeightmapSettings) -> Result<Self, TerrainError> {
        let size = [None, Some([1801, 3601])].into_iter().find_map(|size| fit(file.bytes, SampleType::I16, size));
        let cause = format!("its {} bytes are not a square of 16-bit samples, as an unzipped SRTM tile is", file.bytes);
        let size = check_size(size.ok_or_else(|| file.error(cause))?).map_err(|error| file.error(error))?;
        let mut encoding = Encoding::new(SampleType::I16, ByteOrder::Big, settings);
        encoding.no_data.get_or_insert([SRTM_VOID; 4]);
        Ok(Self { file, size, encoding })
    }

    fn offset(&self, column: usize, row: usize) -> u64 {
        (row as u64 * self.size[0] as u64 + column as u64) * self.encoding.sample.bytes() as u64
    }

    fn read_rows(&self, [columns, rows]: &Window, mut take: impl FnMut(usize, &[u8])) -> Result<(), TerrainError> {
        let (mut file, mut bytes) = (self.file.open()?, vec![0; columns.len() * self.encoding.sample.bytes()]);
        for row in rows.clone() {
            let read =
                file.seek(SeekFrom::Start(self.offset(columns.start, row))).and_then(|_| file.read_exact(&mut bytes));
            read.map_err(|error| self.file.error(error))?;
            take(row, &bytes);
        }
        Ok(())
    }
}

impl Raster for RawFile {
    fn size(&self) -> [usize; 2] {
        self.size
    }

    fn visit(&self, window: &Window, visitor: Visitor) -> Result<(), TerrainError> {
        let mut heights = vec![0.0; window[0].len()];
        self.read_rows(window, |row, bytes| {
            self.encoding.decode(bytes, &mut heights);
            visitor([window[0].start, row], &heights);
        })
    }
}

/// The file's columns and rows, if its length is right for them.
fn fit(bytes: u64, sample: SampleType, size: Option<[u32; 2]>) -> Option<[u64; 2]> {
    let depth = sample.bytes() as u64;
    let [columns, rows] = size.map_or([(bytes / depth).isqrt(); 2], |size| size.map(u64::from));
    ((columns * rows).checked_mul(depth) == Some(bytes)).then_some([columns, rows])
}

fn wrong_length(bytes: u64, settings: &HeightmapSettings) -> String {
    let HeightmapSettings { sample, size, .. } = *settings;
    let bits = 8 * sample.bytes();
    let cause = match size {
        Some([columns, rows]) => {
            let wanted = u128::from(columns) * u128::from(rows) * sample.bytes() as u128;
            format!("it has {bytes} bytes, but {columns} by {rows} samples of {bits} bits take {wanted}")
        }
        None => format!("its {bytes} bytes are not a square of samples of that depth, {bits} bits"),
    };
    let fitting = misread::COMMON_SAMPLES.into_iter().filter(|&other| fit(bytes, other, size).is_some());
    let keys: Vec<_> = fitting.clone().map(|other| format!("sample = \"{}\"", other.name())).collect();
    if keys.is_empty() {
        return format!("{cause}: set `size` to its columns and rows, and check `sample`");
    }
    format!("{cause}: set {}, or else correct `size`{}", keys.join(" or "), misread::range_advice(fitting, settings))
}
