//! Quadtree terrain, flat or planetary. It needs no GPU: each update yields plain lists of what to upload and draw.
//!
//! An update never makes a mesh. It takes in those that background jobs have finished, chooses the nodes that the
//! camera wants (`tree::select`), moves the fades on (`tree::fade`), culls (`cull`), and re-ranks the waiting jobs.

mod collision;
mod cull;
mod draw;
mod error;
mod file;
mod grid;
mod heights;
mod instance;
mod job;
mod level_ground;
mod mesh;
mod mesher;
mod ray;
mod set;
mod settings;
mod shape;
mod skirts;
mod surface;
mod tree;
mod view;

pub use collision::Body;
pub use draw::{Fade, MeshChange, MeshId, NodeDraw, TerrainStats};
pub use error::{TerrainError, TerrainFault};
pub use grid::Grid;
pub use heights::{HeightLayer, HeightRange, HeightSource, Heightmap, Mixed, Noise, NoiseKind, NoiseSettings, Points};
pub use instance::{Terrain, TerrainId};
pub use mesh::{TerrainMesh, TerrainVertex};
pub use ray::{CollisionMesh, RayHit};
pub use set::Terrains;
pub use settings::TerrainSettings;
pub use shape::{NodeKey, Shape};
pub use surface::Ground;
pub use view::View;
