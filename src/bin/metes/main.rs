//! The `metes` command.

mod check;
mod code;
mod demo;
#[cfg(feature = "render")]
mod draw;
#[cfg(not(feature = "window"))]
mod missing;
mod output;
mod players;
mod report;
mod stress;
mod terminal;
mod watcher;

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum};
use metes::bounds::Fit;
use metes::{Jobs, Settings, Simd, TerrainSettings};

#[cfg(feature = "render")]
use self::draw::Render;
#[cfg(feature = "window")]
use self::draw::Viewer;
#[cfg(not(feature = "render"))]
use self::missing::MissingCommand as Render;
#[cfg(not(feature = "window"))]
use self::missing::MissingCommand as Viewer;

const COULD_NOT_DO_THE_JOB: u8 = 2;
const MAX_THREADS: usize = 1024;

/// Keeps scenes on their own land.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  metes demo                          See it work, with no files
  metes check my-scene                Report what leaves the land
  metes render my-scene -o scene.png  Draw it, with no display
  metes view my-scene                 Walk or fly through it
  metes check --help                  A command's flags and examples"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    engine: Engine,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Render(Render),
    View(Viewer),
    Demo(demo::Demo),
    Stress(stress::Stress),
}

#[derive(Args)]
#[command(next_help_heading = "Engine")]
struct Engine {
    /// Threads for the frame [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The SIMD back end
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t = Backend::Auto)]
    simd: Backend,
    /// What must be on the land [default: geometry, or boxes for stress]
    #[arg(long, global = true, value_enum, ignore_case = true)]
    fit: Option<FitName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FitName {
    /// Each part's surface: a model's triangles, or a primitive's true shape
    Geometry,
    /// Each part's axis-aligned box, as in ADR-192
    Boxes,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    /// The fastest that this CPU has
    Auto,
    /// SSE2 or NEON
    Portable,
    /// Eight lanes, on x86-64
    Avx2,
    /// Sixteen lanes, on x86-64
    Avx512,
}

impl Backend {
    fn select(self) -> Result<Simd> {
        let name = match self {
            Self::Auto => return Ok(Simd::detect()),
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        };
        let simd = Simd::available().into_iter().find(|simd| simd.name() == name);
        simd.with_context(|| format!("--simd {name}: this CPU cannot run that back end"))
    }
}

impl Engine {
    fn settings(&self, command: &Command) -> Result<Settings> {
        let threads = self.threads.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        ensure!(threads.get() <= MAX_THREADS, "--threads is at most {MAX_THREADS}");
        let mut settings = Settings::default();
        settings.jobs = Jobs::with_threads(threads).context("could not start the threads")?;
        settings.simd = self.simd.select()?;
        settings.fit = match (self.fit, command) {
            (Some(FitName::Boxes), _) | (None, Command::Stress(_)) => Fit::Boxes,
            _ => Fit::Geometry,
        };
        Ok(settings)
    }
}

/// The value of a `--terrain` flag: a preset, a file, or `none`.
fn terrain_named(name: &Path) -> Result<Option<TerrainSettings>> {
    let name = Some(name).filter(|name| !name.as_os_str().eq_ignore_ascii_case("none"));
    Ok(name.map(TerrainSettings::preset_or_file).transpose()?)
}

fn main() -> ExitCode {
    // A scene that asks for the hour must get the same report on every machine. Tracy's threads start before
    // `main` and read the environment, so with them it is too late to change it.
    #[cfg(not(feature = "tracy"))]
    #[expect(unsafe_code, reason = "the environment")]
    // SAFETY: no other thread has started.
    unsafe {
        std::env::set_var("TZ", "UTC0");
    }
    // Windows's shells leave patterns such as `scenes/*` to the program.
    let arguments = cfg_select! { windows => wild::args_os(), _ => std::env::args_os() };
    let Cli { command, engine } = Cli::parse_from(arguments);
    let outcome = engine.settings(&command).and_then(|settings| match command {
        Command::Check(check) => check.run(&settings),
        Command::Render(render) => render.run(&settings),
        Command::View(viewer) => viewer.run(&settings),
        Command::Demo(demo) => demo.run(&settings).map(|()| ExitCode::SUCCESS),
        Command::Stress(stress) => stress.run(&settings).map(|()| ExitCode::SUCCESS),
    });
    outcome.unwrap_or_else(|error| {
        terminal::print_error(&format!("{error:#}"));
        ExitCode::from(COULD_NOT_DO_THE_JOB)
    })
}
