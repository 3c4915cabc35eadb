//! Runs scenes' own code (ADR-133), each in a QuickJS runtime of its own, on a fixed pool of threads.
//!
//! A scene's code meets the world only through CRDT bytes. Nothing else in the crate imports this module.

mod courier;
mod error;
mod host;
mod limits;
mod natives;
mod pool;
mod raw;
mod settings;
mod sources;
mod vm;

pub use error::{Notice, ScriptError, Stop};
pub use host::{ScriptHost, ScriptStats};
pub use settings::ScriptSettings;
