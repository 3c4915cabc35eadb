//! Player events from a JSON Lines file.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use metes::{Emote, Equipment, PlayerUpdate, Players, Pose, Profile};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::report::shortened;

#[derive(Clone, Default)]
pub struct Replay {
    name: String,
    /// By frame, then by line.
    lines: VecDeque<(usize, Line)>,
}

#[derive(Clone, Deserialize)]
struct Line {
    frame: u32,
    address: String,
    #[serde(flatten)]
    event: Event,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase", deny_unknown_fields)]
enum Event {
    Join {
        #[serde(default)]
        name: String,
        #[serde(default)]
        guest: bool,
        #[serde(default)]
        primary: bool,
        position: [f64; 3],
    },
    Move {
        position: [f64; 3],
    },
    Equip {
        #[serde(default)]
        wearables: Vec<String>,
        #[serde(default)]
        emotes: Vec<String>,
    },
    Emote {
        urn: String,
        #[serde(default, rename = "loop")]
        looping: bool,
    },
    Leave {},
}

impl Replay {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = std::fs::read_to_string(path).with_context(|| name.clone())?;
        let numbered =
            (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
        let parsed =
            numbered.map(|(number, line)| Ok((number, parse(line).with_context(|| format!("{name}: line {number}"))?)));
        let mut lines = parsed.collect::<Result<Vec<_>>>()?;
        lines.sort_by_key(|(_, line)| line.frame);
        Ok(Self { name, lines: lines.into() })
    }

    pub fn has_primary(&self) -> bool {
        self.lines.iter().any(|(_, line)| matches!(line.event, Event::Join { primary: true, .. }))
    }

    /// Applies the events that are due before `frame`, and gives the reason for each that is refused.
    pub fn play(&mut self, frame: u32, players: &mut Players) -> Vec<String> {
        let due = std::iter::from_fn(|| self.lines.pop_front_if(|(_, line)| line.frame <= frame));
        let refusal =
            |(number, line)| Some(format!("{}: line {number}: {}", self.name, apply(line, number, players).err()?));
        due.filter_map(refusal).collect()
    }

    /// What is left unplayed, if anything.
    pub fn leftover(&self) -> Option<String> {
        let (_, last) = self.lines.back()?;
        Some(format!(
            "{} goes on to frame {}, past the end of the run: raise --frames to play it all",
            self.name, last.frame
        ))
    }
}

fn parse(line: &str) -> Result<Line> {
    let without_line =
        |error: serde_json::Error| anyhow!("{}", shortened(&error.to_string().replace(" at line 1 ", " at ")));
    let members: Map<String, Value> = serde_json::from_str(line).map_err(without_line)?;
    let mut members: Map<_, _> = members.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
    if let Some(Value::String(event)) = members.get_mut("event") {
        *event = event.trim().to_lowercase();
    }
    if let Some(frame) = members.get_mut("frame")
        && let Some(whole) = frame.as_f64().filter(|&frame| f64::from(frame as u32) == frame)
    {
        *frame = (whole as u32).into();
    }
    Line::deserialize(members).map_err(without_line)
}

fn apply(Line { frame, address, event }: Line, number: usize, players: &mut Players) -> Result<()> {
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
            PlayerUpdate::Move { time: Duration::new(frame.into(), number as u32), pose: Pose::at(position) }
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
