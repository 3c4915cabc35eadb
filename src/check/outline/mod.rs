//! True outlines of entities, for a map.

mod raster;
mod simplify;

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};

use self::raster::Raster;
use crate::bounds::{PartShape, Surface};
use crate::{Aabb, Land, Parcel};

/// An outline is true to this share of the land's longer side, which is under a pixel on a map.
const CELLS_ACROSS_THE_LAND: f32 = 1400.0;
/// The rows that one scene's outlines may fill, times the edges across them. It takes about a second. After that,
/// outlines are coarse, and each mesh is drawn as its turned box.
const MAX_WORK: usize = 1 << 27;
/// Clearing and walking so many cells is one unit of that work.
const CELLS_IN_A_UNIT: usize = 64;
/// The corners of a circle.
const SEGMENTS: usize = 48;

/// What some parts cover, as closed loops in the scene's coordinates. Fill them by the even-odd rule.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// Seen from above, in X and Z.
    pub plan: Vec<Vec<Vec2>>,
    /// Seen from the south, in X and Y.
    pub side: Vec<Vec<Vec2>>,
}

/// The outlines of one entity.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outlines {
    /// Its parts that are inside.
    pub inside: Outline,
    /// Its parts that are outside.
    pub outside: Outline,
    /// All that its clips, tweens and billboards take it over. It is empty if it has none.
    pub swept: Outline,
}

/// A part, with the matrix of its entity.
pub(super) type Placement<'a> = (&'a PartShape<'a>, Affine3A);

/// Traces the outlines of one scene.
pub(super) struct Tracer {
    /// The side of a cell, in metres.
    cell: f32,
    work: usize,
}

impl Tracer {
    pub fn new(land: &Land) -> Self {
        let side = Land::measure(land.parcels(), land.base()).map_or(1, |(_, [x, z])| x.max(z));
        Self { cell: side as f32 * Parcel::SIZE / CELLS_ACROSS_THE_LAND, work: 0 }
    }

    /// The outline of all that the parts cover together.
    pub fn trace(&mut self, parts: &[Placement]) -> Outline {
        let is_drawable = |aabb: Aabb| aabb.is_valid() && (aabb.max - aabb.min).is_finite();
        let parts: Vec<_> = parts.iter().copied().filter(|(part, world)| is_drawable(part.world_box(world))).collect();
        Outline { plan: self.trace_view(&parts, Vec3::xz), side: self.trace_view(&parts, Vec3::xy) }
    }

    fn trace_view(&mut self, parts: &[Placement], view: fn(Vec3) -> Vec2) -> Vec<Vec<Vec2>> {
        if let [(part, world)] = parts
            && !matches!(part.surface, Surface::Triangles(_))
        {
            return vec![convex_outline(part, world, view)];
        }
        let Some(all) = parts.iter().map(|(part, world)| part.world_box(world)).reduce(Aabb::union) else {
            return Vec::new();
        };
        let mut raster = Raster::new(view(all.min), view(all.max), self.cell, self.work > MAX_WORK);
        self.work += raster.cells() / CELLS_IN_A_UNIT;
        for (part, world) in parts {
            let matrix = part.world_matrix(world);
            let is_drawn = matches!(&part.surface, Surface::Triangles(mesh) if mesh.iter().all(|corners| {
                self.work += raster.fill(&corners.map(|corner| view(matrix.transform_point3(corner))));
                self.work <= MAX_WORK
            }));
            if !is_drawn {
                self.work += raster.fill(&convex_outline(part, world, view));
            }
            // Even the boxes of many parts can be too much.
            if self.work > 2 * MAX_WORK {
                let (low, high) = (view(all.min), view(all.max));
                return vec![vec![low, low.with_x(high.x), high, high.with_x(low.x)]];
            }
        }
        raster.loops()
    }
}

/// The outline of a primitive, or of a mesh's box.
fn convex_outline(part: &PartShape, world: &Affine3A, view: fn(Vec3) -> Vec2) -> Vec<Vec2> {
    let (matrix, Aabb { min, max }) = (part.world_matrix(world), part.bounds);
    let circle = (0..SEGMENTS).map(|step| Vec2::from_angle(step as f32 * std::f32::consts::TAU / SEGMENTS as f32));
    let ring = |radius: f32, y: f32| circle.clone().map(move |it| Vec3::new(it.x * radius, y, it.y * radius));
    let points: Vec<Vec3> = match part.surface {
        Surface::Cylinder { top, bottom } => ring(top, max.y).chain(ring(bottom, min.y)).collect(),
        Surface::Sphere | Surface::RoundSphere => {
            // The point that lies furthest in each direction of the view.
            let [x, y, z] = Vec3::AXES.map(|axis| view(matrix.transform_vector3(axis)));
            circle.map(|it| Vec3::new(it.dot(x), it.dot(y), it.dot(z)).normalize_or_zero() * max.x).collect()
        }
        _ => (0..8).map(|n| Vec3::select(glam::BVec3::new(n & 1 > 0, n & 2 > 0, n & 4 > 0), max, min)).collect(),
    };
    simplify::convex_hull(points.into_iter().map(|point| view(matrix.transform_point3(point))).collect())
}
