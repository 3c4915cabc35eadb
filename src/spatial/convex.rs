//! Distances, overlaps and sweeps between convex shapes, in `f64`.
//!
//! The distance is by Gilbert, Johnson and Keerthi (1988), which needs only each shape's farthest point in a direction.
//! A sweep advances to the plane that separates the two, again and again, which never overshoots.

use glam::{DAffine3, DVec3};

/// Shapes this close, in metres, are touching.
const TOUCHING: f64 = 1e-6;
/// A sweep that closes in more slowly than this, for each metre that it moves, is sliding past.
const MIN_CLOSING_SPEED: f64 = 1e-5;
/// Flat shapes need a handful. Curved ones only converge.
const MAX_ITERATIONS: usize = 48;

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
    fn farthest(&self, direction: DVec3) -> DVec3 {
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
    fn middle(&self) -> DVec3 {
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

/// How far apart two shapes are.
struct Separation {
    /// From the nearest point of the other to that of the one.
    vector: DVec3,
    on_other: DVec3,
    /// The gap along the vector, which the distance is not below.
    least: f64,
    /// The vector's length.
    most: f64,
}

/// A point of the one shape minus a point of the other, and the latter.
type Vertex = (DVec3, DVec3);

/// `is_known` may end the search early, given the least and the most that the distance can be.
#[inline]
fn separation(one: &Convex, other: &Convex, is_known: impl Fn(f64, f64) -> bool) -> Separation {
    let (mut vector, mut on_other) = (one.middle() - other.middle(), other.middle());
    let (mut simplex, mut len, mut iterations) = ([(vector, on_other); 4], 0, 0);
    loop {
        let (most, support) = (vector.length(), other.farthest(vector));
        let newest = (one.farthest(-vector) - support, support);
        let least = if most > 0.0 { vector.dot(newest.0) / most } else { 0.0 };
        let so_far = Separation { vector, on_other, least, most };
        iterations += 1;
        if most < 1e-9 || most - least <= 1e-10 * most || is_known(least, most) || iterations == MAX_ITERATIONS {
            return so_far;
        }
        let is_first = len == 0;
        (vector, on_other) = add_vertex(&mut simplex, &mut len, newest);
        let has_improved = vector.length_squared() < so_far.vector.length_squared();
        if !is_first && !has_improved {
            return so_far;
        }
    }
}

/// Finds the point of the simplex and `newest` that is nearest to zero, and keeps only the vertices that it needs.
///
/// It tries each face that has the newest vertex. Every candidate is a true mix of vertices, so a flat simplex can only
/// give a poor answer, never a wrong one.
fn add_vertex(simplex: &mut [Vertex; 4], len: &mut usize, newest: Vertex) -> Vertex {
    let (origin, old) = (newest.0, *simplex);
    let edges = [old[0].0 - origin, old[1].0 - origin, old[2].0 - origin];
    let (mut nearest, mut kept) = (newest, 0);
    let mut offer = |weights: &[(usize, f64)]| {
        if weights.iter().all(|&(_, it)| it >= 0.0) && weights.iter().map(|&(_, it)| it).sum::<f64>() <= 1.0 {
            let point = weights.iter().fold(origin, |sum, &(vertex, weight)| sum + edges[vertex] * weight);
            if point.length_squared() < nearest.0.length_squared() {
                let shift: DVec3 = weights.iter().map(|&(vertex, weight)| (old[vertex].1 - newest.1) * weight).sum();
                nearest = (point, newest.1 + shift);
                kept = weights.iter().fold(0, |kept, &(vertex, _)| kept | 1 << vertex);
            }
        }
    };
    for (i, &a) in edges[..*len].iter().enumerate() {
        offer(&[(i, -origin.dot(a) / a.length_squared())]);
        for (j, &b) in edges[..i].iter().enumerate() {
            let normal = a.cross(b);
            let scaled = normal.cross(origin) / normal.length_squared();
            offer(&[(i, -scaled.dot(b)), (j, scaled.dot(a))]);
        }
    }
    if *len == 3 {
        let [a, b, c] = edges;
        let scaled = origin / -a.dot(b.cross(c));
        offer(&[(0, scaled.dot(b.cross(c))), (1, scaled.dot(c.cross(a))), (2, scaled.dot(a.cross(b)))]);
    }
    // With all four, zero is inside.
    if kept == 0b111 {
        return (DVec3::ZERO, nearest.1);
    }
    (simplex[0], *len) = (newest, 1);
    for vertex in crate::simd::ones(kept) {
        simplex[*len] = old[vertex];
        *len += 1;
    }
    nearest
}
