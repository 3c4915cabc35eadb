//! What a scene adds to every frame: its transparent meshes in order, its lights, and the lines of a preview.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{ScenePainter, Views};
use crate::protocol::number_at;
use crate::render::painter::batcher::Batcher;
use crate::render::painter::resource_ids::MeshIds;
use crate::render::painter::runs::Runs;
use crate::render::painter::{Outside, outlines};
use crate::simd::ones;
use crate::{Aabb, Effect, EntityRef, Scene, Verdict};

/// More frames than this on one entity would only be a red blur.
const MAX_FRAMED_PARTS: usize = 32;

/// The lines of a preview, in the scene's coordinates.
pub(super) struct Outlines {
    borders: Vec<Aabb>,
    /// The boxes of the parts at fault, by entity number, since finding them tests surfaces.
    faults: FxHashMap<u16, Box<[Aabb]>>,
}

impl Outlines {
    pub fn invalidate(&mut self, page: usize, lanes: u64) {
        if !self.faults.is_empty() {
            ones(lanes).for_each(|lane| _ = self.faults.remove(&number_at(page, lane)));
        }
    }
}

impl ScenePainter {
    pub fn add_blended(&self, scene_index: u32, scene: &Scene, views: Views, runs: &mut Runs) {
        for (key, mask, address) in &self.clusters.blended {
            let page = usize::from(key.page);
            let Some(run) = scene.matrix_run(page, *mask) else { continue };
            for lane in ones(self.in_view(scene, views, page, *mask)) {
                let position = Vec3::from(run.rows[lane].map(|row| row[3])).as_dvec3() + views.offset;
                let place = (scene_index, number_at(page, lane), key.part);
                runs.add_blended(
                    position.as_vec3().length_squared(),
                    place,
                    (key.state, key.mesh),
                    address * 64 + lane as u32,
                );
            }
        }
    }

    pub fn lit<'a>(&'a self, scene: &'a Scene, outside: Outside) -> impl Iterator<Item = EntityRef<'a>> {
        let entities = self.lit.iter().filter_map(|number| scene.entity_by_number(number));
        entities.filter(move |entity| outside != Outside::Hide || entity.verdict() == Verdict::Inside)
    }

    /// Frames the parts that are outside, and draws the land's borders.
    pub fn add_outlines(&mut self, scene: &Scene, views: Views, batcher: &mut Batcher, cube: MeshIds) {
        let Some(land) = scene.land() else { return };
        let Outlines { borders, faults } = &mut **self.outlines.get_or_insert_with(|| {
            let borders = land.border().map(|[from, to]| Aabb::new(from, to)).collect();
            Box::new(Outlines { borders, faults: FxHashMap::default() })
        });
        let outside =
            self.pages.iter().flat_map(|(index, page)| ones(page.outside).map(move |lane| number_at(index, lane)));
        for entity in outside.filter_map(|number| scene.entity_by_number(number)) {
            if entity.has_content()
                && entity.state_with(Effect::Preview).wireframe
                && views.touch(&entity.loose_bounds())
            {
                let frame = |bounds| {
                    outlines::edges(bounds)
                        .for_each(|it| outlines::line(batcher, cube, scene.origin(), it, outlines::FAULT));
                };
                let at_fault = || {
                    let parts = entity.parts().filter(|part| part.fault.is_some() && part.bounds.is_valid());
                    parts.take(MAX_FRAMED_PARTS).map(|part| part.bounds)
                };
                // A pose may change with no word from the change feed.
                if entity.layers().next().is_some() {
                    at_fault().for_each(frame);
                } else {
                    faults
                        .entry(entity.id().number())
                        .or_insert_with(|| at_fault().collect())
                        .iter()
                        .copied()
                        .for_each(frame);
                }
            }
        }
        for &border in &*borders {
            outlines::line(batcher, cube, scene.origin(), border, outlines::BORDER);
        }
    }
}
