use std::collections::HashSet;
use std::sync::Arc;

use prost::Message;

use super::Scene;
use super::systems::Systems;
use super::systems::shapes::Solid;
use crate::protocol::pb::pb_material::Material;
use crate::protocol::pb::{PbMaterial, texture_union};
use crate::protocol::{ComponentId, EntitySet};

/// What a scene asks of a client, as Decentraland's scene limits count it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Entities in the world.
    pub entities: u64,
    /// Triangles drawn. Those of a sphere or a cylinder are an estimate, since each client has its own.
    pub triangles: u64,
    /// Meshes drawn: one for each primitive shape and each visible part of a model.
    pub bodies: u64,
    /// Distinct materials. A model's count once, however many entities use it.
    pub materials: u64,
    /// Distinct textures, counted likewise.
    pub textures: u64,
}

impl Usage {
    /// The documented limits for so many parcels.
    pub fn limits(parcels: usize) -> Self {
        let (parcels, doublings) = (parcels as u64, libm::log2(parcels as f64 + 1.0));
        let (materials, textures) = ((20.0 * doublings) as u64, (10.0 * doublings) as u64);
        Self { entities: 200 * parcels, triangles: 10_000 * parcels, bodies: 300 * parcels, materials, textures }
    }

    /// Each count, after its name.
    pub fn counts(&self) -> [(&'static str, u64); 5] {
        let Self { entities, triangles, bodies, materials, textures } = *self;
        [
            ("entities", entities),
            ("triangles", triangles),
            ("bodies", bodies),
            ("materials", materials),
            ("textures", textures),
        ]
    }
}

impl Scene {
    /// Counts what the scene has now. Shapes and materials are counted once, however many entities share them.
    pub fn usage(&self) -> Usage {
        let Systems { bounds, shapes, models, .. } = &self.systems;
        let entities = bounds.pages().iter().map(|flags| u64::from(flags.in_world.count_ones())).sum();
        let (mut usage, mut seen_models, mut meshes) = (Usage { entities, ..Usage::default() }, HashSet::new(), 0);
        for (shape, users) in shapes.in_use() {
            let users = u64::from(users);
            if let Some(mesh) = shape.mesh() {
                meshes += users;
                usage.triangles = usage.triangles.saturating_add(users * triangles(mesh));
            }
            if let Some(model) = shape.model().and_then(|handle| models.loaded(handle)) {
                usage.bodies += users * model.cost.bodies;
                usage.triangles = usage.triangles.saturating_add(users.saturating_mul(model.cost.triangles));
                if seen_models.insert(Arc::as_ptr(model)) {
                    usage.materials += model.cost.materials;
                    usage.textures += model.cost.textures;
                }
            }
        }
        usage.bodies += meshes;

        let (mut materials, mut textures) = (EntitySet::default(), HashSet::new());
        for (number, handle, data) in self.state.values(ComponentId::MATERIAL) {
            if !data.is_empty() && shapes.get(number).mesh().is_some() {
                meshes -= 1;
                if materials.insert(handle) {
                    textures.extend(texture_files(data));
                }
            }
        }
        // The meshes that are left share the default material.
        usage.materials += materials.len() as u64 + meshes.min(1);
        usage.textures += textures.len() as u64;
        usage
    }
}

fn triangles(mesh: Solid) -> u64 {
    match mesh {
        Solid::Plane => 4,
        Solid::Box => 12,
        Solid::Cylinder(..) => 200,
        Solid::Sphere => 800,
    }
}

fn texture_files(material: &[u8]) -> impl Iterator<Item = String> {
    let textures = match PbMaterial::decode(material).unwrap_or_default().material {
        Some(Material::Pbr(pbr)) => vec![pbr.texture, pbr.alpha_texture, pbr.emissive_texture, pbr.bump_texture],
        Some(Material::Unlit(unlit)) => vec![unlit.texture, unlit.alpha_texture],
        None => Vec::new(),
    };
    textures.into_iter().filter_map(|texture| match texture?.tex? {
        texture_union::Tex::Texture(file) => Some(file.src.to_lowercase()),
        _ => None,
    })
}
