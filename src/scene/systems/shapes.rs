//! Each entity's parts: its mesh, collider, text, NFT and avatar, and its model's.
//! Entities with the same parts share one [`Shape`].

use std::sync::LazyLock;

use glam::Vec3;

use super::Listener;
use super::figures::{AVATAR_BOX, AVATAR_RADIUS, NftShape, TextShape};
use super::flags::{ComponentFlags, DEFAULT_LAYERS};
use super::models::Models;
use crate::animation::ModelPose;
use crate::bounds::{Fit, PartShape, Surface, largest_scale};
use crate::math::{Aabb, Matrix, MatrixLanes};
use crate::protocol::components::{MeshCollider, MeshRenderer};
use crate::protocol::{Entity, Keyed, PAGE, Pool, Primitive, number_at};
use crate::simd::{Arithmetic, LANES, Portable};

const PLANE_COLLIDER_DEPTH: f32 = 0.01;
const HALF_CUBE: Vec3 = Vec3::splat(0.5);
const CUBE: Aabb = Aabb { min: Vec3::splat(-0.5), max: HALF_CUBE };
/// The parts that are not a model's: the mesh, the collider, the text, the NFT and the avatar.
const OWN_PARTS: usize = 5;

#[derive(Debug, Default)]
pub(in crate::scene) struct Shapes {
    /// For each of the scene's own numbers, one more than its handle in `shapes`, or 0 if it has no parts.
    /// This and `hulls` are single arrays, so that the step can prefetch them.
    handles: Vec<u16>,
    /// Each shape's hull, by handle.
    hulls: Vec<Hull>,
    shapes: Pool<Shape>,
    /// The key of the entity with this number, from when a listener hears of a change until it is resolved.
    /// It is changed in place, because copying a key just after changing a field stalls.
    draft: (Option<u16>, Key),
}

/// The corners of a box around all a shape's parts, as rows for the kernels.
pub(in crate::scene) type Hull = [[f32; 4]; 2];

static NO_SHAPE: LazyLock<Shape> = LazyLock::new(Shape::default);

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
    key: Key,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::scene) struct Key {
    mesh: Option<Solid>,
    collider: Option<Solid>,
    figures: Option<Figures>,
    /// A handle in [`Models`], if the model has loaded.
    model: Option<u16>,
    /// The client makes no primitive for an entity that has no Transform.
    omits_primitives: bool,
    /// The model's visible meshes are colliders too.
    has_solid_meshes: bool,
}

/// Few entities have any of these, so the others hash one byte for them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Figures {
    text: TextShape,
    nft: Option<NftShape>,
    has_avatar: bool,
}

impl Key {
    #[inline]
    fn change_figures(&mut self, change: impl FnOnce(&mut Figures)) {
        change(self.figures.get_or_insert_default());
        self.figures.take_if(|figures| *figures == Figures::default());
    }

    #[inline]
    fn has_primitives(&self) -> bool {
        self.mesh.is_some() || self.collider.is_some() || self.figures.is_some()
    }
}

/// A [`Primitive`], in a form that can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::scene) enum Solid {
    Box,
    Sphere,
    Plane,
    /// The bits of its radii at the top and at the bottom.
    Cylinder(u32, u32),
}

impl From<Primitive> for Solid {
    fn from(primitive: Primitive) -> Self {
        match primitive {
            Primitive::Box => Self::Box,
            Primitive::Sphere => Self::Sphere,
            Primitive::Plane => Self::Plane,
            Primitive::Cylinder { top, bottom } => Self::Cylinder(top.abs().to_bits(), bottom.abs().to_bits()),
        }
    }
}

impl Solid {
    #[inline]
    fn bounds(self, plane_depth: f32) -> Aabb {
        let half = match self {
            Self::Box | Self::Sphere => HALF_CUBE,
            Self::Plane => HALF_CUBE.with_z(plane_depth / 2.0),
            // Comparing bits keeps a NaN.
            Self::Cylinder(top, bottom) => Vec3::splat(f32::from_bits(top.max(bottom))).with_y(0.5),
        };
        Aabb::new(-half, half)
    }

    fn surface(self) -> Surface<'static> {
        match self {
            Self::Box | Self::Plane => Surface::Box,
            Self::Sphere => Surface::Sphere,
            Self::Cylinder(top, bottom) => {
                Surface::Cylinder { top: f32::from_bits(top), bottom: f32::from_bits(bottom) }
            }
        }
    }
}

impl Keyed for Shape {
    type Key = Key;

    fn key(&self) -> &Key {
        &self.key
    }
}

impl Listener<MeshRenderer> for Shapes {
    fn set(&mut self, entity: Entity, renderer: Option<&MeshRenderer>, flags: &mut ComponentFlags) {
        let mesh = renderer.and_then(|renderer| renderer.mesh.as_ref()).map(|mesh| Primitive::from(mesh).into());
        flags.set(ComponentFlags::MESH, mesh.is_some());
        self.draft(entity.number()).mesh = mesh;
    }
}

impl Listener<MeshCollider> for Shapes {
    fn set(&mut self, entity: Entity, value: Option<&MeshCollider>, flags: &mut ComponentFlags) {
        let collider = value.and_then(|value| value.mesh.as_ref()).map(|mesh| Primitive::from(mesh).into());
        let layers = collider.and(value).map_or(0, |value| value.collision_mask.unwrap_or(DEFAULT_LAYERS));
        flags.set(ComponentFlags::COLLIDER, collider.is_some());
        flags.set_layers(layers, ComponentFlags::COLLIDER_BLOCKS, ComponentFlags::COLLIDER_TAKES_POINTER);
        self.draft(entity.number()).collider = collider;
    }
}

impl Listener<TextShape> for Shapes {
    fn set(&mut self, entity: Entity, text: Option<&TextShape>, flags: &mut ComponentFlags) {
        flags.set(ComponentFlags::TEXT, text.is_some());
        self.draft(entity.number()).change_figures(|it| it.text = text.copied().unwrap_or_default());
    }
}

impl Listener<NftShape> for Shapes {
    fn set(&mut self, entity: Entity, nft: Option<&NftShape>, flags: &mut ComponentFlags) {
        flags.set(ComponentFlags::NFT, nft.is_some());
        self.draft(entity.number()).change_figures(|it| it.nft = nft.copied());
    }
}

/// The host's entities, which have no shapes, come out beyond all others.
#[inline(always)]
fn index_of(number: u16) -> usize {
    number.wrapping_sub(Entity::FIRST_NUMBER).into()
}

impl Shapes {
    #[inline(always)]
    pub fn get(&self, number: u16) -> &Shape {
        self.handle(number).map_or_else(|| &*NO_SHAPE, |handle| &self.shapes[handle])
    }

    #[inline(always)]
    pub fn hull(&self, number: u16) -> &Hull {
        self.handle(number).and_then(|handle| self.hulls.get(usize::from(handle))).unwrap_or(&[[0.0; 4]; 2])
    }

    /// Requests the handles of a page, unless the scene is all of one shape.
    #[inline(always)]
    pub fn prefetch_handles(&self, lanes: impl Arithmetic, page: usize) {
        if self.hulls.len() > 1 {
            lanes.prefetch_lines(self.handles.as_ptr().wrapping_add(index_of(number_at(page, 0))).cast(), 3);
        }
    }

    /// Requests as many hulls as a small scene has.
    #[inline(always)]
    pub fn prefetch_hulls(&self, lanes: impl Arithmetic) {
        lanes.prefetch(self.hulls.get(..32).unwrap_or(&self.hulls));
    }

    #[inline(always)]
    fn handle(&self, number: u16) -> Option<u16> {
        self.handles.get(index_of(number))?.checked_sub(1)
    }

    /// Every shape in use, and how many entities have it.
    pub fn in_use(&self) -> impl Iterator<Item = (&Shape, u32)> {
        self.shapes.handles().map(|handle| (&self.shapes[handle], self.shapes.users(handle)))
    }

    /// Gives the entity the shape that its components now make, and says whether that is another.
    #[inline]
    pub fn resolve(
        &mut self,
        number: u16,
        flags: ComponentFlags,
        has_primitives: bool,
        model: Option<u16>,
        models: &Models,
    ) -> bool {
        if self.draft.0.is_none()
            && model.is_none()
            && self.handle(number).is_none()
            && !flags.contains(ComponentFlags::AVATAR)
        {
            return false;
        }
        let key = self.draft(number);
        if key.figures.is_some() || flags.contains(ComponentFlags::AVATAR) {
            key.change_figures(|it| it.has_avatar = flags.contains(ComponentFlags::AVATAR));
        }
        let solid = ComponentFlags::MODEL_MESHES_BLOCK | ComponentFlags::MODEL_MESHES_TAKE_POINTER;
        key.omits_primitives = !has_primitives && key.has_primitives();
        (key.model, key.has_solid_meshes) = (model, model.is_some() && flags.intersects(solid));
        self.draft.0 = None;

        let (key, before) = (&self.draft.1, self.handle(number));
        let has_parts = key.has_primitives() || model.is_some();
        if before.map_or(!has_parts, |before| self.shapes[before].key == *key) {
            return false;
        }
        if let Some(before) = before {
            self.shapes.release(before);
        }
        let handle = has_parts.then(|| self.shapes.acquire(key, |it| *it = Shape::new(*key, models)));
        if let Some(handle) = handle {
            self.hulls.resize(self.hulls.len().max(usize::from(handle) + 1), Hull::default());
            self.hulls[usize::from(handle)] = self.shapes[handle].hull;
        }
        if self.handles.len() <= index_of(number) {
            self.handles.resize((index_of(number) + 1).next_multiple_of(PAGE), 0);
        }
        self.handles[index_of(number)] = handle.map_or(0, |handle| handle + 1);
        true
    }

    #[inline(always)]
    fn draft(&mut self, number: u16) -> &mut Key {
        if self.draft.0.replace(number) != Some(number) {
            match self.handle(number) {
                Some(handle) => self.draft.1 = self.shapes[handle].key,
                None => self.draft.1 = Key::default(),
            }
        }
        &mut self.draft.1
    }
}

impl Shape {
    fn new(key: Key, models: &Models) -> Self {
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
