//! The scene checker. It runs scenes in lockstep, decides what counts as a fault, and gives the report as data.
//!
//! ```no_run
//! use metes::check::{self, CheckSettings};
//!
//! let report = check::run(&["my-scene"], &CheckSettings::default())?;
//! for fault in report.scenes.iter().flat_map(|scene| &scene.faults) {
//!     println!("{}: {}", fault.entity.label(), fault.finding().parts[0]);
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A check has four stages:
//!
//! 1. [`find_scenes`] turns paths into [`Target`]s.
//! 2. A [`Run`] loads targets into a [`Host`](crate::host::Host) and ticks it. The guest and a [`Replay`] act before
//!    each frame.
//! 3. A recorder for each scene reads the world after each frame, and once more when the run ends.
//! 4. The result is a [`Report`], which a report format only reads.

mod accepted;
mod client;
mod deployment;
mod discover;
mod exposure;
mod faults;
mod fix;
mod fixes;
mod guest;
mod load;
mod models;
#[cfg(feature = "script")]
mod notices;
mod outline;
mod parallel;
mod recorder;
mod replay;
mod report;
mod run;
mod settings;
mod snapshot;
mod sweeps;
mod unmade;
mod workspace;

use std::io;
use std::path::Path;
use std::time::Duration;

pub use self::accepted::Accepted;
pub use self::discover::{Target, find_scenes};
pub use self::exposure::Harmless;
pub use self::fix::{Edit, Field, Fix};
pub use self::guest::join_guest;
#[cfg(feature = "script")]
pub use self::notices::explain_stop;
pub use self::outline::{Outline, Outlines};
pub use self::replay::{Replay, ReplayError, Step, StepKind};
pub use self::report::{
    BudgetItem, CheckOutcome, ClientEffect, Console, Coverage, EntityDetails, EntityReport, Fault, Finding, LogEntry,
    MotionReport, PartFault, PlayerReport, RepeatedError, Report, SceneReport, SceneTest, SceneTests, Tally, truncate,
};
pub use self::run::Run;
pub use self::settings::CheckSettings;

const FRAMES_PER_SECOND: u32 = 30;
/// The length of a frame.
pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / FRAMES_PER_SECOND as u64);

/// The time that so many frames take, in seconds.
pub fn seconds(frames: u32) -> f64 {
    f64::from(frames) / f64::from(FRAMES_PER_SECOND)
}

/// Checks the scenes at `paths`, which are read as [`find_scenes`] says.
///
/// Whatever is wrong with a scene or a path is in the report. The call fails only if the system refuses a thread.
pub fn run(paths: &[impl AsRef<Path>], settings: &CheckSettings) -> io::Result<Report> {
    run_targets(&find_scenes(paths), settings, || ())
}

/// Checks `targets`, several at a time. It calls `on_frame` after each frame of each world.
pub fn run_targets(targets: &[Target], settings: &CheckSettings, on_frame: impl Fn() + Sync) -> io::Result<Report> {
    let mut settings = settings.clone();
    settings.host.world.keeps_render_data = false;
    let scenes_per_world = settings.scenes_per_world(targets.len());
    let worlds: Vec<_> = targets.chunks(scenes_per_world).collect();
    let reports = parallel::map_in_order(&worlds, settings.host.world.jobs.threads(), |targets| {
        let mut run = Run::new(targets, &settings)?;
        for _ in 0..settings.frames.get() {
            run.tick();
            on_frame();
        }
        let mut reports = run.finish();
        for report in &mut reports {
            deployment::check(report);
            if settings.uses_accepted {
                Accepted::apply_own(report);
            }
        }
        Ok(reports)
    });
    let scenes = reports.into_iter().collect::<io::Result<Vec<_>>>()?.into_iter().flatten().collect();
    Ok(Report { scenes, scenes_per_world })
}
