//! Plays a players file's events into a world.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use metes::{Emote, Equipment, PlayerUpdate, Players, Pose, Profile};

use super::events::{self, Event, Line};
use crate::report::shortened;

#[derive(Clone, Default)]
pub struct Replay {
    name: String,
    /// By frame, then by line.
    lines: VecDeque<Line>,
    played: u32,
}

impl Replay {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut lines = events::read(path).with_context(|| name.clone())?;
        lines.sort_by_key(|line| line.frame);
        Ok(Self { name, lines: lines.into(), played: 0 })
    }

    pub fn has_primary(&self) -> bool {
        self.lines.iter().any(|line| matches!(line.event, Event::Join { primary: true, .. }))
    }

    /// Applies the events that are due before `frame`, and gives the reason for each that is refused.
    pub fn play(&mut self, frame: u32, players: &mut Players) -> Vec<String> {
        let due = std::iter::from_fn(|| self.lines.pop_front_if(|line| line.frame <= frame));
        let refusal = |line: Line| {
            self.played += 1;
            let number = line.number;
            apply(line, self.played, players).err().map(|error| format!("{}: line {number}: {error}", self.name))
        };
        due.filter_map(refusal).collect()
    }

    /// What is left unplayed, or that there was nothing to play.
    pub fn leftover(&self) -> Option<String> {
        match self.lines.back() {
            Some(last) => Some(format!(
                "{} goes on to frame {}, past the end of the run: raise --frames to play it all",
                self.name, last.frame
            )),
            None => (self.played == 0 && !self.name.is_empty()).then(|| "the players file has no events".to_owned()),
        }
    }
}

fn apply(Line { frame, address, event, .. }: Line, order: u32, players: &mut Players) -> Result<()> {
    let update = match event {
        Event::Join { name, guest, primary, position } => {
            let mut profile = Profile::new(&address, &name);
            (profile.is_guest, profile.is_primary) = (guest, primary);
            // A join says nothing of equipment, so one who reconnects keeps theirs.
            profile.equipment =
                players.by_address(&address).map(|known| known.profile().equipment.clone()).unwrap_or_default();
            return Ok(players.join(profile, Pose::at(position)).map(drop)?);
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
        .with_context(|| format!("unknown player {}, who has not joined or has left", shortened(&address)))?;
    Ok(players.update(player.id(), update)?)
}
