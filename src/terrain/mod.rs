//! Quadtree terrain, flat or planetary. It needs no GPU: each update yields plain lists of what to upload and draw.
//!
//! An update never builds a mesh. It accepts the meshes that background jobs have finished, selects the level of
//! detail, advances the fades, culls, and reprioritises the waiting jobs. Start at [`Terrains`].

mod adjust;
mod border_normals;
mod change;
mod collision;
mod collision_changes;
mod cull;
mod draw;
mod edits;
mod error;
mod face;
mod file;
mod grid;
mod heights;
mod instance;
mod job;
mod level_ground;
mod mesh;
mod mesh_error;
mod mesher;
mod nearby;
mod placement;
mod queries;
mod ray;
mod raycast;
mod set;
mod settings;
mod shape;
mod skirts;
mod surface;
mod tree;
mod view;

pub use collision::Body;
pub use collision_changes::CollisionChange;
pub use draw::{Fade, MeshChange, MeshId, NodeDraw, TerrainStats};
pub use edits::{Edit, EditKind, Edits};
pub use error::{TerrainError, TerrainFault};
pub use grid::Grid;
pub use heights::{
    ByteOrder, FirstRow, HeightLayer, HeightRange, HeightSource, Heightmap, HeightmapFormat, HeightmapSettings, Mixed,
    Noise, NoiseKind, NoiseSettings, Points, SampleType, Tiles,
};
pub use instance::{Terrain, TerrainId};
pub use mesh::{TerrainMesh, TerrainVertex};
pub use placement::GroundError;
pub use ray::{CollisionMesh, RayHit};
pub use set::Terrains;
pub use settings::TerrainSettings;
pub use shape::{NodeKey, Shape};
pub use surface::Ground;
pub use view::View;
