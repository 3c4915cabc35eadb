//! Opens a heightmap's files, and joins tiles into one raster.

use std::path::{Path, PathBuf};

use glam::DVec2;

use super::map_file::{MAX_DECODED_BYTES, MapFile};
use super::placement::{Placement, join_across_date_line};
use super::raster::{Flipped, Raster, Visitor, Window, check_size, part_in};
use super::raw::RawFile;
use super::{FirstRow, HeightmapFormat, HeightmapSettings, Tiles, png, tiff};
use crate::terrain::TerrainError;
use crate::terrain::error::within;

const MAX_TILES: usize = 16_384;
/// Tiles that cover less of their rectangle than this are taken to include a wrong one.
const LEAST_COVER: f64 = 0.1;

/// A map whose north is its first row, and its place if its files give one.
pub(super) type Opened = (Box<dyn Raster>, Option<Placement>);

struct Tile {
    path: PathBuf,
    /// North is its first row.
    raster: Box<dyn Raster>,
    placement: Option<Placement>,
    /// The mosaic's column and row of the tile's first sample.
    corner: [usize; 2],
}

struct Mosaic {
    tiles: Vec<Tile>,
    size: [usize; 2],
}

pub(super) fn open_file(path: &Path, settings: &HeightmapSettings) -> Result<Opened, TerrainError> {
    Tile::open(path, settings, &mut { MAX_DECODED_BYTES }).map(|tile| (tile.raster, tile.placement))
}

pub(super) fn open_tiles(files: &Tiles, settings: &HeightmapSettings) -> Result<Opened, TerrainError> {
    let (mut files, mut budget) = (files.clone(), MAX_DECODED_BYTES);
    let paths = files.paths_mut();
    within("the number of tiles", paths.len(), 1..=MAX_TILES)?;
    let mut tiles = paths.iter().map(|path| Tile::open(path, settings, &mut budget)).collect::<Result<Vec<_>, _>>()?;
    match &files {
        Tiles::Placed(_) => place_by_coordinates(&mut tiles)?,
        Tiles::Rows(rows) if rows.iter().all(|row| row.len() == rows[0].len()) => {
            place_in_rows(&mut tiles, rows[0].len())?
        }
        Tiles::Rows(_) => return Err(TerrainError::setting("tiles", "ragged", "rows of one length")),
    }
    let end = |axis: usize| tiles.iter().map(|tile| tile.corner[axis] as u64 + tile.raster.size()[axis] as u64).max();
    let size = [0, 1].map(|axis| end(axis).unwrap_or(0));
    check_cover(&tiles, size)?;
    let first = &tiles[0];
    let placement = first.placement.map(|it| Placement { corner: it.corner - it.step * first.place(), ..it });
    Ok((Box::new(Mosaic { tiles, size: check_size(size)? }), placement))
}

fn check_cover(tiles: &[Tile], [columns, rows]: [u64; 2]) -> Result<(), TerrainError> {
    let covered: f64 =
        tiles.iter().map(|tile| tile.raster.size().map(|side| side as f64).iter().product::<f64>()).sum();
    let middle = tiles.iter().map(Tile::place).sum::<DVec2>() / tiles.len() as f64;
    match tiles.iter().max_by(|a, b| a.place().distance(middle).total_cmp(&b.place().distance(middle))) {
        Some(farthest) if covered < LEAST_COVER * columns as f64 * rows as f64 => Err(TerrainError::file(
            &farthest.path,
            "it is so far from the other tiles that they cover under a tenth of the map: leave it out, or add those between",
        )),
        _ => Ok(()),
    }
}

impl Tile {
    fn open(path: &Path, settings: &HeightmapSettings, budget: &mut u64) -> Result<Self, TerrainError> {
        let file = MapFile::new(path)?;
        let (mut raster, mut placement): (Box<dyn Raster>, _) = match settings.format {
            HeightmapFormat::Raw => (Box::new(RawFile::open(file, settings)?), None),
            HeightmapFormat::Png => (Box::new(png::open(&file, settings, budget)?), None),
            HeightmapFormat::Tiff => tiff::open(file, settings, budget)?,
            HeightmapFormat::Hgt => {
                let raw = RawFile::open_hgt(file, settings)?;
                let step = DVec2::new(1.0, -1.0) / (DVec2::from(raw.size().map(|side| side as f64)) - 1.0);
                let placement = |corner: DVec2| Placement { corner: corner + DVec2::Y, step, is_degrees: true };
                (Box::new(raw), south_west_degrees(path).map(placement))
            }
        };
        if let Some(Placement { corner, step, .. }) = placement.as_mut().filter(|placement| placement.step.y > 0.0) {
            (corner.y, step.y) = (corner.y + step.y * raster.size()[1] as f64, -step.y);
            raster = Box::new(Flipped(raster));
        }
        if settings.first_row == FirstRow::South {
            raster = Box::new(Flipped(raster));
        }
        Ok(Self { path: path.to_owned(), raster, placement, corner: [0; 2] })
    }

    fn place(&self) -> DVec2 {
        self.corner.map(|at| at as f64).into()
    }

    /// The first or the last of its columns (axis 0) or of its rows (axis 1).
    fn edge(&self, axis: usize, is_last: bool) -> Result<Vec<f32>, TerrainError> {
        let mut window = super::raster::whole(self.raster.size());
        window[axis] = if is_last { window[axis].end - 1..window[axis].end } else { 0..1 };
        Ok(self.raster.read(&window)?.heights)
    }
}

/// The longitude and latitude in a name such as `N36W085.hgt`.
fn south_west_degrees(path: &Path) -> Option<DVec2> {
    let name = path.file_name()?.to_str()?.to_ascii_uppercase();
    let degrees = |text: &str, signs: [char; 2]| {
        let sign = if text.starts_with(signs[0]) { 1.0 } else { text.starts_with(signs[1]).then_some(-1.0)? };
        Some(sign * f64::from(text[1..].parse::<u8>().ok()?))
    };
    Some(DVec2::new(degrees(name.get(3..7)?, ['E', 'W'])?, degrees(name.get(..3)?, ['N', 'S'])?))
}

fn place_by_coordinates(tiles: &mut [Tile]) -> Result<(), TerrainError> {
    let unplaced = "it has no GeoTIFF coordinates, nor a name such as N36W085.hgt: give `tiles` as a list of rows";
    let placement = |tile: &Tile| tile.placement.ok_or_else(|| TerrainError::file(&tile.path, unplaced));
    let mut placements = tiles.iter().map(placement).collect::<Result<Vec<_>, _>>()?;
    join_across_date_line(&mut placements);
    let (first, mut places) = (placements[0], Vec::new());
    for (tile, Placement { corner, step, .. }) in tiles.iter().zip(placements) {
        let place = ((corner - first.corner) / first.step).round();
        if !(step / first.step).abs_diff_eq(DVec2::ONE, 1e-5) || !place.abs_diff_eq(DVec2::ZERO, 1e9) {
            let cause = format_args!("its samples are not on the same grid as those of {}", tiles[0].path.display());
            return Err(TerrainError::file(&tile.path, cause));
        }
        places.push(place);
    }
    let least = places.iter().copied().fold(DVec2::ZERO, DVec2::min);
    tiles
        .iter_mut()
        .zip(places)
        .for_each(|(tile, place)| tile.corner = (place - least).to_array().map(|it| it as usize));
    Ok(())
}

/// Some tools repeat a tile's edge in its neighbour, and others do not. The samples tell which, unless every
/// seam is level. Then the size does, since tiles that repeat their edges have odd sides, such as 513 or 1,201.
fn place_in_rows(tiles: &mut [Tile], columns: usize) -> Result<(), TerrainError> {
    for (axis, stride) in [(0, 1), (1, columns)] {
        let later: Vec<_> = (stride..tiles.len()).filter(|index| axis == 1 || index % columns > 0).collect();
        let (mut is_repeated, mut is_level) = (true, true);
        for &index in &later {
            let (before, tile) = (&tiles[index - stride], &tiles[index]);
            let [wanted, found] = [before, tile].map(|tile| tile.raster.size()[1 - axis]);
            if wanted != found {
                let (lines, other) = (["rows", "columns"][axis], before.path.display());
                return Err(TerrainError::file(
                    &tile.path,
                    format_args!("it has {found} {lines}, and {other} beside it has {wanted}"),
                ));
            }
            if is_repeated {
                let pairs = before.edge(axis, true)?.into_iter().zip(tile.edge(axis, false)?);
                let pairs: Vec<_> = pairs.filter(|(a, b)| !a.is_nan() && !b.is_nan()).collect();
                is_repeated = pairs.iter().all(|(a, b)| a == b);
                is_level &= pairs.iter().all(|pair| *pair == pairs[0]);
            }
        }
        is_repeated &= !is_level || tiles[0].raster.size()[axis] % 2 == 1;
        for index in later {
            let before = &tiles[index - stride];
            tiles[index].corner[axis] = before.corner[axis] + before.raster.size()[axis] - usize::from(is_repeated);
        }
    }
    Ok(())
}

impl Raster for Mosaic {
    fn size(&self) -> [usize; 2] {
        self.size
    }

    fn visit(&self, window: &Window, visitor: Visitor) -> Result<(), TerrainError> {
        for Tile { raster, corner, .. } in &self.tiles {
            let Some(part) = part_in(window, *corner, raster.size()) else { continue };
            raster
                .visit(&part, &mut |[column, row], heights| visitor([corner[0] + column, corner[1] + row], heights))?;
        }
        Ok(())
    }
}
