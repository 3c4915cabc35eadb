//! Marks one fault: its parts, and the limits that they cross.

use glam::Vec3;

use super::{Overlay, Pen};
use crate::Scene;
use crate::check::Fault;
use crate::render::framing::Crossing;

/// More boxes than this would hide the entity.
const MAX_PARTS: usize = 4;
/// The grid has from this many to twice as many cells along its longer side.
const GRID_CELLS: f32 = 4.0;

impl Overlay {
    /// Adds a box around each part of a fault, as it was at its worst, and a grid in each border or ceiling that the
    /// worst part crosses. The grid's cells are a power of two of metres wide.
    pub fn add_fault(&mut self, scene: &Scene, fault: &Fault) {
        for part in fault.finding().parts.iter().take(MAX_PARTS) {
            self.add_box(scene.origin(), part.bounds, Pen::FAULT);
        }
        for Crossing { patch, .. } in Crossing::all(scene, fault) {
            let cell = ((patch.max - patch.min).max_element() / GRID_CELLS).log2().floor().exp2();
            let is_spanned = patch.min.cmplt(patch.max);
            let min = Vec3::select(is_spanned, (patch.min / cell).floor() * cell, patch.min);
            let max = Vec3::select(is_spanned, (patch.max / cell).ceil() * cell, patch.max);
            for axis in (0..3).filter(|&axis| is_spanned.test(axis)) {
                for step in 0..=((max[axis] - min[axis]) / cell).round().min(4.0 * GRID_CELLS) as u32 {
                    let mut ends = [min, max];
                    ends.iter_mut().for_each(|end| end[axis] = min[axis] + step as f32 * cell);
                    self.add_line(ends.map(|end| scene.origin() + end.as_dvec3()), Pen::BORDER);
                }
            }
        }
    }
}
