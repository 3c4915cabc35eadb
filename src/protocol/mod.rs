//! What travels between a scene and its host: entity ids, CRDT messages (ADR-117) and components.

mod component;
pub mod components;
mod entity;
mod entity_map;
mod entity_set;
mod message;
mod pool;
mod primitive;
mod sparse_map;
mod transform;

pub use component::ComponentId;
pub(crate) use component::pb;
pub use entity::Entity;
pub(crate) use entity_map::{EntityMap, FIRST_PAGE, PAGE, Pages, locate, number_at};
pub(crate) use entity_set::EntitySet;
pub use message::{CrdtError, CrdtErrorKind, Message, Messages};
pub(crate) use message::{Puts, TransformPut};
pub(crate) use pool::{Keyed, Pool};
pub use primitive::Primitive;
pub(crate) use sparse_map::SparseMap;
pub(crate) use transform::unit;
pub use transform::{Pose, Transform};
