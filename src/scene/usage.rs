use std::collections::HashSet;

use prost::Message;

use super::Scene;
use crate::protocol::pb::pb_material::Material;
use crate::protocol::pb::{PbMaterial, PbMeshRenderer, texture_union};
use crate::protocol::{ComponentId, Primitive};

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
        let (parcels, doublings) = (parcels as u64, (parcels as f64 + 1.0).log2());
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
    /// Counts what the scene has now. It visits every entity.
    pub fn usage(&self) -> Usage {
        let (mut usage, mut models, mut materials) = (Usage::default(), HashSet::new(), HashSet::new());
        for entity in self.entities().map(|entity| entity.id()) {
            usage.entities += 1;
            if let Some(Ok(mesh)) = self.component(entity, ComponentId::MESH_RENDERER).map(PbMeshRenderer::decode) {
                usage.bodies += 1;
                usage.triangles += match mesh.mesh.into() {
                    Primitive::Plane => 4,
                    Primitive::Box => 12,
                    Primitive::Cylinder { .. } => 200,
                    Primitive::Sphere => 800,
                };
                materials.insert(self.component(entity, ComponentId::MATERIAL).unwrap_or_default());
            }
            if let Some(model) = self.bodies.loaded_model(entity.number()) {
                usage.bodies += model.cost.bodies;
                usage.triangles = usage.triangles.saturating_add(model.cost.triangles);
                if models.insert(std::ptr::from_ref(model)) {
                    usage.materials += model.cost.materials;
                    usage.textures += model.cost.textures;
                }
            }
        }
        usage.materials += materials.len() as u64;
        usage.textures += materials.into_iter().flat_map(texture_files).collect::<HashSet<_>>().len() as u64;
        usage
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
