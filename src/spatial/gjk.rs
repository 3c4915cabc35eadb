//! The distance between two convex shapes, by Gilbert, Johnson and Keerthi (1988). It needs only each shape's farthest
//! point in a direction.

use glam::DVec3;

use super::Convex;

/// Flat shapes need a handful. Curved ones only converge.
pub(super) const MAX_ITERATIONS: usize = 48;

/// How far apart two shapes are.
pub(super) struct Separation {
    /// From the nearest point of the other to that of the one.
    pub vector: DVec3,
    pub on_other: DVec3,
    /// The gap along the vector, which the distance is not below.
    pub least: f64,
    /// The vector's length.
    pub most: f64,
}

/// A point of the one shape minus a point of the other, and the latter.
type Vertex = (DVec3, DVec3);

/// `is_known` may end the search early, given the least and the most that the distance can be.
#[inline]
pub(super) fn separation(one: &Convex, other: &Convex, is_known: impl Fn(f64, f64) -> bool) -> Separation {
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
