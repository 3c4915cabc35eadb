//! Places a camera so that some boxes just fill its picture.

use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

use super::Subject;
use crate::Camera;

/// The picture is this many times as large as what it holds.
const BORDER: f64 = 1.12;
/// However small the boxes are, the picture is at least this many metres high at their middle.
const LEAST_HEIGHT: f64 = 3.0;

pub(super) fn middle(subjects: &[Subject]) -> DVec3 {
    subjects.iter().copied().reduce(Subject::union).map_or(DVec3::ZERO, Subject::centre)
}

/// Looking straight down, north is at the top.
pub(super) fn rotation(heading: DVec3) -> DQuat {
    Camera::looking_at(DVec3::ZERO, heading, DVec3::Y).rotation.as_dquat()
}

/// The nearest position that sees all of `subjects` along `heading`, and the point that it then looks at.
pub(super) fn place(subjects: &[Subject], lens: &Camera, heading: DVec3, target: Option<DVec3>) -> (DVec3, DVec3) {
    let (rotation, origin) = (rotation(heading), target.unwrap_or_else(|| middle(subjects)));
    let slope = DVec2::new(lens.aspect.into(), 1.0) * f64::from(lens.vertical_fov / 2.0).tan() / BORDER;
    // The four sides of the frustum, each moved in until it touches a corner. They are where they cross z = 0.
    let (mut low, mut high, into_view) = (DVec2::INFINITY, DVec2::NEG_INFINITY, rotation.inverse());
    for seen in subjects.iter().flat_map(|it| it.corners()).map(|corner| into_view * (corner - origin)) {
        (low, high) = (low.min(seen.xy() + slope * seen.z), high.max(seen.xy() - slope * seen.z));
    }
    let centre = if target.is_some() { DVec2::ZERO } else { low.midpoint(high) };
    let distance = ((high - centre).max(centre - low) / slope).max_element().max(LEAST_HEIGHT / 2.0 / slope.y);
    (origin + rotation * centre.extend(-distance), origin + rotation * centre.extend(0.0))
}
