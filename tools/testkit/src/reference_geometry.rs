//! Fit by geometry, as plainly as it can be written: clip each triangle against each parcel, in `f64`.

use metes::Land;
use metes::glam::{DVec2, DVec3, Vec3Swizzles};

pub type Triangle = [DVec3; 3];

/// Whether every point of the triangles is within `tolerance` of the land, and under its ceiling.
pub fn fits(land: &Land, tolerance: f64, triangles: &[Triangle]) -> bool {
    let corners = land.parcels().iter().map(|parcel| (parcel.corner() - land.base().corner()).xz());
    let squares = corners.map(|corner| [corner - tolerance, corner + 16.0 + tolerance]);
    let squares: Vec<_> = squares.filter(is_near(triangles.as_flattened())).collect();
    triangles.iter().all(|triangle| {
        let (footprint, near) = (triangle.map(|corner| corner.xz()), squares.iter().copied().filter(is_near(triangle)));
        let left = near.fold(vec![footprint.to_vec()], |pieces, square| {
            pieces.into_iter().flat_map(|piece| without(piece, square)).collect()
        });
        left.is_empty() && triangle.iter().all(|corner| corner.y <= f64::from(land.ceiling()) + tolerance)
    })
}

/// Tells whether a square touches the rectangle around some points.
fn is_near(points: &[DVec3]) -> impl Fn(&[DVec2; 2]) -> bool + use<> {
    let start = [DVec2::INFINITY, DVec2::NEG_INFINITY];
    let [min, max] = points.iter().fold(start, |[min, max], point| [min.min(point.xz()), max.max(point.xz())]);
    move |[low, high]| low.cmple(max).all() && min.cmple(*high).all()
}

/// The pieces of a convex polygon that are outside a square.
fn without(mut polygon: Vec<DVec2>, [low, high]: [DVec2; 2]) -> Vec<Vec<DVec2>> {
    let mut pieces = Vec::new();
    for (axis, limit, sign) in [(0, low.x, -1.0), (0, high.x, 1.0), (1, low.y, -1.0), (1, high.y, 1.0)] {
        let past = |point: DVec2| (point[axis] - limit) * sign;
        if polygon.iter().any(|&point| past(point) > 0.0) {
            pieces.push(clip(&polygon, past));
            polygon = clip(&polygon, |point| -past(point));
        }
    }
    pieces
}

/// The part of a polygon where `depth` is not negative.
fn clip(polygon: &[DVec2], depth: impl Fn(DVec2) -> f64) -> Vec<DVec2> {
    let mut kept = Vec::new();
    for (&a, &b) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        kept.extend((depth(a) >= 0.0).then_some(a));
        kept.extend((depth(a) * depth(b) < 0.0).then(|| a.lerp(b, depth(a) / (depth(a) - depth(b)))));
    }
    kept
}

/// The surface that joins rings about the Y axis, each a radius and a height, with both ends closed.
pub fn lathe(rings: &[(f64, f64)], segments: u32) -> Vec<Triangle> {
    let rings = [&[(0.0, rings[0].1)], rings, &[(0.0, rings[rings.len() - 1].1)]].concat();
    let point = |(radius, y): (f64, f64), step: u32| {
        let along = DVec2::from_angle((f64::from(step) + 0.5) * std::f64::consts::TAU / f64::from(segments)) * radius;
        DVec3::new(along.x, y, along.y)
    };
    let quads = rings.windows(2).flat_map(|pair| (0..segments).map(move |step| (pair[0], pair[1], step)));
    let halves =
        |(a, b, n)| [[point(a, n), point(a, n + 1), point(b, n)], [point(b, n), point(a, n + 1), point(b, n + 1)]];
    quads.flat_map(halves).collect()
}
