//! The flags that say whether scenes' code runs, and within what limits.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use metes::check::{CheckSettings, Replies};
use metes::{ScriptSettings, Settings};

#[derive(Args)]
#[command(next_help_heading = "Scenes' code")]
pub struct CodeFlags {
    /// Use the saved main.crdt alone, without running the scene's code
    #[arg(long)]
    no_script: bool,
    /// The processor time that a scene's code may take in one frame. Its start may take three times as long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = time)]
    tick_time: Option<Duration>,
    /// The memory that a scene's code may hold [default: 1024]
    #[arg(long, value_name = "MIB", value_parser = memory)]
    memory: Option<usize>,
    /// Answer fetch and signedFetch from a JSON file. Without it they fail, as if offline
    #[arg(long, value_name = "FILE.json")]
    pub replies: Option<PathBuf>,
}

impl CodeFlags {
    /// The settings of a run in lockstep.
    pub fn check_settings(&self, world: &Settings) -> Result<CheckSettings> {
        let mut settings = CheckSettings::default();
        settings.host.world = world.clone();
        settings.host.scripts = settings.host.scripts.map(|scripts| self.apply_to(scripts)).transpose()?.flatten();
        Ok(settings)
    }

    /// `None` if no code is to run.
    pub fn apply_to(&self, mut scripts: ScriptSettings) -> Result<Option<ScriptSettings>> {
        scripts.tick_time = self.tick_time.unwrap_or(scripts.tick_time);
        scripts.memory = self.memory.unwrap_or(scripts.memory);
        if let Some(path) = &self.replies {
            scripts.call_handler = Some(Arc::new(Replies::read(path)?));
        }
        Ok((!self.no_script).then_some(scripts))
    }
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let seconds = quantity(text, &[("", 1.0), ("s", 1.0), ("ms", 0.001)]).filter(|it| (0.001..=86_400.0).contains(it));
    seconds.map(Duration::from_secs_f64).ok_or("it must be from 0.001 to 86400 seconds, such as 60 or 500ms")
}

fn memory(text: &str) -> Result<usize, &'static str> {
    let units = [("", 1.0), ("m", 1.0), ("mb", 1.0), ("mib", 1.0), ("g", 1024.0), ("gb", 1024.0), ("gib", 1024.0)];
    let mib = quantity(text, &units).filter(|mib| (1.0..=1_048_576.0).contains(mib));
    mib.map(|mib| (mib * 1_048_576.0) as usize).ok_or("it must be from 1 to 1048576 MiB, such as 2048 or 2GiB")
}

/// A number, times the factor of the unit that follows it.
pub fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let (_, factor) = units.iter().find(|(name, _)| unit.eq_ignore_ascii_case(name))?;
    Some(number.trim().parse::<f64>().ok()? * factor)
}
