//! The triangles of the collision level near a moving sphere, whether or not they have been built.
//!
//! The sphere's path is halved again and again, nearest part first, wherever it is within the range of the ground.

use std::ops::Range;

use glam::DVec3;

use super::Terrain;
use super::queries::Column;
use super::settings::check_position;
use super::shape::Footprint;
use super::surface::Surface;

/// The most cells that one query samples.
const MAX_CELLS: usize = 1 << 18;
/// Asking for a range of heights takes about as long as sampling this many cells.
const RANGE_COST: usize = 8;
/// In metres. No terrain is larger.
const MAX_LENGTH: f64 = 1e9;

impl Terrain {
    /// Visits the triangles that a sphere may touch as it moves along a unit `direction`, some more than once. `visit`
    /// returns how far it should still go.
    pub(crate) fn triangles_along(
        &self,
        start: DVec3,
        radius: f64,
        direction: DVec3,
        reach: f64,
        visit: &mut dyn FnMut([DVec3; 3]) -> f64,
    ) {
        if check_position("a query's position", start).is_ok() {
            let (surface, radius, reach) = (&*self.surface, radius.min(MAX_LENGTH), reach.min(MAX_LENGTH));
            Path { surface, start, radius, direction, reach, cells_left: MAX_CELLS, visit }.walk(0.0, reach);
        }
    }
}

impl Surface {
    /// Visits the two triangles of each cell of the collision level in some columns and rows of a face.
    pub(super) fn for_triangles_in(
        &self,
        face: u8,
        [columns, rows]: [Range<u32>; 2],
        mut visit: impl FnMut([u32; 2], [DVec3; 3]),
    ) {
        let cells = (self.settings.grid.cells() as u32) << self.collision_level;
        let lines = (rows.start..=rows.end).flat_map(|y| (columns.start..=columns.end).map(move |x| [x, y]));
        let mut vertices: Column<_> = lines.map(|vertex| self.settings.shape.vertex(face, vertex, cells)).collect();
        self.lift_vertices(self.collision_level, &mut vertices);
        let side = columns.len() + 1;
        for (x, y) in rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let near = (y - rows.start) as usize * side + (x - columns.start) as usize;
            for triangle in super::grid::cell_triangles(near, side) {
                visit([x, y], triangle.map(|vertex| vertices[vertex]));
            }
        }
    }
}

struct Path<'a> {
    surface: &'a Surface,
    start: DVec3,
    radius: f64,
    direction: DVec3,
    reach: f64,
    cells_left: usize,
    visit: &'a mut dyn FnMut([DVec3; 3]) -> f64,
}

impl Path<'_> {
    fn walk(&mut self, from: f64, to: f64) {
        if from > self.reach || self.cells_left == 0 {
            return;
        }
        self.cells_left = self.cells_left.saturating_sub(RANGE_COST);
        let (surface, middle, radius) = (self.surface, from.midpoint(to), self.radius + (to - from) / 2.0);
        let (shape, level) = (surface.settings.shape, surface.collision_level);
        let centre = self.start + self.direction * middle - surface.settings.centre;
        let (height, whole_range) = (shape.height_of(centre), surface.whole_range(level));
        let is_within = |[low, high]: [f64; 2]| height - radius <= high && height + radius >= low;
        let spread = shape.footprint_scale((height - radius).max(whole_range[0]));
        let footprint = Footprint { centre: shape.base_under(centre), radius: radius * spread };
        let is_near = is_within(whole_range)
            && shape.rects_around(footprint).next().is_some()
            && is_within(surface.ranges_near(level, &[footprint.centre], footprint.radius)[0]);
        if !is_near {
            return;
        }
        if to - from > 2.0 * self.radius.max(surface.settings.spacing(level)) {
            self.walk(from, middle);
            return self.walk(middle, to);
        }
        for (face, rect) in shape.rects_around(footprint) {
            let [columns, rows] = rect.squares((surface.settings.grid.cells() as u32) << level);
            let width = (*columns.end() - columns.start()) as usize + 1;
            let height = rows.size_hint().0.min(self.cells_left / width);
            self.cells_left -= width * height;
            let cells = [*columns.start()..columns.end() + 1, *rows.start()..rows.start() + height as u32];
            if height > 0 {
                surface
                    .for_triangles_in(face, cells, |_, triangle| self.reach = self.reach.min((self.visit)(triangle)));
            }
        }
    }
}
