//! A scene's own end: the entities that it means to have, and what it has been told.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use metes::{ComponentId, Entity, Manifest, MemoryFiles, Message, Messages, Primitive, SceneId, World};

use crate::support::batch::{At, Batch, at, gltf_container, visibility};
use crate::support::glb::l_shaped;

/// The SDK uses a freed number again, in its next generation.
const NUMBERS: usize = 300;
pub const UNKNOWN: ComponentId = ComponentId(9000);
const MODELS: [&str; 3] = ["a.glb", "b.glb", "broken.glb"];

#[derive(Clone)]
pub struct Thing {
    pub at: At,
    pub components: BTreeMap<ComponentId, Vec<u8>>,
}

pub struct SimulatedScene {
    pub id: SceneId,
    /// `None` for a global scene.
    pub manifest: Option<Manifest>,
    pub things: BTreeMap<Entity, Thing>,
    /// By the events alone.
    pub outside: BTreeSet<Entity>,
    /// The last word on each component of a player or the camera.
    pub told: BTreeMap<(Entity, ComponentId), Vec<u8>>,
    generations: [u16; NUMBERS],
    batch: Batch,
}

impl SimulatedScene {
    pub fn load(world: &mut World, manifest: Option<Manifest>) -> Self {
        let (mut files, model) = (MemoryFiles::default(), l_shaped().to_bytes());
        for (name, length) in MODELS.into_iter().zip([model.len(), model.len(), 40]) {
            files.insert(name, model[..length].to_vec()).unwrap();
        }
        let id = match &manifest {
            Some(manifest) => world.add_scene(manifest, files).unwrap(),
            None => world.add_global_scene(files),
        };
        let (things, outside, told, batch) = Default::default();
        Self { id, manifest, things, outside, told, generations: [0; NUMBERS], batch }
    }

    /// Makes one change, to be sent with the next batch.
    pub fn churn(&mut self, rng: &mut Rng) {
        let (slot, other) = (rng.usize(..NUMBERS), rng.usize(..NUMBERS));
        let (entity, bits) = (self.entity(slot), self.entity(slot).to_bits());
        let player = rng.choice(self.told.keys()).map_or(Entity::CAMERA, |key| key.0);
        let parent = rng.choice([Entity::ROOT, Entity::ROOT, self.entity(other), self.entity(other), player]).unwrap();
        let place = at(rng.f32() * 20.0, rng.f32() * 9.0, rng.f32() * 20.0).turned(rng.f32() * 360.0);

        let thing = self.things.entry(entity).or_insert_with(|| Thing { at: place, components: BTreeMap::new() });
        thing.at = place.under(parent.to_bits());
        self.batch.place(bits, thing.at);
        let (component, data) = match rng.u8(..6) {
            0 | 1 => (ComponentId::MESH_RENDERER, Primitive::Box.to_mesh_renderer()),
            2 => (ComponentId::MESH_COLLIDER, Primitive::Sphere.to_mesh_collider()),
            3 => (ComponentId::GLTF_CONTAINER, gltf_container(rng.choice(MODELS).unwrap())),
            4 => (ComponentId::VISIBILITY, visibility(rng.bool(), rng.bool()).into()),
            _ => (UNKNOWN, vec![7; rng.usize(..200)]),
        };
        match rng.u8(..10) {
            0 => {
                self.batch.delete(bits);
                self.things.remove(&entity);
                self.generations[slot] += 1;
            }
            1 | 2 => {
                self.batch.unset(bits, component);
                thing.components.remove(&component);
            }
            // The world must let go of this when the player leaves.
            3 => _ = self.batch.put(player.to_bits(), UNKNOWN, &[7; 100]),
            _ => {
                self.batch.put(bits, component, &data);
                thing.components.insert(component, data);
            }
        }
    }

    pub fn send(&mut self, world: &mut World) {
        world.scene_mut(self.id).unwrap().apply(&self.batch.take()).unwrap();
    }

    pub fn listen(&mut self, world: &mut World) {
        let mut batch = Vec::new();
        world.collect(self.id, &mut batch).unwrap();
        for message in Messages::new(&batch) {
            match message.unwrap() {
                Message::Put { entity, component, data, .. } if entity.is_host() => {
                    data.clone_into(self.told.entry((entity, component)).or_default());
                }
                Message::DeleteComponent { entity, component, .. } => _ = self.told.remove(&(entity, component)),
                Message::DeleteEntity { entity } => {
                    let components = (entity, ComponentId(0))..=(entity, ComponentId(u32::MAX));
                    self.told.extract_if(components, |_, _| true).for_each(drop);
                }
                _ => {}
            }
        }
    }

    fn entity(&self, slot: usize) -> Entity {
        Entity::new(512 + slot as u16, self.generations[slot])
    }
}
