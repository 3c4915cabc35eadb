//! An entity's matrix and visibility, by walking up its ancestors in f64.

use metes::glam::{DAffine3, DQuat};
use metes::{ComponentId, Entity, Transform};

use super::batch::visibility;
use super::reference_crdt::ReferenceCrdt;

pub struct ReferenceScene<'a> {
    pub crdt: ReferenceCrdt<'a>,
    pub player: Transform,
}

impl ReferenceScene<'_> {
    pub fn transform(&self, entity: Entity) -> Option<Transform> {
        if entity == Entity::PLAYER {
            return Some(self.player);
        }
        Some(Transform::from_bytes(self.crdt.get(entity, ComponentId::TRANSFORM)?.try_into().unwrap()))
    }

    /// The entity, then its ancestors, ending where a cycle begins.
    fn lineage(&self, entity: Entity) -> Vec<Entity> {
        let mut lineage = vec![entity];
        while let Some(Transform { parent, .. }) = self.transform(lineage[lineage.len() - 1]) {
            if let Some(first_on_cycle) = lineage.iter().position(|&seen| seen == parent) {
                lineage.truncate(first_on_cycle + 1);
                break;
            }
            lineage.push(parent);
        }
        lineage
    }

    /// The matrix, and how large the numbers on the way to it were, which bounds the rounding in `f32`.
    pub fn world_matrix(&self, entity: Entity) -> (DAffine3, f64) {
        let (mut world, mut stretch, mut magnitude) = (DAffine3::IDENTITY, 1.0, 1.0);
        for local in self.lineage(entity).into_iter().rev().filter_map(|entity| self.transform(entity)) {
            let rotation = Some(local.rotation.as_dquat().normalize()).filter(|unit| unit.is_finite());
            let (position, scale) = (local.position.as_dvec3(), local.scale.as_dvec3());
            world *= DAffine3::from_scale_rotation_translation(scale, rotation.unwrap_or(DQuat::IDENTITY), position);
            magnitude += stretch * (position.length() + scale.length());
            stretch *= scale.abs().max_element().max(1.0);
        }
        (world, magnitude)
    }

    pub fn is_hidden(&self, entity: Entity) -> bool {
        let says = |entity: Entity, visible, propagates| {
            !entity.is_host()
                && self.crdt.get(entity, ComponentId::VISIBILITY) == Some(&visibility(visible, propagates))
        };
        let decides = |&ancestor: &Entity| {
            [false, true]
                .iter()
                .any(|&visible| says(ancestor, visible, true) || ancestor == entity && says(entity, visible, false))
        };
        self.lineage(entity)
            .into_iter()
            .find(decides)
            .is_some_and(|from| says(from, false, true) || says(from, false, false))
    }
}
