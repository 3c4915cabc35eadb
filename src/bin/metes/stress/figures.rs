//! What a stress run measured, as text or JSON.

use std::io::{self, Write};
use std::time::Duration;

use metes::{StageTimes, TerrainStats};
use serde::Serialize;

use super::Preset;
use super::drawing::DrawFigures;

#[derive(Serialize)]
pub struct Figures {
    pub world: Preset,
    pub simd: &'static str,
    pub threads: usize,
    pub entities: usize,
    pub scenes: usize,
    pub moving: f64,
    pub churn: f64,
    pub frames: u32,
    pub inside: usize,
    pub outside: usize,
    pub events: usize,
    pub state_hash: String,
    /// All that a client waits for: its input, the step, the events, the replies and the changed matrices.
    pub whole_frame_ms: Spread,
    /// The step, and reading its events.
    pub frame_ms: Spread,
    pub stages_ms: Stages,
    /// Writing the chosen entities' local transforms.
    pub move_ms: Spread,
    /// Applying the churn's CRDT bytes.
    pub ingest_ms: Spread,
    pub ingest_and_frame_ms: Spread,
    /// Collecting every scene's replies.
    pub collect_ms: Spread,
    /// Copying the changed world matrices into the client's arrays.
    pub read_ms: Spread,
    pub players: u16,
    /// Moving the players, and collecting every scene's messages.
    pub players_ms: Spread,
    pub player_bytes_per_frame: usize,
    pub terrain: Option<TerrainFigures>,
    pub drawing: Option<DrawFigures>,
    pub peak_memory_mib: Option<f64>,
    /// The part of the peak that is the client's own arrays.
    pub client_memory_mib: f64,
}

#[derive(Serialize)]
pub struct Stages {
    players: Spread,
    motion: Spread,
    hierarchy: Spread,
    transforms_and_bounds: Spread,
    events: Spread,
    terrain: Spread,
}

/// The counts of nodes are sums over all frames.
#[derive(Default, Serialize)]
pub struct TerrainFigures {
    nodes_selected: usize,
    culled_by_horizon: usize,
    culled_by_frustum: usize,
    nodes_drawn: usize,
    meshes_made: u64,
    peak_mesh_bytes: usize,
}

#[derive(Serialize)]
pub struct Spread {
    min: f64,
    pub median: f64,
    p99: f64,
}

impl Spread {
    /// There must be at least one time.
    pub fn of(times: impl IntoIterator<Item = Duration>) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort_unstable();
        let at = |percent: usize| times[(times.len() * percent).div_ceil(100).max(1) - 1].as_secs_f64() * 1e3;
        Self { min: at(0), median: at(50), p99: at(99) }
    }
}

impl Stages {
    pub fn of(frames: impl Iterator<Item = StageTimes> + Clone) -> Self {
        let spread = |stage: fn(StageTimes) -> Duration| Spread::of(frames.clone().map(stage));
        Self {
            players: spread(|times| times.players),
            motion: spread(|times| times.motion),
            hierarchy: spread(|times| times.hierarchy),
            transforms_and_bounds: spread(|times| times.transforms_and_bounds),
            events: spread(|times| times.events),
            terrain: spread(|times| times.terrain),
        }
    }
}

impl Figures {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { entities, scenes, frames, simd, threads, inside, outside, events, stages_ms: stages, .. } = self;
        let [moving, churn] = [self.moving, self.churn].map(|fraction| (fraction * 100.0) as f32);
        writeln!(out, "{entities} entities in {scenes} scenes, {moving}% moving, {churn}% churn, {frames} frames")?;
        writeln!(out, "back end {simd}, threads {threads}\n\n{:28}{:>10}{:>10}{:>10}", "ms", "min", "median", "p99")?;
        let rows = [
            ("whole frame", &self.whole_frame_ms, true),
            ("  ingest", &self.ingest_ms, self.churn > 0.0),
            ("  writing transforms", &self.move_ms, self.moving > 0.0),
            ("  step", &self.frame_ms, true),
            ("    players", &stages.players, true),
            ("    motion", &stages.motion, true),
            ("    hierarchy", &stages.hierarchy, true),
            ("    transforms and bounds", &stages.transforms_and_bounds, true),
            ("    events", &stages.events, true),
            ("    terrain, in parallel", &stages.terrain, self.terrain.is_some()),
            ("  collecting replies", &self.collect_ms, true),
            ("  reading matrices", &self.read_ms, true),
        ];
        for (name, Spread { min, median, p99 }, _) in rows.into_iter().filter(|&(.., applies)| applies) {
            writeln!(out, "{name:28}{min:10.4}{median:10.4}{p99:10.4}")?;
        }
        writeln!(out, "\n{inside} inside, {outside} outside, {events} events, state hash {}", self.state_hash)?;
        if let Some(terrain) = &self.terrain {
            terrain.write(out)?;
        }
        if let Some(drawing) = &self.drawing {
            drawing.write(out)?;
        }
        if let Some(peak) = self.peak_memory_mib {
            writeln!(
                out,
                "peak memory {peak:.0} MiB, of which the client's arrays take {:.0}",
                self.client_memory_mib
            )?;
        }
        Ok(())
    }
}

impl TerrainFigures {
    pub fn add(&mut self, frame: TerrainStats) {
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
