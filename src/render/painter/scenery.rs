//! Draws one scene's entities.

use glam::Affine3A;
use prost::Message;

use super::canvas::{Canvas, Spot};
use super::ids::Ids;
use super::loads::Account;
use super::shapes::{MappedPlanes, Shapes};
use super::wardrobe::Wardrobe;
use super::{Outside, figures, outlines};
use crate::protocol::pb::{PbMeshRenderer, pb_mesh_renderer};
use crate::{Aabb, ComponentId, EntityRef, Land, Parcel, Scene, Verdict};

/// More frames than this on one entity would only be a red blur.
const MAX_FRAMED_PARTS: usize = 32;
/// Of a scene's models in one frame. A frame that takes seconds would lose the device for every scene.
const MAX_PIECES: usize = 1 << 18;
const MAX_TRIANGLES: usize = 1 << 25;

pub(super) struct Scenery {
    pub wardrobe: Wardrobe,
    planes: MappedPlanes,
    /// What this frame has been asked for.
    pieces: usize,
    triangles: usize,
    was_too_heavy: bool,
    // Each of these is made when it is first needed.
    borders: Option<Vec<Aabb>>,
    mask: Option<(Parcel, Vec<u32>)>,
}

/// What all scenes share.
pub(super) struct Kit<'a> {
    pub canvas: &'a mut Canvas,
    pub shapes: &'a mut Shapes,
    pub ids: &'a mut Ids,
    pub outside: Outside,
}

impl Scenery {
    pub fn new(scene: &Scene, world: Account) -> Self {
        let (planes, pieces, triangles, was_too_heavy, borders, mask) = Default::default();
        Self { wardrobe: Wardrobe::new(scene.files(), world), planes, pieces, triangles, was_too_heavy, borders, mask }
    }

    pub fn release(self, ids: &mut Ids) {
        self.wardrobe.release(ids);
        self.planes.release(ids);
    }

    /// It may give a note.
    pub fn paint<'a>(
        &mut self,
        scene: &Scene,
        entities: impl Iterator<Item = EntityRef<'a>>,
        kit: &mut Kit,
        regions: &mut Vec<u32>,
    ) -> Option<String> {
        let (origin, mut region) = (scene.origin(), None);
        (self.pieces, self.triangles) = (0, 0);
        self.planes.trim(kit.ids);
        for entity in entities {
            let mut spot = kit.canvas.spot(origin, entity.world_matrix());
            // A figure is judged by its position alone, so at any scale it might reach over the neighbours.
            let may_stray = entity.verdict() == Verdict::Outside || entity.has_figure();
            match (scene.land().filter(|_| may_stray), kit.outside) {
                (Some(land), Outside::Clip | Outside::Hide) => {
                    spot.clip = *region.get_or_insert_with(|| self.add_region(land, kit.canvas, regions))
                }
                (Some(_), Outside::Wireframe) => {
                    let faults = entity
                        .parts()
                        .filter(|part| part.fault.is_some() && part.bounds.is_valid())
                        .take(MAX_FRAMED_PARTS);
                    for edge in faults.flat_map(|part| outlines::edges(part.bounds)) {
                        outlines::line(kit.canvas, kit.shapes.cube, origin, edge, outlines::FAULT);
                    }
                }
                (None, _) => {}
            }
            if !entity.is_hidden() {
                self.paint_entity(entity, spot, kit);
            }
        }
        if let Some(land) = scene.land().filter(|_| kit.outside == Outside::Wireframe) {
            for &border in
                self.borders.get_or_insert_with(|| land.border().map(|[from, to]| Aabb::new(from, to)).collect()).iter()
            {
                outlines::line(kit.canvas, kit.shapes.cube, origin, border, outlines::BORDER);
            }
        }
        (self.is_too_heavy() && !std::mem::replace(&mut self.was_too_heavy, true)).then(|| {
            format!("some models are not drawn: it has over {MAX_TRIANGLES} triangles or {MAX_PIECES} meshes in view")
        })
    }

    fn is_too_heavy(&self) -> bool {
        self.pieces > MAX_PIECES || self.triangles > MAX_TRIANGLES
    }

    fn paint_entity(&mut self, entity: EntityRef, spot: Spot, kit: &mut Kit) {
        if let Some(Ok(renderer)) = entity.component(ComponentId::MESH_RENDERER).map(PbMeshRenderer::decode) {
            let mapped = match &renderer.mesh {
                Some(pb_mesh_renderer::Mesh::Plane(plane)) if !plane.uvs.is_empty() => {
                    self.planes.get(&plane.uvs, kit.ids)
                }
                _ => None,
            };
            let (mesh, scale) =
                kit.shapes.of(renderer.mesh.as_ref().map_or(crate::Primitive::Box, Into::into), kit.ids);
            let material = self.wardrobe.material(entity.component(ComponentId::MATERIAL).unwrap_or_default());
            let spot = Spot { matrix: spot.matrix * Affine3A::from_scale(scale), ..spot };
            material.into_iter().for_each(|material| kit.canvas.add(mapped.unwrap_or(mesh), &material, spot));
        }
        // Until the world has the model too, its parts have not been judged.
        let src = entity.model_src().filter(|_| entity.has_loaded_model() && !self.is_too_heavy());
        if let Some(model) = src.and_then(|src| self.wardrobe.model(src)) {
            (self.pieces, self.triangles) = (self.pieces + model.pieces.len(), self.triangles + model.triangles);
            model.pieces.iter().for_each(|(mesh, material)| kit.canvas.add(*mesh, material, spot));
        }
        if entity.has_figure() {
            figures::of_entity(kit.canvas, kit.shapes, spot, entity);
        }
    }

    fn add_region(&mut self, land: &Land, canvas: &Canvas, regions: &mut Vec<u32>) -> u32 {
        let ((low, words), start) = (self.mask.get_or_insert_with(|| outlines::mask(land)), regions.len());
        let corner = (low.corner().with_y(land.ceiling().into()) - canvas.eye).as_vec3();
        regions.extend(corner.to_array().map(f32::to_bits).iter().chain(words.iter()));
        start as u32 + 1
    }
}
