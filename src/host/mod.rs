//! A world with its scenes' code and its clock.
//!
//! [`Host`] loads scenes, runs their code and steps the world, either live or in lockstep. An embedder with a JavaScript
//! engine of their own uses a [`SceneSession`] for each scene instead.

#[cfg(feature = "script")]
mod actions;
#[cfg(feature = "script")]
mod bundle;
mod load;
mod restart;
mod runner;
#[cfg(feature = "script")]
mod script_run;
#[cfg(feature = "script")]
mod scripts;
#[cfg(feature = "script")]
mod services;
mod session;

pub use self::load::{Loaded, PreparedScene};
pub use self::runner::{Host, HostSettings};
pub use self::session::{SceneSession, SessionSettings};
#[cfg(feature = "script")]
pub use {
    self::script_run::ScriptStats,
    self::scripts::ScriptHost,
    crate::script::{Call, CallHandler, Notice, Payload, ScriptError, ScriptSettings, Stop},
    serde_json,
};
