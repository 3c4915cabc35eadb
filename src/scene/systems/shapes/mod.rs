//! Each entity's parts: its mesh, collider, text, NFT and avatar, and its model's.
//! Entities with the same parts share one [`Shape`].

mod key;
mod shape;

use std::sync::{Arc, LazyLock};

use self::key::Key;
pub(in crate::scene) use self::key::Solid;
pub(in crate::scene) use self::shape::{Class, Hull, Shape};
use super::Listener;
use super::figures::{NftShape, TextShape};
use super::flags::{ComponentFlags, DEFAULT_LAYERS};
use super::models::Models;
use crate::assets::Model;
use crate::protocol::components::{MeshCollider, MeshRenderer};
use crate::protocol::{Entity, PAGE, Pool, Primitive, number_at};
use crate::simd::{Arithmetic, PrefetchQueue};
use crate::transforms::SMALL_SCENE;

#[derive(Debug, Default)]
pub(in crate::scene) struct Shapes {
    /// For each of the scene's own numbers, one more than its handle in `shapes`, or 0 if it has no parts.
    /// This and `outlines` are single arrays, so that the step can prefetch them.
    handles: Vec<u16>,
    /// By the values of `handles`.
    outlines: Vec<Outline>,
    shapes: Pool<Shape>,
    /// The key of the entity with this number, from when a listener hears of a change until it is resolved.
    /// It is changed in place, because copying a key just after changing a field stalls.
    draft: (Option<u16>, Key),
}

/// What the step reads of a shape, apart from the rest so that it takes few cache lines.
#[derive(Clone, Debug)]
pub(in crate::scene) struct Outline {
    pub hull: Hull,
    pub model: Option<Arc<Model>>,
    /// It has some part that is not a model's.
    pub has_own_parts: bool,
}

const NO_OUTLINE: &Outline = &Outline { hull: [[0.0; 4]; 2], model: None, has_own_parts: false };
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
    pub fn outline(&self, number: u16) -> &Outline {
        let index = self.handles.get(index_of(number)).map_or(0, |&index| index.into());
        self.outlines.get(index).unwrap_or(NO_OUTLINE)
    }

    /// Requests the handles of a page, unless the scene is all of one shape.
    #[inline(always)]
    pub fn prefetch_handles(&self, lanes: impl Arithmetic, page: usize) {
        if self.outlines.len() > 2 {
            lanes.prefetch_lines(self.handles.as_ptr().wrapping_add(index_of(number_at(page, 0))).cast(), 3);
        }
    }

    /// Queues as many handles and outlines as a small scene has.
    #[inline(always)]
    pub fn queue_outlines(&self, queue: &mut PrefetchQueue) {
        if self.outlines.len() > 2 {
            queue.add(&self.handles, SMALL_SCENE);
        }
        queue.add(&self.outlines, 32);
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
        if let Some(before) = before
            && self.shapes.release(before).is_some()
        {
            self.outlines[usize::from(before) + 1].model = None;
        }
        let handle = has_parts.then(|| self.shapes.acquire(key, |it| *it = Shape::new(*key, models)));
        if let Some(handle) = handle.filter(|&handle| self.shapes.users(handle) == 1) {
            let (index, shape) = (usize::from(handle) + 1, &self.shapes[handle]);
            self.outlines.resize(self.outlines.len().max(index + 1), NO_OUTLINE.clone());
            let model = model.and_then(|handle| models.loaded(handle)).cloned();
            self.outlines[index] = Outline { hull: shape.hull, model, has_own_parts: shape.has_own_parts };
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
