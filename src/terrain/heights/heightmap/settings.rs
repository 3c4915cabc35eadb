//! How a heightmap's files are to be read.

use std::path::PathBuf;

use serde::Deserialize;

use crate::terrain::HeightRange;

/// The kind of file that holds a heightmap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeightmapFormat {
    /// Samples with no header, as Unity, World Machine and Gaea export them.
    Raw,
    /// A PNG of any depth or colour type. Its first channel is the height, and a transparent pixel has no data.
    Png,
    /// An SRTM tile.
    Hgt,
    /// A TIFF or GeoTIFF of one band.
    Tiff,
}

/// The type of a heightmap's samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are named as Rust's types are")]
pub enum SampleType {
    #[default]
    U16,
    I16,
    U8,
    F32,
    I8,
    U32,
    I32,
    F64,
}

/// The order of the bytes in a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ByteOrder {
    /// The least significant byte is first. Unity calls this "Windows".
    #[default]
    Little,
    /// The most significant byte is first. Unity calls this "Mac".
    Big,
}

/// The edge of the map that a file starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FirstRow {
    /// The edge toward +Z.
    #[default]
    North,
    /// The edge toward -Z.
    South,
}

/// The files of a heightmap that is made of tiles.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a list of files, or a list of rows of files")]
pub enum Tiles {
    /// SRTM tiles, which are placed by their names, or GeoTIFFs, which are placed by their coordinates.
    Placed(Vec<PathBuf>),
    /// Rows from north to south, each from west to east. Tiles may repeat each other's edges.
    Rows(Vec<Vec<PathBuf>>),
}

impl Tiles {
    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::Placed(paths) => paths.iter_mut().collect(),
            Self::Rows(rows) => rows.iter_mut().flatten().collect(),
        }
    }
}

/// How to read a heightmap. Start from [`HeightmapSettings::new`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeightmapSettings {
    /// The kind of file.
    pub format: HeightmapFormat,
    /// The heights that the least and greatest values of an integer stand for, or that 0 and 1 do in a float.
    ///
    /// Unsigned RAW and PNG samples need it. Without it, samples are metres.
    pub range: Option<HeightRange>,
    /// The sample value that marks a gap, in place of the file's own.
    pub no_data: Option<f32>,
    /// The metres that the map spans along X and Z, around the middle of flat terrain. By default its longer side
    /// spans the square, or both do if it is one RAW or PNG file.
    pub extent: Option<[f64; 2]>,
    /// The type of a RAW file's samples.
    pub sample: SampleType,
    /// The byte order of a RAW file's samples.
    pub byte_order: ByteOrder,
    /// The edge that a RAW or PNG file starts with.
    pub first_row: FirstRow,
    /// A RAW file's columns and rows. By default it is square.
    pub size: Option<[u32; 2]>,
}

impl HeightmapSettings {
    /// The defaults for a kind of file.
    pub fn new(format: HeightmapFormat) -> Self {
        let (range, no_data, extent, sample, byte_order, first_row, size) = Default::default();
        Self { format, range, no_data, extent, sample, byte_order, first_row, size }
    }
}
