//! Colliders as plain lists of triangles in `f64`, and distances to them by brute force.

use std::f64::consts::TAU;

use metes::components::{GltfContainer, MeshCollider};
use metes::glam::{DAffine3, DVec3};
use metes::spatial::ColliderId;
use metes::{EntityRef, Primitive};

/// The sides of the polygon that stands for a cylinder's rim.
const SIDES: usize = 96;

pub type Triangle = [DVec3; 3];

/// The points within `radius` of some triangles, which may be degenerate, or inside them if they bound a solid.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Clockwise from the front.
    pub triangles: Vec<Triangle>,
    pub radius: f64,
    pub is_solid: bool,
    /// How far the true surface may be beyond the triangles.
    pub error: f64,
}

pub struct Collider {
    pub id: ColliderId,
    pub layers: u32,
    pub body: Body,
}

/// The colliders that an entity's components and its model's pose should give it.
pub fn colliders_of(entity: EntityRef) -> Vec<Collider> {
    let (world, mut colliders) = (entity.world_matrix().as_daffine3(), Vec::new());
    if let Some(MeshCollider { collision_mask, mesh: Some(mesh) }) = entity.get()
        && !entity.lacks_transform()
    {
        let (id, body) = (ColliderId { entity: entity.id(), node: None }, Body::primitive((&mesh).into(), world));
        colliders.push(Collider { id, layers: collision_mask.unwrap_or(3), body });
    }
    if let Some((pose, container)) = entity.pose().zip(entity.get::<GltfContainer>()) {
        for part in pose.model().parts() {
            let (mesh, matrix) = (pose.model().primitive(part), world * pose.part_matrix(part).as_daffine3());
            let corners = mesh.triangles.iter().map(|it| it.map(|vertex| mesh.positions[vertex as usize].as_dvec3()));
            let layers = match part.is_collider {
                true => container.invisible_meshes_collision_mask.unwrap_or(3),
                false => container.visible_meshes_collision_mask.unwrap_or(0),
            };
            let body = Body { triangles: placed(corners, matrix), ..Body::default() };
            colliders.push(Collider { id: ColliderId { entity: entity.id(), node: Some(part.node) }, layers, body });
        }
    }
    colliders.retain(|it| it.layers != 0 && (entity.state().collides || entity.state().stops_pointer));
    colliders
}

fn placed(triangles: impl Iterator<Item = Triangle>, matrix: DAffine3) -> Vec<Triangle> {
    let order = if matrix.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    triangles.map(|corners| order.map(|corner| matrix.transform_point3(corners[corner]))).collect()
}

impl Body {
    pub fn capsule(start: DVec3, end: DVec3, radius: f64) -> Self {
        Self { triangles: vec![[start, end, end]], radius, ..Self::default() }
    }

    pub fn primitive(primitive: Primitive, matrix: DAffine3) -> Self {
        let scale = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec3::length).into_iter().fold(0.0, f64::max);
        // A box is a prism of four sides.
        let (sides, top, bottom, matrix) = match primitive {
            Primitive::Sphere => return Self::capsule(matrix.translation, matrix.translation, scale / 2.0),
            Primitive::Box => (4, 0.5_f64.sqrt(), 0.5_f64.sqrt(), matrix),
            Primitive::Plane => {
                return Self::primitive(Primitive::Box, matrix * DAffine3::from_scale(DVec3::ONE.with_z(0.01)));
            }
            Primitive::Cylinder { top, bottom } => (SIDES, top.abs().into(), bottom.abs().into(), matrix),
        };
        let rim = |side: usize, radius: f64, y: f64| {
            let angle = ((side % sides) as f64 + 0.5) * TAU / sides as f64;
            DVec3::new(angle.cos() * radius, y, angle.sin() * radius)
        };
        let triangles = (0..sides).flat_map(|side| {
            let (a, b) = (rim(side, bottom, -0.5), rim(side + 1, bottom, -0.5));
            let (c, d) = (rim(side, top, 0.5), rim(side + 1, top, 0.5));
            [[a, c, b], [b, c, d], [DVec3::Y * 0.5, d, c], [DVec3::Y * -0.5, a, b]]
        });
        let error =
            if sides == SIDES { scale * top.max(bottom) * (1.0 - (TAU / 2.0 / SIDES as f64).cos()) } else { 0.0 };
        Self { triangles: placed(triangles, matrix), radius: 0.0, is_solid: true, error }
    }

    /// The gap between the two, which is zero or less if they overlap.
    pub fn distance(&self, other: &Self) -> f64 {
        let holds = |outer: &Self, inner: &Self| inner.triangles.iter().any(|it| outer.contains(it[0]));
        let mut least = if holds(self, other) || holds(other, self) { 0.0 } else { f64::INFINITY };
        for one in &self.triangles {
            for another in &other.triangles {
                let gap = (low(one) - high(another)).max(low(another) - high(one));
                if gap.max(DVec3::ZERO).length() < least {
                    least = least.min(triangle_distance(one, another));
                }
            }
        }
        least - self.radius - other.radius
    }

    fn contains(&self, point: DVec3) -> bool {
        let is_behind = |&[a, b, c]: &Triangle| (b - a).cross(c - a).dot(point - a) <= 1e-12;
        self.is_solid && self.triangles.iter().all(is_behind)
    }
}

fn low([a, b, c]: &Triangle) -> DVec3 {
    a.min(*b).min(*c)
}

fn high([a, b, c]: &Triangle) -> DVec3 {
    a.max(*b).max(*c)
}

pub fn normal([a, b, c]: Triangle) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}

/// How far a point of a triangle's plane is inside its edges.
fn depth(point: DVec3, triangle: Triangle) -> f64 {
    let inward = |(a, b): (DVec3, DVec3)| normal(triangle).cross(b - a).normalize_or_zero().dot(point - a);
    if normal(triangle) == DVec3::ZERO {
        -1.0
    } else {
        edges(triangle).map(inward).into_iter().fold(f64::MAX, f64::min)
    }
}

/// The distance along a unit ray to a triangle's plane, and how far inside the triangle that is.
pub fn cross_plane(origin: DVec3, direction: DVec3, triangle: Triangle) -> Option<(f64, f64)> {
    let distance = normal(triangle).dot(triangle[0] - origin) / normal(triangle).dot(direction);
    distance.is_finite().then(|| (distance, depth(origin + direction * distance, triangle)))
}

fn edges([a, b, c]: Triangle) -> [(DVec3, DVec3); 3] {
    [(a, b), (b, c), (c, a)]
}

fn triangle_distance(one: &Triangle, other: &Triangle) -> f64 {
    let from = |one: Triangle, other: Triangle| edges(one).map(|edge| segment_to_triangle(edge, other));
    [from(*one, *other), from(*other, *one)].as_flattened().iter().copied().fold(f64::MAX, f64::min)
}

/// Leaves the segment's end to the next edge.
fn segment_to_triangle((start, end): (DVec3, DVec3), triangle: Triangle) -> f64 {
    if cross_plane(start, end - start, triangle).is_some_and(|(at, depth)| (0.0..=1.0).contains(&at) && depth >= 0.0) {
        return 0.0;
    }
    let above = if depth(start, triangle) >= 0.0 { normal(triangle).dot(start - triangle[0]).abs() } else { f64::MAX };
    edges(triangle).map(|edge| segment_to_segment((start, end), edge)).into_iter().fold(above, f64::min)
}

fn segment_to_segment((a, b): (DVec3, DVec3), (c, d): (DVec3, DVec3)) -> f64 {
    let to_segment = |point: DVec3, from: DVec3, to: DVec3| {
        let share = (point - from).dot(to - from) / to.distance_squared(from).max(1e-300);
        point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
    };
    let across = (b - a).cross(d - c);
    let share = (c - a).cross(d - c).dot(across) / across.length_squared().max(1e-300);
    let nearest_to_line = a.lerp(b, share.clamp(0.0, 1.0));
    let ends = to_segment(a, c, d).min(to_segment(b, c, d)).min(to_segment(c, a, b)).min(to_segment(d, a, b));
    ends.min(to_segment(nearest_to_line, c, d))
}
