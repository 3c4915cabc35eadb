//! The saved form of edits. Every number is little-endian.
//!
//! ```text
//! header    "METESED1" | 0 if flat, 1 if a planet: u8 | the tiles' level: u8 | size or radius: f64 | tiles: u32
//! a tile    face: u8 | x: u32 | y: u32 | 17 by 17 offsets in metres, row by row: f32
//! ```

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use super::{Edits, Tile, brush};
use crate::terrain::settings::MAX_LEVEL;
use crate::terrain::{NodeKey, Shape, TerrainError, file};

const MAGIC: [u8; 8] = *b"METESED1";
const TILE_BYTES: usize = 9 + size_of::<Tile>();

impl Edits {
    /// The edits, as [`from_bytes`](Self::from_bytes) and [`load`](Self::load) read them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut bytes, mut tiles) = (MAGIC.to_vec(), Vec::new());
        for (root, face) in self.roots.iter().zip(0..) {
            root.iter().for_each(|root| root.list_tiles(NodeKey { face, ..NodeKey::default() }, &mut tiles));
        }
        let (shape, level) = self.layout.unwrap_or((Shape::Flat { size: 1.0 }, 0));
        let (Shape::Flat { size } | Shape::Planet { radius: size }) = shape;
        bytes.extend([matches!(shape, Shape::Planet { .. }).into(), level]);
        bytes.extend(size.to_le_bytes());
        bytes.extend((tiles.len() as u32).to_le_bytes());
        for (key, tile) in tiles {
            bytes.push(key.face);
            bytes.extend([key.x, key.y].into_iter().chain(tile.map(f32::to_bits)).flat_map(u32::to_le_bytes));
        }
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TerrainError> {
        let bytes = bytes.strip_prefix(&MAGIC).ok_or(TerrainError::Edits("do not start as saved edits do"))?;
        Self::parse(bytes).ok_or(TerrainError::Edits("are cut short or damaged"))
    }

    /// Writes a file. An earlier file of that name is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), TerrainError> {
        let (path, partial) = (path.as_ref(), path.as_ref().with_added_extension("partial"));
        let written =
            File::create(&partial).and_then(|mut file| file.write_all(&self.to_bytes()).and_then(|()| file.sync_all()));
        written.and_then(|()| fs::rename(&partial, path)).map_err(|error| {
            _ = fs::remove_file(&partial);
            TerrainError::file(path, error)
        })
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, TerrainError> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = file::open(path).and_then(|file| {
            (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
            if bytes == MAGIC { (&file).read_to_end(&mut bytes) } else { Ok(0) }
        });
        read.map_err(|error| TerrainError::file(path, error))?;
        Self::from_bytes(&bytes).map_err(|error| error.in_file(path))
    }

    fn parse(mut bytes: &[u8]) -> Option<Self> {
        let ([kind, level], size) = (take(&mut bytes)?, f64::from_le_bytes(take(&mut bytes)?));
        let shape = *[Shape::Flat { size }, Shape::Planet { radius: size }].get(usize::from(kind))?;
        let (count, mut edits) = (u32::from_le_bytes(take(&mut bytes)?), Self::default());
        if level > MAX_LEVEL + 2
            || !(1.0..=1e8).contains(&size)
            || bytes.len() as u64 != u64::from(count) * TILE_BYTES as u64
        {
            return None;
        }
        for _ in 0..count {
            let ([face], x, y) = (take(&mut bytes)?, take(&mut bytes)?, take(&mut bytes)?);
            let key = NodeKey { face, level, x: u32::from_le_bytes(x), y: u32::from_le_bytes(y) };
            let tile: Tile = std::array::from_fn(|_| take(&mut bytes).map_or(f32::NAN, f32::from_le_bytes));
            if !shape.has_node(key) || !tile.iter().all(|offset| offset.abs() <= brush::limit(shape)) {
                return None;
            }
            edits.layout = Some((shape, level));
            edits.insert(key, Box::new(tile));
        }
        Some(edits)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
