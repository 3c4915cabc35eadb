//! The town on the planet, with two insets: the fault that the guest's play causes, and the same place once fixed.

use anyhow::{Context, Result};
use metes::check::{Fault, Run};
use metes::glam::DVec3;
use metes::render::{Outside, Painter, Pen, Picture, RenderError, RenderSettings, Submitter, framing};
use metes::{Camera, SceneId, TerrainSettings, TerrainStats, World};

use super::{Checked, say};
use crate::draw::{draw_settled, write_png};
use crate::output::Output;

const SIZE: [u32; 2] = [1280, 720];
const INSET_SIZE: [u32; 2] = [304, 171];
/// In pixels: between the insets and from the picture's edges, and the width of their frames.
const INSET_GAP: u32 = 14;
const INSET_FRAME: u32 = 3;
const FAULTY_FRAME: [u8; 3] = [225, 40, 40];
const MENDED_FRAME: [u8; 3] = [60, 200, 90];
/// South-west of the town, looking over it to the mountains.
const EYE: DVec3 = DVec3::new(10.0, 21.0, -39.0);
const SIGHT: DVec3 = DVec3::new(40.0, 4.0, 32.0);
const FOV: f32 = 0.82;

/// Writes the picture, or says why this machine cannot draw one.
pub fn write(faulty: &Checked, mended: &Checked, file: Output) -> Result<Option<String>> {
    let mut submitter = match Submitter::new(&RenderSettings::default()) {
        Err(error @ RenderError::NoDriver(_)) => return Ok(Some(error.to_string())),
        submitter => submitter?,
    };
    let faults = faulty.report.scenes.iter().enumerate().flat_map(|(n, it)| it.faults.iter().map(move |it| (n, it)));
    let (target, fault) = faults.max_by_key(|(_, fault)| fault.after.is_some()).context("the town has no fault")?;

    let (mut run, mut painter) = (Run::new(&faulty.targets, &faulty.settings)?, Painter::new(Outside::Wireframe));
    let (world, scene) = visit(&mut run, target, fault)?;
    let lens = Camera { vertical_fov: FOV, ..Camera::default() };
    let (far, near) =
        (framing::aimed(world, &lens, EYE, SIGHT), framing::of_fault(world, &lens, world.scene(scene)?, fault));
    painter.draws_primary = true;
    let mut picture = draw_settled(world, far.into(), SIZE, &mut painter, &mut submitter)?;
    let TerrainStats { selected, drawn, .. } = world.terrains().stats();
    say(&format!(
        "The town stands on a planet of the Earth's size, in {selected} terrain nodes. {drawn} are in view."
    ))?;

    painter.overlay.line_width = 1.0 / INSET_SIZE[1] as f32;
    painter.overlay.add_fault(world.scene(scene)?, fault);
    paste(&draw_settled(world, near.into(), INSET_SIZE, &mut painter, &mut submitter)?, 2, FAULTY_FRAME, &mut picture);

    // A painter and a submitter serve one world.
    let (mut run, overlay) = (Run::new(&mended.targets, &mended.settings)?, painter.overlay);
    let (mut painter, mut submitter) = (Painter::new(Outside::Wireframe), Submitter::new(&RenderSettings::default())?);
    (painter.draws_primary, painter.overlay.line_width) = (true, overlay.line_width);
    for &(ends, pen) in overlay.lines().iter().filter(|(_, pen)| *pen == Pen::BORDER) {
        painter.overlay.add_line(ends, pen);
    }
    let (world, _) = visit(&mut run, target, &without_sweep(fault))?;
    paste(&draw_settled(world, near.into(), INSET_SIZE, &mut painter, &mut submitter)?, 1, MENDED_FRAME, &mut picture);
    write_png(file, &picture).map(|()| None)
}

fn visit<'a>(run: &'a mut Run, target: usize, fault: &Fault) -> Result<(&'a mut World, SceneId)> {
    let (world, scene) = run.go_to_worst(target, fault).context("the town's scenes could not be read again")?;
    world.terrains_mut().add(TerrainSettings::planet())?;
    Ok((world, scene))
}

/// The same frame, with the entity wherever the scene then has it.
fn without_sweep(fault: &Fault) -> Fault {
    let mut fault = fault.clone();
    fault.worst_moment = None;
    fault
}

/// Puts an inset along the bottom of the picture, in the given place from the right, counting from 1.
fn paste(inset: &Picture, place: u32, frame: [u8; 3], picture: &mut Picture) {
    let [width, height] = inset.size;
    let [left, top] = [SIZE[0] - place * (width + INSET_GAP), SIZE[1] - height - INSET_GAP];
    for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let is_frame = x.min(y).min(width - 1 - x).min(height - 1 - y) < INSET_FRAME;
        picture.pixels[((top + y) * SIZE[0] + left + x) as usize] =
            if is_frame { frame } else { inset.pixels[(y * width + x) as usize] };
    }
}
