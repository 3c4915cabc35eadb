mod crowd;
mod dive;
mod easel;
mod workload;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, ensure};
use clap::{Args, value_parser};
use metes::{Settings, TerrainStats, Verdict, World};
use serde::Serialize;

use self::crowd::Crowd;
use self::easel::{DrawFigures, Easel};
use self::workload::{MAX_ENTITIES_IN_SCENE, Workload};
use crate::{FRAME, draw, terminal};

/// Time the frame on a generated world
#[derive(Args)]
#[command(after_help = "Examples:\n  metes stress\n  metes stress --moving 0.01 --threads 1 --json")]
pub struct Stress {
    /// Entities in all
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = value_parser!(u32).range(..=100_000_000))]
    entities: u32,
    /// Scenes to spread them over, or more if they would not fit
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=1_000_000))]
    scenes: u32,
    /// The share of entities that each frame moves, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value_t = 1.0)]
    moving: f64,
    /// Players who walk about, the primary among them. Every scene then collects their messages in each frame
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(..=1000))]
    players: u16,
    /// Add `flat`, `planet` or a TOML file's terrain, and dive to the origin from far above it [default: none]
    #[arg(long, value_name = "PRESET|FILE.toml")]
    terrain: Option<PathBuf>,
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

#[derive(Serialize)]
struct Figures {
    simd: &'static str,
    threads: usize,
    entities: usize,
    scenes: usize,
    moving: f64,
    frames: u32,
    inside: usize,
    outside: usize,
    events: usize,
    state_hash: String,
    /// Transforms, boxes, verdicts and events, and any terrain's update.
    frame_ms: Spread,
    /// Choosing entities and writing their local transforms.
    move_ms: Spread,
    players: u16,
    /// Moving the players, and collecting every scene's messages.
    players_ms: Spread,
    player_bytes_per_frame: usize,
    terrain: Option<TerrainFigures>,
    drawing: Option<DrawFigures>,
    peak_memory_mib: Option<f64>,
}

/// The counts of nodes are sums over all frames.
#[derive(Default, Serialize)]
struct TerrainFigures {
    nodes_selected: usize,
    culled_by_horizon: usize,
    culled_by_frustum: usize,
    nodes_drawn: usize,
    meshes_made: u64,
    peak_mesh_bytes: usize,
}

#[derive(Serialize)]
struct Spread {
    min: f64,
    median: f64,
    p99: f64,
}

impl Stress {
    pub fn run(&self, settings: &Settings) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.moving), "--moving is {}, and must be from 0 to 1", self.moving);
        let figures = settings.jobs.install(|| self.measure(settings))?;
        if self.json { terminal::print_json(&figures) } else { terminal::print(|out| figures.write(out)) }
    }

    fn measure(&self, settings: &Settings) -> Result<Figures> {
        let entities = self.entities as usize;
        let scenes = entities.div_ceil(MAX_ENTITIES_IN_SCENE).max(self.scenes as usize);
        let terrain = self.terrain.as_deref().map_or(Ok(None), draw::terrain_named)?;
        let mut easel = self.draw.then(Easel::new).transpose()?;
        let mut world = World::new(settings.clone());
        let workload = Workload::build(&mut world, entities, scenes).map_err(Error::from_boxed)?;
        let mut terrain_figures = TerrainFigures::default();
        if let Some(terrain) = &terrain {
            world.terrains_mut().add(terrain.clone())?;
        }
        world.step(Duration::ZERO);

        let (mut moves, mut frames, mut events) = (Vec::new(), Vec::new(), 0);
        let crowd = Crowd::join(&mut world, self.players.into())?;
        let listeners: Vec<_> = world.scenes().map(|(id, _)| id).filter(|_| self.players > 0).collect();
        let (mut fan_outs, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
        for frame in 0..self.frames {
            let start = Instant::now();
            crowd.walk(&mut world, frame)?;
            for &id in &listeners {
                world.collect(id, &mut batch)?;
                bytes += batch.drain(..).len();
            }
            fan_outs.push(start.elapsed());
            if let Some(terrain) = &terrain {
                world.terrains_mut().set_view(dive::camera(terrain, f64::from(frame + 1) / f64::from(self.frames)))?;
            }

            let start = Instant::now();
            workload.nudge(&mut world, self.moving, frame);
            let moved = Instant::now();
            world.step(FRAME);
            events += world.events().count();
            frames.push(moved.elapsed());
            moves.push(moved - start);
            terrain_figures.add(world.terrains().stats());
            // Untimed. Frames run back to back, so otherwise the dive would be over before its meshes were made.
            while world.terrains().run_job(0) {}
            easel.iter_mut().try_for_each(|easel| easel.draw(&mut world))?;
        }

        let count =
            |verdict| world.scenes().flat_map(|(_, scene)| scene.entities()).filter(|e| e.verdict() == verdict).count();
        Ok(Figures {
            simd: settings.simd.name(),
            threads: settings.jobs.threads(),
            entities,
            scenes,
            moving: self.moving,
            frames: self.frames,
            inside: count(Verdict::Inside),
            outside: count(Verdict::Outside),
            events,
            state_hash: format!("{:016x}", world.state_hash()),
            frame_ms: Spread::of(frames),
            move_ms: Spread::of(moves),
            players: self.players,
            players_ms: Spread::of(fan_outs),
            player_bytes_per_frame: bytes / self.frames as usize,
            terrain: terrain.map(|_| terrain_figures),
            drawing: easel.map(Easel::finish),
            peak_memory_mib: peak_memory_mib(),
        })
    }
}

impl TerrainFigures {
    fn add(&mut self, frame: TerrainStats) {
        self.nodes_selected += frame.selected;
        self.culled_by_horizon += frame.culled_by_horizon;
        self.culled_by_frustum += frame.culled_by_frustum;
        self.nodes_drawn += frame.drawn;
        self.meshes_made = frame.meshes_made;
        self.peak_mesh_bytes = self.peak_mesh_bytes.max(frame.bytes);
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let [horizon, frustum] = [self.culled_by_horizon, self.culled_by_frustum]
            .map(|nodes| 100.0 * nodes as f64 / self.nodes_selected.max(1) as f64);
        let (meshes, mib) = (self.meshes_made, self.peak_mesh_bytes >> 20);
        writeln!(out, "terrain: {meshes} meshes made, at most {mib} MiB held")?;
        writeln!(out, "terrain: {horizon:.0}% of nodes culled by the horizon, and {frustum:.0}% more by the frustum")
    }
}

impl Spread {
    fn of(mut times: Vec<Duration>) -> Self {
        times.sort_unstable();
        let at = |percent: usize| times[(times.len() * percent).div_ceil(100).max(1) - 1].as_secs_f64() * 1e3;
        Self { min: at(0), median: at(50), p99: at(99) }
    }
}

impl Figures {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { entities, scenes, frames, simd, threads, inside, outside, events, .. } = self;
        writeln!(out, "{entities} entities in {scenes} scenes, {}% moving, {frames} frames", self.moving * 100.0)?;
        writeln!(out, "back end {simd}, threads {threads}\n\n{:8}{:>10}{:>10}{:>10}", "ms", "min", "median", "p99")?;
        let players = (self.players > 0).then_some(("players", &self.players_ms));
        for (name, Spread { min, median, p99 }) in
            [("frame", &self.frame_ms), ("moving", &self.move_ms)].into_iter().chain(players)
        {
            writeln!(out, "{name:8}{min:10.4}{median:10.4}{p99:10.4}")?;
        }
        writeln!(out, "\n{inside} inside, {outside} outside, {events} events, state hash {}", self.state_hash)?;
        self.terrain.iter().try_for_each(|terrain| terrain.write(out))?;
        self.drawing.iter().try_for_each(|drawing| drawing.write(out))?;
        self.peak_memory_mib.map_or(Ok(()), |peak| writeln!(out, "peak memory {peak:.0} MiB"))
    }
}

/// The process's peak resident memory, which only Linux gives so simply.
fn peak_memory_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kib / 1024.0)
}
