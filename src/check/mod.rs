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
//! 2. A [`Run`] loads targets into a [`Host`](crate::host::Host) and ticks it. A [`Replay`] acts before each
//!    frame, and so do the guests once the opening frames are over.
//! 3. A recorder for each scene reads the world after each frame, and once more when the run ends.
//! 4. The result is a [`Report`], which a report format only reads.

mod accepted;
mod budget;
mod carried;
mod causes;
mod client;
mod clients;
mod clips;
mod deployment;
mod discover;
mod exposure;
mod faults;
mod files_read;
mod fix;
mod guest;
mod load;
mod loose_boxes;
mod models;
mod monitor;
#[cfg(feature = "script")]
mod notices;
mod outline;
mod parallel;
mod play;
mod recorder;
mod replay;
#[cfg(feature = "script")]
mod replies;
mod report;
mod run;
mod settings;
mod snapshot;
mod sweeps;
mod unmade;
mod workspace;
mod worst_frames;

use std::io;
use std::path::Path;
use std::time::Duration;

pub use self::accepted::Accepted;
pub use self::discover::{Target, find_scenes};
pub use self::exposure::Harmless;
pub use self::fix::{Edit, Field, Fix};
pub use self::guest::{join_guest, start_pose};
pub use self::monitor::FaultMonitor;
#[cfg(feature = "script")]
pub use self::notices::explain_stop;
pub use self::outline::{Outline, Outlines};
pub use self::replay::{Replay, ReplayError, Step, StepKind};
#[cfg(feature = "script")]
pub use self::replies::{Replies, RepliesError};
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
    run_targets(&find_scenes(paths), settings, |_| ())
}

/// How far [`run_targets`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// A world has run a frame.
    Frame {
        /// The path of its first scene.
        scene: &'a str,
        /// The frame, counting from 0.
        frame: u32,
        /// What the guest is doing, or what the frame is for.
        doing: &'a str,
    },
    /// A world is done with.
    WorldDone,
}

/// Checks `targets`, several at a time.
pub fn run_targets(
    targets: &[Target],
    settings: &CheckSettings,
    on_progress: impl Fn(Progress) + Sync,
) -> io::Result<Report> {
    let mut settings = settings.clone();
    settings.host.world.keeps_render_data = false;
    let scenes_per_world = settings.scenes_per_world(targets.len());
    let worlds: Vec<_> = targets.chunks(scenes_per_world).collect();
    let reports = parallel::map_in_order(&worlds, settings.host.world.jobs.threads(), |targets| {
        let mut run = Run::new(targets, &settings)?;
        while !run.is_over() {
            run.tick();
            let doing = run.last_action().unwrap_or("standing still");
            on_progress(Progress::Frame { scene: &targets[0].label, frame: run.frames() - 1, doing });
        }
        let mut reports = run.finish();
        causes::CauseFinder { targets, settings: &settings, run: &run, on_progress: &on_progress }
            .add_causes(&mut reports)?;
        for report in &mut reports {
            deployment::check(report, settings.runs_code());
            if settings.uses_accepted {
                Accepted::apply_own(report);
            }
        }
        on_progress(Progress::WorldDone);
        Ok(reports)
    });
    let scenes = reports.into_iter().collect::<io::Result<Vec<_>>>()?.into_iter().flatten().collect();
    Ok(Report { scenes, scenes_per_world })
}
