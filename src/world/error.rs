use std::io;
use std::path::PathBuf;

use super::SceneId;
use crate::assets::FileError;
use crate::bounds::{LandError, Parcel};
use crate::players::PlayerError;
use crate::protocol::CrdtError;
use crate::scene::ManifestError;
use crate::terrain::TerrainError;

/// Why a [`World`](crate::World) refused a scene, an id or a camera. The world is unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The scene has been removed, or its id is from another world.
    #[error("scene {0} is not loaded in this world")]
    UnknownScene(SceneId),
    /// Two scenes claim one parcel.
    #[error("parcel {parcel} already belongs to scene {owner}")]
    ParcelTaken {
        /// The first such parcel.
        parcel: Parcel,
        /// The scene that has it.
        owner: SceneId,
    },
    /// The parcels and settings make no land.
    #[error(transparent)]
    Land(#[from] LandError),
    /// The scene's folder could not be opened.
    #[error("{}: {cause}", path.display())]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// `scene.json` was refused.
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    /// `main.crdt` could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// `main.crdt` was refused.
    #[error("main.crdt: {0}")]
    SavedState(#[from] CrdtError),
    /// The scene's code cannot start, since `main.crdt` already has the entities that it would make.
    #[error(
        "its main.crdt was saved from a run of its code, which would now make every entity twice: build the scene again"
    )]
    AlreadyRun,
    /// The camera is not finite, or has an impossible lens.
    #[error(transparent)]
    Terrain(#[from] TerrainError),
    /// The camera is further out than a player may be.
    #[error(transparent)]
    Player(#[from] PlayerError),
}
