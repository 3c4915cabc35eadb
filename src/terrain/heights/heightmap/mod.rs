//! Grids of heights, from the files that terrain and mapping tools save.
//!
//! Each format is read as a `Raster`, and tiles are joined into one. A `Pyramid` of mips is built over that.

mod encoding;
mod extremes;
mod gaps;
mod map_file;
mod misread;
mod mosaic;
mod placement;
mod png;
mod pyramid;
mod raster;
mod raw;
mod reduce;
mod settings;
mod tiff;

use std::f64::consts::{PI, SQRT_2, TAU};
use std::fmt;
use std::path::Path;

use glam::{DVec2, DVec3};

use self::encoding::Encoding;
use self::mosaic::Opened;
use self::pyramid::{Pyramid, Sampler};
use self::raster::{Pixels, check_size};
pub use self::settings::{ByteOrder, FirstRow, HeightmapFormat, HeightmapSettings, SampleType, Tiles};
use super::{HeightRange, HeightSource, MAX_HEIGHT, Points};
use crate::terrain::error::within;
use crate::terrain::{Shape, TerrainError};

/// A grid of heights, with north (+Z) in its first row and west (-X) in its first column.
///
/// On flat terrain one RAW or PNG file is stretched over the square. Any other map keeps its proportions, and its longer
/// side spans the square. On a planet a map is equirectangular: its middle is at +Y, its first and last rows are the
/// poles, and its columns wrap round.
///
/// Opening a map reads every sample once, to fill its gaps and to make the mips that far nodes use. A map of up to
/// 4,097 by 4,097 samples then stays in memory. A larger one streams from its files.
pub struct Heightmap {
    pyramid: Pyramid,
    range: HeightRange,
    extent: Option<DVec2>,
    /// The share of flat terrain's sides that the map spans if it has no extent.
    proportions: DVec2,
    is_regional: bool,
}

impl Heightmap {
    /// Opens one file.
    pub fn open(path: impl AsRef<Path>, settings: &HeightmapSettings) -> Result<Self, TerrainError> {
        let path = path.as_ref();
        let map = Self::new(|| mosaic::open_file(path, settings), settings).map_err(|error| error.in_file(path))?;
        let is_stretched = matches!(settings.format, HeightmapFormat::Raw | HeightmapFormat::Png);
        Ok(if is_stretched { Self { proportions: DVec2::ONE, ..map } } else { map })
    }

    /// Opens several files as one map. Whatever no tile covers is filled in, as a gap is.
    pub fn open_tiles(tiles: &Tiles, settings: &HeightmapSettings) -> Result<Self, TerrainError> {
        Self::new(|| mosaic::open_tiles(tiles, settings), settings)
    }

    /// Opens a file of unsigned, little-endian 16-bit samples. 0 and 65,535 are the ends of `range`. With no `size`,
    /// which is columns and then rows, the map must be square.
    pub fn open_raw(path: impl AsRef<Path>, size: Option<[u32; 2]>, range: HeightRange) -> Result<Self, TerrainError> {
        Self::open(path, &HeightmapSettings { size, ..ranged(HeightmapFormat::Raw, range) })
    }

    /// Opens a PNG. Black and white are the ends of `range`.
    pub fn open_png(path: impl AsRef<Path>, range: HeightRange) -> Result<Self, TerrainError> {
        Self::open(path, &ranged(HeightmapFormat::Png, range))
    }

    /// Takes samples that are in memory, row by row. `size` is columns and then rows.
    pub fn from_samples(samples: Vec<u16>, size: [u32; 2], range: HeightRange) -> Result<Self, TerrainError> {
        if samples.len() as u64 != u64::from(size[0]) * u64::from(size[1]) {
            let rule = format_args!("{} by {}", size[0], size[1]);
            return Err(TerrainError::setting("the number of samples", samples.len(), rule));
        }
        let (settings, size) = (ranged(HeightmapFormat::Raw, range), check_size(size.map(u64::from))?);
        let encoding = Encoding::new(SampleType::U16, ByteOrder::NATIVE, &settings);
        let map = Self::new(|| Ok((Box::new(Pixels { data: samples, size, channels: 1, encoding }), None)), &settings)?;
        Ok(Self { proportions: DVec2::ONE, ..map })
    }

    /// The numbers of columns and rows.
    pub fn size(&self) -> [u32; 2] {
        self.pyramid.size.map(|side| side as u32)
    }

    /// Whether its files' coordinates say that it is only a part of a globe, and so cannot wrap a planet.
    pub fn is_regional(&self) -> bool {
        self.is_regional
    }

    fn new(
        open: impl FnOnce() -> Result<Opened, TerrainError>,
        settings: &HeightmapSettings,
    ) -> Result<Self, TerrainError> {
        settings.range.map(HeightRange::check).transpose()?;
        settings.extent.iter().flatten().try_for_each(|&side| within("extent", side, 1.0..=1e8))?;
        let (raster, placement) = open()?;
        let pyramid = Pyramid::new(raster)?.ok_or_else(|| {
            // Metres that are scaled by a range can all pass the greatest height.
            let advice = settings.range.map_or("", |_| ". If its samples are metres, leave out `range`");
            TerrainError::setting("the map", "all no-data", format_args!("partly heights{advice}"))
        })?;
        let found = pyramid.range_within(DVec2::ZERO, DVec2::splat(u32::MAX.into()));
        let found = HeightRange { min: found.min.max(-MAX_HEIGHT), max: found.max.min(MAX_HEIGHT) };
        settings.range.map(|range| check_scale(range, found)).transpose()?;
        let range = settings.range.map_or(found, |range| range.union(found));
        let last = DVec2::from(pyramid.size.map(|side| side as f64)) - 1.0;
        let sides = last * DVec2::new(placement.and_then(|it| it.cell_aspect(last)).unwrap_or(1.0), 1.0);
        let (extent, proportions) = (settings.extent.map(DVec2::from), sides / sides.max_element());
        Ok(Self {
            pyramid,
            range,
            extent,
            proportions,
            is_regional: placement.is_some_and(|it| !it.is_whole_globe(last)),
        })
    }

    /// The last column and row.
    fn last(&self) -> DVec2 {
        DVec2::from(self.pyramid.size.map(|side| side as f64)) - 1.0
    }

    /// Columns and rows for each metre. On a planet, that is at the equator.
    fn density(&self, shape: Shape) -> DVec2 {
        match shape {
            Shape::Flat { size } => self.last() / self.extent.unwrap_or(self.proportions * size),
            Shape::Planet { radius } => (self.last() + DVec2::X) / DVec2::new(TAU, PI) / radius,
        }
    }

    /// The column and row of a point. On flat terrain it may be beyond the map.
    #[inline]
    fn locate(&self, shape: Shape, density: DVec2, point: DVec3) -> DVec2 {
        match shape {
            Shape::Flat { .. } => DVec2::new(point.x, -point.z) * density + self.last() / 2.0,
            Shape::Planet { radius } => {
                let angles = [libm::atan2(point.x, point.y) + PI, libm::atan2(point.truncate().length(), point.z)];
                DVec2::from(angles) * (density * radius)
            }
        }
    }

    /// The blend of the four texels around a place. Beyond the map, its edge goes on.
    #[inline]
    fn blend(&self, sampler: &mut Sampler, shape: Shape, place: DVec2) -> f64 {
        let (last, row) = (self.last(), place.y.clamp(0.0, self.last().y));
        let column = match shape {
            Shape::Flat { .. } => place.x.clamp(0.0, last.x),
            Shape::Planet { .. } => place.x.rem_euclid(last.x + 1.0),
        };
        if column > last.x {
            let [west, east] = [last.x, 0.0].map(|column| sampler.height(DVec2::new(column, row)));
            return west + (east - west) * (column - last.x);
        }
        sampler.height(DVec2::new(column, row))
    }
}

/// Refuses floats that lie far outside 0 to 1, since they are metres already. Integers cannot leave their range.
fn check_scale(range: HeightRange, found: HeightRange) -> Result<(), TerrainError> {
    let span = range.max - range.min;
    // A range such as 0 to 0.3048 converts a unit, and makes nothing higher.
    if span > 1.0 && (found.min < range.min - 2.0 * span || found.max > range.max + 2.0 * span) {
        return Err(TerrainError::setting(
            "range",
            "given",
            "left out, because the samples are metres and not from 0 to 1",
        ));
    }
    Ok(())
}

fn ranged(format: HeightmapFormat, range: HeightRange) -> HeightmapSettings {
    HeightmapSettings { range: Some(range), ..HeightmapSettings::new(format) }
}

/// How fast the column and the row change for a metre along each axis.
fn rates(shape: Shape, density: DVec2, point: DVec3) -> [DVec3; 2] {
    let Shape::Planet { radius } = shape else { return [DVec3::X * density.x, DVec3::NEG_Z * density.y] };
    let east = DVec3::new(point.y, -point.x, 0.0).normalize_or(DVec3::X);
    // Columns crowd without limit at a pole, so inside the first row they are taken to be as at that row.
    let off_axis = point.truncate().length().max(density.y.recip());
    [east * (density.x * radius / off_axis), east.cross(point / radius) * -density.y]
}

impl HeightSource for Heightmap {
    fn range(&self) -> HeightRange {
        self.range
    }

    fn heights(&self, points: &Points, heights: &mut [f32]) {
        let (shape, density, mut sampler) = (points.shape, self.density(points.shape), self.pyramid.sampler(0));
        for (point, height) in points.iter().zip(heights) {
            *height = self.blend(&mut sampler, shape, self.locate(shape, density, point)) as f32;
        }
    }

    fn heights_and_slopes(&self, points: &Points, heights: &mut [f32], slopes: [&mut [f32]; 3]) {
        self.filtered(points, 0.0, heights, slopes);
    }

    /// A slope is the rise across one texel's width. Unlike the blend's own slope, that has no step between cells.
    fn filtered(&self, points: &Points, spacing: f64, heights: &mut [f32], [x, y, z]: [&mut [f32]; 3]) {
        let (shape, density, last) = (points.shape, self.density(points.shape), self.last());
        let level =
            ((spacing * density.max_element() * SQRT_2) as u64).checked_ilog2().unwrap_or(0).min(self.pyramid.top());
        let (mut sampler, half) = (self.pyramid.sampler(level), f64::from(1u32 << level) / 2.0);
        for (n, point) in points.iter().enumerate() {
            let (place, rates) = (self.locate(shape, density, point), rates(shape, density, point));
            let mut blend = |place| self.blend(&mut sampler, shape, place);
            let rises = [0, 1].map(|axis| {
                let (mut before, mut after) = (place, place);
                (before[axis], after[axis]) = (place[axis] - half, place[axis] + half);
                if (axis == 1 || matches!(shape, Shape::Flat { .. }))
                    && (-1e-6..=last[axis] + 1e-6).contains(&place[axis])
                {
                    (before[axis], after[axis]) = (before[axis].max(0.0), after[axis].min(last[axis]));
                }
                rates[axis] * ((blend(after) - blend(before)) / (after[axis] - before[axis]))
            });
            heights[n] = blend(place) as f32;
            [x[n], y[n], z[n]] = (rises[0] + rises[1]).as_vec3().to_array();
        }
    }

    /// Mips may differ from each other by any amount.
    fn deepest_dip(&self, _: Shape, _: f64) -> f32 {
        self.range.max - self.range.min
    }

    fn ranges(&self, points: &Points, radius: f64, lows: &mut [f32], highs: &mut [f32]) {
        let (shape, density) = (points.shape, self.density(points.shape));
        for (n, point) in points.iter().enumerate() {
            // Mips are square in samples, so the reach is too.
            let (place, mut reach) = (self.locate(shape, density, point), DVec2::splat(radius * density.max_element()));
            if let Shape::Planet { radius: planet } = shape {
                // An arc is at most this much longer than its chord.
                reach *= PI / 2.0;
                reach.x *= planet / (point.truncate().length() - radius).max(1e-9);
                if place.x - reach.x < 0.0 || place.x + reach.x > self.last().x {
                    reach.x = 2.0 * self.last().x + 2.0;
                }
            }
            let range = self.pyramid.range_within(place - reach, place + reach);
            (lows[n], highs[n]) = (range.min, range.max);
        }
    }

    fn last_error(&self) -> Option<String> {
        self.pyramid.last_error().map(|error| error.to_string())
    }
}

impl fmt::Debug for Heightmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heightmap").field("size", &self.size()).field("range", &self.range).finish_non_exhaustive()
    }
}
