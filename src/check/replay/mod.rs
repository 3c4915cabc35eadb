//! Plays a players file's events into a world.

mod apply;
mod format;

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use self::format::{Step, StepKind};
use crate::assets::as_text;
use crate::{Folder, World};

/// The events of a players file that have yet to be played.
#[derive(Clone, Debug)]
pub struct Replay {
    name: String,
    /// Each after the number of its line. They are sorted by frame, and then by line.
    steps: VecDeque<(usize, Step)>,
    has_played: bool,
}

/// Why a players file, or one of its events, was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct ReplayError {
    /// The file's name.
    pub file: String,
    /// The line on which the event begins, counting from 1. It is `None` if the whole file was refused.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl ReplayError {
    fn new(file: &str, line: Option<usize>, cause: impl ToString) -> Self {
        Self { file: file.to_owned(), line, cause: cause.to_string() }
    }
}

impl Replay {
    /// The frames that the last event is given to have its effects.
    pub const FRAMES_AFTER: u32 = 30;

    /// Reads a players file, which may be a pipe.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReplayError> {
        let name = path.as_ref().display().to_string();
        Self::parse(&name, &read_input(path.as_ref()).map_err(|cause| ReplayError::new(&name, None, cause))?)
    }

    pub(super) fn of_steps(steps: Vec<Step>) -> Self {
        Self { name: "the recording".to_owned(), steps: (1..).zip(steps).collect(), has_played: false }
    }

    /// How many frames a run needs to play every event, and then [`FRAMES_AFTER`](Self::FRAMES_AFTER) more.
    pub fn frames(&self) -> u32 {
        self.steps.back().map_or(0, |(_, last)| last.frame.saturating_add(Self::FRAMES_AFTER))
    }

    /// Parses the contents of a players file. Errors call it `name`.
    pub fn parse(name: &str, contents: &[u8]) -> Result<Self, ReplayError> {
        let text = as_text(contents).map_err(|cause| ReplayError::new(name, None, cause))?;
        let mut steps = format::parse(text).map_err(|(line, cause)| ReplayError::new(name, Some(line), cause))?;
        steps.sort_by_key(|(_, step)| step.frame);
        Ok(Self { name: name.to_owned(), steps: steps.into(), has_played: false })
    }

    /// Whether an event that has yet to be played adds the primary player.
    pub fn has_primary(&self) -> bool {
        self.steps().any(|step| matches!(step.kind, StepKind::Join { primary: true, .. }))
    }

    /// The events that have yet to be played, in order.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().map(|(_, step)| step)
    }

    /// Applies the events that are due before `frame`, and gives an error for each that is refused.
    pub fn play(&mut self, frame: u32, world: &mut World) -> Vec<ReplayError> {
        self.play_with(frame, |step| step.apply(world).map(drop))
    }

    /// The same as [`play`](Self::play), with your own way to apply each event, as to several worlds.
    pub fn play_with(&mut self, frame: u32, mut apply: impl FnMut(&Step) -> Result<(), String>) -> Vec<ReplayError> {
        let mut refusals = Vec::new();
        while let Some((line, step)) = self.steps.pop_front_if(|(_, step)| step.frame <= frame) {
            self.has_played = true;
            if let Err(cause) = apply(&step) {
                refusals.push(ReplayError::new(&self.name, Some(line), cause));
            }
        }
        refusals
    }

    /// A note for the end of a run, if events are left unplayed or there were none.
    pub fn leftover(&self) -> Option<String> {
        match self.steps.back() {
            Some((_, last)) => Some(format!(
                "{} goes on to frame {}, past the end of the run: raise --frames to play it all",
                self.name, last.frame
            )),
            None => (!self.has_played).then(|| "the players file has no events".to_owned()),
        }
    }
}

/// The contents of a file that a flag names, which may be a pipe.
pub(super) fn read_input(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(Folder::MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > Folder::MAX_FILE_BYTES {
        return Err(format!("it is over {} MiB", Folder::MAX_FILE_BYTES >> 20));
    }
    Ok(bytes)
}
