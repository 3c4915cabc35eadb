//! What an entity draws. Entities whose components are equal share one look.

use glam::Affine3A;

use super::asset_cache::AssetCache;
use super::figures;
use super::gpu_budget::Reservation;
use super::material::DrawMaterial;
use super::resource_ids::{MeshIds, ResourceIds};
use super::shapes::{self, Shapes};
use crate::protocol::pb::{PbMeshRenderer, pb_mesh_renderer};
use crate::render::mesh::MeshData;
use crate::render::{Blob, ResourceChange, ResourceId};
use crate::{ComponentId, EntityRef};

/// A mesh with its material.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub mesh: MeshIds,
    pub material: DrawMaterial<ResourceId>,
    /// From the mesh's space to the entity's.
    pub matrix: Affine3A,
}

#[derive(Default)]
pub(super) struct Look {
    pub parts: Vec<Part>,
    /// The meshes and the triangles of its model, which count toward the scene's limits.
    pub load: [usize; 2],
    /// The meshes that were made for this look alone.
    own_meshes: Vec<(MeshIds, Reservation)>,
}

pub(super) struct LookContext<'a> {
    pub assets: &'a mut AssetCache,
    pub shapes: &'a mut Shapes,
    pub ids: &'a mut ResourceIds,
}

/// Appends all that [`Look::fill`] reads of an entity.
#[allow(dead_code)]
pub(super) fn write_key(entity: EntityRef, key: &mut Vec<u8>) {
    let mut field = |data: Option<&[u8]>| {
        key.extend(data.map_or(u32::MAX, |data| data.len() as u32).to_le_bytes());
        key.extend_from_slice(data.unwrap_or_default());
    };
    let mesh = entity.component(ComponentId::MESH_RENDERER).filter(|_| !entity.lacks_transform());
    field(mesh);
    field(mesh.and_then(|_| entity.component(ComponentId::MATERIAL)));
    field(entity.model().and_then(|_| entity.model_src()).map(str::as_bytes));
    if entity.has_figure() {
        field(
            entity
                .component(ComponentId::AVATAR_SHAPE)
                .map(|_| entity.id().number().to_le_bytes())
                .as_ref()
                .map(|it| &it[..]),
        );
        field(entity.component(ComponentId::NFT_SHAPE).map(|_| &[][..]));
    }
}

impl Look {
    /// Adds the entity's parts, and returns whether all the files that they need are ready.
    pub fn fill(&mut self, entity: EntityRef, context: &mut LookContext) -> bool {
        let has_primitive = self.add_primitive(entity, context).is_some();
        let has_model = self.add_model(entity, context).is_some();
        if entity.has_figure() {
            figures::of_entity(&mut self.parts, context.shapes, entity);
        }
        has_primitive && has_model
    }

    /// Uploads a mesh that lasts as long as the look. `None` if it does not fit in GPU memory.
    pub fn own_mesh(&mut self, mesh: MeshData<impl Blob + 'static>, context: &mut LookContext) -> Option<MeshIds> {
        let reservation = context.assets.reserve([mesh.vertices.bytes().len() + mesh.indices.bytes().len(), 0])?;
        let mesh = context.ids.add_mesh(mesh, ResourceChange::UrgentBlob);
        self.own_meshes.push((mesh, reservation));
        Some(mesh)
    }

    /// Empties the look.
    pub fn release(&mut self, ids: &mut ResourceIds) {
        self.own_meshes.drain(..).flat_map(|(mesh, _)| mesh).for_each(|id| ids.release(id));
        self.parts.clear();
        self.load = [0; 2];
    }

    fn add_primitive(&mut self, entity: EntityRef, context: &mut LookContext) -> Option<()> {
        let Some(PbMeshRenderer { mesh: Some(shape) }) = entity.get().filter(|_| !entity.lacks_transform()) else {
            return Some(());
        };
        let material = context.assets.material(entity.component(ComponentId::MATERIAL).unwrap_or_default())?;
        let (mut mesh, scale) = context.shapes.of((&shape).into(), context.ids);
        if let pb_mesh_renderer::Mesh::Plane(plane) = &shape
            && !plane.uvs.is_empty()
        {
            mesh = self.own_mesh(shapes::plane_with_uvs(&plane.uvs), context)?;
        }
        self.parts.push(Part { mesh, material, matrix: Affine3A::from_scale(scale) });
        Some(())
    }

    fn add_model(&mut self, entity: EntityRef, context: &mut LookContext) -> Option<()> {
        let (Some(src), Some(model)) = (entity.model_src(), entity.model()) else { return Some(()) };
        let model = context.assets.model(src, model)?;
        self.load = [model.meshes.len(), model.triangles];
        self.parts.extend(model.meshes.iter().map(|&(mesh, material)| Part {
            mesh,
            material,
            matrix: Affine3A::IDENTITY,
        }));
        Some(())
    }
}
