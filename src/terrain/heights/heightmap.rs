//! Grids of 16-bit heights, from RAW or PNG files.

use std::f64::consts::{PI, TAU};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use glam::{DVec2, DVec3};
use image::codecs::png::PngDecoder;
use image::{ColorType, ImageDecoder};
use memmap2::Mmap;

use super::{HeightRange, HeightSource, Points};
use crate::terrain::{Shape, TerrainError};

const MAX_SIDE: u32 = 1 << 20;
/// A PNG is held in memory whole.
const MAX_PNG_SAMPLES: u64 = 16_385 * 16_385;

/// A grid of 16-bit heights, with north (+Z) in its first row and west (-X) in its first column.
///
/// On flat terrain its corner samples are at the terrain's corners. On a planet it is equirectangular: its middle is at
/// +Y, its first and last rows are the poles, and its columns wrap round.
#[derive(Debug)]
pub struct Heightmap {
    samples: Samples,
    size: [u32; 2],
    range: HeightRange,
}

#[derive(Debug)]
enum Samples {
    /// Little-endian.
    Mapped(Mmap),
    Decoded(Vec<u16>),
}

impl Heightmap {
    /// Maps a file of little-endian samples, of which only those that are needed are ever read. 0 and 65,535 are the
    /// ends of `range`. With no `size`, which is columns and then rows, the map must be square.
    ///
    /// Only the file's length can be checked, and a 2:1 map of 8 or 32 bits is as long as a 16-bit square. So give a
    /// `size` for a planet's map.
    ///
    /// The file must not be rewritten while the heightmap lives: if it shrinks, the system kills the process.
    #[expect(unsafe_code, reason = "the memory map")]
    pub fn open_raw(path: impl AsRef<Path>, size: Option<[u32; 2]>, range: HeightRange) -> Result<Self, TerrainError> {
        let path = path.as_ref();
        let file = open(path)?;
        // SAFETY: the map is only read, as plain bytes. That the file stays as it is, is this function's documented
        // condition, which nothing in a process can enforce.
        let map = unsafe { Mmap::map(&file) }.map_err(|error| TerrainError::file(path, error))?;
        // Reading ahead would fetch long stretches of rows for the few samples that a coarse node takes from each.
        #[cfg(unix)]
        map.advise(memmap2::Advice::Random).map_err(|error| TerrainError::file(path, error))?;

        let bytes = map.len() as u64;
        let [columns, rows] = size.unwrap_or([(bytes / 2).isqrt() as u32; 2]);
        let wanted = 2 * u128::from(columns) * u128::from(rows);
        if wanted != bytes.into() {
            let cause = match size {
                Some(_) => format!("it has {bytes} bytes, but {columns} by {rows} samples of 16 bits take {wanted}"),
                None => {
                    format!("its {bytes} bytes are not a square of 16-bit samples: check its depth, or give its size")
                }
            };
            return Err(TerrainError::file(path, cause));
        }
        Self::new(Samples::Mapped(map), [columns, rows], range).map_err(|error| TerrainError::file(path, error))
    }

    /// Reads a 16-bit greyscale PNG. Black and white are the ends of `range`.
    pub fn open_png(path: impl AsRef<Path>, range: HeightRange) -> Result<Self, TerrainError> {
        let path = path.as_ref();
        let decoder = PngDecoder::new(BufReader::new(open(path)?)).map_err(|error| TerrainError::file(path, error))?;
        let ((columns, rows), colour) = (decoder.dimensions(), decoder.color_type());
        if colour != ColorType::L16 {
            let channels = colour.channel_count();
            let depth = decoder.original_color_type().bits_per_pixel() / u16::from(channels);
            let cause = format!("it must be 16-bit greyscale, and is {depth}-bit with {channels} channel(s)");
            return Err(TerrainError::file(path, cause));
        }
        if u64::from(columns) * u64::from(rows) > MAX_PNG_SAMPLES {
            let cause = format!("{columns} by {rows} is more than a PNG may have (16,385 squared): save it as RAW");
            return Err(TerrainError::file(path, cause));
        }
        let mut samples = vec![0; columns as usize * rows as usize];
        decoder.read_image(bytemuck::cast_slice_mut(&mut samples)).map_err(|error| TerrainError::file(path, error))?;
        Self::from_samples(samples, [columns, rows], range).map_err(|error| TerrainError::file(path, error))
    }

    /// Takes samples that are in memory, row by row. `size` is columns and then rows.
    pub fn from_samples(samples: Vec<u16>, size: [u32; 2], range: HeightRange) -> Result<Self, TerrainError> {
        if samples.len() as u64 != u64::from(size[0]) * u64::from(size[1]) {
            let rule = format_args!("{} by {}", size[0], size[1]);
            return Err(TerrainError::setting("the number of samples", samples.len(), rule));
        }
        Self::new(Samples::Decoded(samples), size, range)
    }

    /// The numbers of columns and rows.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    fn new(samples: Samples, size: [u32; 2], range: HeightRange) -> Result<Self, TerrainError> {
        range.check()?;
        if !size.iter().all(|side| (2..=MAX_SIDE).contains(side)) {
            let (value, rule) = (format!("{} by {}", size[0], size[1]), format!("from 2 to {MAX_SIDE} each way"));
            return Err(TerrainError::setting("size", value, rule));
        }
        Ok(Self { samples, size, range })
    }

    /// The column and row of a point, and how fast each changes for a metre along each axis.
    fn locate(&self, shape: Shape, point: DVec3) -> (DVec2, [DVec3; 2]) {
        let [columns, rows] = self.size.map(f64::from);
        match shape {
            Shape::Flat { size } => {
                let last = DVec2::new(columns, rows) - 1.0;
                let place = (DVec2::new(point.x, -point.z) / size + 0.5).clamp(DVec2::ZERO, DVec2::ONE) * last;
                (place, [DVec3::X * (last.x / size), DVec3::NEG_Z * (last.y / size)])
            }
            Shape::Planet { radius } => {
                let (off_axis, rates) = (point.truncate().length(), DVec2::new(columns / TAU, (rows - 1.0) / PI));
                let place = DVec2::new(point.x.atan2(point.y) + PI, off_axis.atan2(point.z)) * rates;
                let east = DVec3::new(point.y, -point.x, 0.0).normalize_or(DVec3::X);
                // Columns crowd without limit at a pole, so inside the first row they are taken to be as at that row.
                let eastward = east * (rates.x / off_axis.max(radius / rates.y));
                (place, [eastward, east.cross(point / radius) * (-rates.y / radius)])
            }
        }
    }

    /// The bilinear blend of the four samples around a place, in metres.
    fn blend(&self, shape: Shape, place: DVec2) -> f64 {
        let [columns, rows] = self.size.map(i64::from);
        let (corner, share) = (place.floor().as_i64vec2(), place - place.floor());
        let [west, east] = [corner.x, corner.x + 1].map(|column| match shape {
            Shape::Flat { .. } => column.clamp(0, columns - 1),
            Shape::Planet { .. } => column.rem_euclid(columns),
        });
        let [north, south] = [corner.y, corner.y + 1].map(|row| {
            let [west, east] = [west, east].map(|column| self.sample(row.clamp(0, rows - 1) * columns + column));
            west + (east - west) * share.x
        });
        let span = f64::from(self.range.max) - f64::from(self.range.min);
        f64::from(self.range.min) + (north + (south - north) * share.y) * span / f64::from(u16::MAX)
    }

    fn sample(&self, index: i64) -> f64 {
        f64::from(match &self.samples {
            Samples::Mapped(map) => u16::from_le_bytes(map.as_chunks().0[index as usize]),
            Samples::Decoded(samples) => samples[index as usize],
        })
    }
}

fn open(path: &Path) -> Result<File, TerrainError> {
    crate::terrain::file::open(path).map_err(|error| TerrainError::file(path, error))
}

impl HeightSource for Heightmap {
    fn range(&self) -> HeightRange {
        self.range
    }

    fn heights(&self, points: &Points, heights: &mut [f32]) {
        for (point, height) in points.iter().zip(heights) {
            *height = self.blend(points.shape, self.locate(points.shape, point).0) as f32;
        }
    }

    /// A slope is the rise across one sample's width. Unlike the blend's own slope, that has no step between cells.
    fn heights_and_slopes(&self, points: &Points, heights: &mut [f32], [x, y, z]: [&mut [f32]; 3]) {
        let (shape, last) = (points.shape, DVec2::from(self.size.map(f64::from)) - 1.0);
        for (n, point) in points.iter().enumerate() {
            let (place, rates) = self.locate(shape, point);
            let rise = |axis: usize| {
                let (mut before, mut after) = (place, place);
                (before[axis], after[axis]) = (place[axis] - 0.5, place[axis] + 0.5);
                if axis == 1 || matches!(shape, Shape::Flat { .. }) {
                    (before[axis], after[axis]) = (before[axis].max(0.0), after[axis].min(last[axis]));
                }
                rates[axis] * ((self.blend(shape, after) - self.blend(shape, before)) / (after[axis] - before[axis]))
            };
            heights[n] = self.blend(shape, place) as f32;
            [x[n], y[n], z[n]] = (rise(0) + rise(1)).as_vec3().to_array();
        }
    }

    fn deepest_dip(&self, shape: Shape, spacing: f64) -> f32 {
        let rate = match shape {
            Shape::Flat { size } => DVec2::from(self.size.map(f64::from)).length() / size,
            // Columns crowd without limit at the poles.
            Shape::Planet { .. } => return f32::INFINITY,
        };
        (self.range.max - self.range.min) * (rate * spacing).min(1.0) as f32
    }
}
