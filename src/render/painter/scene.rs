//! Draws one scene's entities.

use glam::DVec3;

use super::asset_cache::AssetCache;
use super::batcher::{Batcher, Placement};
use super::gpu_budget::GpuUsage;
use super::look::{Look, LookContext};
use super::resource_ids::ResourceIds;
use super::shapes::Shapes;
use super::{Outside, outlines};
use crate::{Aabb, EffectiveState, EntityRef, Land, Parcel, Scene};

/// More frames than this on one entity would only be a red blur.
const MAX_FRAMED_PARTS: usize = 32;
/// Limits on a scene's models in one frame. A frame that takes seconds would lose the device for every scene.
const MAX_MESHES: usize = 1 << 18;
const MAX_TRIANGLES: usize = 1 << 25;

pub(super) struct ScenePainter {
    pub assets: AssetCache,
    looks: Vec<Look>,
    /// The meshes and triangles of this frame's models so far.
    meshes: usize,
    triangles: usize,
    has_reported_overload: bool,
    // Each of these is made when it is first needed.
    borders: Option<Vec<Aabb>>,
    mask: Option<(Parcel, Vec<u32>)>,
}

/// The painter's state that all scenes share.
pub(super) struct PaintContext<'a> {
    pub batcher: &'a mut Batcher,
    pub shapes: &'a mut Shapes,
    pub ids: &'a mut ResourceIds,
    pub outside: Outside,
}

impl ScenePainter {
    pub fn new(scene: &Scene, world: GpuUsage) -> Self {
        let (looks, meshes, triangles, has_reported_overload, borders, mask) = Default::default();
        Self {
            assets: AssetCache::new(scene.files(), world),
            looks,
            meshes,
            triangles,
            has_reported_overload,
            borders,
            mask,
        }
    }

    pub fn release(self, ids: &mut ResourceIds) {
        self.assets.release(ids);
        self.looks.into_iter().for_each(|mut look| look.release(ids));
    }

    /// Returns a note the first time that the scene has too much in view.
    pub fn paint<'a>(
        &mut self,
        scene: &Scene,
        entities: impl Iterator<Item = (EntityRef<'a>, EffectiveState)>,
        context: &mut PaintContext,
        regions: &mut Vec<u32>,
    ) -> Option<String> {
        let (origin, mut region) = (scene.origin(), None);
        (self.meshes, self.triangles) = (0, 0);
        self.looks.drain(..).for_each(|mut look| look.release(context.ids));
        for (entity, state) in entities {
            let mut placement = context.batcher.placement(origin, entity.world_matrix());
            if context.outside == Outside::Wireframe {
                if state.wireframe {
                    frame_faults(entity, origin, context);
                }
            } else if state.wireframe
                && let Some(land) = scene.land()
            {
                placement.clip = *region.get_or_insert_with(|| self.add_region(land, context.batcher, regions));
            }
            if state.drawn {
                self.paint_entity(entity, placement, context);
            }
        }
        if let Some(land) = scene.land().filter(|_| context.outside == Outside::Wireframe) {
            for &border in
                self.borders.get_or_insert_with(|| land.border().map(|[from, to]| Aabb::new(from, to)).collect()).iter()
            {
                outlines::line(context.batcher, context.shapes.cube, origin, border, outlines::BORDER);
            }
        }
        (self.is_overloaded() && !std::mem::replace(&mut self.has_reported_overload, true)).then(|| {
            format!("some models are not drawn: it has over {MAX_TRIANGLES} triangles or {MAX_MESHES} meshes in view")
        })
    }

    fn is_overloaded(&self) -> bool {
        self.meshes > MAX_MESHES || self.triangles > MAX_TRIANGLES
    }

    fn paint_entity(&mut self, entity: EntityRef, placement: Placement, context: &mut PaintContext) {
        let (mut look, PaintContext { batcher, shapes, ids, .. }) = (Look::default(), context);
        if look.fill(entity, &mut LookContext { assets: &mut self.assets, shapes, ids }) && !self.is_overloaded() {
            (self.meshes, self.triangles) = (self.meshes + look.load[0], self.triangles + look.load[1]);
            for part in &look.parts {
                batcher.add(
                    part.mesh,
                    &part.material,
                    Placement { matrix: placement.matrix * part.matrix, ..placement },
                );
            }
        }
        self.looks.push(look);
    }

    fn add_region(&mut self, land: &Land, batcher: &Batcher, regions: &mut Vec<u32>) -> u32 {
        let ((low, words), start) = (self.mask.get_or_insert_with(|| outlines::mask(land)), regions.len());
        let corner = (low.corner().with_y(land.ceiling().into()) - batcher.eye).as_vec3();
        regions.extend(corner.to_array().map(f32::to_bits).iter().chain(words.iter()));
        start as u32 + 1
    }
}

fn frame_faults(entity: EntityRef, origin: DVec3, context: &mut PaintContext) {
    let faults = entity.parts().filter(|part| part.fault.is_some() && part.bounds.is_valid());
    for edge in faults.take(MAX_FRAMED_PARTS).flat_map(|part| outlines::edges(part.bounds)) {
        outlines::line(context.batcher, context.shapes.cube, origin, edge, outlines::FAULT);
    }
}
