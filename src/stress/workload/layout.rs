//! The land of each kind of scene, and where its entities are.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use fastrand::Rng;
use glam::{Quat, Vec3, Vec4};

use crate::math::rotation;
use crate::simd::vec4;
use crate::{Entity, Parcel, Transform};

use super::entity;

/// No scene is longer or wider, in parcels.
pub(super) const SIDE: i32 = 8;
const TREE_DEPTH: u8 = 4;
const CHAIN_LENGTH: usize = 1000;

/// The kind of land and hierarchy that a scene has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Trees up to four deep, on 8 by 8 parcels less a 3 by 3 corner and one hole.
    Standard,
    /// The same trees on small land of any shape.
    City,
    /// Chains a thousand deep, on the standard land.
    Chains,
    /// Models of many parts, along the borders of the standard land.
    Models,
    /// Shallow trees on small land, with the components of real scenes in their usual proportions.
    Mixed,
}

/// One scene, with its base at 0,0.
pub struct Plan {
    /// The scene's land.
    pub parcels: Vec<Parcel>,
    /// Each entity's Transform, from the first entity number on. Parents come before their children.
    pub transforms: Vec<Transform>,
    pub(super) layout: Layout,
    /// The seed from which the entities' other components are chosen.
    pub seed: u64,
}

impl Layout {
    pub(super) fn plan(self, seed: u64, count: usize) -> Plan {
        let rng = &mut Rng::with_seed(seed);
        let parcels = match self {
            Self::City | Self::Mixed => small_land(rng),
            _ => land([SIDE; 2], |x, z| (x < 5 || z < 5) && (x, z) != (2, 2)),
        };
        let far = parcels.iter().fold(Vec3::ZERO, |far, parcel| far.max(parcel.corner().as_vec3() + Parcel::SIZE));
        let transforms = match self {
            Self::Standard => trees(rng, count, far.with_y(40.0), 8.0),
            Self::City => trees(rng, count, far.with_y(10.0), 2.0),
            Self::Mixed => shallow_trees(rng, count, far.with_y(10.0)),
            Self::Chains => (0..count).map(|index| link(rng, index, far.with_y(40.0))).collect(),
            Self::Models => {
                let borders = borders(&parcels);
                (0..count).map(|_| fence(borders[rng.usize(..borders.len())], rng)).collect()
            }
        };
        Plan { parcels, transforms, layout: self, seed }
    }
}

fn land([width, depth]: [i32; 2], mut owns: impl FnMut(i32, i32) -> bool) -> Vec<Parcel> {
    let rectangle = (0..width).flat_map(|x| (0..depth).map(move |z| Parcel::new(x, z)));
    rectangle.filter(|parcel| owns(parcel.x, parcel.z)).collect()
}

/// One parcel, a rectangle, an L, a ring or a scatter.
fn small_land(rng: &mut Rng) -> Vec<Parcel> {
    let size = [rng.i32(1..=4), rng.i32(1..=4)];
    match rng.u8(..5) {
        0 => vec![Parcel::default()],
        1 => land(size, |_, _| true),
        2 => land(size.map(|side| side + 1), |x, z| x == 0 || z == 0),
        3 => land([4, 4], |x, z| x % 3 == 0 || z % 3 == 0),
        _ => land([5, 5], |x, z| (x, z) == (0, 0) || rng.u8(..4) != 0),
    }
}

fn between(rng: &mut Rng, low: Vec3, high: Vec3) -> Vec3 {
    low + (high - low) * Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

fn any_rotation(rng: &mut Rng) -> Quat {
    Quat::from_vec4(vec4::normalize_or(Vec4::from_array([(); 4].map(|()| rng.f32() - 0.5)), Vec4::W))
}

/// Every tenth entity is a root. Each other entity is the child of a random earlier one, up to the maximum depth.
fn trees(rng: &mut Rng, count: usize, far: Vec3, reach: f32) -> Vec<Transform> {
    let mut parents: Vec<(Entity, u8)> = Vec::new();
    let transform = |index| {
        let (parent, depth) = if index % 10 == 0 { (Entity::ROOT, 0) } else { parents[rng.usize(..parents.len())] };
        if depth + 1 < TREE_DEPTH {
            parents.push((entity(index, 0), depth + 1));
        }
        let position = match depth {
            0 => between(rng, Vec3::ZERO, far),
            _ => between(rng, Vec3::splat(-reach), Vec3::splat(reach)),
        };
        let scale = between(rng, Vec3::splat(0.5), Vec3::splat(2.0));
        Transform { position, rotation: any_rotation(rng), scale, parent }
    };
    (0..count).map(transform).collect()
}

/// The depths are those of public scenes: 48% are roots, and 31%, 9% and 12% are one, two and three levels down.
fn shallow_trees(rng: &mut Rng, count: usize, far: Vec3) -> Vec<Transform> {
    let mut by_depth = [const { Vec::new() }; TREE_DEPTH as usize];
    let transform = |index| {
        let roll = rng.u8(..100);
        let levels_in_use = by_depth.partition_point(|level| !level.is_empty());
        let depth = [48, 79, 88].partition_point(|&limit| limit <= roll).min(levels_in_use);
        let parent = depth.checked_sub(1).and_then(|above| rng.choice(&by_depth[above]).copied());
        by_depth[depth].push(entity(index, 0));
        let position = match parent {
            None => between(rng, Vec3::ZERO, far),
            Some(_) => between(rng, -Vec3::ONE, Vec3::ONE),
        };
        let scale = between(rng, Vec3::splat(0.5), Vec3::splat(1.5));
        Transform { position, rotation: any_rotation(rng), scale, parent: parent.unwrap_or(Entity::ROOT) }
    };
    (0..count).map(transform).collect()
}

/// A step of a random walk. Scales stay near 1, since a thousand of them multiply.
fn link(rng: &mut Rng, index: usize, far: Vec3) -> Transform {
    let (position, parent) = match index % CHAIN_LENGTH {
        0 => (between(rng, Vec3::ZERO, far), Entity::ROOT),
        _ => (between(rng, -Vec3::ONE, Vec3::ONE), entity(index - 1, 0)),
    };
    let scale = between(rng, Vec3::splat(0.99), Vec3::splat(1.01));
    Transform { position, rotation: any_rotation(rng), scale, parent }
}

/// The middle of each parcel's side that has no parcel beyond it, and the outward direction there.
fn borders(parcels: &[Parcel]) -> Vec<(Vec3, Vec3)> {
    let sides = parcels.iter().flat_map(|parcel| [(1, 0), (-1, 0), (0, 1), (0, -1)].map(|way| (parcel, way)));
    let open = sides.filter(|(parcel, (x, z))| !parcels.contains(&Parcel::new(parcel.x + x, parcel.z + z)));
    let middle = |(parcel, (x, z)): (&Parcel, (i32, i32))| {
        let out = Vec3::new(x as f32, 0.0, z as f32);
        (parcel.corner().as_vec3() + (Vec3::new(1.0, 0.0, 1.0) + out) * Parcel::SIZE / 2.0, out)
    };
    open.map(middle).collect()
}

/// A fence that runs along a border, so near that the box around all its parts always crosses the border.
fn fence((middle, out): (Vec3, Vec3), rng: &mut Rng) -> Transform {
    let along = out.cross(Vec3::Y);
    let position = middle - out * rng.f32() + along * (rng.f32() - 0.5) * 4.0 + Vec3::Y * rng.f32() * 40.0;
    let rotation = rotation::about(Vec3::Y, FRAC_PI_4 + out.x * FRAC_PI_2);
    Transform { rotation, ..Transform::at(position) }
}
