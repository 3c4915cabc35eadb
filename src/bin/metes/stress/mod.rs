mod easel;
mod figures;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use clap::{Args, ValueEnum, value_parser};
use metes::{Settings, StageTimes, Verdict, World};
use serde::Serialize;

use self::easel::Easel;
use self::figures::{Figures, Spread, Stages, TerrainFigures};
use crate::{FRAME, terminal, terrain_named};
use metes::stress::crowd::Crowd;
use metes::stress::workload::{Churn, District, Layout, MAX_ENTITIES_IN_SCENE, Workload};
use metes::stress::{dive, memory};

/// How many scenes each layout but the city has, when all are at once.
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
    /// Entities in all
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = value_parser!(u32).range(..=100_000_000))]
    entities: u32,
    /// Scenes to spread them over, or more if they would not fit
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=1_000_000))]
    #[arg(default_value_if("world", "city", "10000"), default_value_if("world", "all", "10000"))]
    scenes: u32,
    /// The share of entities that each frame moves, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value_t = 1.0, value_parser = fraction)]
    #[arg(default_value_if("world", "churn", "0"), default_value_if("world", "all", "0.1"))]
    moving: f64,
    /// The share of entities that each frame deletes, spawns and re-parents, through CRDT bytes
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    #[arg(default_value_if("world", "churn", "0.01"), default_value_if("world", "all", "0.01"))]
    churn: f64,
    /// Players who walk about, the primary among them. Every scene then collects their messages in each frame
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(..=1000))]
    #[arg(default_value_if("world", "all", "225"))]
    players: u16,
    /// Add `flat`, `planet` or a TOML file's terrain, and dive to the origin from far above it
    #[arg(long, value_name = "PRESET|FILE.toml", default_value = "none", default_value_if("world", "all", "planet"))]
    terrain: PathBuf,
    /// Also draw each frame, with no window
    #[arg(long)]
    draw: bool,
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
    /// A quarter of the entities in each of those layouts, with 10% moving, 1% churn, 224 remote players, a planet and drawing
    All,
}

/// What one frame took.
#[derive(Clone, Copy)]
struct Times {
    players: Duration,
    ingest: Duration,
    moving: Duration,
    frame: Duration,
    stages: StageTimes,
}

impl Stress {
    pub fn run(&self, settings: &Settings) -> Result<()> {
        let figures = settings.jobs.install(|| self.measure(settings))?;
        if self.json { terminal::print_json(&figures) } else { terminal::print(|out| figures.write(out)) }
    }

    fn districts(&self) -> Vec<District> {
        let (entities, scenes) = (self.entities as usize, self.scenes as usize);
        let district = |layout, entities: usize, scenes: usize| District {
            layout,
            entities,
            scenes: scenes.max(entities.div_ceil(MAX_ENTITIES_IN_SCENE)),
        };
        match self.world {
            Preset::Standard | Preset::Churn => vec![district(Layout::Standard, entities, scenes)],
            Preset::City => vec![district(Layout::City, entities, scenes)],
            Preset::Chains => vec![district(Layout::Chains, entities, scenes)],
            Preset::Models => vec![district(Layout::Models, entities, scenes)],
            Preset::All => {
                let large = [Layout::Standard, Layout::Chains, Layout::Models]
                    .map(|it| district(it, entities / 4, LARGE_SCENES));
                large.into_iter().chain([district(Layout::City, entities - entities / 4 * 3, scenes)]).collect()
            }
        }
    }

    fn measure(&self, settings: &Settings) -> Result<Figures> {
        let (districts, terrain) = (self.districts(), terrain_named(&self.terrain)?);
        let mut easel = (self.draw || self.world == Preset::All).then(Easel::new).transpose()?;
        let mut world = World::new(settings.clone());
        let mut workload = Workload::of(&mut world, &districts).map_err(Error::from_boxed)?;
        let mut churn = (self.churn > 0.0).then(|| Churn::new(&districts, &mut workload, self.churn));
        if let Some(terrain) = &terrain {
            world.terrains_mut().add(terrain.clone())?;
        }
        world.finish_loading();
        world.step(Duration::ZERO);

        let crowd = Crowd::join(&mut world, self.players.into())?;
        let listeners: Vec<_> = world.scenes().map(|(id, _)| id).filter(|_| self.players > 0).collect();
        let (mut times, mut terrain_figures) = (Vec::new(), TerrainFigures::default());
        let (mut batch, mut bytes, mut events) = (Vec::new(), 0, 0);
        for frame in 0..self.frames {
            if let Some(terrain) = &terrain {
                world.terrains_mut().set_view(dive::camera(terrain, f64::from(frame + 1) / f64::from(self.frames)))?;
            }
            churn.iter_mut().for_each(|churn| churn.write(&mut workload));

            let mut clock = Instant::now();
            let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed();
            crowd.walk(&mut world, frame)?;
            for &id in &listeners {
                world.collect(id, &mut batch)?;
                bytes += batch.drain(..).len();
            }
            let players = lap();
            churn.iter().for_each(|churn| churn.apply(&workload, &mut world));
            let ingest = lap();
            workload.nudge(&mut world, self.moving, frame);
            let moving = lap();
            world.step(FRAME);
            events += world.events().count();
            times.push(Times { players, ingest, moving, frame: lap(), stages: world.stage_times() });

            terrain_figures.add(world.terrains().stats());
            // Untimed. Frames run back to back, so otherwise the dive would be over before its meshes were made.
            while world.terrains().run_job(0) {}
            easel.iter_mut().try_for_each(|easel| easel.draw(&mut world))?;
        }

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
            events,
            state_hash: format!("{:016x}", world.state_hash()),
            frame_ms: spread(|times| times.frame),
            stages_ms: Stages::of(times.iter().map(|times| times.stages)),
            move_ms: spread(|times| times.moving),
            ingest_ms: spread(|times| times.ingest),
            ingest_and_frame_ms: spread(|times| times.ingest + times.frame),
            players: self.players,
            players_ms: spread(|times| times.players),
            player_bytes_per_frame: bytes / self.frames as usize,
            terrain: terrain.map(|_| terrain_figures),
            drawing: easel.map(Easel::finish),
            peak_memory_mib: memory::peak_mib(),
        })
    }
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|fraction| (0.0..=1.0).contains(fraction)).ok_or("it must be a number from 0 to 1")
}
