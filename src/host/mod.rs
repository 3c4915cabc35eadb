//! A world with its scenes' code and its clock.
//!
//! [`Host`] loads scenes, runs their code and steps the world, either live or in lockstep. An embedder with a JavaScript
//! engine of their own uses a [`SceneSession`] for each scene instead.

#[cfg(feature = "script")]
mod actions;
#[cfg(feature = "script")]
mod bundle;
#[cfg(feature = "script")]
mod comms;
#[cfg(feature = "script")]
mod controller;
#[cfg(feature = "script")]
mod http;
mod load;
#[cfg(feature = "script")]
mod players;
mod restart;
mod runner;
#[cfg(feature = "script")]
mod script_run;
#[cfg(feature = "script")]
mod scripts;
#[cfg(feature = "script")]
mod services;
mod session;
#[cfg(feature = "script")]
mod storage;

pub use self::load::{Loaded, PreparedScene};
pub use self::runner::{Host, HostSettings};
pub use self::session::{SceneSession, SessionSettings};
#[cfg(feature = "script")]
pub use {
    self::comms::{Packet, Room, RoomError, RoomMember, SERVER_ADDRESS, Transport},
    self::http::{HttpRequest, HttpResponse},
    self::script_run::ScriptStats,
    self::scripts::ScriptHost,
    self::storage::Storage,
    crate::script::{Call, CallHandler, Notice, Payload, ScriptError, ScriptSettings, Stop, TestResult},
    serde_json,
};
