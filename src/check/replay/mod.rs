//! Plays a players file's events into a world.

mod events;

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use self::events::{Event, Line};
use super::report::short_name;
use crate::assets::as_text;
use crate::{Emote, Equipment, Folder, PlayerUpdate, Players, Pose, Profile};

/// The events of a players file that have yet to be played.
#[derive(Clone, Debug)]
pub struct Replay {
    name: String,
    /// Sorted by frame, and then by line.
    lines: VecDeque<Line>,
    played: u32,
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
    /// Reads a players file, which may be a pipe.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReplayError> {
        let (name, mut bytes) = (path.as_ref().display().to_string(), Vec::new());
        let read = File::open(path).and_then(|file| file.take(Folder::MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| ReplayError::new(&name, None, error))? as u64 > Folder::MAX_FILE_BYTES {
            return Err(ReplayError::new(&name, None, format!("it is over {} MiB", Folder::MAX_FILE_BYTES >> 20)));
        }
        Self::parse(&name, &bytes)
    }

    /// Parses the contents of a players file. Errors call it `name`.
    pub fn parse(name: &str, contents: &[u8]) -> Result<Self, ReplayError> {
        let text = as_text(contents).map_err(|cause| ReplayError::new(name, None, cause))?;
        let mut lines = events::parse(text).map_err(|(line, cause)| ReplayError::new(name, Some(line), cause))?;
        lines.sort_by_key(|line| line.frame);
        Ok(Self { name: name.to_owned(), lines: lines.into(), played: 0 })
    }

    /// Whether an event that has yet to be played adds the primary player.
    pub fn has_primary(&self) -> bool {
        self.lines.iter().any(|line| matches!(line.event, Event::Join { primary: true, .. }))
    }

    /// Applies the events that are due before `frame`, and gives an error for each that is refused.
    pub fn play(&mut self, frame: u32, players: &mut Players) -> Vec<ReplayError> {
        let mut refusals = Vec::new();
        while let Some(line) = self.lines.pop_front_if(|line| line.frame <= frame) {
            self.played += 1;
            let number = line.number;
            if let Err(cause) = apply(line, self.played, players) {
                refusals.push(ReplayError::new(&self.name, Some(number), cause));
            }
        }
        refusals
    }

    /// A note for the end of a run, if events are left unplayed or there were none.
    pub fn leftover(&self) -> Option<String> {
        match self.lines.back() {
            Some(last) => Some(format!(
                "{} goes on to frame {}, past the end of the run: raise --frames to play it all",
                self.name, last.frame
            )),
            None => (self.played == 0).then(|| "the players file has no events".to_owned()),
        }
    }
}

fn apply(Line { frame, address, event, .. }: Line, order: u32, players: &mut Players) -> Result<(), String> {
    let update = match event {
        Event::Join { name, guest, primary, position } => {
            let mut profile = Profile::new(&address, &name);
            (profile.is_guest, profile.is_primary) = (guest, primary);
            // A join says nothing of equipment, so one who reconnects keeps theirs.
            profile.equipment =
                players.by_address(&address).map(|known| known.profile().equipment.clone()).unwrap_or_default();
            return players.join(profile, Pose::at(position)).map(drop).map_err(|error| error.to_string());
        }
        // Only the order of samples matters here, and of two in one frame the later line is the newer.
        Event::Move { position } => {
            PlayerUpdate::Move { time: Duration::new(frame.into(), order), pose: Pose::at(position) }
        }
        Event::Equip { wearables, emotes } => PlayerUpdate::Equip(Equipment { wearables, emotes }),
        Event::Emote { urn, looping } => PlayerUpdate::Emote(Emote { urn, looping }),
        Event::Leave {} => PlayerUpdate::Leave,
    };
    let player = players
        .by_address(&address)
        .ok_or_else(|| format!("unknown player {}, who has not joined or has left", short_name(&address)))?;
    players.update(player.id(), update).map_err(|error| error.to_string())
}
