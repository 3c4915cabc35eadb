//! The flags that say who is in the world, for the commands that run scenes in lockstep.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use metes::check::{CheckSettings, Replay};

/// A players file makes a run no longer than an hour of the scene's time, unless `--frames` says so.
const MAX_FRAMES_FOR_A_FILE: u32 = 108_000;

#[derive(Args)]
#[command(next_help_heading = "Players")]
pub struct PlayerFlags {
    /// Replay player events from a JSON Lines file, such as one from `check --record`. The scenes then share one world
    #[arg(long, value_name = "FILE")]
    pub players: Option<PathBuf>,
    /// That many guests, each with their own copy of the scene's code, who hear each other's messages
    #[arg(long, value_name = "N", default_value = "1", value_parser = guests)]
    guests: NonZeroUsize,
    /// The seed of Math.random, and of the order in which guests use things
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u32,
}

impl PlayerFlags {
    /// Without `frames`, the run is as long as the settings say, or as the players file needs.
    pub fn apply_to(&self, settings: &mut CheckSettings, frames: Option<NonZeroU32>) -> Result<()> {
        settings.players = self.players.as_ref().map(Replay::read).transpose()?;
        settings.guests = self.guests;
        if let Some(scripts) = &mut settings.host.scripts {
            scripts.seed = self.seed;
        }
        let needed = settings.players.as_ref().map(|replay| replay.frames().min(MAX_FRAMES_FOR_A_FILE));
        settings.frames =
            frames.unwrap_or(needed.and_then(NonZeroU32::new).map_or(settings.frames, |it| it.max(settings.frames)));
        Ok(())
    }
}

fn guests(text: &str) -> Result<NonZeroUsize, String> {
    let guests = text.trim().parse::<NonZeroUsize>().ok().filter(|it| it.get() <= CheckSettings::MAX_GUESTS);
    guests.ok_or_else(|| format!("it must be from 1 to {}", CheckSettings::MAX_GUESTS))
}
