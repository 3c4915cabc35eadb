//! Turns a world into a draw list.

mod asset_cache;
mod batcher;
mod clusters;
mod figures;
mod glyph_atlas;
mod gpu_budget;
mod lights;
mod look;
mod look_table;
mod material;
mod model_meshes;
mod node_modifiers;
mod outlines;
mod pages;
mod records;
mod render_data;
mod resource_ids;
mod runs;
mod scene;
mod scene_material;
mod scene_table;
mod shapes;
mod skeleton;
mod streamer;
mod terrain;
mod text;
mod volumes;

use self::batcher::Batcher;
use self::lights::Lights;
use self::records::Records;
use self::resource_ids::ResourceIds;
use self::runs::Runs;
use self::scene::{Scratch, Shared};
use self::scene_table::{Frame, SceneTable};
use self::shapes::Shapes;
use self::streamer::Streamer;
use self::terrain::TerrainPainter;
use super::DrawList;
use super::list::KEPT_UPLOADS;
use super::retained::{MAX_VIEWS, Volume};
use crate::profile::zone;
use crate::{SceneId, View, World};

/// Makes room for `len` items, and a quarter more at most. Scenes' lists are short, and a world may have many scenes.
fn reserve_sparingly<T>(list: &mut Vec<T>, len: usize) {
    if list.capacity() < len {
        list.reserve_exact(len.max(list.len() + list.len() / 4) - list.len());
    }
}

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
    records: Records,
    terrain: TerrainPainter,
    shapes: Shapes,
    scenes: SceneTable,
    streamer: Streamer,
    runs: Runs,
    batcher: Batcher,
    lights: Lights,
    scratch: Scratch,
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
        zone!("painting");
        list.camera = view.camera;
        self.terrain.paint(world.terrains_mut(), &mut self.ids, !self.omits_shadows, list);
        self.shapes.prepare(&mut self.ids);
        self.batcher.begin(view.camera.position, list);
        self.paint_scenes(world, view, list);
        for player in world.players().iter().filter(|player| player.entity().is_some()) {
            if self.draws_primary || !player.profile().is_primary {
                figures::player(&mut self.batcher, &self.shapes, player);
            }
        }
        outlines::overlay(&mut self.batcher, self.shapes.cube, &self.overlay, &view.camera);
        self.batcher.finish(list);
        list.changes.append(&mut self.ids.changes);
        self.ids.changes.shrink_to(KEPT_UPLOADS);
    }

    /// Paints until everything in view has loaded. Use it for a single picture.
    pub fn paint_settled(&mut self, world: &mut World, view: &View, list: &mut DrawList) {
        loop {
            self.paint(world, view, list);
            if !self.streamer.wait(&mut self.scenes, world.settings().jobs.background()) && !self.streamer.has_made_room
            {
                return;
            }
        }
    }

    /// What could not be drawn as it should, such as a missing texture, since the last call.
    pub fn take_notes(&mut self) -> Vec<(SceneId, String)> {
        std::mem::take(&mut self.streamer.notes)
    }

    fn paint_scenes(&mut self, world: &World, view: &View, list: &mut DrawList) {
        let (Self { ids, records, shapes, scenes, streamer, scratch, outside, runs, batcher, lights, .. }, eye) =
            (self, view.camera.position);
        records.begin(eye, &mut list.retained);
        list.retained.clips = *outside == Outside::Clip;
        list.retained.volumes.clear();
        list.retained.volumes.push(Volume::of_view(view));
        let casters = list.cascades.iter().map(|it| Volume { planes: it.planes(), smallest: it.smallest_caster() });
        list.retained.volumes.extend(casters.take_while(|volume| volume.smallest.is_finite()).take(MAX_VIEWS - 1));
        let frame = Frame { world, volumes: &list.retained.volumes, eye, records };
        if scenes.follow(frame, *outside, ids) {
            streamer.note_eviction();
        }
        scenes.cull(frame);
        scenes.update(frame);
        let mut writer = records.writer();
        let mut shared = Shared { shapes, ids, writer: &mut writer, scratch, step: world.revision().steps };
        streamer.stream(scenes, frame, &mut shared);
        scenes.send(frame, &mut streamer.notes);
        streamer.evict_scenes(scenes, frame, &mut shared);
        drop(writer);

        for &(index, views) in &scenes.visible {
            let slot = &mut scenes.slots[index as usize];
            runs.add(&slot.batches, views);
            let has_outlines = *outside == Outside::Wireframe;
            if views & 1 == 1
                && (slot.has_frame_work || has_outlines)
                && let Some(id) = slot.id
                && let Some((scene, painter)) = slot.open(world)
            {
                painter.add_blended(index, scene, frame.views(scene, 1), runs);
                lights.add_scene(id, scene, painter.lit(scene, *outside), eye);
                if has_outlines {
                    painter.add_outlines(scene, frame.views(scene, 1), batcher, shapes.cube);
                }
            }
        }
        runs.finish(&mut list.retained);
        streamer.note_frame_limits(scenes, &list.retained);
        records.finish(&mut list.retained);
        lights.finish(world, view, list);
    }
}
