//! An entity's parts and matrix, kept from one frame, so that its fix and its outline are worked out only once.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::fix::Authored;
use crate::animation::Poser;
use crate::assets::Model;
use crate::bounds::{Fit, PartShape, Surface, Triangles};
use crate::scene::{Moment, Sweep};
use crate::{Aabb, EntityRef};

/// Past so many deformed vertices, a snapshot keeps the boxes of the remaining parts.
const MAX_VERTICES: usize = 1 << 16;

pub struct Snapshot {
    pub world: Affine3A,
    /// Its parent's world matrix.
    pub parent: Affine3A,
    /// `None` if it follows an avatar or the camera, and so has no place to change.
    pub authored: Option<Authored>,
    /// The fit that judged it.
    pub fit: Fit,
    vertices: usize,
    own: Vec<PartShape<'static>>,
    model: Option<Arc<Model>>,
    /// One for each of the model's parts. Each mesh is without the arrays that the model has.
    of_model: Vec<PartShape<'static>>,
}

impl Snapshot {
    pub fn new(entity: EntityRef) -> Self {
        Self::of_parts(entity, entity.part_shapes(), entity.world_matrix(), entity.parent_matrix())
    }

    /// The entity at one moment of its sweep.
    pub fn at(entity: EntityRef, sweep: &Sweep, moment: &Moment) -> Self {
        Self::of_parts(
            entity,
            sweep.part_shapes(moment, &mut Poser::default()),
            moment.world_matrix,
            moment.parent_matrix,
        )
    }

    fn of_parts<'a>(
        entity: EntityRef,
        parts: impl Iterator<Item = PartShape<'a>>,
        world: Affine3A,
        parent: Affine3A,
    ) -> Self {
        let (model, mut vertices) = (entity.model().cloned(), 0);
        let detach = |part: PartShape| {
            let surface = match part.surface {
                Surface::Box => Surface::Box,
                Surface::Sphere => Surface::Sphere,
                Surface::RoundSphere => Surface::RoundSphere,
                Surface::Cylinder { top, bottom } => Surface::Cylinder { top, bottom },
                Surface::Triangles(Triangles { positions, .. }) => {
                    let is_rigid = matches!(positions, Cow::Borrowed(_));
                    vertices += if is_rigid { 0 } else { positions.len() };
                    let positions = Cow::Owned(if is_rigid { Vec::new() } else { positions.into_owned() });
                    let mesh = Surface::Triangles(Triangles { positions, indices: &[], tree: None });
                    if is_rigid || vertices <= MAX_VERTICES { mesh } else { Surface::Box }
                }
            };
            PartShape { surface, bounds: part.bounds, matrix: part.matrix, needs_box_on_land: part.needs_box_on_land }
        };
        let mut own: Vec<_> = parts.map(detach).collect();
        let of_model = own.split_off(own.len() - model.as_ref().map_or(0, |model| model.parts().len()));
        if own.is_empty() && of_model.is_empty() {
            own.push(PartShape::new(Surface::Box, Aabb::default()));
        }
        let (authored, vertices) =
            ((!entity.follows_an_avatar()).then(|| Authored::new(entity)), vertices.min(MAX_VERTICES));
        Self { world, parent, authored, fit: entity.fit(), vertices, own, model, of_model }
    }

    /// The middle of the box around its parts.
    pub fn centre(&self) -> Vec3 {
        let boxes = self.own.iter().chain(&self.of_model).map(|part| part.world_box(&self.world));
        boxes.reduce(Aabb::union).map_or(Vec3::NAN, |all| all.min.midpoint(all.max))
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let steps = self.authored.as_ref().map_or(0, |authored| size_of_val(&authored.steps[..]));
        size_of::<Self>() + size_of_val(&self.own[..]) + size_of_val(&self.of_model[..]) + 12 * self.vertices + steps
    }

    /// An entity with no parts has one of no size, at its position.
    pub fn parts(&self) -> Vec<PartShape<'_>> {
        let of_model = self.model.iter().flat_map(|model| {
            model.parts().iter().zip(&self.of_model).map(|(part, kept)| {
                let Surface::Triangles(Triangles { positions, .. }) = &kept.surface else { return kept.clone() };
                let positions = if positions.is_empty() { &model.primitive(part).positions[..] } else { positions };
                let shape = model.posed_part_shape(part, kept.matrix, Cow::Borrowed(positions));
                PartShape { needs_box_on_land: kept.needs_box_on_land, ..shape }
            })
        });
        self.own.iter().cloned().chain(of_model).collect()
    }
}
