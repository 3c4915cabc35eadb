//! Frames one fault, so that the picture shows how far it is past the border.

use glam::{DVec3, Vec3};

use super::{Framing, Subject, above_ground, aimed, fit};
use crate::check::Fault;
use crate::{Aabb, Camera, Overhang, Parcel, Scene, Side, World};

/// Past this distance from its scene's origin, a part's coordinates are too coarse to draw.
const FURTHEST: f32 = 1e6;
/// The limit is left out of the picture if the part is beyond it by over so many times its own size, and these metres.
const FAR_SIZES: f32 = 10.0;
const FAR_METRES: f32 = 40.0;
/// At least this much of the land's side of the limit is shown, in metres.
const LEAST_CONTEXT: f32 = 4.0;

/// Where a fault's worst part goes through a border or the ceiling.
pub(in crate::render) struct Crossing {
    /// The direction out of the land.
    outward: Vec3,
    metres: f32,
    /// A flat box in that limit, somewhat larger than the parts that are outside.
    pub patch: Aabb,
}

impl Crossing {
    /// The furthest comes first.
    pub fn all(scene: &Scene, fault: &Fault) -> Vec<Self> {
        let (part, ceiling) = (&fault.finding().parts[0], scene.land().map_or(0.0, |land| land.ceiling()));
        let Some(all_parts) = parts_box(fault) else { return Vec::new() };
        let new = |Overhang { side, metres }| {
            let (axis, sign, face) = match side {
                Side::West => (0, -1.0, part.bounds.min.x),
                Side::East => (0, 1.0, part.bounds.max.x),
                Side::South => (2, -1.0, part.bounds.min.z),
                Side::North => (2, 1.0, part.bounds.max.z),
                Side::Top => (1, 1.0, part.bounds.max.y),
            };
            let mut patch = all_parts.grown(0.5 + 0.1 * (all_parts.max - all_parts.min).max_element());
            let limit =
                if axis == 1 { ceiling } else { ((face - sign * metres) / Parcel::SIZE).round() * Parcel::SIZE };
            // A border's grid stands on the ground, unless the part is under that or far above it.
            if patch.min.y < LEAST_CONTEXT && part.bounds.max.y > 0.0 {
                patch.min.y = 0.0;
            }
            (patch.min[axis], patch.max[axis]) = (limit, limit);
            Self { outward: Vec3::AXES[axis] * sign, metres, patch }
        };
        let mut all: Vec<_> = part.all_overhangs().map(new).collect();
        all.sort_by(|a, b| b.metres.total_cmp(&a.metres));
        all
    }
}

/// The box around the parts that are outside, unless it cannot be drawn.
fn parts_box(fault: &Fault) -> Option<Aabb> {
    let all = fault.finding().parts.iter().map(|part| part.bounds).reduce(Aabb::union)?;
    (all.is_valid() && all.max.max(-all.min).max_element() < FURTHEST).then_some(all)
}

/// Looks at a fault from outside the land, and nearly along the border or the ceiling that its worst part crosses.
///
/// A part that has no place, such as one with a NaN, gets the overview.
pub fn of_fault(world: &World, lens: &Camera, scene: &Scene, fault: &Fault) -> Camera {
    let Some(mut part) = parts_box(fault) else { return Framing::new(world).overview(lens, None) };
    let (mut heading, mut boxes, size) = (super::OVERVIEW, Vec::new(), (part.max - part.min).max_element());
    if let Some(&Crossing { outward, metres, patch }) = Crossing::all(scene, fault).first() {
        // Of a large part, only the end that is outside matters.
        let context = patch.min - outward * LEAST_CONTEXT.max(3.0 * metres);
        part.min = Vec3::select(outward.cmpgt(Vec3::ZERO), part.min.max(context).min(part.max), part.min);
        part.max = Vec3::select(outward.cmplt(Vec3::ZERO), part.max.min(context).max(part.min), part.max);
        boxes.extend((metres < FAR_SIZES * size + FAR_METRES).then_some(patch));
        // The sun is in the south-west, so these sides are lit.
        heading = match outward.as_dvec3() {
            DVec3::Y => DVec3::new(-0.4, -0.45, 0.88),
            outward => DVec3::new(outward.z.abs(), -0.5, outward.x.abs()) - outward * 0.55,
        };
    }
    boxes.push(part.grown(1.0));
    let subjects: Vec<_> = boxes.into_iter().map(|aabb| Subject::new(scene, aabb)).collect();
    let (position, target) = fit::place(&subjects, lens, heading, None);
    aimed(world, lens, above_ground(world, position), target)
}
