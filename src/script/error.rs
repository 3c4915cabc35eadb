use std::time::Duration;

use crate::{CrdtError, FileError, WorldError};

/// Why a scene's code could not be started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScriptError {
    /// Its manifest does not ask for runtime 7.
    #[error(
        "scene.json has no \"runtimeVersion\": \"7\", so this is an SDK6 scene, which Metes cannot run: migrate it to SDK7, or add that line if it is one already"
    )]
    Sdk6,
    /// Its manifest names no code.
    #[error("scene.json names no code: set \"main\" to the built file, such as \"bin/index.js\"")]
    NoMain,
    /// The file that its manifest names is not there.
    #[error("its code is not built, since {0} is missing: run `npm install` and `npm run build` in the scene's folder")]
    NotBuilt(String),
    /// That file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The scene is not in the world.
    #[error(transparent)]
    World(#[from] WorldError),
}

/// Why a scene's code was stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum Stop {
    #[error("it ran out of time: the limit is {0:?} in one frame, and three times that to start")]
    Time(Duration),
    #[error("it ran out of time: the limit is {0:?} a frame on average")]
    AverageTime(Duration),
    #[error("it ran out of memory: the limit is {} MiB", .0 >> 20)]
    Memory(usize),
    #[error("it recursed until its stack overflowed: {0}")]
    Recursion(String),
    #[error("it sent a flood of messages: the limit is 32 MiB at once, and 2 MiB a frame on average")]
    MessageFlood,
    #[error("it wrote a flood of logs: the limit is 64 MiB in one frame")]
    LogFlood,
    #[error("the promise of {0} never settles, or not within 60 s")]
    NeverSettles(&'static str),
    #[error("an error escaped {stage}: {error}")]
    Failed { stage: &'static str, error: String },
    #[error("it sent a bad batch: {0}")]
    BadBatch(CrdtError),
    #[error("{}", WorldError::AlreadyRun)]
    AlreadyRun,
    #[error("its scene was unloaded")]
    Unloaded,
}
