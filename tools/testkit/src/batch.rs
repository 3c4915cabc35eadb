use metes::components::Component;
use metes::glam::{Quat, Vec3};
use metes::{ComponentId, Message, Primitive, Transform};

use super::id;

/// Writes a scene's messages, each with a later timestamp than the last.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    pub clock: u32,
}

impl Batch {
    /// The messages since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    pub fn put(&mut self, entity: u32, component: ComponentId, data: &[u8]) -> &mut Self {
        self.clock += 1;
        Message::Put { entity: id(entity), component, timestamp: self.clock, data }.write(&mut self.bytes);
        self
    }

    pub fn set<C: Component>(&mut self, entity: u32, value: &C) -> &mut Self {
        self.put(entity, C::ID, &value.to_data())
    }

    pub fn append(&mut self, entity: u32, component: ComponentId, data: &[u8]) -> &mut Self {
        self.clock += 1;
        Message::Append { entity: id(entity), component, timestamp: self.clock, data }.write(&mut self.bytes);
        self
    }

    pub fn unset(&mut self, entity: u32, component: ComponentId) -> &mut Self {
        self.clock += 1;
        Message::DeleteComponent { entity: id(entity), component, timestamp: self.clock }.write(&mut self.bytes);
        self
    }

    pub fn delete(&mut self, entity: u32) -> &mut Self {
        Message::DeleteEntity { entity: id(entity) }.write(&mut self.bytes);
        self
    }

    pub fn place(&mut self, entity: u32, at: At) -> &mut Self {
        self.put(entity, ComponentId::TRANSFORM, &at.0.to_bytes())
    }

    pub fn shape(&mut self, entity: u32, shape: Primitive, at: At) -> &mut Self {
        self.place(entity, at).put(entity, ComponentId::MESH_RENDERER, &shape.to_mesh_renderer())
    }

    pub fn cube(&mut self, entity: u32, at: At) -> &mut Self {
        self.shape(entity, Primitive::Box, at)
    }

    pub fn model(&mut self, entity: u32, src: &str, at: At) -> &mut Self {
        self.place(entity, at).put(entity, ComponentId::GLTF_CONTAINER, &gltf_container(src))
    }

    pub fn name(&mut self, entity: u32, name: &str) -> &mut Self {
        self.put(entity, ComponentId::NAME, &[&(name.len() as u32).to_le_bytes(), name.as_bytes()].concat())
    }
}

pub fn gltf_container(src: &str) -> Vec<u8> {
    assert!(src.len() < 128, "the length must fit one byte");
    [&[0x0A, src.len() as u8], src.as_bytes()].concat()
}

pub fn visibility(visible: bool, propagates: bool) -> [u8; 4] {
    [0x08, visible.into(), 0x10, propagates.into()]
}

#[derive(Clone, Copy)]
pub struct At(pub Transform);

pub fn at(x: f32, y: f32, z: f32) -> At {
    At(Transform::at(Vec3::new(x, y, z)))
}

impl At {
    pub fn sized(self, x: f32, y: f32, z: f32) -> Self {
        Self(Transform { scale: Vec3::new(x, y, z), ..self.0 })
    }

    pub fn rotated(self, rotation: [f32; 4]) -> Self {
        Self(Transform { rotation: Quat::from_array(rotation), ..self.0 })
    }

    pub fn turned(self, degrees: f32) -> Self {
        self.rotated(Quat::from_rotation_y(degrees.to_radians()).to_array())
    }

    pub fn under(self, parent: u32) -> Self {
        Self(Transform { parent: id(parent), ..self.0 })
    }
}
