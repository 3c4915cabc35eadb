//! Each entity's parts: its mesh, its collider and its model's. Entities with the same parts share one [`Shape`].

use glam::Vec3;

use super::Listener;
use super::flags::{ComponentFlags, DEFAULT_LAYERS};
use super::models::Models;
use crate::math::{Aabb, Matrix, MatrixLanes};
use crate::protocol::components::{MeshCollider, MeshRenderer};
use crate::protocol::{Entity, EntityMap, Keyed, Pool, Primitive};
use crate::simd::{LANES, Portable};

const PLANE_COLLIDER_DEPTH: f32 = 0.01;
const HALF_CUBE: Vec3 = Vec3::splat(0.5);

#[derive(Debug, Default)]
pub(in crate::scene) struct Shapes {
    /// One more than the entity's handle in `shapes`, or 0 if it has no parts.
    handles: EntityMap<u16>,
    shapes: Pool<Shape>,
    none: Shape,
    /// The change that a listener has heard of, until `resolve` has the rest of what decides the shape.
    incoming: Option<(u16, Key)>,
}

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
    /// The corners of a box around all the parts, as rows for the kernels.
    pub hull: [[f32; 4]; 2],
    pub class: Class,
    key: Key,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::scene) struct Key {
    mesh: Option<Solid>,
    collider: Option<Solid>,
    /// A handle in [`Models`], if the model has loaded.
    model: Option<u16>,
    /// The client makes no primitive for an entity that has no Transform.
    omits_primitives: bool,
}

/// A [`Primitive`], reduced to what decides its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::scene) enum Solid {
    Box,
    Sphere,
    Plane,
    /// The bits of its larger radius.
    Cylinder(u32),
}

impl From<Primitive> for Solid {
    fn from(primitive: Primitive) -> Self {
        match primitive {
            Primitive::Box => Self::Box,
            Primitive::Sphere => Self::Sphere,
            Primitive::Plane => Self::Plane,
            // Unlike `max`, this keeps a NaN.
            Primitive::Cylinder { top, bottom } => Self::Cylinder(top.abs().to_bits().max(bottom.abs().to_bits())),
        }
    }
}

impl Solid {
    fn half_size(self, plane_depth: f32) -> Vec3 {
        match self {
            Self::Box | Self::Sphere => HALF_CUBE,
            Self::Plane => HALF_CUBE.with_z(plane_depth / 2.0),
            Self::Cylinder(radius) => Vec3::splat(f32::from_bits(radius)).with_y(0.5),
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
        self.incoming = Some((entity.number(), Key { mesh, ..self.latest_key(entity.number()) }));
    }
}

impl Listener<MeshCollider> for Shapes {
    fn set(&mut self, entity: Entity, value: Option<&MeshCollider>, flags: &mut ComponentFlags) {
        let collider = value.and_then(|value| value.mesh.as_ref()).map(|mesh| Primitive::from(mesh).into());
        let layers = collider.and(value).map_or(0, |value| value.collision_mask.unwrap_or(DEFAULT_LAYERS));
        flags.set(ComponentFlags::COLLIDER, collider.is_some());
        flags.set_layers(layers, ComponentFlags::COLLIDER_BLOCKS, ComponentFlags::COLLIDER_TAKES_POINTER);
        self.incoming = Some((entity.number(), Key { collider, ..self.latest_key(entity.number()) }));
    }
}

impl Shapes {
    #[inline(always)]
    pub fn get(&self, number: u16) -> &Shape {
        self.handles[number].checked_sub(1).map_or(&self.none, |handle| &self.shapes[handle])
    }

    /// Every shape in use, and how many entities have it.
    pub fn in_use(&self) -> impl Iterator<Item = (&Shape, u32)> {
        self.shapes.handles().map(|handle| (&self.shapes[handle], self.shapes.users(handle)))
    }

    /// Gives the entity the shape that its components now make, and says whether that is another.
    #[inline]
    pub fn resolve(&mut self, number: u16, has_primitives: bool, model: Option<u16>, models: &Models) -> bool {
        let mut key = Key { model, ..self.latest_key(number) };
        key.omits_primitives = !has_primitives && key.mesh.or(key.collider).is_some();
        self.incoming = None;
        if key == self.get(number).key {
            return false;
        }
        let handle = &mut self.handles[number];
        if let Some(before) = handle.checked_sub(1) {
            self.shapes.release(before);
        }
        *handle = match key == Key::default() {
            true => 0,
            false => 1 + self.shapes.acquire(&key, |shape| *shape = Shape::new(key, models)),
        };
        true
    }

    fn latest_key(&self, number: u16) -> Key {
        self.incoming.filter(|&(changed, _)| changed == number).map_or_else(|| self.get(number).key, |(_, key)| key)
    }
}

impl Shape {
    fn new(key: Key, models: &Models) -> Self {
        let mut shape = Self { key, ..Self::default() };
        let model = key.model.and_then(|handle| models.loaded(handle)?.hull);
        let [mesh, collider] = shape.primitives().map(|half| half.map(|half| Aabb::new(-half, half)));
        let Some(hull) = [mesh, collider, model].into_iter().flatten().reduce(Aabb::union) else { return shape };
        shape.hull = [hull.min.extend(0.0).into(), hull.max.extend(0.0).into()];
        shape.class = if model.is_some() || shape.has_round_collider() || mesh != Some(hull) && collider != Some(hull) {
            Class::Compound
        } else if hull.max == HALF_CUBE {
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
            Class::Compound if self.has_round_collider() => self.bounds(world, models),
            _ => world.transform_aabb(&Aabb::new(Vec3::from_slice(&self.hull[0]), Vec3::from_slice(&self.hull[1]))),
        }
    }

    /// The box around the boxes of the parts.
    #[inline(never)]
    pub fn bounds(&self, world: &Matrix, models: &Models) -> Aabb {
        let position = || Aabb::new(world.translation(), world.translation());
        self.part_boxes(world, models).reduce(Aabb::union).unwrap_or_else(position)
    }

    /// The boxes of the mesh and the collider.
    #[inline(always)]
    pub fn primitive_boxes(&self, world: &Matrix) -> [Option<Aabb>; 2] {
        let [mesh, collider] = self.primitives();
        let transformed = |half: Vec3| world.transform_aabb(&Aabb::new(-half, half));
        let collider = if self.has_round_collider() { Some(round_box(world)) } else { collider.map(transformed) };
        [mesh.map(transformed), collider]
    }

    /// The box of each part: the mesh, the collider, then the model's. They have the bits that the step tested.
    pub fn part_boxes<'a>(&self, world: &Matrix, models: &'a Models) -> impl Iterator<Item = Aabb> + use<'a> {
        let model = self.model().and_then(|handle| models.loaded(handle));
        let (blocks, parts) = model.map_or((&[][..], 0), |model| (&model.blocks[..], model.parts.len()));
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

    /// Half the sizes of the mesh and the collider.
    #[inline]
    fn primitives(&self) -> [Option<Vec3>; 2] {
        [self.mesh().map(|mesh| mesh.half_size(0.0)), self.collider().map(|it| it.half_size(PLANE_COLLIDER_DEPTH))]
    }
}

/// A sphere collider stays round: it takes the largest of its scales in the world.
fn round_box(world: &Matrix) -> Aabb {
    let axes = world.to_affine().matrix3;
    // Comparing bits keeps a NaN.
    let scale = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.length().abs().to_bits()).into_iter().max();
    let radius = 0.5 * f32::from_bits(scale.unwrap_or(0));
    Aabb::new(world.translation() - radius, world.translation() + radius)
}
