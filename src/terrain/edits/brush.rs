//! Applies one edit to the layer.

use glam::{DVec2, DVec3};

use super::{CELLS, Edits, SIDE, Tile};
use crate::terrain::change::Change;
use crate::terrain::error::within;
use crate::terrain::heights::MAX_HEIGHT;
use crate::terrain::settings::check_position;
use crate::terrain::shape::Footprint;
use crate::terrain::surface::Surface;
use crate::terrain::{NodeKey, Shape, TerrainError};

/// The widest edit's radius, in cells.
const MAX_RADIUS: f64 = 1024.0;
/// An offset changes heights and normals up to this many cells away.
const MARGIN: f64 = 4.0;

/// A change to the ground inside a circle. It has its full effect out to half the radius, and fades toward the rim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    /// A world position over, on or under the middle of the circle.
    pub position: DVec3,
    /// In metres, up to 1,024 times the distance between the deepest level's vertices.
    pub radius: f64,
    /// What happens to the ground.
    pub kind: EditKind,
}

/// What an [`Edit`] does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EditKind {
    /// Raises the ground by this many metres.
    Raise(f32),
    /// Lowers the ground by this many metres.
    Lower(f32),
    /// Moves the ground this share of the way, from 0 to 1, to the height of the edit's position.
    Flatten(f32),
    /// Moves the ground this share of the way, from 0 to 1, to its mean height within a quarter of the radius.
    Smooth(f32),
}

impl Edit {
    /// Returns the edited layer, and where it differs from the surface's.
    pub(in crate::terrain) fn apply(&self, surface: &Surface) -> Result<(Edits, Vec<Change>), TerrainError> {
        let (settings, shape) = (&surface.settings, surface.settings.shape);
        let own_level = surface.deepest + (settings.grid.cells() as u32 / CELLS).ilog2() as u8;
        let level = settings.edits.layout.map_or(own_level, |(_, level)| level);
        let cell = shape.node_width(level) / f64::from(CELLS);
        self.check(cell)?;
        let around = Footprint {
            centre: shape.base_under(self.position - settings.centre),
            radius: self.radius + MARGIN * cell,
        };
        let brush = Brush {
            edit: self,
            surface,
            around,
            blurred: matches!(self.kind, EditKind::Smooth(_))
                .then(|| Blurred::new(surface, around.centre, self.radius, cell)),
        };

        let (mut edits, mut lowest) = (settings.edits.clone(), 0f32);
        for key in shape.rects_around(around).flat_map(|(face, rect)| rect.nodes(face, level)) {
            let old = settings.edits.branch(key).and_then(|branch| branch.tile.as_deref());
            let mut tile = Box::new(old.copied().unwrap_or([0.0; SIDE * SIDE]));
            if brush.paint(key, &mut tile) {
                lowest = tile.iter().chain(old.into_iter().flatten()).copied().fold(lowest, f32::min);
                edits.layout = Some((shape, level));
                edits.insert(key, tile);
            }
        }
        // A node's skirt depends on the whole of its tile. Skirts have half a cell to spare.
        let radius = around.radius + if level < surface.deepest { 2.0 * shape.node_width(level) } else { 0.0 };
        Ok((edits, Change::of_heights(settings, Footprint { radius, ..around }, -2.0 * f64::from(lowest)).collect()))
    }

    fn check(&self, cell: f64) -> Result<(), TerrainError> {
        check_position("an edit's position", self.position)?;
        within("an edit's radius", self.radius, 0.0..=MAX_RADIUS * cell)?;
        match self.kind {
            EditKind::Raise(metres) | EditKind::Lower(metres) => {
                within("an edit's height", metres, -MAX_HEIGHT..=MAX_HEIGHT)
            }
            EditKind::Flatten(share) | EditKind::Smooth(share) => within("an edit's strength", share, 0.0..=1.0),
        }
    }
}

/// The largest offset. On a planet it keeps the ground clear of the centre.
pub(super) fn limit(shape: Shape) -> f32 {
    MAX_HEIGHT.min((shape.curvature().recip() / 4.0) as f32)
}

/// What it writes depends on a vertex's position alone, so tiles agree on the edges that they share.
struct Brush<'a> {
    edit: &'a Edit,
    surface: &'a Surface,
    around: Footprint,
    blurred: Option<Blurred>,
}

impl Brush<'_> {
    /// Returns whether the tile is near enough to be kept.
    fn paint(&self, key: NodeKey, tile: &mut Tile) -> bool {
        let Self { edit, surface, around, .. } = *self;
        let (shape, mut is_near, mut inside, mut bases) = (surface.settings.shape, false, Vec::new(), Vec::new());
        let may_be_level = surface.may_be_level(around);
        let [columns, rows] = [key.x, key.y].map(|node| {
            std::array::from_fn::<_, SIDE, _>(|line| {
                shape.warp(f64::from(node * CELLS + line as u32) / f64::from(CELLS << key.level))
            })
        });
        for index in 0..tile.len() {
            let base = shape.point(key.face, columns[index % SIDE], rows[index / SIDE]);
            let distance = base.distance(around.centre);
            is_near |= distance <= around.radius;
            if distance < edit.radius {
                let share = (2.0 - 2.0 * distance / edit.radius).min(1.0) as f32;
                let freedom = if may_be_level { surface.freedom_at(base) } else { 1.0 };
                inside.push((index, share * share * (3.0 - 2.0 * share) * freedom));
                bases.push(base);
            }
        }
        let mut heights = vec![0.0; bases.len()];
        if matches!(edit.kind, EditKind::Flatten(_) | EditKind::Smooth(_)) {
            surface.heights_under(&bases, DVec3::ZERO, &mut heights);
        }
        let (limit, level) = (limit(shape), shape.height_of(edit.position - surface.settings.centre) as f32);
        for (((index, weight), base), height) in inside.into_iter().zip(bases).zip(heights) {
            let rise = match edit.kind {
                EditKind::Raise(metres) => metres,
                EditKind::Lower(metres) => -metres,
                EditKind::Flatten(share) | EditKind::Smooth(share) => {
                    share * (self.blurred.as_ref().map_or(level, |blurred| blurred.at(base)) - height)
                }
            };
            if rise.is_finite() {
                tile[index] = (tile[index] + rise * weight).clamp(-limit, limit);
            }
        }
        is_near
    }
}

/// The ground's heights under a square around an edit, after a box blur.
struct Blurred {
    centre: DVec3,
    /// From an offset in metres to one in samples.
    axes: [DVec3; 2],
    side: usize,
    heights: Vec<f32>,
}

impl Blurred {
    fn new(surface: &Surface, centre: DVec3, radius: f64, cell: f64) -> Self {
        let (shape, blur) = (surface.settings.shape, ((radius / cell / 4.0) as usize).max(1));
        let (half, [east, north]) = ((radius / cell) as usize + 2 + blur, shape.tangents(centre));
        let (side, edge) = (2 * half + 1, if let Shape::Flat { size } = shape { size / 2.0 } else { f64::INFINITY });
        let (mut heights, mut bases) = (vec![0.0; side * side], Vec::new());
        for (row, heights) in heights.chunks_mut(side).enumerate() {
            let point = |column: usize| {
                centre + (east * (column as f64 - half as f64) + north * (row as f64 - half as f64)) * cell
            };
            bases.clear();
            bases.extend((0..side).map(|column| point(column).clamp(DVec3::splat(-edge), DVec3::splat(edge))));
            surface.heights_under(&bases, DVec3::ZERO, heights);
        }
        let heights = blur_and_transpose(&blur_and_transpose(&heights, side, blur), side, blur);
        Self { centre, axes: [east / cell, north / cell], side: side - 2 * blur, heights }
    }

    fn at(&self, base: DVec3) -> f32 {
        let place = DVec2::from(self.axes.map(|axis| axis.dot(base - self.centre))) + (self.side / 2) as f64;
        let (first, share) = (place.y as usize * self.side + place.x as usize, place.fract().as_vec2());
        let [near, far] =
            [first, first + self.side].map(|at| self.heights[at] + (self.heights[at + 1] - self.heights[at]) * share.x);
        near + (far - near) * share.y
    }
}

/// Each row loses `blur` samples at either end, and becomes a column.
fn blur_and_transpose(heights: &[f32], columns: usize, blur: usize) -> Vec<f32> {
    let (rows, width) = (heights.len() / columns, 2 * blur + 1);
    let mut blurred = vec![0.0; rows * (columns - 2 * blur)];
    for (row, heights) in heights.chunks(columns).enumerate() {
        let mut sum: f64 = heights[..width - 1].iter().copied().map(f64::from).sum();
        for (column, window) in heights.windows(width).enumerate() {
            sum += f64::from(window[width - 1]);
            blurred[column * rows + row] = (sum / width as f64) as f32;
            sum -= f64::from(window[0]);
        }
    }
    blurred
}
