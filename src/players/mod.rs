//! Who is in the world, and what each scene is told of them (ADR-245).

// Nothing is queued for a scene. Each change is encoded once and stamped with a version, and a scene's `KnownPlayers`
// picks up whatever is newer than its last collection. So a slow scene costs no memory, and a new one is no special case.

mod error;
mod feed;
mod known;
mod numbers;
mod player;
mod profile;
mod ring;
mod roster;
mod samples;
mod slots;

pub use error::PlayerError;
pub use feed::{PlayerFeed, PlayerUpdate};
pub(crate) use known::KnownPlayers;
pub(crate) use numbers::NumberSet;
pub use player::{Player, PlayerId};
pub use profile::{Avatar, Emote, Equipment, Profile};
pub use roster::Players;
pub(crate) use slots::REMOTE_NUMBERS;

pub use crate::protocol::Pose;
