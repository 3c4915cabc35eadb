//! Each entity's traits and parts.

use std::sync::Arc;

use glam::Vec3;

use super::entity_map::EntityMap;
use super::facet::{Detail, Facet, HALF_CUBE, Traits};
use super::models::{ModelState, Models};
use super::store::Shape;
use crate::assets::Model;
use crate::bounds::{Aabb, Matrix, MatrixLanes, OrientedBox, PartBlock};
use crate::simd::{LANES, Portable};

#[derive(Debug, Default)]
pub(super) struct Bodies {
    traits: EntityMap<Traits>,
    /// Written only for entities that are more than metre cubes.
    sizes: EntityMap<Sizes>,
}

#[derive(Debug)]
struct Sizes {
    mesh: Vec3,
    collider: Vec3,
    model: Option<(Arc<str>, ModelState)>,
}

impl Default for Sizes {
    fn default() -> Self {
        Self { mesh: HALF_CUBE, collider: HALF_CUBE, model: None }
    }
}

impl Bodies {
    #[inline]
    pub fn traits(&self, number: u16) -> Traits {
        self.traits[number]
    }

    /// Says whether the entity got a model that had already loaded or failed.
    pub fn apply(&mut self, number: u16, facet: Facet, models: &mut Models) -> bool {
        self.traits[number] = self.traits[number].difference(facet.governs) | facet.traits;
        match facet.detail {
            Detail::Mesh(half) if half != self.sizes[number].mesh => self.sizes[number].mesh = half,
            Detail::Collider(half) if half != self.sizes[number].collider => self.sizes[number].collider = half,
            Detail::Model(src) if src.as_deref() != self.model(number).map(|(src, _)| src) => {
                let model = src.map(|src| models.acquire(&src, number));
                if let Some((src, _)) = std::mem::replace(&mut self.sizes[number].model, model) {
                    models.release(&src, number);
                }
                return self.model(number).is_some_and(|(_, state)| !matches!(state, ModelState::Loading));
            }
            _ => {}
        }
        false
    }

    pub fn clear(&mut self, number: u16, models: &mut Models) {
        self.traits.take(number);
        if let Some((src, _)) = self.sizes.take(number).model {
            models.release(&src, number);
        }
    }

    pub fn set_model_state(&mut self, number: u16, state: &ModelState) {
        if let Some((_, held)) = &mut self.sizes[number].model {
            *held = state.clone();
        }
    }

    pub fn model(&self, number: u16) -> Option<(&str, &ModelState)> {
        self.sizes[number].model.as_ref().map(|(src, state)| (&**src, state))
    }

    #[inline]
    pub fn loaded_model(&self, number: u16) -> Option<&Model> {
        self.model(number).and_then(|(_, state)| state.loaded())
    }

    /// `None` while the entity's only parts are in a model that is still loading.
    pub fn shape(&self, number: u16) -> Option<Shape> {
        let centred = |half: Vec3| Aabb::new(-half, half);
        let model_hull = self.loaded_model(number).and_then(|model| model.hull);
        Some(match (self.primitives(number), model_hull) {
            ([None, None], None) if matches!(self.model(number), Some((_, ModelState::Loading))) => return None,
            ([None, None], None) => Shape::Point,
            ([Some(a), Some(b)], None) if !a.cmpge(b).all() && !b.cmpge(a).all() => {
                Shape::Hull(centred(a).union(centred(b)))
            }
            // One holds the other, so it alone decides.
            ([a, b], None) => match a.unwrap_or(b.unwrap_or_default()).max(b.unwrap_or(a.unwrap_or_default())) {
                HALF_CUBE => Shape::Cube,
                half => Shape::Box(centred(half)),
            },
            (primitives, Some(hull)) => {
                Shape::Hull(primitives.into_iter().flatten().map(centred).fold(hull, Aabb::union))
            }
        })
    }

    /// Half the sizes of the mesh and the collider.
    #[inline]
    pub fn primitives(&self, number: u16) -> [Option<Vec3>; 2] {
        let (traits, sizes) = (self.traits[number], &self.sizes[number]);
        [
            traits.contains(Traits::MESH).then_some(sizes.mesh),
            traits.contains(Traits::COLLIDER).then_some(sizes.collider),
        ]
    }

    /// The boxes of the mesh and the collider, if it has either.
    #[inline]
    pub fn primitive_boxes(&self, number: u16) -> Option<[OrientedBox; 2]> {
        let [mesh, collider] = self.primitives(number);
        Some([OrientedBox::centred(mesh.or(collider)?), OrientedBox::centred(collider.or(mesh)?)])
    }

    /// The box of each part after `world`: the mesh, the collider, then the model's. The bits are the frame's own.
    pub fn part_boxes(&self, number: u16, world: &Matrix) -> impl Iterator<Item = Aabb> + use<'_> {
        let world = MatrixLanes::splat(Portable, world);
        let carry = move |block: &PartBlock| {
            let boxes = block.transform_aabbs(Portable, &world).store(Portable);
            (0..LANES).map(move |lane| boxes.get(lane))
        };
        let primitives = self.primitive_boxes(number).map(|boxes| carry(&PartBlock::new(&boxes))).into_iter().flatten();
        let (model, model_parts) =
            self.loaded_model(number).map_or((&[][..], 0), |model| (&model.blocks, model.parts.len()));
        primitives
            .take(self.primitives(number).iter().flatten().count())
            .chain(model.iter().flat_map(carry).take(model_parts))
    }
}
