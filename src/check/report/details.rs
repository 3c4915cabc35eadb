//! What a creator needs to find an entity in their scene, since one that code makes has no name.

use std::fmt;

use super::Origins;
use crate::{ComponentId, Entity, EntityRef, Transform};

/// The components that give an entity something to see, hit or hear, and those that move it.
const REPORTED_COMPONENTS: [ComponentId; 14] = [
    ComponentId::MESH_RENDERER,
    ComponentId::MESH_COLLIDER,
    ComponentId::GLTF_CONTAINER,
    ComponentId::TEXT_SHAPE,
    ComponentId::NFT_SHAPE,
    ComponentId::AVATAR_SHAPE,
    ComponentId::PARTICLE_SYSTEM,
    ComponentId::AUDIO_SOURCE,
    ComponentId::AUDIO_STREAM,
    ComponentId::VIDEO_PLAYER,
    ComponentId::LIGHT_SOURCE,
    ComponentId::TWEEN,
    ComponentId::BILLBOARD,
    ComponentId::AVATAR_ATTACH,
];

const MAX_DEPTH: usize = 64;

/// What helps a creator to find an entity in the scene's sources. It displays as a clause that starts with "it has".
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntityDetails {
    /// Its components that can be seen, hit or heard, and those that move it.
    pub components: Vec<ComponentId>,
    /// Its Transform.
    pub transform: Option<Transform>,
    /// Whether its ancestors form a cycle. The entities on one hang from the scene's origin.
    pub has_parent_cycle: bool,
    /// The calls that led to its `addEntity`, innermost first, as `file:line:column`. They need a development build.
    pub made_at: Vec<String>,
}

impl EntityDetails {
    pub(in crate::check) fn new(entity: EntityRef, origins: &Origins) -> Self {
        Self {
            components: REPORTED_COMPONENTS
                .into_iter()
                .filter(|&component| entity.component(component).is_some())
                .collect(),
            transform: entity.transform(),
            has_parent_cycle: has_parent_cycle(entity),
            made_at: origins.made_at(entity.id()).to_vec(),
        }
    }
}

impl fmt::Display for EntityDetails {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.components.iter().map(ToString::to_string).collect();
        write!(f, "it has {} and ", names.join(", "))?;
        let Some(Transform { position, parent, .. }) = self.transform else { return write!(f, "no Transform") };
        let [x, y, z] = position.to_array().map(|metres| match metres.abs() < 1e7 {
            // Adding zero drops the sign of -0.
            true => ((f64::from(metres) * 100.0).round() / 100.0 + 0.0).to_string(),
            false => format!("{metres:.1e}"),
        });
        write!(f, "a Transform at {x}, {y}, {z}")?;
        match parent {
            Entity::ROOT => Ok(()),
            Entity::PLAYER => write!(f, " whose parent is the player"),
            Entity::CAMERA => write!(f, " whose parent is the camera"),
            parent if self.has_parent_cycle => {
                write!(f, " whose parent is entity {parent}. Its parents form a cycle, which puts them at the origin")
            }
            parent => write!(f, " whose parent is entity {parent}"),
        }
    }
}

fn has_parent_cycle(entity: EntityRef) -> bool {
    let last = entity.ancestors().last().unwrap_or_default();
    entity.ancestors().filter(|&id| id == last).count() > 1
}

impl EntityRef<'_> {
    /// The entity, and then its parents. A cycle, or a chain that is too long to climb in every frame, is cut short.
    pub(in crate::check) fn ancestors(self) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(self.id()), move |&id| self.scene().parent(id)).take(MAX_DEPTH)
    }
}
