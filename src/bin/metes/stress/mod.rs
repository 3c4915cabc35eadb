#[cfg_attr(not(feature = "render"), path = "no_drawing.rs")]
mod drawing;
mod figures;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Error, Result};
use clap::{Args, ValueEnum, value_parser};
use metes::{Settings, Verdict, World};
use serde::Serialize;

use self::drawing::DrawBenchmark;
use self::figures::{Figures, Spread, Stages, TerrainFigures};
use crate::{terminal, terrain_named};
use metes::stress::client::{Activity, Client, Times};
use metes::stress::workload::{District, Layout};
use metes::stress::{dive, memory};

/// In the world `all`, the number of scenes of each layout other than the city.
const LARGE_SCENES: usize = 5;

/// Time the frame on a generated world
#[derive(Args)]
#[command(
    after_help = "Examples:\n  metes stress\n  metes stress --world churn\n  metes stress --moving 0.01 --threads 1 --json"
)]
pub struct Stress {
    /// Which world, which sets the defaults of the other flags
    #[arg(long, value_enum, default_value_t = Preset::Standard)]
    world: Preset,
    /// The total number of entities
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = value_parser!(u32).range(..=100_000_000))]
    entities: u32,
    /// Scenes to spread them over, or more if they would not fit
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=1_000_000))]
    #[arg(default_value_if("world", "city", "10000"), default_value_if("world", "all", "10000"))]
    #[arg(default_value_if("world", "mixed", "10000"))]
    scenes: u32,
    /// The fraction of entities that each frame moves, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value_t = 1.0, value_parser = fraction)]
    #[arg(default_value_if("world", "churn", "0"), default_value_if("world", "all", "0.1"))]
    #[arg(default_value_if("world", "mixed", "0.23"))]
    moving: f64,
    /// The fraction of entities that each frame deletes, spawns and reparents, through CRDT bytes
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    #[arg(default_value_if("world", "churn", "0.01"), default_value_if("world", "all", "0.01"))]
    churn: f64,
    /// Players who walk about, including the primary player
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(..=1000))]
    #[arg(default_value_if("world", "all", "225"), default_value_if("world", "mixed", "1"))]
    players: u16,
    /// Add `flat`, `planet` or a TOML file's terrain, and dive to the origin from far above it
    #[arg(long, value_name = "PRESET|FILE.toml", default_value = "none", default_value_if("world", "all", "planet"))]
    terrain: PathBuf,
    /// Also draw each frame, with no window
    #[arg(long)]
    draw: bool,
    /// Do not draw, even in the world `all`
    #[arg(long, conflicts_with = "draw")]
    no_draw: bool,
    /// Write, step, collect and read in separate calls, in place of `World::step_with`
    #[arg(long)]
    separate_calls: bool,
    /// Frames to time
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=10_000_000))]
    frames: u32,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Preset {
    /// 20 large scenes of shallow trees, all moving
    Standard,
    /// 10,000 small scenes of mixed shapes
    City,
    /// The standard world at rest, with 1% churn
    Churn,
    /// Chains of parents a thousand deep
    Chains,
    /// Models of 32 parts along the borders
    Models,
    /// 10,000 scenes like real ones, with models, materials, tweens and billboards, and moves as CRDT bytes
    Mixed,
    /// A quarter of the entities in each of standard, city, chains and models, with 10% moving, 1% churn, 224 remote players, a planet and drawing
    All,
}

impl Stress {
    pub fn run(&self, settings: &Settings) -> Result<()> {
        let figures = settings.jobs.install(|| self.measure(settings))?;
        if self.json { terminal::print_json(&figures) } else { terminal::print(|out| figures.write(out)) }
    }

    fn districts(&self) -> Vec<District> {
        let (entities, scenes) = (self.entities as usize, self.scenes as usize);
        match self.world {
            Preset::Standard | Preset::Churn => vec![District::new(Layout::Standard, entities, scenes)],
            Preset::City => vec![District::new(Layout::City, entities, scenes)],
            Preset::Chains => vec![District::new(Layout::Chains, entities, scenes)],
            Preset::Models => vec![District::new(Layout::Models, entities, scenes)],
            Preset::Mixed => District::mixed(entities, scenes).into(),
            Preset::All => {
                let large = [Layout::Standard, Layout::Chains, Layout::Models]
                    .map(|it| District::new(it, entities / 4, LARGE_SCENES));
                large.into_iter().chain([District::new(Layout::City, entities - entities / 4 * 3, scenes)]).collect()
            }
        }
    }

    fn measure(&self, settings: &Settings) -> Result<Figures> {
        let (districts, terrain) = (self.districts(), terrain_named(&self.terrain)?);
        let mut drawing =
            (self.draw || self.world == Preset::All && !self.no_draw).then(DrawBenchmark::new).transpose()?;
        let mut world = World::new(settings.clone());
        let Self { moving, churn, players, separate_calls: has_separate_calls, .. } = *self;
        let activity = Activity { moving, churn, players: players.into(), has_separate_calls };
        let mut client = Client::new(&mut world, &districts, activity).map_err(Error::from_boxed)?;
        if let Some(terrain) = &terrain {
            world.terrains_mut().add(terrain.clone())?;
        }

        let (mut times, mut terrain_figures) = (Vec::new(), TerrainFigures::default());
        for frame in 0..self.frames {
            if let Some(terrain) = &terrain {
                world.terrains_mut().set_view(dive::camera(terrain, f64::from(frame + 1) / f64::from(self.frames)))?;
            }
            times.push(client.run_frame(&mut world, frame).map_err(Error::from_boxed)?);

            terrain_figures.add(world.terrains().stats());
            // Frames run back to back. Without this untimed meshing, the dive would end before its meshes were built.
            while world.terrains().run_job(0) {}
            if let Some(drawing) = &mut drawing {
                drawing.draw(&mut world)?;
            }
        }
        client.check_readback(&world).map_err(Error::from_boxed)?;

        let spread = |of: fn(&Times) -> Duration| Spread::of(times.iter().map(of));
        let count =
            |verdict| world.scenes().flat_map(|(_, scene)| scene.entities()).filter(|e| e.verdict() == verdict).count();
        Ok(Figures {
            world: self.world,
            simd: settings.simd.name(),
            threads: settings.jobs.threads(),
            entities: self.entities as usize,
            scenes: world.scenes().count(),
            moving: self.moving,
            churn: self.churn,
            frames: self.frames,
            inside: count(Verdict::Inside),
            outside: count(Verdict::Outside),
            events: client.events,
            state_hash: format!("{:016x}", world.state_hash()),
            whole_frame_ms: spread(Times::whole_frame),
            frame_ms: spread(|times| times.step),
            stages_ms: Stages::of(times.iter().map(|times| times.stages)),
            move_ms: spread(|times| times.moving),
            ingest_ms: spread(|times| times.ingest),
            ingest_and_frame_ms: spread(|times| times.ingest + times.step),
            collect_ms: spread(|times| times.collect),
            read_ms: spread(|times| times.read),
            players: self.players,
            players_ms: spread(|times| times.walk + times.collect),
            player_bytes_per_frame: client.reply_bytes / self.frames as usize,
            terrain: terrain.map(|_| terrain_figures),
            drawing: drawing.map(DrawBenchmark::finish),
            peak_memory_mib: memory::peak_mib(),
            client_memory_mib: client.array_bytes() as f64 / f64::from(1 << 20),
        })
    }
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|fraction| (0.0..=1.0).contains(fraction)).ok_or("it must be a number from 0 to 1")
}
