//! What a creator needs to find an entity in their scene, since one that code makes has no name.

use std::collections::HashMap;
use std::fmt;

use metes::{ComponentId, Entity, EntityRef, Transform};

use super::shortened;

/// Those that give an entity something to see, hit or hear, and those that move it.
const TELLING: [ComponentId; 14] = [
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

/// Where the code made the latest entity of each number.
#[derive(Default)]
pub struct Origins(HashMap<u16, (Entity, Vec<String>)>);

impl Origins {
    pub fn insert(&mut self, entity: Entity, places: &[String]) {
        self.0.insert(entity.number(), (entity, places.iter().map(|place| shortened(place)).collect()));
    }
}

pub struct Makeup {
    pub components: Vec<ComponentId>,
    pub transform: Option<Transform>,
    /// As `file:line:column`, innermost first.
    pub made_at: Vec<String>,
}

impl Makeup {
    pub fn new(entity: EntityRef, origins: &Origins) -> Self {
        let origin = origins.0.get(&entity.id().number()).filter(|(id, _)| *id == entity.id());
        Self {
            components: TELLING.into_iter().filter(|&component| entity.component(component).is_some()).collect(),
            transform: entity.transform(),
            made_at: origin.map(|(_, places)| places.clone()).unwrap_or_default(),
        }
    }
}

impl fmt::Display for Makeup {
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
            parent => write!(f, " whose parent is entity {parent}"),
        }
    }
}
