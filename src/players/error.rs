use super::PlayerId;
use super::slots::IDS;

/// Why a join or an update was refused. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum PlayerError {
    #[error("{0} has left, or has joined again under another id")]
    Unknown(PlayerId),
    #[error("the pose is not finite, or is over a million kilometres away")]
    BadPose,
    #[error("the address is empty")]
    NoAddress,
    #[error("the {what} is over the limit of {limit} {unit}")]
    TooLarge { what: &'static str, limit: usize, unit: &'static str },
    #[error("{0} is already the primary player")]
    PrimaryTaken(String),
    #[error("every slot is taken, and {0} players are already waiting")]
    LineFull(usize),
    #[error("all {IDS} player ids have been used")]
    IdsExhausted,
    #[error("the world has been dropped")]
    WorldGone,
}
