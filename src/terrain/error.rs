use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::{NodeKey, TerrainId};

/// Why a terrain, a heightmap, an edit, a camera or a body was refused. Nothing was changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TerrainError {
    /// A value is impossible.
    #[error("{name} is {value}, and must be {rule}")]
    Setting {
        /// The field or key.
        name: &'static str,
        /// The value that was given.
        value: String,
        /// The values that are allowed.
        rule: String,
    },
    /// A terrain's file or a heightmap could not be used.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Saved edits could not be read.
    #[error("the edits {0}")]
    Edits(&'static str),
    /// The terrain has been removed.
    #[error("terrain {0} is not loaded")]
    UnknownTerrain(TerrainId),
    /// The bodies' collision meshes would take more than half of the memory budget.
    #[error("the bodies need over {limit} collision meshes: lower collision_level, or raise memory_mib")]
    TooManyCollisionMeshes {
        /// The number of meshes that fit.
        limit: usize,
    },
}

impl TerrainError {
    pub(super) fn setting(name: &'static str, value: impl Display, rule: impl Display) -> Self {
        Self::Setting { name, value: value.to_string(), rule: rule.to_string() }
    }

    pub(super) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string().trim_end().to_owned() }
    }

    /// Names a file, unless the error names one already.
    pub(super) fn in_file(self, path: &Path) -> Self {
        if matches!(self, Self::File { .. }) { self } else { Self::file(path, self) }
    }
}

/// Returns an error unless `value` is in `range`. NaN is always an error.
pub(super) fn within<T: PartialOrd + Display>(
    name: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), TerrainError> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(TerrainError::setting(name, value, format_args!("from {} to {}", range.start(), range.end())))
}

/// A node whose height source panicked or gave a number that is not finite. The missing heights are estimated from
/// the ground around them, or from the parent node.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("terrain {terrain}, node {node}: {cause}")]
#[non_exhaustive]
pub struct TerrainFault {
    /// The node's terrain.
    pub terrain: TerrainId,
    /// The node.
    pub node: NodeKey,
    /// How the source failed.
    pub cause: String,
}
