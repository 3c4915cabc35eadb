//! The C interface of Metes. `docs/c.md` is its manual, and `capi/bindings` writes its header and its C# bindings.
//!
//! # Safety
//!
//! Every exported function has the same contract. Each pointer is null, or is valid during the call for the count that
//! comes with it. Each string ends in a NUL. Nothing that Metes writes to overlaps another argument. An output
//! may be uninitialised, so it is never read.

#![expect(
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "each function only passes the one contract above on to `pointers`"
)]

mod arrays;
mod changes;
mod entities;
mod error;
mod files;
mod frame;
mod handles;
mod input;
mod land;
mod math;
mod meshes;
mod players;
mod pointers;
mod queries;
mod scenes;
mod state;
mod terrain;
mod world;

pub use self::{
    arrays::*, changes::*, entities::*, error::*, files::*, frame::*, handles::*, input::*, land::*, math::*,
    meshes::*, players::*, queries::*, scenes::*, terrain::*, world::*,
};
