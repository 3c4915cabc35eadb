//! Rays against a whole terrain: the triangles of its collision level, whether or not they have been built.
//!
//! A mesh's own heights do not bound the meshes under it, so the source is asked for ranges instead. The ray is cut
//! into pieces, each piece that is within the range of the ground under it is cut again, and so on, nearest first.
//! A piece as short as a node is tested against the collision meshes there. If there are none, it is cut down to a few
//! cells, and only the corners of those cells are sampled.

use glam::DVec3;

use super::collision::CollisionMeshes;
use super::queries::Column;
use super::ray::OVERLAP;
use super::settings::check_position;
use super::shape::Footprint;
use super::surface::Surface;
use super::{NodeKey, RayHit, Shape};
use crate::math::Ray;
use crate::simd::WIDEST;

/// A piece whose footprint has a radius of up to this many cells is tested against their triangles.
const LEAF_RADIUS: f64 = 2.0;

pub(super) fn cast(
    surface: &Surface,
    colliders: &CollisionMeshes,
    origin: DVec3,
    direction: DVec3,
    reach: f64,
) -> Option<RayHit> {
    check_position("a ray's origin", origin).ok().filter(|()| reach >= 0.0)?;
    let (ray, level) = (Ray::new(origin, direction)?, surface.collision_level);
    let (shape, start) = (surface.settings.shape, origin - surface.settings.centre);
    let (range, cell) = (surface.whole_range(level), surface.settings.spacing(level));
    let cast = Cast { surface, colliders, shape, level, cell, range, ray, origin, start };
    let [enter, leave] = cast.clip()?;
    let (from, to) = (enter.max(0.0), leave.min(reach));
    if from <= to { cast.walk(cast.piece(from, to)).filter(|hit| hit.distance <= reach) } else { None }
}

struct Cast<'a> {
    surface: &'a Surface,
    colliders: &'a CollisionMeshes,
    shape: Shape,
    level: u8,
    /// The nominal side of a cell, in metres.
    cell: f64,
    /// Bounds all the heights.
    range: [f64; 2],
    ray: Ray,
    origin: DVec3,
    /// The origin, relative to the terrain's centre.
    start: DVec3,
}

/// A part of the ray, between two distances along it.
#[derive(Clone, Copy)]
struct Piece {
    from: f64,
    to: f64,
    /// The base points under its ends.
    ends: [DVec3; 2],
    footprint: Footprint,
}

impl Cast<'_> {
    /// The distances at which the ray's line enters and leaves the terrain's bounds.
    fn clip(&self) -> Option<[f64; 2]> {
        let (start, direction, [low, high]) = (self.start, self.ray.direction(), self.range);
        match self.shape {
            Shape::Flat { size } => {
                let edge = size / 2.0 + self.cell * OVERLAP;
                let [a, b] = [DVec3::new(-edge, low, -edge), DVec3::new(edge, high, edge)]
                    .map(|corner| (corner - start) / direction);
                Some([a.min(b).max_element(), a.max(b).min_element()])
            }
            Shape::Planet { radius } => {
                let nearest = -start.dot(direction);
                let half_squared = (radius + high).powi(2) - (start + direction * nearest).length_squared();
                (half_squared >= 0.0).then(|| [nearest - half_squared.sqrt(), nearest + half_squared.sqrt()])
            }
        }
    }

    fn at(&self, distance: f64) -> DVec3 {
        self.start + self.ray.direction() * distance
    }

    fn piece(&self, from: f64, to: f64) -> Piece {
        let ends = [from, to].map(|distance| self.shape.base_under(self.at(distance)));
        let centre = self.shape.base_under(ends[0].midpoint(ends[1]));
        let radius = centre.distance_squared(ends[0]).max(centre.distance_squared(ends[1])).sqrt();
        Piece { from, to, ends, footprint: Footprint { centre, radius } }
    }

    /// Whether any of a piece is between two heights.
    fn is_within(&self, piece: &Piece, [low, high]: [f64; 2]) -> bool {
        let nearest_centre = (-self.start.dot(self.ray.direction())).clamp(piece.from, piece.to);
        let [a, b, c] = [piece.from, piece.to, nearest_centre].map(|distance| self.shape.height_of(self.at(distance)));
        a.min(b).min(c) <= high && a.max(b) >= low
    }

    fn walk(&self, piece: Piece) -> Option<RayHit> {
        let (cells, length) = (piece.footprint.radius / self.cell, piece.to - piece.from);
        if cells <= self.surface.settings.grid.cells() as f64 / 2.0
            && let Some(hit) = self.test_meshes(&piece)
        {
            return hit;
        }
        if cells <= LEAF_RADIUS {
            return self.test_cells(&piece);
        }
        // From very far off, distances are too coarse to cut any further.
        if length <= piece.to * 1e-14 {
            return None;
        }
        let count = ((cells / LEAF_RADIUS).ceil() as usize).clamp(2, WIDEST);
        let cut = |n: usize| if n == count { piece.to } else { piece.from + length * n as f64 / count as f64 };
        let pieces =
            (0..count).map(|n| self.piece(cut(n), cut(n + 1))).filter(|piece| self.is_within(piece, self.range));
        let pieces: smallvec::SmallVec<[Piece; WIDEST]> = pieces.collect();
        let radius = pieces.iter().map(|piece| piece.footprint.radius).reduce(f64::max)?;
        let bases: Column<_> = pieces.iter().map(|piece| piece.footprint.centre).collect();
        let ranges = self.surface.ranges_near(self.level, &bases, radius);
        pieces
            .iter()
            .zip(ranges)
            .filter(|&(piece, range)| self.is_within(piece, range))
            .find_map(|(&piece, _)| self.walk(piece))
    }

    /// A hit that is a little beyond a piece counts, since triangles overlap by a little.
    fn reach(&self, piece: &Piece) -> f64 {
        piece.to + self.cell * OVERLAP
    }

    /// The piece's nearest hit, or `None` if a collision mesh under it is missing or stale.
    fn test_meshes(&self, piece: &Piece) -> Option<Option<RayHit>> {
        let mut nearest = None::<RayHit>;
        for (face, rect) in self.shape.rects(piece.ends, piece.footprint) {
            for key in rect.nodes(face, self.level) {
                let reach = nearest.map_or(self.reach(piece), |hit| hit.distance);
                nearest = self.colliders.current(key)?.raycast(self.origin, self.ray.direction(), reach).or(nearest);
            }
        }
        Some(nearest)
    }

    fn test_cells(&self, piece: &Piece) -> Option<RayHit> {
        let (node_cells, mut nearest) = (self.surface.settings.grid.cells() as u32, None::<RayHit>);
        let cells = node_cells << self.level;
        for (face, rect) in self.shape.rects(piece.ends, piece.footprint) {
            let squares = rect.squares(cells).map(|range| *range.start()..range.end() + 1);
            self.surface.for_triangles_in(face, squares, |[x, y], triangle| {
                let reach = nearest.map_or(self.reach(piece), |hit| hit.distance);
                if let Some(hit) = self.ray.intersect_triangle(triangle, OVERLAP).filter(|hit| hit.distance <= reach) {
                    let node = NodeKey { face, level: self.level, x: x / node_cells, y: y / node_cells };
                    let position = self.origin + self.ray.direction() * hit.distance;
                    nearest = Some(RayHit { distance: hit.distance, position, normal: hit.normal.as_vec3(), node });
                }
            });
        }
        nearest
    }
}
