//! Distances, overlaps and sweeps between convex shapes, in `f64`.
//!
//! A sweep advances to the plane that separates the two, again and again, which never overshoots.

use glam::{DAffine3, DVec3};

use super::gjk::{MAX_ITERATIONS, separation};

/// Shapes this close, in metres, are touching.
const TOUCHING: f64 = 1e-6;
/// A sweep that closes in more slowly than this, for each metre that it moves, is sliding past.
const MIN_CLOSING_SPEED: f64 = 1e-5;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Convex {
    Segment([DVec3; 2]),
    Triangle([DVec3; 3]),
    /// The metre cube, under a matrix.
    Box(DAffine3),
    Cylinder {
        matrix: DAffine3,
        top: f64,
        bottom: f64,
    },
}

/// The points within `radius` of a convex core.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solid {
    pub core: Convex,
    pub radius: f64,
}

/// Where a sweep first touches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    pub distance: f64,
    pub position: DVec3,
    pub normal: DVec3,
}

impl Convex {
    #[inline]
    pub(super) fn farthest(&self, direction: DVec3) -> DVec3 {
        let better = |a: DVec3, b: DVec3| if direction.dot(b - a) > 0.0 { b } else { a };
        match *self {
            Self::Segment([a, b]) => better(a, b),
            Self::Triangle([a, b, c]) => better(better(a, b), c),
            Self::Box(matrix) => {
                matrix.transform_point3(DVec3::splat(0.5).copysign(matrix.matrix3.transpose_mul_vec3(direction)))
            }
            Self::Cylinder { matrix, top, bottom } => {
                let outward = matrix.matrix3.transpose_mul_vec3(direction).with_y(0.0).normalize_or_zero();
                let rim = |radius: f64, y: f64| matrix.transform_point3((outward * radius).with_y(y));
                better(rim(bottom, -0.5), rim(top, 0.5))
            }
        }
    }

    /// A point of the shape.
    #[inline]
    pub(super) fn middle(&self) -> DVec3 {
        match *self {
            Self::Segment([a, b]) => (a + b) * 0.5,
            Self::Triangle([a, b, c]) => (a + b + c) / 3.0,
            Self::Box(matrix) | Self::Cylinder { matrix, .. } => matrix.translation,
        }
    }
}

impl Solid {
    pub fn sharp(core: Convex) -> Self {
        Self { core, radius: 0.0 }
    }

    pub fn point(point: DVec3) -> Self {
        Self::sharp(Convex::Segment([point; 2]))
    }

    #[must_use]
    pub fn moved(mut self, offset: DVec3) -> Self {
        match &mut self.core {
            Convex::Segment(points) => *points = points.map(|point| point + offset),
            Convex::Triangle(points) => *points = points.map(|point| point + offset),
            Convex::Box(matrix) | Convex::Cylinder { matrix, .. } => matrix.translation += offset,
        }
        self
    }

    /// The centre and half the size of the box around it.
    #[inline]
    pub fn bounds(&self) -> (DVec3, DVec3) {
        let around = |min: DVec3, max: DVec3| ((min + max) * 0.5, (max - min) * 0.5);
        let (centre, half) = match self.core {
            Convex::Segment([a, b]) => ((a + b) * 0.5, (a - b).abs() * 0.5),
            Convex::Triangle([a, b, c]) => around(a.min(b).min(c), a.max(b).max(c)),
            Convex::Box(matrix) => (matrix.translation, matrix.matrix3.abs() * DVec3::splat(0.5)),
            Convex::Cylinder { matrix, top, bottom } => {
                (matrix.translation, matrix.matrix3.abs() * DVec3::splat(top.max(bottom)).with_y(0.5))
            }
        };
        (centre, half + self.radius)
    }

    /// Whether it is a triangle whose back a move in this direction would meet. One that is edge on is not, so that the
    /// rim of a floor stops a sweep.
    pub fn faces_away(&self, direction: DVec3) -> bool {
        let Convex::Triangle([a, b, c]) = self.core else { return false };
        (b - a).cross(c - a).normalize_or_zero().dot(direction) > 1e-4
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let reach = self.radius + other.radius + TOUCHING;
        separation(&self.core, &other.core, |least, most| least > reach || most <= reach).most <= reach
    }

    /// Whether they overlap, and a distance that either can move without changing that.
    #[inline]
    pub fn overlaps_with_leeway(&self, other: &Self) -> (bool, f64) {
        let reach = self.radius + other.radius + TOUCHING;
        let is_known = |least: f64, most: f64| least > reach || most <= reach;
        let (least, most) = match (self.core, other.core) {
            (Convex::Segment(ends), Convex::Box(matrix)) => segment_to_box(ends, &matrix),
            (Convex::Segment(ends), Convex::Segment([a, b])) if a == b => [nearest_on(ends, a).distance(a); 2].into(),
            _ => (0.0, f64::INFINITY),
        };
        let (least, most) = if is_known(least, most) {
            (least, most)
        } else {
            let gap = separation(&self.core, &other.core, is_known);
            (gap.least, gap.most)
        };
        (most <= reach, (least - reach).max(reach - most))
    }

    /// Its point that is nearest to `point`, which is `point` itself if that is inside.
    pub fn closest_point(&self, point: DVec3) -> DVec3 {
        let gap = separation(&Self::point(point).core, &self.core, |_, _| false);
        if gap.most <= self.radius { point } else { point - gap.vector * (1.0 - self.radius / gap.most) }
    }

    /// Moves it along a unit `direction` until it touches `other`.
    ///
    /// If they overlap at the start, that counts only if the move goes deeper, so a character can always get free.
    pub fn sweep(&self, direction: DVec3, max_distance: f64, other: &Self) -> Option<Contact> {
        let (mut distance, mut last_normal) = (0.0, None);
        for iteration in 1.. {
            let gap = separation(&self.moved(direction * distance).core, &other.core, |_, _| false);
            // Once its core is in the other, the vector between them says nothing of where it went in.
            let is_clear = gap.most > other.radius + TOUCHING;
            let normal = if is_clear || last_normal.is_some() && gap.most > TOUCHING {
                gap.vector / gap.most
            } else {
                last_normal?
            };
            let (speed, clearance) = (-normal.dot(direction), gap.least - self.radius - other.radius);
            if speed <= MIN_CLOSING_SPEED {
                break;
            }
            if clearance <= TOUCHING || iteration == MAX_ITERATIONS {
                return Some(Contact { distance, position: gap.on_other + normal * other.radius, normal });
            }
            (distance, last_normal) = (distance + clearance / speed, Some(normal));
            if !(..=max_distance).contains(&distance) {
                break;
            }
        }
        None
    }
}

#[inline]
fn nearest_on([a, b]: [DVec3; 2], point: DVec3) -> DVec3 {
    a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0))
}

/// The least and the most that the distance can be. Inside the box it is negative. For an upright capsule and an upright
/// box, which are most pairs, these nearly always decide.
#[inline]
fn segment_to_box(ends: [DVec3; 2], matrix: &DAffine3) -> (f64, f64) {
    let (inverse, inner) = (matrix.matrix3.inverse(), nearest_on(ends, matrix.translation));
    let [a, b, local] = [ends[0], ends[1], inner].map(|point| inverse * (point - matrix.translation));
    let squares = [inverse.x_axis, inverse.y_axis, inverse.z_axis].map(|column| column * column);
    let thickness = (squares[0] + squares[1] + squares[2]).map(f64::sqrt).recip();
    let beyond_faces = ((a.min(b).max(-a.max(b)) - 0.5) * thickness).max_element();
    let depth = ((local.abs() - 0.5) * thickness).max_element();
    if depth <= 0.0 {
        return (beyond_faces, depth);
    }
    let on_box = matrix.transform_point3(local.clamp(DVec3::splat(-0.5), DVec3::splat(0.5)));
    let gap = nearest_on(ends, on_box) - on_box;
    let nearest_end = gap.dot(ends[0] - matrix.translation).min(gap.dot(ends[1] - matrix.translation));
    let beyond_corner = (nearest_end - matrix.matrix3.transpose_mul_vec3(gap).abs().element_sum() * 0.5) / gap.length();
    (beyond_faces.max(beyond_corner), gap.length())
}
