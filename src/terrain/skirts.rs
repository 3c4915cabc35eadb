//! How deep a node's skirt must hang.
//!
//! Jobs finish and fades end in any order, so a neighbour may be of any level. A wall down from each border closes the
//! gap if it reaches the lowest that a mesh of any level can be along that border:
//!
//! - A finer mesh has vertices between ours. The source's deepest dip, or its range, bounds how low they are.
//! - A coarser mesh runs straight between its own vertices. Up to a few levels, those are among ours. Beyond that they
//!   are sampled, which only nodes on the long lines of the quadtree need.
//! - Edits lower either kind by no more than the lowest offset in the node, or at those sampled vertices.

use glam::DVec2;

use super::face::FaceRect;
use super::surface::Surface;
use super::{Grid, NodeKey, TerrainSettings};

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
    let (level, dip) = (surface.level_height.unwrap_or(f64::INFINITY), surface.deepest_dip(spacing));
    let dug = surface.settings.edits.range_in(key).map_or(0.0, |offsets| offsets.min);
    [0, 1, 2, 3].map(|side| {
        let along_side = (0..grid.side()).map(|step| heights[grid.index(grid.on_side(side, step))]);
        let own = f64::from(along_side.fold(f32::INFINITY, |low, height| if height < low { height } else { low }));
        let mut floor = if failed { bottom } else { (own - dip).max(bottom) };
        if may_be_level {
            floor = floor.min(level);
        }
        let border = Border::new(key, side);
        let (coarsest, mut dug) = (border.coarsest_level(), dug);
        if let Some((lowest, offset)) = border.lowest_far_vertex(surface) {
            // Those vertices are outside this node, so they may be levelled without this node being rebuilt.
            (floor, dug) = (floor.min(lowest).min(level), dug.min(offset));
        }
        // The extra depth closes pinholes where the meshes round differently. Half of it can serve for edits, so that
        // a small one leaves the coarse meshes as they are.
        floor - shape.sag(surface.settings.spacing(coarsest), floor) - spacing.max(spacing / 2.0 - f64::from(dug))
    })
}

/// Whether a node's skirt depends on a vertex in this rectangle of its face, which may be far outside the node.
pub(super) fn has_far_vertex_in(key: NodeKey, grid: Grid, rect: FaceRect) -> bool {
    let mut vertices = (0..4).flat_map(|side| Border::new(key, side).far_vertices(grid));
    vertices.any(|place| rect.overlap(FaceRect { min: place, max: place }).is_some())
}

/// A side of a node, on a line of its level's grid of nodes.
#[derive(Clone, Copy)]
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

    /// The places of the ends of every coarser mesh's edge that is longer than this whole border.
    fn far_vertices(self, grid: Grid) -> impl Iterator<Item = DVec2> {
        let nodes = f64::from(1u32 << self.key.level);
        (self.coarsest_level()..self.key.level.saturating_sub(grid.cells().ilog2() as u8)).flat_map(move |level| {
            let (cells, line) = ((grid.cells() << level) as f64, f64::from(self.line) / nodes);
            let first = (f64::from(self.place) / nodes * cells).floor();
            [first, first + 1.0]
                .map(|end| if self.runs_across { DVec2::new(end / cells, line) } else { DVec2::new(line, end / cells) })
        })
    }

    /// The lowest that the source can be at those ends, and the lowest offset of the edits there.
    fn lowest_far_vertex(self, surface: &Surface) -> Option<(f64, f32)> {
        let TerrainSettings { shape, grid, ref edits, .. } = surface.settings;
        let point = |place: DVec2| shape.point(self.key.face, shape.warp(place.x), shape.warp(place.y));
        let points: Vec<_> = self.far_vertices(grid).map(point).collect();
        if points.is_empty() {
            return None;
        }
        let ([x, y, z], mut heights) = (super::queries::columns(&points), vec![0.0; points.len()]);
        surface.sample_heights([&x, &y, &z], &mut heights);
        let lowest = heights.into_iter().map(|height| height.max(surface.range.min)).fold(f32::INFINITY, f32::min);
        let offset =
            points.into_iter().filter_map(|point| Some(edits.sampler().sample(point, false)?.0)).fold(0.0, f32::min);
        Some(((f64::from(lowest) - surface.deepest_dip(0.0)).max(surface.range.min.into()), offset))
    }
}
