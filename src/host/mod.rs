//! A world with its scenes' code and its clock.
//!
//! [`Host`] loads scenes, runs their code and steps the world, either live or in lockstep.

mod load;
mod runner;
mod session;

pub use self::load::Loaded;
pub use self::runner::{Host, HostSettings};
pub use self::session::{SceneSession, SessionSettings};
#[cfg(feature = "script")]
pub use crate::script::{Notice, ScriptError, ScriptHost, ScriptSettings, ScriptStats, Stop};
