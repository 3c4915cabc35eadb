//! Fit by geometry, the sizes of text, NFTs and avatars, and the fixes and outlines of a report.

mod fixes;
mod geometry;
mod measuring;
mod moving_fixes;
mod outlines;
mod sizes;

use metes::bounds::Fit;
use metes::check::{CheckSettings, Run, SceneReport};
use metes::glam::Vec3;
use metes::{Manifest, MemoryFiles};
use metes_testkit as support;
use support::glb::Glb;

const L_SHAPE: &str = "0,0 0,1 1,0";
const RING: &str = "0,0 1,0 2,0 0,1 2,1 0,2 1,2 2,2";

/// Checks a scene that sends one batch.
fn check(fit: Fit, manifest: &Manifest, files: MemoryFiles, batch: &[u8], frames: u32) -> SceneReport {
    run(fit, manifest, files, batch, frames, false)
}

fn run(
    fit: Fit,
    manifest: &Manifest,
    files: MemoryFiles,
    batch: &[u8],
    frames: u32,
    traces_outlines: bool,
) -> SceneReport {
    let writes = |frame| if frame == 0 { batch.to_vec() } else { Vec::new() };
    run_frames(fit, manifest, files, writes, frames, traces_outlines)
}

/// `writes` gives each frame's batch.
fn run_frames(
    fit: Fit,
    manifest: &Manifest,
    files: MemoryFiles,
    mut writes: impl FnMut(u32) -> Vec<u8>,
    frames: u32,
    traces_outlines: bool,
) -> SceneReport {
    let mut settings = CheckSettings::default();
    (settings.host.world, settings.traces_outlines) = (support::settings(|it| it.fit = fit), traces_outlines);
    #[cfg(feature = "script")]
    settings.host.scripts.take();
    let mut run = Run::new(&[], &settings).unwrap();
    let id = run.world_mut().add_scene(manifest, files).unwrap();
    run.record(id, "scene");
    for frame in 0..frames {
        run.world_mut().scene_mut(id).unwrap().apply(&writes(frame)).unwrap();
        run.tick();
    }
    run.finish().remove(0)
}

/// `m.glb`: one mesh of level rectangles at a height of 2 m, each from its south-west to its north-east corner.
fn floors(name: &str, rectangles: &[[f32; 4]]) -> MemoryFiles {
    let corners = rectangles.iter().flat_map(|&[west, south, east, north]| {
        [[west, south], [west, north], [east, north], [west, south], [east, north], [east, south]]
    });
    let corners: Vec<_> = corners.map(|[x, z]| Vec3::new(x, 2.0, z)).collect();
    metes_testkit::one_model("m.glb", &Glb::of_triangles(name, &corners))
}

/// It is 1 m inside every border of [`L_SHAPE`].
fn l_house() -> MemoryFiles {
    floors("House", &[[1.0, 1.0, 31.0, 15.0], [1.0, 15.0, 15.0, 31.0]])
}
