//! What an entity draws. Entities whose components are equal share one look.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec2};

use super::asset_cache::AssetCache;
use super::gpu_budget::Reservation;
use super::material::DrawMaterial;
use super::node_modifiers::Overrides;
use super::render_data::ModelMesh;
use super::resource_ids::{MeshIds, ResourceIds};
use super::shapes::{self, Shapes};
use super::skeleton::Skeleton;
use super::text::{self, MAX_GLYPHS, TextMeshes};
use super::{figures, scene_material};
use crate::protocol::pb::{PbGltfNodeModifiers, PbMaterial, PbMeshRenderer, pb_mesh_renderer};
use crate::render::mesh::{MeshData, Vertices};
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
    /// The meshes and the triangles of its model and its text, which count toward the scene's limits.
    pub load: [usize; 2],
    /// It has one if clips move its model.
    pub skeleton: Option<Arc<Skeleton>>,
    rare: Option<Box<Rare>>,
}

/// What few looks have.
#[derive(Default)]
struct Rare {
    /// The meshes that were made for this look alone.
    own_meshes: Vec<(MeshIds, Reservation)>,
    tweened: Vec<Tweened>,
}

/// Parts whose textures a tween moves.
pub(super) struct Tweened {
    pub parts: Range<usize>,
    /// Their material's own offset and tiling.
    pub own: [Vec2; 2],
}

fn has_texture_tween(entity: EntityRef) -> bool {
    // A tween may replace the material's values or add to them, so one probe could miss it.
    [Vec2::ZERO, Vec2::ONE].into_iter().any(|own| entity.tweened_texture(own, own) != [own; 2])
}

pub(super) struct LookContext<'a> {
    pub assets: &'a mut AssetCache,
    pub shapes: &'a mut Shapes,
    pub ids: &'a mut ResourceIds,
    /// The look is filled only to mark its files as used, and is then dropped.
    pub is_dry_run: bool,
}

/// Appends all that [`Look::fill`] reads of an entity.
pub(super) fn write_key(entity: EntityRef, key: &mut Vec<u8>) {
    let mut field = |data: Option<&[u8]>| {
        key.extend(data.map_or(u32::MAX, |data| data.len() as u32).to_le_bytes());
        key.extend_from_slice(data.unwrap_or_default());
    };
    let mesh = entity.component(ComponentId::MESH_RENDERER).filter(|_| !entity.lacks_transform());
    let material = mesh.and_then(|_| entity.component(ComponentId::MATERIAL));
    let modifiers = entity.model().and_then(|_| entity.component(ComponentId::GLTF_NODE_MODIFIERS));
    field(mesh);
    field(material);
    field(entity.model().and_then(|_| entity.model_src()).map(str::as_bytes));
    field(modifiers);
    if material.or(modifiers).is_some() {
        // The look is then the entity's own, so that each frame can rewrite it in place.
        field(Some(&entity.id().number().to_le_bytes()[..]).filter(|_| has_texture_tween(entity)));
    }
    if entity.has_figure() {
        field(entity.component(ComponentId::TEXT_SHAPE).filter(|_| !entity.lacks_transform()));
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
        if !(has_primitive && has_model) {
            return false;
        }
        if entity.has_figure() {
            figures::of_entity(&mut self.parts, context.shapes, entity);
            return context.is_dry_run || self.add_text(entity, context).is_some();
        }
        true
    }

    /// Uploads a mesh that lasts as long as the look. `None` if it does not fit in GPU memory.
    pub fn own_mesh(&mut self, mesh: MeshData<impl Blob + 'static>, context: &mut LookContext) -> Option<MeshIds> {
        if context.is_dry_run {
            return Some(MeshIds::default());
        }
        let reservation = context.assets.reserve([mesh.gpu_bytes(), 0])?;
        let mesh = context.ids.add_mesh(mesh, ResourceChange::UrgentBlob);
        self.rare.get_or_insert_default().own_meshes.push((mesh, reservation));
        Some(mesh)
    }

    pub fn has_own_meshes(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| !rare.own_meshes.is_empty())
    }

    pub fn tweened(&self) -> &[Tweened] {
        self.rare.as_ref().map_or(&[], |rare| &rare.tweened)
    }

    /// Notes the parts from `first` on, if a tween moves their textures.
    fn add_tweened(&mut self, entity: EntityRef, first: usize, own: Option<[Vec2; 2]>) {
        if let Some(own) = own.filter(|_| has_texture_tween(entity)) {
            self.rare.get_or_insert_default().tweened.push(Tweened { parts: first..self.parts.len(), own });
        }
    }

    pub fn release(self, ids: &mut ResourceIds) {
        let own_meshes = self.rare.into_iter().flat_map(|rare| rare.own_meshes);
        own_meshes.flat_map(|(mesh, _)| mesh).for_each(|id| ids.release(id));
    }

    fn add_primitive(&mut self, entity: EntityRef, context: &mut LookContext) -> Option<()> {
        let Some(PbMeshRenderer { mesh: Some(shape) }) = entity.get().filter(|_| !entity.lacks_transform()) else {
            return Some(());
        };
        let material = entity.get::<PbMaterial>().and_then(|it| it.material);
        let mut untweened = None;
        let material = scene_material::convert(material, |offset, tiling| {
            untweened = Some([offset, tiling]);
            entity.tweened_texture(offset, tiling)
        });
        let material = context.assets.material(material)?;
        let (mesh, scale) = context.shapes.of((&shape).into(), context.ids);
        let mesh = match &shape {
            pb_mesh_renderer::Mesh::Plane(it) if !it.uvs.is_empty() => {
                self.own_mesh(shapes::plane(&it.uvs), context)?
            }
            pb_mesh_renderer::Mesh::Box(it) if !it.uvs.is_empty() => self.own_mesh(shapes::cube(&it.uvs), context)?,
            _ => mesh,
        };
        self.parts.push(Part { mesh, material, matrix: Affine3A::from_scale(scale) });
        self.add_tweened(entity, self.parts.len() - 1, untweened);
        Some(())
    }

    fn add_model(&mut self, entity: EntityRef, context: &mut LookContext) -> Option<()> {
        let (Some(src), Some(model)) = (entity.model_src(), entity.model()) else { return Some(()) };
        let modifiers = entity.get::<PbGltfNodeModifiers>().unwrap_or_default().modifiers;
        let by_node = modifiers.iter().any(|modifier| !modifier.path.is_empty());
        let paths = if by_node { context.assets.model(src, model, true)?.paths.clone() } else { None };
        let overrides = Overrides::new(modifiers, entity, paths.as_deref(), context.assets);
        let (asset, overrides) = context.assets.model(src, model, by_node).zip(overrides)?;
        // The vertex stage takes about as long over a morph delta as over a triangle.
        let deltas = asset.skeleton.as_ref().map_or(0, |skeleton| skeleton.morphs.len() / 2);
        (self.load, self.skeleton) = ([asset.meshes.len(), asset.triangles + deltas], asset.skeleton.clone());
        self.parts.extend(asset.meshes.iter().map(|&ModelMesh { mesh, material, node }| Part {
            mesh,
            material: overrides.apply(material, node),
            matrix: Affine3A::IDENTITY,
        }));
        self.add_tweened(entity, self.parts.len() - asset.meshes.len(), overrides.untweened);
        Some(())
    }

    fn add_text(&mut self, entity: EntityRef, context: &mut LookContext) -> Option<()> {
        let data = entity.component(ComponentId::TEXT_SHAPE).filter(|_| !entity.lacks_transform());
        if data.is_some() && !context.assets.may_have_room() {
            return None;
        }
        let Some(shape) = data.and_then(crate::text::decode) else { return Some(()) };
        let TextMeshes { meshes, missing, is_cut_short } =
            TextMeshes::new(&shape, &mut context.shapes.glyphs, context.ids);
        if let Some(code) = missing.map(u32::from) {
            context.assets.note(format!("a text has U+{code:04X}, which the fonts lack, so it is shown as a box"));
        }
        if is_cut_short {
            context.assets.note(format!("a text has over {MAX_GLYPHS} characters, and the rest are not drawn"));
        }
        for (page, mesh) in meshes {
            self.load = [self.load[0] + 1, self.load[1] + mesh.indices.len() / 3];
            let mesh = MeshData { vertices: Vertices::Detailed(mesh.vertices), indices: mesh.indices };
            let Some(mesh) = self.own_mesh(mesh, context) else {
                context.assets.note("some texts are not drawn: they would take too much GPU memory".to_owned());
                return None;
            };
            self.parts.push(Part { mesh, material: text::material(&shape, page), matrix: Affine3A::IDENTITY });
        }
        Some(())
    }
}
