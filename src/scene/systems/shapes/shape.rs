//! The parts that some entities share: their boxes and their true shapes.

use glam::Vec3;

use super::key::{HALF_CUBE, Key, Solid};
use crate::animation::ModelPose;
use crate::bounds::{Fit, PartShape, Surface, largest_scale};
use crate::math::{Aabb, Matrix, MatrixLanes};
use crate::protocol::Keyed;
use crate::scene::systems::figures::{AVATAR_BOX, AVATAR_RADIUS, NftShape};
use crate::scene::systems::models::Models;
use crate::simd::{LANES, Portable};

const PLANE_COLLIDER_DEPTH: f32 = 0.01;
const CUBE: Aabb = Aabb { min: Vec3::splat(-0.5), max: HALF_CUBE };
/// The parts that are not a model's: the mesh, the collider, the text, the NFT and the avatar.
const OWN_PARTS: usize = 5;

/// The corners of a box around all a shape's parts, as rows for the kernels.
pub(in crate::scene) type Hull = [[f32; 4]; 2];

/// How the bounds test treats a shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::scene) enum Class {
    /// It has no parts, and is tested by its position.
    #[default]
    Point,
    /// The metre cube, which most primitives share.
    Cube,
    Box,
    /// If the hull around its parts fits they all do, and if not they are tested one by one.
    Compound,
}

#[derive(Debug, Default)]
pub(in crate::scene) struct Shape {
    pub hull: Hull,
    pub class: Class,
    /// It has some part that is not a model's.
    pub has_own_parts: bool,
    pub(super) key: Key,
}

impl Keyed for Shape {
    type Key = Key;

    fn key(&self) -> &Key {
        &self.key
    }
}

impl Shape {
    pub(super) fn new(key: Key, models: &Models) -> Self {
        let mut shape = Self { key, ..Self::default() };
        let model = key.model.and_then(|handle| models.loaded(handle)?.hull);
        let own = shape.own_boxes();
        shape.has_own_parts = own.iter().any(Option::is_some);
        let Some(hull) = own.into_iter().chain([model]).flatten().reduce(Aabb::union) else { return shape };
        shape.hull = [hull.min.extend(0.0).into(), hull.max.extend(0.0).into()];
        shape.class = if model.is_some() || shape.has_round_collider() || !own.contains(&Some(hull)) {
            Class::Compound
        } else if hull == CUBE {
            Class::Cube
        } else {
            Class::Box
        };
        if shape.has_round_collider() {
            // No box in the entity's space holds it under every scale. A NaN sends it straight to the test of its parts.
            shape.hull[0][0] = f32::NAN;
        }
        shape
    }

    /// Fit by geometry takes a [`Class::Cube`] for a true cube, so a sphere of that size must keep its hull.
    #[inline]
    pub fn class_under(&self, fit: Fit) -> Class {
        let is_round = || ![self.mesh(), self.collider()].contains(&Some(Solid::Box));
        if self.class == Class::Cube && fit == Fit::Geometry && is_round() { Class::Box } else { self.class }
    }

    pub fn mesh(&self) -> Option<Solid> {
        self.key.mesh.filter(|_| !self.key.omits_primitives)
    }

    pub fn collider(&self) -> Option<Solid> {
        self.key.collider.filter(|_| !self.key.omits_primitives)
    }

    #[inline]
    pub fn model(&self) -> Option<u16> {
        self.key.model
    }

    pub fn omits_primitives(&self) -> bool {
        self.key.omits_primitives
    }

    /// A box that holds all the parts, or the position if there are none. It has the bits that the step tested.
    #[inline(always)]
    pub fn loose_bounds(&self, world: &Matrix, models: &Models) -> Aabb {
        match self.class {
            Class::Cube => world.transform_unit_cube(),
            Class::Point => Aabb::new(world.translation(), world.translation()),
            Class::Compound if self.has_round_collider() => self.loose_round_bounds(world, models),
            _ => world.transform_aabb(&Aabb::new(Vec3::from_slice(&self.hull[0]), Vec3::from_slice(&self.hull[1]))),
        }
    }

    #[inline(never)]
    fn loose_round_bounds(&self, world: &Matrix, models: &Models) -> Aabb {
        let model = self.model().and_then(|handle| models.loaded(handle));
        let bounds = self.bounds(world, model.map(|model| ModelPose::rest(model)));
        let of_poses = model.and_then(|model| model.hull.filter(|_| model.rig.is_some()));
        of_poses.map_or(bounds, |hull| bounds.union(world.transform_aabb(&hull)))
    }

    /// The pose of the model of an entity that has this shape.
    #[inline]
    pub fn pose<'a>(&self, number: u16, models: &'a Models) -> Option<ModelPose<'a>> {
        self.model().and_then(|_| models.pose(number))
    }

    /// The box around the boxes of the parts.
    #[inline(never)]
    pub fn bounds(&self, world: &Matrix, pose: Option<ModelPose>) -> Aabb {
        let position = || Aabb::new(world.translation(), world.translation());
        self.part_boxes(world, pose).reduce(Aabb::union).unwrap_or_else(position)
    }

    /// The boxes of the parts that are not a model's.
    #[inline(always)]
    pub fn primitive_boxes(&self, world: &Matrix) -> [Option<Aabb>; OWN_PARTS] {
        let mut boxes = self.own_boxes();
        boxes.iter_mut().flatten().for_each(|aabb| *aabb = world.transform_aabb(aabb));
        if self.has_round_collider() {
            boxes[1] = Some(round_box(world));
        }
        boxes
    }

    /// The true shape of the part whose box is at `index` among [`part_boxes`](Self::part_boxes).
    pub fn part_shape<'a>(&self, index: usize, pose: Option<ModelPose<'a>>) -> PartShape<'a> {
        let boxes = self.own_boxes();
        let Some((slot, bounds)) = (0..OWN_PARTS).filter_map(|slot| Some((slot, boxes[slot]?))).nth(index) else {
            let (pose, index) = (pose.expect("the other parts are a model's"), index - boxes.iter().flatten().count());
            let (model, mut shape) = (pose.model(), pose.part_shape(index));
            let part = &model.parts[index];
            shape.needs_box_on_land |= self.key.has_solid_meshes && !model.primitive(part).is_skinned();
            return shape;
        };
        let surface = match (slot, self.mesh(), self.collider()) {
            (1, _, Some(Solid::Sphere)) => Surface::RoundSphere,
            (0, Some(solid), _) | (1, _, Some(solid)) => solid.surface(),
            (4, ..) => Surface::Cylinder { top: AVATAR_RADIUS, bottom: AVATAR_RADIUS },
            _ => Surface::Box,
        };
        PartShape { needs_box_on_land: matches!(slot, 1 | 2), ..PartShape::new(surface, bounds) }
    }

    /// The box of each part: its own, then the model's. They have the bits that the step tested.
    pub fn part_boxes<'a>(&self, world: &Matrix, pose: Option<ModelPose<'a>>) -> impl Iterator<Item = Aabb> + use<'a> {
        let (blocks, parts) = pose.map_or((&[][..], 0), |pose| (pose.blocks(), pose.model().parts.len()));
        let matrix = MatrixLanes::splat(Portable, world);
        let turns = blocks.iter().flat_map(|block| block.turns::<Portable>().map(move |first| (block, first)));
        let of_model = turns.flat_map(move |(block, first)| {
            let boxes = block.transform_aabbs(Portable, first, &matrix).store(Portable);
            (0..LANES).map(move |lane| boxes.get(lane))
        });
        self.primitive_boxes(world).into_iter().flatten().chain(of_model.take(parts))
    }

    #[inline]
    fn has_round_collider(&self) -> bool {
        self.collider() == Some(Solid::Sphere)
    }

    /// The boxes of the parts that are not a model's, before the entity's matrix.
    #[inline]
    pub fn own_boxes(&self) -> [Option<Aabb>; OWN_PARTS] {
        let figures = self.key.figures.filter(|_| !self.key.omits_primitives).unwrap_or_default();
        [
            self.mesh().map(|mesh| mesh.bounds(0.0)),
            self.collider().map(|collider| collider.bounds(PLANE_COLLIDER_DEPTH)),
            figures.text.bounds(),
            figures.nft.map(NftShape::bounds),
            figures.has_avatar.then_some(AVATAR_BOX),
        ]
    }
}

/// A sphere collider stays round: it takes the largest of its scales in the world.
fn round_box(world: &Matrix) -> Aabb {
    let radius = 0.5 * largest_scale(&world.to_affine());
    Aabb::new(world.translation() - radius, world.translation() + radius)
}
