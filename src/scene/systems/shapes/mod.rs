//! Each entity's parts: its mesh, collider, text, NFT and avatar, and its model's.
//! Entities with the same parts share one [`Shape`].

mod key;
mod shape;

use std::sync::LazyLock;

use self::key::Key;
pub(in crate::scene) use self::key::Solid;
pub(in crate::scene) use self::shape::{Class, Hull, Shape};
use super::Listener;
use super::figures::{NftShape, TextShape};
use super::flags::{ComponentFlags, DEFAULT_LAYERS};
use super::models::Models;
use crate::protocol::components::{MeshCollider, MeshRenderer};
use crate::protocol::{Entity, PAGE, Pool, Primitive, number_at};
use crate::simd::Arithmetic;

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

static NO_SHAPE: LazyLock<Shape> = LazyLock::new(Shape::default);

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
