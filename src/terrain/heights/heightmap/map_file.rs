//! A heightmap's file on disk, and the limits on what it may claim.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::SampleType;
use super::raster::check_size;
use crate::terrain::TerrainError;

/// The memory that one map's files may take, if they must be decoded whole.
pub(super) const MAX_DECODED_BYTES: u64 = 1536 << 20;

/// A file as it was when its map was opened.
///
/// It is opened again for each read, so a map may have more tiles than a process may have open files, and a tool may
/// replace it on any system. It is never memory-mapped, because a mapped file that shrinks kills the process.
pub(super) struct MapFile {
    path: PathBuf,
    /// Stays right if the working directory changes.
    absolute: PathBuf,
    pub bytes: u64,
    modified: Option<SystemTime>,
}

impl MapFile {
    pub fn new(path: &Path) -> Result<Self, TerrainError> {
        let found = || io::Result::Ok((crate::terrain::file::open(path)?.metadata()?, std::path::absolute(path)?));
        let (metadata, absolute) = found().map_err(|error| TerrainError::file(path, error))?;
        Ok(Self { path: path.to_owned(), absolute, bytes: metadata.len(), modified: metadata.modified().ok() })
    }

    pub fn open(&self) -> Result<File, TerrainError> {
        let file = crate::terrain::file::open(&self.absolute).map_err(|error| self.error(error))?;
        let metadata = file.metadata().map_err(|error| self.error(error))?;
        if (metadata.len(), metadata.modified().ok()) == (self.bytes, self.modified) {
            return Ok(file);
        }
        Err(self.error("it has changed since the terrain was loaded: load the terrain again"))
    }

    /// Whether there is a file with this one's whole name and a further extension.
    pub fn has_sidecar(&self, extension: &str) -> bool {
        self.absolute.with_added_extension(extension).is_file()
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> TerrainError {
        TerrainError::file(&self.path, cause)
    }

    /// Checks the size that a header gives. No compression packs samples more densely than this allows.
    pub fn check_size(&self, size: (u32, u32)) -> Result<[usize; 2], TerrainError> {
        let [columns, rows] = check_size([size.0.into(), size.1.into()]).map_err(|error| self.error(error))?;
        if columns as u64 * rows as u64 > self.bytes.saturating_mul(1 << 14) + (1 << 22) {
            return Err(self.error(format_args!("its {} bytes cannot hold {columns} by {rows} samples", self.bytes)));
        }
        Ok([columns, rows])
    }

    /// Takes memory for a file that must be decoded whole out of the map's budget.
    pub fn allocate(&self, bytes: u64, budget: &mut u64) -> Result<Vec<u8>, TerrainError> {
        *budget = budget.checked_sub(bytes).ok_or_else(|| {
            let limit = MAX_DECODED_BYTES >> 20;
            self.error(format_args!("the map decodes to over {limit} MiB: save it as RAW, or as a tiled TIFF"))
        })?;
        Ok(vec![0; bytes as usize])
    }

    pub fn missing_range(&self, sample: SampleType) -> TerrainError {
        let rule = format_args!("given as the heights of the least and greatest {} values", sample.name());
        self.error(TerrainError::setting("range", "missing", rule))
    }
}
