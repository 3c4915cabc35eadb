//! Turns a world into a draw list.

mod asset_cache;
mod batcher;
mod figures;
mod glyph_atlas;
mod gpu_budget;
mod lights;
mod look;
mod material;
mod model_meshes;
mod node_modifiers;
mod outlines;
mod render_data;
mod resource_ids;
mod scene;
mod scene_material;
mod shapes;
mod terrain;
mod text;

use std::collections::BTreeMap;

use self::batcher::Batcher;
use self::gpu_budget::GpuUsage;
use self::lights::Lights;
use self::resource_ids::ResourceIds;
use self::scene::{PaintContext, ScenePainter};
use self::shapes::Shapes;
use self::terrain::TerrainPainter;
use super::DrawList;
use crate::{Effect, Frustum, SceneId, Spheres, View, World};

/// How an entity that is outside is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outside {
    /// It is not drawn, as in production.
    #[default]
    Hide,
    /// It has a red frame around each part at fault, and every scene's borders are shown, as in a preview.
    Wireframe,
    /// It is drawn only where it is over its scene's parcels and under the ceiling.
    Clip,
}

impl Outside {
    /// The world's rule for what is on. Clipping and framing both start from all that a preview shows.
    fn effect(self) -> Effect {
        if self == Self::Hide { Effect::Production } else { Effect::Preview }
    }
}

/// Makes the draw lists of one world for one submitter, and remembers what that submitter has been sent.
#[derive(Default)]
pub struct Painter {
    /// How entities that are outside are drawn.
    pub outside: Outside,
    /// Whether the primary player has a figure. A camera in their head should leave it out.
    pub draws_primary: bool,
    /// Lines that are drawn with the world.
    pub overlay: super::Overlay,
    /// Whether to leave out the sun's shadows, which saves much of a software driver's time.
    pub omits_shadows: bool,
    ids: ResourceIds,
    gpu_usage: GpuUsage,
    terrain: TerrainPainter,
    shapes: Shapes,
    scenes: BTreeMap<SceneId, ScenePainter>,
    batcher: Batcher,
    lights: Lights,
    spheres: Spheres,
    visible: Vec<u32>,
    notes: Vec<(SceneId, String)>,
}

impl Painter {
    /// A painter that has sent nothing yet.
    pub fn new(outside: Outside) -> Self {
        Self { outside, ..Self::default() }
    }

    /// Fills `list` with the world as of its last step. Give the terrains the same view before that step.
    ///
    /// A model or a texture starts to load when it is first in view, and is drawn once it has. The list's patches are
    /// in the order of [`Terrains::draws`](crate::Terrains::draws).
    pub fn paint(&mut self, world: &mut World, view: &View, list: &mut DrawList) {
        crate::profile::zone!("painting");
        list.camera = view.camera;
        self.terrain.paint(world.terrains_mut(), &mut self.ids, !self.omits_shadows, list);
        let mut has_freed_memory = false;
        for (_, gone) in self.scenes.extract_if(.., |&id, _| world.scene(id).is_err()) {
            gone.release(&mut self.ids);
            has_freed_memory = true;
        }
        if has_freed_memory {
            self.scenes.values_mut().for_each(|painter| painter.assets.forget_refusals());
        }
        self.shapes.prepare(&mut self.ids);
        self.batcher.begin(view.camera.position, list);
        self.paint_scenes(world, view, list);
        self.evict_if_needed();
        for player in world.players().iter().filter(|player| player.entity().is_some()) {
            if self.draws_primary || !player.profile().is_primary {
                figures::player(&mut self.batcher, &self.shapes, player);
            }
        }
        outlines::overlay(&mut self.batcher, self.shapes.cube, &self.overlay, &view.camera);
        self.batcher.finish(list);
        list.changes.append(&mut self.ids.changes);
    }

    /// Paints until everything in view has loaded. Use it for a single picture.
    pub fn paint_settled(&mut self, world: &mut World, view: &View, list: &mut DrawList) {
        loop {
            self.paint(world, view, list);
            let background = world.settings().jobs.background();
            let mut has_loaded = false;
            for painter in self.scenes.values_mut() {
                has_loaded |= painter.assets.wait(background);
            }
            if !has_loaded {
                return;
            }
        }
    }

    /// What could not be drawn as it should, such as a missing texture, since the last call.
    pub fn take_notes(&mut self) -> Vec<(SceneId, String)> {
        std::mem::take(&mut self.notes)
    }

    /// A scene that is out of GPU memory frees what is out of view. All scenes do so if the world's limit is the cause.
    fn evict_if_needed(&mut self) {
        let is_needed = self.scenes.values().any(|painter| painter.assets.is_out_of_memory());
        let (all_evict, mut freed) = (is_needed && self.gpu_usage.is_world_nearly_full(), false);
        for ScenePainter { assets, .. } in
            self.scenes.values_mut().filter(|it| all_evict || it.assets.is_out_of_memory())
        {
            freed |= assets.evict(&mut self.ids);
        }
        for (&id, ScenePainter { assets, .. }) in self.scenes.iter_mut().filter(|(_, it)| it.assets.is_out_of_memory())
        {
            match freed {
                true => assets.forget_refusals(),
                false => self.notes.extend(assets.note_on_refusals().map(|note| (id, note))),
            }
        }
    }

    fn paint_scenes(&mut self, world: &World, view: &View, list: &mut DrawList) {
        let (settings, culling) = (world.settings(), view.culling_camera());
        let (frustum, mut candidates) = (Frustum::new(culling), Vec::new());
        for (id, scene) in world.scenes() {
            let painter = self.scenes.entry(id).or_insert_with(|| ScenePainter::new(scene, self.gpu_usage.clone()));
            self.notes.extend(painter.assets.begin_frame(&mut self.ids).into_iter().map(|note| (id, note)));

            candidates.clear();
            self.spheres.clear();
            for entity in scene.entities().filter(|entity| entity.has_content()) {
                let (state, bounds) = (entity.state_with(self.outside.effect()), entity.loose_bounds());
                if (state.drawn || state.wireframe) && bounds.is_valid() {
                    let centre =
                        (scene.origin() - culling.position + bounds.min.midpoint(bounds.max).as_dvec3()).as_vec3();
                    self.spheres.push(centre, bounds.min.distance(bounds.max) / 2.0);
                    candidates.push((entity, state));
                }
            }
            if view.frustum_culling {
                frustum.cull(settings.simd, &self.spheres, &mut self.visible);
            } else {
                self.visible.splice(.., 0..candidates.len() as u32);
            }

            let visible = self.visible.iter().map(|&index| candidates[index as usize]);
            let mut context = PaintContext {
                batcher: &mut self.batcher,
                shapes: &mut self.shapes,
                ids: &mut self.ids,
                outside: self.outside,
            };
            self.notes
                .extend(painter.paint(scene, visible, &mut context, &mut list.clip_regions).map(|note| (id, note)));
            painter.assets.start_loads(settings.jobs.background());
            self.notes.extend(painter.assets.take_notes().map(|note| (id, note)));
            let lit = scene.entities_with(crate::ComponentId::LIGHT_SOURCE).filter_map(|id| scene.entity(id));
            self.lights.add_scene(
                scene,
                lit.filter(|it| it.state_with(self.outside.effect()).lit),
                view.camera.position,
            );
        }
        self.lights.finish(view, settings.simd, list);
    }
}
