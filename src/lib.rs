//! A data-oriented engine core for worlds made of parcels, such as Decentraland.
//!
//! A [`World`] holds scenes. Give each its CRDT bytes or set its entities directly, call [`World::step`], and read
//! the [`Event`]s and each entity's [`EffectiveState`].
//!
//! ```
//! use std::time::Duration;
//! use metes::glam::Vec3;
//! use metes::{Change, Entity, Manifest, MemoryFiles, Parcel, Primitive, Transform, World};
//!
//! let mut world = World::default();
//! let base = Parcel::new(10, -4);
//! let id = world.add_scene(&Manifest::new([base], base), MemoryFiles::default())?;
//!
//! let cube = Entity::new(512, 0);
//! let scene = world.scene_mut(id)?;
//! scene.set_mesh(cube, Primitive::Box)?;
//! scene.set_transform(cube, &Transform::at(Vec3::new(16.0, 1.0, 8.0)))?;
//!
//! world.step(Duration::from_millis(33));
//! assert!(world.events().map(|event| (event.entity, event.change)).eq([(cube, Change::Left)]));
//! assert!(world.scene(id)?.entity(cube).is_some_and(|cube| !cube.state().drawn));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The kernels also work without a world: see [`Land::test_all`] and [`Boxes::transform`].

pub mod animation;
pub mod assets;
pub mod bounds;
mod bvh;
pub mod check;
pub mod crdt;
pub mod host;
pub mod input;
pub mod jobs;
mod json;
pub mod math;
pub mod players;
mod profile;
mod protocol;
#[cfg(feature = "render")]
pub mod render;
pub mod scene;
#[cfg(feature = "script")]
mod script;
pub mod simd;
pub mod spatial;
#[cfg(feature = "stress")]
pub mod stress;
pub mod terrain;
pub mod text;
mod transforms;
pub mod world;

pub use assets::{FileError, FileErrorKind, Files, Folder, MemoryFiles, ModelError, ModelErrorKind, ScenePath};
pub use bounds::{Land, LandError, Overhang, Parcel, Reason, Side, Trespass, Verdicts};
#[cfg(feature = "script")]
pub use host::{Notice, ScriptError, ScriptHost, ScriptSettings, ScriptStats, Stop};
pub use jobs::Jobs;
pub use math::{Aabb, Boxes, Camera, Frustum, Spheres};
pub use players::{
    Avatar, Emote, Equipment, Player, PlayerError, PlayerFeed, PlayerId, PlayerUpdate, Players, Profile,
};
pub use protocol::components;
pub use protocol::{ComponentId, CrdtError, CrdtErrorKind, Entity, Message, Messages, Pose, Primitive, Transform};
pub use scene::{
    Change, EditError, Effect, EffectiveState, EntityRef, Manifest, ManifestError, Part, PartSource, Scene, Usage,
    Verdict,
};
pub use simd::Simd;
pub use terrain::{
    Body, CollisionMesh, Fade, Grid, Ground, HeightLayer, HeightRange, HeightSource, Heightmap, MeshChange, MeshId,
    Mixed, NodeDraw, NodeKey, Noise, NoiseKind, NoiseSettings, Points, RayHit, Shape, Terrain, TerrainError,
    TerrainFault, TerrainId, TerrainMesh, TerrainSettings, TerrainStats, TerrainVertex, Terrains, View,
};
pub use world::{Event, Policy, SceneId, Settings, StageTimes, World, WorldError};
pub use {glam, rayon};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
