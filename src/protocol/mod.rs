//! What travels between a scene and its host: entity ids, CRDT messages (ADR-117) and components.

mod component;
mod entity;
mod message;
mod primitive;
mod transform;

pub use component::ComponentId;
pub(crate) use component::{decode_name, pb};
pub use entity::Entity;
pub(crate) use message::TransformPut;
pub use message::{CrdtError, CrdtErrorKind, Message, Messages};
pub use primitive::Primitive;
pub(crate) use transform::unit;
pub use transform::{Pose, Transform};
