//! Makes polygons with few corners.

use glam::Vec2;

/// How far a simplified loop may stray, in cells. It is enough to straighten a staircase.
const SLACK: f32 = 1.2;

/// The convex hull, anticlockwise (Andrew's monotone chain).
pub(super) fn convex_hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let half = |points: &mut dyn Iterator<Item = &Vec2>| {
        let mut chain: Vec<Vec2> = Vec::new();
        for &point in points {
            while matches!(chain[..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}

/// Drops the corners of a loop that hardly change it (Douglas and Peucker).
pub(super) fn simplified(corners: &[Vec2]) -> Vec<Vec2> {
    if corners.len() <= 4 {
        return corners.to_vec();
    }
    let (mut kept, mut spans) = (Vec::new(), vec![(corners.len() / 2, corners.len()), (0, corners.len() / 2)]);
    while let Some((first, last)) = spans.pop() {
        let (from, along) = (corners[first], corners[last % corners.len()] - corners[first]);
        let distance = |index: &usize| {
            let offset = corners[*index] - from;
            offset.distance(along * (offset.dot(along) / along.length_squared().max(1.0)).clamp(0.0, 1.0))
        };
        match (first + 1..last).max_by(|a, b| distance(a).total_cmp(&distance(b))).filter(|it| distance(it) > SLACK) {
            Some(furthest) => spans.extend([(furthest, last), (first, furthest)]),
            None => kept.push(from),
        }
    }
    kept
}
