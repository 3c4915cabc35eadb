//! Draws each frame of a stress run, and times that.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use metes::glam::DVec3;
use metes::render::{DrawList, Painter, RenderSettings, Submitter};
use metes::{Camera, World};
use serde::Serialize;

use super::figures::Spread;

const SIZE: [u32; 2] = [1280, 720];
/// Where the camera is with no terrain to dive to. It faces the origin.
const EYE: DVec3 = DVec3::new(-40.0, 40.0, -60.0);

pub struct DrawBenchmark {
    submitter: Submitter,
    painter: Painter,
    list: DrawList,
    paints: Vec<Duration>,
    recordings: Vec<Duration>,
    submits: Vec<Duration>,
    most_draw_calls: usize,
    peak_gpu_bytes: u64,
}

#[derive(Serialize)]
pub struct DrawFigures {
    device: String,
    paint_ms: Spread,
    record_ms: Spread,
    /// The time for recording, and any wait for the GPU.
    submit_ms: Spread,
    most_draw_calls: usize,
    peak_gpu_bytes: u64,
}

impl DrawBenchmark {
    pub fn new() -> Result<Self> {
        let submitter = Submitter::new(&RenderSettings::default())?;
        let (painter, list, paints, recordings, submits) = Default::default();
        Ok(Self { submitter, painter, list, paints, recordings, submits, most_draw_calls: 0, peak_gpu_bytes: 0 })
    }

    pub fn draw(&mut self, world: &mut World) -> Result<()> {
        let view = world.terrains().view().copied().unwrap_or(Camera::looking_at(EYE, DVec3::ZERO, DVec3::Y).into());
        let start = Instant::now();
        self.painter.paint(world, &view, &mut self.list);
        let painted = Instant::now();
        self.submitter.submit(&mut self.list, SIZE)?;
        self.submits.push(painted.elapsed());
        self.paints.push(painted - start);
        let stats = self.submitter.stats();
        self.recordings.push(stats.recording);
        self.most_draw_calls = self.most_draw_calls.max(stats.draw_calls);
        self.peak_gpu_bytes = self.peak_gpu_bytes.max(stats.memory);
        Ok(())
    }

    pub fn finish(self) -> DrawFigures {
        let Self { submitter, most_draw_calls, peak_gpu_bytes, .. } = self;
        let [paint_ms, record_ms, submit_ms] = [self.paints, self.recordings, self.submits].map(Spread::of);
        DrawFigures { device: submitter.device(), paint_ms, record_ms, submit_ms, most_draw_calls, peak_gpu_bytes }
    }
}

impl DrawFigures {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let [paint, record, submit] = [&self.paint_ms, &self.record_ms, &self.submit_ms].map(|times| times.median);
        let (device, calls, mib) = (&self.device, self.most_draw_calls, self.peak_gpu_bytes >> 20);
        writeln!(out, "drawing: {paint:.3} ms to paint, {record:.3} to record and {submit:.3} to submit, as medians")?;
        writeln!(out, "drawing: at most {calls} draw calls and {mib} MiB, on {device}")
    }
}
