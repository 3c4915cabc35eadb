//! Helpers for testing terrain.

pub mod picture;
pub mod rig;
pub mod trial;
