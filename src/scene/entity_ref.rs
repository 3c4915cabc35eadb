use std::borrow::Cow;

use glam::Affine3A;

use super::Scene;
use super::facet::Traits;
use super::models::ModelState;
use super::store::Place;
use crate::assets::ModelError;
use crate::bounds::{Aabb, Reason};
use crate::protocol::{ComponentId, Entity, Transform, decode_name};

/// An entity that is in the world. Its matrix and boxes are in scene coordinates. The matrix and the verdict are the
/// last step's.
#[derive(Clone, Copy, Debug)]
pub struct EntityRef<'a> {
    pub(super) scene: &'a Scene,
    pub(super) entity: Entity,
    pub(super) place: Place,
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

/// A mesh or a collider of an entity.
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
    pub fn id(self) -> Entity {
        self.entity
    }

    /// Its name in the editor.
    pub fn name(self) -> Option<Cow<'a, str>> {
        decode_name(self.component(ComponentId::NAME)?)
    }

    /// Its Transform, as it is now.
    #[inline]
    pub fn transform(self) -> Option<Transform> {
        self.scene.written_transform(self.entity.number())
    }

    /// Its Transform after those of all its ancestors.
    #[inline]
    pub fn world_matrix(self) -> Affine3A {
        self.scene.store.affine(self.place)
    }

    /// Whether it is on the land.
    #[inline]
    pub fn verdict(self) -> Verdict {
        match self.scene.store.is_outside(self.place) {
            Some(true) => Verdict::Outside,
            Some(false) => Verdict::Inside,
            None => Verdict::Pending,
        }
    }

    /// Why its boxes are not on the land, if they are not. Under throttling the verdict may lag behind this.
    pub fn fault(self) -> Option<Reason> {
        let mut parts = self.parts().peekable();
        match parts.peek() {
            Some(_) => parts.filter_map(|part| part.fault).min(),
            None => self.scene.land()?.reason_outside(&self.bounds()),
        }
    }

    /// The box around all its parts, or its position if it has none.
    pub fn bounds(self) -> Aabb {
        self.part_boxes().reduce(Aabb::union).unwrap_or_else(|| self.loose_bounds())
    }

    /// A box that holds [`bounds`](Self::bounds). It costs the same however many parts there are, so it suits culling.
    #[inline]
    pub fn loose_bounds(self) -> Aabb {
        self.scene.store.world_box(self.place)
    }

    /// Its parts: the mesh, the collider, then those of the model.
    pub fn parts(self) -> impl Iterator<Item = Part<'a>> {
        let (bodies, number) = (&self.scene.bodies, self.entity.number());
        let [mesh, collider] = bodies.primitives(number);
        let primitives = mesh.map(|_| PartSource::Mesh).into_iter().chain(collider.map(|_| PartSource::Collider));
        let model = bodies.loaded_model(number).into_iter().flat_map(|model| {
            model.parts.iter().map(|part| PartSource::Model {
                node: part.node,
                name: model.node_name(part.node),
                primitive: part.primitive,
                is_collider: part.is_collider,
            })
        });
        primitives.chain(model).zip(self.part_boxes()).map(|(source, bounds)| Part {
            source,
            bounds,
            fault: self.scene.land().and_then(|land| land.reason_outside(&bounds)),
        })
    }

    /// The `src` of its model, as the scene wrote it.
    pub fn model_src(self) -> Option<&'a str> {
        Some(self.scene.bodies.model(self.entity.number())?.0)
    }

    /// Whether it has a model that has loaded, and so has been judged.
    pub fn has_loaded_model(self) -> bool {
        self.scene.bodies.loaded_model(self.entity.number()).is_some()
    }

    /// Whether it has text, an NFT, an avatar or particles, which are drawn but have no box.
    pub fn has_figure(self) -> bool {
        self.traits().intersects(Traits::FIGURES)
    }

    /// The data of any of its components but the Transform, as the scene sent it.
    pub fn component(self, component: ComponentId) -> Option<&'a [u8]> {
        self.scene.crdt.component(self.entity.number(), component)
    }

    /// Why its model did not load. The entity is then judged without it.
    pub fn model_error(self) -> Option<&'a ModelError> {
        match self.scene.bodies.model(self.entity.number())? {
            (_, ModelState::Failed(error)) => Some(error),
            _ => None,
        }
    }

    /// Whether it has anything that can be seen, hit or heard, even if that is off for now. If not, it is a pivot.
    pub fn has_content(self) -> bool {
        self.traits().intersects(Traits::CONTENT)
    }

    /// Whether the scene hides it, by its own `VisibilityComponent` or an ancestor's.
    pub fn is_hidden(self) -> bool {
        match self.traits().contains(Traits::VISIBILITY) {
            true => self.traits().contains(Traits::HIDDEN),
            false => self.scene.hierarchy.is_hidden_by_ancestor(self.entity.number()),
        }
    }

    pub(super) fn traits(self) -> Traits {
        self.scene.bodies.traits(self.entity.number())
    }

    fn part_boxes(self) -> impl Iterator<Item = Aabb> {
        self.scene.bodies.part_boxes(self.entity.number(), self.scene.store.matrix(self.place))
    }
}
