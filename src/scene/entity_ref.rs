use std::borrow::{BorrowMut, Cow};
use std::sync::Arc;

use glam::{Affine3A, Vec2};

use super::Scene;
use super::systems::flags::ComponentFlags;
use super::systems::models::State as ModelState;
use super::systems::shapes::{Class, Shape};
use crate::assets::{Model, ModelError};
use crate::bounds::{Breach, Budget, Fit, PartShape, Reason, Test};
use crate::math::{Aabb, Matrix};
use crate::protocol::components::{Component, Name};
use crate::protocol::{ComponentId, Entity, Transform};

/// The units of a [`Budget`] that measuring a part counts for, besides the work on its surface.
const MEASURING_COST: usize = 32;

/// An entity that is in the world. Its matrix and boxes are in scene coordinates. The matrix and the verdict are the
/// last step's.
#[derive(Clone, Copy, Debug)]
pub struct EntityRef<'a> {
    pub(super) scene: &'a Scene,
    pub(super) entity: Entity,
}

/// Whether an entity is on its scene's land.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// Every part is, or its position if it has none.
    Inside,
    /// Some part is not, or its position if it has none.
    Outside,
    /// It is newer than the last step, or its only parts are in a model that is still loading.
    Pending,
}

/// A mesh, a collider, a text, an NFT or an avatar of an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part<'a> {
    /// What it is.
    pub source: PartSource<'a>,
    /// Its box.
    pub bounds: Aabb,
    /// Why it is outside, if it is. These are the parts that a preview draws under a red wireframe.
    pub fault: Option<Reason>,
}

/// Where a part comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartSource<'a> {
    /// The entity's `MeshRenderer`.
    Mesh,
    /// The entity's `MeshCollider`.
    Collider,
    /// The entity's `TextShape`.
    Text,
    /// The frame of the entity's `NftShape`.
    Nft,
    /// The entity's `AvatarShape`.
    Avatar,
    /// A primitive of the entity's model.
    Model {
        /// The index of its node in the file.
        node: u32,
        /// That node's name.
        name: Option<&'a str>,
        /// Its index in the node's mesh.
        primitive: u32,
        /// Whether it is an invisible collider.
        is_collider: bool,
    },
}

impl<'a> EntityRef<'a> {
    /// The entity's id.
    #[inline]
    pub fn id(self) -> Entity {
        self.entity
    }

    pub(crate) fn scene(self) -> &'a Scene {
        self.scene
    }

    /// Its name in the editor.
    pub fn name(self) -> Option<Cow<'a, str>> {
        Name::text(self.component(ComponentId::NAME)?)
    }

    /// Its Transform, as it is now.
    #[inline]
    pub fn transform(self) -> Option<Transform> {
        self.scene.transforms.get(self.entity.number())
    }

    /// Its Transform after those of all its ancestors.
    #[inline]
    pub fn world_matrix(self) -> Affine3A {
        self.matrix().to_affine()
    }

    /// Whether it is on the land.
    #[inline]
    pub fn verdict(self) -> Verdict {
        match self.scene.systems.bounds.is_outside(self.entity.number()) {
            Some(true) => Verdict::Outside,
            Some(false) => Verdict::Inside,
            None => Verdict::Pending,
        }
    }

    /// Why it is not on the land, if it is not. Under throttling the verdict may lag behind this.
    pub fn fault(self) -> Option<Reason> {
        let land = self.scene.land()?;
        match self.shape().class {
            Class::Point => land.reason_outside(&self.bounds()),
            _ => self.parts().filter_map(|part| part.fault).min(),
        }
    }

    /// The box around all its parts, or its position if it has none.
    #[inline(always)]
    pub fn bounds(self) -> Aabb {
        self.scene.transforms.read_ahead(self.scene.simd, self.entity.number());
        let is_cube = self.scene.systems.bounds.is_cube(self.entity.number());
        self.matrix().unit_cube_or(is_cube, || self.bounds_of_shape())
    }

    #[inline(never)]
    fn bounds_of_shape(self) -> Aabb {
        let (shape, models) = (self.shape(), &self.scene.systems.models);
        match shape.class {
            Class::Compound => shape.bounds(self.matrix(), self.pose()),
            _ => shape.loose_bounds(self.matrix(), models),
        }
    }

    /// A box that holds [`bounds`](Self::bounds). It holds every pose of a model and takes no pass over its parts, so
    /// it suits culling.
    #[inline]
    pub fn loose_bounds(self) -> Aabb {
        self.shape().loose_bounds(self.matrix(), &self.scene.systems.models)
    }

    /// Its [`loose_bounds`](Self::loose_bounds) before its matrix.
    #[cfg(feature = "render")]
    pub(crate) fn local_bounds(self) -> Aabb {
        self.shape().loose_bounds(&Matrix::IDENTITY, &self.scene.systems.models)
    }

    /// Its parts: the mesh, the collider, the text, the NFT and the avatar, then those of the model.
    pub fn parts(self) -> impl Iterator<Item = Part<'a>> {
        let (fit, mut budget) = (self.fit(), Budget::default());
        self.part_sources().zip(self.part_boxes()).enumerate().map(move |(index, (source, bounds))| {
            let fault = self.scene.land().and_then(|land| match land.reason_outside(&bounds)? {
                reason if fit == Fit::Boxes || budget.is_spent() => Some(reason),
                _ => {
                    let part = self.part_shape(index);
                    budget.spend(part.cost_of_posing());
                    land.test_surface(&part, &self.world_matrix(), &bounds, 0.0, Test::Whole, &mut budget)
                }
            });
            Part { source, bounds, fault }
        })
    }

    /// The true shape of each of its [`parts`](Self::parts), before its [`world_matrix`](Self::world_matrix).
    pub fn part_shapes(self) -> impl Iterator<Item = PartShape<'a>> {
        let count = self.shape().own_boxes().iter().flatten().count() + self.model().map_or(0, |it| it.parts.len());
        (0..count).map(move |index| self.part_shape(index))
    }

    /// Each part that is outside, with its index among [`parts`](Self::parts) and where it leaves the land.
    pub fn breaches(self) -> impl Iterator<Item = (usize, Part<'a>, Breach)> {
        self.breaches_within(Budget::for_measuring())
    }

    /// Once the budget is spent, it measures boxes.
    pub(crate) fn breaches_within(
        self,
        mut budget: impl BorrowMut<Budget>,
    ) -> impl Iterator<Item = (usize, Part<'a>, Breach)> {
        self.part_sources().zip(self.part_boxes()).enumerate().filter_map(move |(index, (source, bounds))| {
            let (land, budget) = (self.scene.land()?, budget.borrow_mut());
            budget.spend(1);
            land.reason_outside(&bounds)?;
            let (shape, fit) = (self.part_shape(index), if budget.is_spent() { Fit::Boxes } else { self.fit() });
            budget.spend(MEASURING_COST + shape.cost_of_posing());
            let mut breach = land.breach_with_box(fit, &shape, &self.world_matrix(), &bounds, budget)?;
            breach.measures_box |= fit != self.scene.fit;
            Some((index, Part { source, bounds, fault: Some(breach.reason) }, breach))
        })
    }

    /// Whether its boxes put it outside under [`Fit::Geometry`], because its scene's step had used up its
    /// [`Budget`]. Unless it needs more than a whole budget, it is judged again in the next step.
    pub fn is_judged_by_boxes(self) -> bool {
        self.scene.systems.bounds.is_judged_by_boxes(self.entity.number())
    }

    /// The `src` of its model, as the scene wrote it.
    pub fn model_src(self) -> Option<&'a str> {
        Some(self.scene.systems.models.of(self.entity.number())?.0)
    }

    /// Its model, once that has loaded.
    pub fn model(self) -> Option<&'a Arc<Model>> {
        self.scene.systems.models.loaded(self.shape().model()?)
    }

    /// Whether it has a model that has loaded, and so has been judged.
    pub fn has_loaded_model(self) -> bool {
        self.model().is_some()
    }

    /// Why its model did not load. The entity is then judged without it.
    pub fn model_error(self) -> Option<&'a ModelError> {
        match self.scene.systems.models.of(self.entity.number())? {
            (_, ModelState::Failed(error)) => Some(error),
            _ => None,
        }
    }

    /// Whether it has text, an NFT, an avatar or particles.
    pub fn has_figure(self) -> bool {
        self.flags().intersects(ComponentFlags::FIGURES)
    }

    /// Its component `C`, or `None` if it has none or that is malformed.
    pub fn get<C: Component>(self) -> Option<C> {
        self.scene.get(self.entity)
    }

    /// The data of any of its components but the Transform, as the scene sent it.
    #[inline]
    pub fn component(self, component: ComponentId) -> Option<&'a [u8]> {
        self.scene.state.component(self.entity.number(), component)
    }

    /// The offset and the tiling of its material's textures, given the material's own. Texture tweens change them.
    pub fn tweened_texture(self, offset: Vec2, tiling: Vec2) -> [Vec2; 2] {
        let tweens = self.scene.systems.tweens.as_ref();
        tweens.map(|tweens| tweens.texture_motion(self.entity.number())).unwrap_or_default().apply([offset, tiling])
    }

    /// Whether it has anything that can be seen, hit or heard, even if that is off for now. If not, it is a pivot.
    pub fn has_content(self) -> bool {
        self.flags().intersects(ComponentFlags::CONTENT)
    }

    /// Whether the scene hides it, by its own `VisibilityComponent` or an ancestor's.
    pub fn is_hidden(self) -> bool {
        let visibility = self.scene.systems.visibility.as_ref();
        match self.flags().contains(ComponentFlags::VISIBILITY) {
            true => self.flags().contains(ComponentFlags::HIDDEN),
            false => visibility.is_some_and(|visibility| visibility.hidden.is_inherited(self.entity.number())),
        }
    }

    /// Whether it has a mesh, a collider, a text, an NFT or an avatar that the client never makes, because the entity has no Transform.
    pub fn lacks_transform(self) -> bool {
        self.shape().omits_primitives()
    }

    /// Whether it or an ancestor has an `AvatarAttach` that names no avatar. Nothing of it is then on.
    pub fn lacks_avatar(self) -> bool {
        self.scene.systems.attachments.as_ref().is_some_and(|it| it.lacks_avatar.is_set(self.entity.number()))
    }

    pub(super) fn flags(self) -> ComponentFlags {
        self.scene.systems.flags[self.entity.number()]
    }

    #[inline(always)]
    pub(super) fn shape(self) -> &'a Shape {
        self.scene.systems.shapes.get(self.entity.number())
    }

    #[inline(always)]
    fn matrix(self) -> &'a Matrix {
        self.scene.transforms.matrix(self.entity.number())
    }

    /// The parent that it has in effect.
    pub(crate) fn parent(self) -> Option<Entity> {
        self.scene.transforms.parent(self.entity.number()).map(|parent| self.scene.state.current(parent))
    }

    /// The world matrix of the parent that it has in effect.
    pub(crate) fn parent_matrix(self) -> Affine3A {
        let transforms = &self.scene.transforms;
        transforms.parent(self.entity.number()).map_or(Affine3A::IDENTITY, |parent| transforms.affine(parent))
    }

    /// Whether it or a near ancestor is attached to an avatar, or is a child of a player or the camera.
    pub(crate) fn follows_an_avatar(self) -> bool {
        let line = std::iter::successors(Some(self.entity.number()), |&number| self.scene.transforms.parent(number));
        let is_attached = |number: u16| self.scene.systems.flags[number].contains(ComponentFlags::ATTACHED);
        line.take(256).any(|number| (1..Entity::FIRST_NUMBER).contains(&number) || is_attached(number))
    }

    /// The fit that gave it its verdict.
    pub(crate) fn fit(self) -> Fit {
        if self.is_judged_by_boxes() { Fit::Boxes } else { self.scene.fit }
    }

    pub(crate) fn part_sources(self) -> impl Iterator<Item = PartSource<'a>> {
        let own = [PartSource::Mesh, PartSource::Collider, PartSource::Text, PartSource::Nft, PartSource::Avatar];
        let own = own.into_iter().zip(self.shape().own_boxes()).filter_map(|(source, aabb)| aabb.and(Some(source)));
        let model = self.model().into_iter().flat_map(|model| {
            model.parts.iter().map(|part| PartSource::Model {
                node: part.node,
                name: model.node_name(part.node),
                primitive: part.primitive,
                is_collider: part.is_collider,
            })
        });
        own.chain(model)
    }

    fn part_shape(self, index: usize) -> PartShape<'a> {
        self.shape().part_shape(index, self.pose())
    }

    pub(crate) fn part_boxes(self) -> impl Iterator<Item = Aabb> {
        self.shape().part_boxes(self.matrix(), self.pose())
    }
}
