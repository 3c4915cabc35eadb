//! How deep a node's skirt must hang.
//!
//! Jobs finish and fades end in any order, so a neighbour may be of any level. A wall down from each border closes the
//! gap if it reaches the lowest that a mesh of any level can be along that border:
//!
//! - A finer mesh has vertices between ours. The source's deepest dip, or its range, bounds how low they are.
//! - A coarser mesh runs straight between its own vertices. Up to a few levels, those are among ours. Beyond that they
//!   are sampled, which only nodes on the long lines of the quadtree need.

use super::surface::Surface;
use super::{NodeKey, TerrainSettings};

/// The height of the foot of each side's skirt. `heights` are the source's, before any levelling.
pub(super) fn bottom_heights(
    surface: &Surface,
    key: NodeKey,
    heights: &[f32],
    may_be_level: bool,
    failed: bool,
) -> [f64; 4] {
    let TerrainSettings { shape, grid, .. } = surface.settings;
    let (spacing, bottom) = (surface.settings.spacing(key.level), f64::from(surface.range.min));
    let (level, dip) = (surface.level_height.unwrap_or(f64::INFINITY), surface.deepest_dip(key.level));
    [0, 1, 2, 3].map(|side| {
        let along_side = (0..grid.side()).map(|step| heights[grid.index(grid.on_side(side, step))]);
        let own = f64::from(along_side.fold(f32::INFINITY, |low, height| if height < low { height } else { low }));
        let mut floor = if failed { bottom } else { (own - dip).max(bottom) };
        if may_be_level {
            floor = floor.min(level);
        }
        let border = Border::new(key, side);
        let coarsest = border.coarsest_level();
        if let Some(lowest) = border.lowest_far_vertex(surface) {
            // Those vertices are outside this node, so they may be levelled without this node being rebuilt.
            floor = floor.min(lowest).min(level);
        }
        // The extra depth closes pinholes where the meshes round differently.
        floor - shape.sag(surface.settings.spacing(coarsest), floor) - spacing
    })
}

/// A side of a node, on a line of its level's grid of nodes.
struct Border {
    key: NodeKey,
    runs_across: bool,
    line: u32,
    place: u32,
}

impl Border {
    fn new(key: NodeKey, side: usize) -> Self {
        let (line, place) = [(key.y, key.x), (key.x + 1, key.y), (key.y + 1, key.x), (key.x, key.y)][side];
        Self { key, runs_across: side.is_multiple_of(2), line, place }
    }

    /// The coarsest level whose nodes end on this line.
    fn coarsest_level(&self) -> u8 {
        self.key.level.saturating_sub(self.line.trailing_zeros() as u8)
    }

    /// The lowest end of any coarser mesh's edge that is longer than this whole border.
    fn lowest_far_vertex(&self, surface: &Surface) -> Option<f64> {
        let TerrainSettings { shape, grid, .. } = surface.settings;
        let levels = self.coarsest_level()..self.key.level.saturating_sub(grid.cells().ilog2() as u8);
        if levels.is_empty() {
            return None;
        }
        let nodes = f64::from(1u32 << self.key.level);
        let (line, mut points) = (shape.warp(f64::from(self.line) / nodes), [const { Vec::new() }; 3]);
        for level in levels {
            let cells = (grid.cells() << level) as f64;
            let first = (f64::from(self.place) / nodes * cells).floor();
            for end in [first, first + 1.0].map(|end| shape.warp(end / cells)) {
                let [across, along] = if self.runs_across { [end, line] } else { [line, end] };
                let point = shape.point(self.key.face, across, along);
                (0..3).for_each(|axis| points[axis].push(point[axis]));
            }
        }
        let mut outputs = [(); 4].map(|()| vec![0.0; points[0].len()]);
        let sampled =
            surface.sample_source(points.each_ref().map(Vec::as_slice), outputs.each_mut().map(Vec::as_mut_slice));
        Some(sampled.map_or(surface.range.min, |()| outputs[0].iter().copied().fold(f32::INFINITY, f32::min)).into())
    }
}
