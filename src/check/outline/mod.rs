//! True outlines of entities, for a map.

mod map;
mod raster;
mod simplify;

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};

pub(super) use self::map::MapTracer;
use self::raster::Raster;
use crate::animation::Poser;
use crate::bounds::{PartShape, Surface};
use crate::{Aabb, EntityRef, Land, Parcel};

/// An outline is true to this share of the land's longer side, which is under a pixel on a map.
const CELLS_ACROSS_THE_LAND: f32 = 1400.0;
/// The rows that one scene's outlines may fill, times the edges across them. It takes about a second. After that,
/// outlines are coarse, and each mesh is drawn as its turned box.
const MAX_WORK: usize = 1 << 27;
/// Clearing and walking so many cells is one unit of that work.
const CELLS_IN_A_UNIT: usize = 64;
/// A sweep is drawn at as many moments as keep it within about this many triangles.
const SWEPT_TRIANGLES: usize = 1 << 19;
/// A sweep that stays within this many metres of its entity's box is not drawn.
const LEAST_MOTION: f32 = 0.2;
/// From above, and from the south.
const VIEWS: [fn(Vec3) -> Vec2; 2] = [Vec3::xz, Vec3::xy];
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

/// Calls a function with each of some parts, and the matrix of its entity. It gives the same parts each time.
type Parts<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&PartShape, &Affine3A));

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

    /// The outline of all that some parts of one entity cover together.
    pub fn trace(&mut self, parts: &[&PartShape], world: &Affine3A) -> Outline {
        match parts {
            [part] if !matches!(part.surface, Surface::Triangles(_)) && drawable_box(part, world).is_some() => {
                let [plan, side] = VIEWS.map(|view| vec![convex_outline(part, world, view)]);
                Outline { plan, side }
            }
            _ => self.fill(&mut |visit| parts.iter().for_each(|part| visit(part, world)), None),
        }
    }

    /// The outline of an entity's sweep. It is empty if the sweep hardly leaves the entity's present box.
    pub fn trace_sweep(&mut self, entity: EntityRef, most_moments: usize) -> Outline {
        let sweep = entity.sweep();
        self.work += sweep.cost();
        if self.work > MAX_WORK || sweep.is_still() {
            return Outline::default();
        }
        let triangles = entity.model().map_or(0, |model| model.cost.triangles as usize + model.parts().len());
        let (count, mut poser) = ((SWEPT_TRIANGLES / triangles.max(1)).clamp(8, most_moments), Poser::default());
        self.work += count * triangles;
        let parts: Parts = &mut |visit| {
            for moment in sweep.moments(count) {
                sweep.part_shapes(&moment, &mut poser).for_each(|part| visit(&part, &moment.world_matrix));
            }
        };
        let Aabb { min, max } = entity.bounds();
        self.fill(parts, Some(Aabb::new(min - LEAST_MOTION, max + LEAST_MOTION)))
    }

    fn fill(&mut self, parts: Parts, unless_within: Option<Aabb>) -> Outline {
        let mut all: Option<Aabb> = None;
        parts(&mut |part, world| all = all.into_iter().chain(drawable_box(part, world)).reduce(Aabb::union));
        let is_wanted =
            |all: &Aabb| unless_within.is_none_or(|it| it.union(*all) != it) && (all.max - all.min).is_finite();
        let Some(all) = all.filter(is_wanted) else { return Outline::default() };
        let mut rasters = VIEWS.map(|view| Raster::new(view(all.min), view(all.max), self.cell, self.work > MAX_WORK));
        self.work += rasters.iter().map(Raster::cells).sum::<usize>() / CELLS_IN_A_UNIT;
        parts(&mut |part, world| {
            // Even the boxes of many parts can be too much work.
            if self.work <= 2 * MAX_WORK && drawable_box(part, world).is_some() {
                rasters.iter_mut().zip(VIEWS).for_each(|(raster, view)| self.draw(raster, part, world, view));
            }
        });
        let whole = PartShape::new(Surface::Box, all);
        let [plan, side] = match self.work <= 2 * MAX_WORK {
            true => rasters.map(|raster| raster.loops()),
            false => VIEWS.map(|view| vec![convex_outline(&whole, &Affine3A::IDENTITY, view)]),
        };
        Outline { plan, side }
    }

    fn draw(&mut self, raster: &mut Raster, part: &PartShape, world: &Affine3A, view: fn(Vec3) -> Vec2) {
        let matrix = part.world_matrix(world);
        let mut draw_triangle = |corners: [Vec3; 3]| {
            self.work += raster.fill(&corners.map(|corner| view(matrix.transform_point3(corner))));
            self.work <= MAX_WORK
        };
        if !matches!(&part.surface, Surface::Triangles(mesh) if mesh.iter().all(&mut draw_triangle)) {
            self.work += raster.fill(&convex_outline(part, world, view));
        }
    }
}

fn drawable_box(part: &PartShape, world: &Affine3A) -> Option<Aabb> {
    Some(part.world_box(world)).filter(|aabb| aabb.is_valid() && (aabb.max - aabb.min).is_finite())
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
