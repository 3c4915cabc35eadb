//! The Draco and meshopt decoders, which the `decoders` feature adds.

mod draco;
mod meshopt;

pub(super) use draco::DracoMesh;
pub(super) use meshopt::decode_meshopt;
