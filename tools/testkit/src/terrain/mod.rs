//! Helpers for testing terrain.

pub mod map_trial;
pub mod picture;
pub mod rig;
pub mod trial;
