//! The distance and the normal where a ray enters a primitive, in its own space. One that starts inside never does.

use glam::Vec3A;

#[inline(always)]
pub(super) fn enter_box(origin: Vec3A, direction: Vec3A, slack: Vec3A) -> Option<(f32, Vec3A)> {
    let (half, speed) = (Vec3A::splat(0.5), direction.abs().max(Vec3A::splat(1e-30)).recip());
    // Mirrored, so that the ray runs toward the positive end of each axis.
    let signs = Vec3A::ONE.copysign(direction);
    let origin = origin * signs;
    let (loose_entries, exits) = ((-half - slack - origin) * speed, (half + slack - origin) * speed);
    let (entry, exit) = (loose_entries.max_element(), exits.min_element());
    if !(entry <= exit && exit >= 0.0) {
        return None;
    }
    let axis = (loose_entries.cmpeq(Vec3A::splat(entry)).bitmask() | 4).trailing_zeros() as usize;
    let distance = ((-half - origin) * speed)[axis].min(exit);
    (distance >= 0.0).then(|| (distance, -signs * Vec3A::AXES[axis]))
}

#[inline(always)]
pub(super) fn enter_sphere(origin: Vec3A, direction: Vec3A) -> Option<(f32, Vec3A)> {
    // Working back from the nearest point keeps precision for a small sphere that is far away.
    let square = direction.length_squared();
    let middle = -origin.dot(direction) / square;
    let nearest = origin + direction * middle;
    let half_chord = ((0.25 - nearest.length_squared()) / square).sqrt();
    (middle >= half_chord).then(|| (middle - half_chord, nearest - direction * half_chord))
}

pub(super) fn enter_cylinder(origin: Vec3A, direction: Vec3A, top: f64, bottom: f64) -> Option<(f32, Vec3A)> {
    let (origin, direction, slope) = (origin.as_dvec3(), direction.as_dvec3(), top - bottom);
    let radius_at = |y: f64| bottom + slope * (y + 0.5);
    let cap = -0.5_f64.copysign(direction.y);
    let to_cap = (cap - origin.y) / direction.y;
    if to_cap >= 0.0 && (origin + direction * to_cap).with_y(0.0).length_squared() <= radius_at(cap).powi(2) {
        return Some((to_cap as f32, Vec3A::Y * cap as f32));
    }
    // The side is where a t² + 2 b t + c is zero, and the ray enters where that falls.
    let (across, along) = (origin.with_y(0.0), direction.with_y(0.0));
    let (radius, growth) = (radius_at(origin.y), slope * direction.y);
    let (a, b) = (along.dot(along) - growth * growth, across.dot(along) - radius * growth);
    let c = across.dot(across) - radius * radius;
    let root = (b * b - a * c).sqrt();
    let distance = if b <= 0.0 { c / (root - b) } else { -(root + b) / a };
    let point = origin + direction * distance;
    let is_hit = distance >= 0.0 && point.y.abs() <= 0.5;
    is_hit.then(|| (distance as f32, point.with_y(-slope * radius_at(point.y)).as_vec3a()))
}
