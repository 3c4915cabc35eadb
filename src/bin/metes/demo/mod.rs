//! Checks a small built-in town, applies the fixes that the check finds, and checks it again.

mod builder;
#[cfg(feature = "render")]
mod picture;
mod props;
mod town;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use metes::Settings;
use metes::check::{self, CheckSettings, Replay, Report, Target};

use self::builder::Fixes;
use crate::output::{self, Output};
use crate::report;
use crate::terminal::{self, Escaped};

/// Check a built-in town, fix its faults, and write its map and a picture
#[derive(Args)]
#[command(after_help = "\
Examples:
  metes demo
  metes demo --map town.svg --picture town.png
  metes demo --scenes town && metes view town --terrain planet")]
pub struct Demo {
    /// Where to write the map
    #[arg(long, value_name = "FILE.svg", default_value = "metes-demo.svg")]
    map: PathBuf,
    /// Where to write the picture
    #[arg(long, value_name = "FILE.png", default_value = "metes-demo.png")]
    picture: PathBuf,
    /// Keep the town's scenes, with their faults, in this folder. It must be new or empty
    #[arg(long, value_name = "FOLDER")]
    scenes: Option<PathBuf>,
}

/// The town on disk, and its check.
#[cfg_attr(not(feature = "render"), expect(dead_code, reason = "only the picture runs the town again"))]
struct Checked {
    targets: Vec<Target>,
    settings: CheckSettings,
    report: Report,
}

impl Demo {
    pub fn run(&self, settings: &Settings) -> Result<()> {
        let map = Output { what: "the map", path: &self.map };
        let picture = Output { what: "the picture", path: &self.picture };
        output::check_all(&[map, picture], &[])?;
        if let Some(folder) = &self.scenes {
            let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
            ensure!(is_free, "could not write the scenes to {}: it must be a new or empty folder", folder.display());
        }
        let scratch = tempfile::tempdir().context("could not make a temporary folder")?;
        let folder = self.scenes.clone().unwrap_or_else(|| scratch.path().join("faulty"));

        let faulty = Checked::new(&folder, &vec![Fixes::new(); town::LOTS.len()], settings)?;
        report::print_text(&faulty.report.scenes, false)?;
        let mended = Checked::new(&scratch.path().join("mended"), &faulty.apply_fixes()?, settings)?;
        let left: usize = mended.report.scenes.iter().map(|scene| scene.faults.len()).sum();
        say(&format!("Checked and played again, the town has {left} faults."))?;

        map.write(|out| report::write_map(out, faulty.report.worlds()))?;
        say(&format!("The map is in {}.", self.map.display()))?;
        #[cfg(feature = "render")]
        let missing = picture::write(&faulty, &mended, picture)?;
        #[cfg(not(feature = "render"))]
        let missing = Some(crate::missing::ADVICE);
        say(&match missing {
            None => format!("The picture is in {}.", self.picture.display()),
            Some(cause) => format!("There is no picture: {cause}."),
        })?;
        match &self.scenes {
            Some(folder) => say(&format!("To walk there: metes view {} --from spawn", folder.display())),
            None => say("To walk there: metes demo --scenes town && metes view town --from spawn"),
        }
    }
}

fn say(line: &str) -> Result<()> {
    terminal::print(|out| writeln!(out, "{}", Escaped(line)))
}

impl Checked {
    /// `fixes` has those of each lot.
    fn new(folder: &Path, fixes: &[Fixes], world: &Settings) -> Result<Self> {
        let mut targets = Vec::new();
        for (lot, fixes) in town::LOTS.iter().zip(fixes) {
            let folder = folder.join(lot.name);
            lot.write(&folder, fixes).with_context(|| format!("could not write a scene to {}", folder.display()))?;
            for mut target in check::find_scenes(&[folder]) {
                target.label = lot.name.to_owned();
                targets.push(target);
            }
        }
        let mut settings = CheckSettings::default();
        settings.host.world = world.clone();
        settings.players = Some(Replay::parse("the walkers", town::walkers().as_bytes())?);
        settings.traces_outlines = true;
        let report = crate::check::run_with_progress(&targets, &settings)?;
        Ok(Self { targets, settings, report })
    }

    /// Prints and gives the first fix of each fault, scene by scene.
    fn apply_fixes(&self) -> Result<Vec<Fixes>> {
        say("")?;
        say("The demo now applies the first fix of each fault:")?;
        let mut all = Vec::new();
        for scene in &self.report.scenes {
            let fixes = all.push_mut(Fixes::new());
            for (fault, fix) in scene.faults.iter().filter_map(|fault| Some((fault, fault.fixes.first()?))) {
                say(&format!("  {}, {}: set {fix}", scene.path, fault.entity.label()))?;
                fixes.insert(fix.ancestor.unwrap_or(fault.entity.id), fix.clone());
            }
        }
        Ok(all)
    }
}
