//! Follows the world's scenes and their change feeds, and takes those in view through the stages of a paint.
//!
//! A scene has no painter until it first comes into view. One that changes out of view only notes what changed, and is
//! culled by its land until it has been brought up to date. A scene at rest costs one lane of a box test, and while it
//! is in view the copying of its batches.

use std::cell::RefCell;

use glam::{DVec3, Vec3};

use super::Outside;
use super::clusters::SceneBatch;
use super::gpu_budget::GpuUsage;
use super::records::{Records, Writer};
use super::resource_ids::ResourceIds;
use super::scene::{PrefetchPainters, ScenePainter, Scratch, Views};
use super::volumes::{EVERYWHERE, FAR, NOWHERE, SceneBoxes, SceneInView, merge};
use crate::jobs::Divisible;
use crate::protocol::{PAGE, number_at};
use crate::render::retained::Volume;
use crate::scene::{ChangeKinds, Changes, Prefetch, Purpose};
use crate::simd::ones;
use crate::world::Revision;
use crate::{Aabb, Scene, SceneId, World};

/// Covers the rounding of a place in the world to `f32`, and the land's tolerance.
const MARGIN: f32 = 1.0;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Default)]
pub(super) struct Slot {
    pub id: Option<SceneId>,
    pub painter: Option<Box<ScenePainter>>,
    pub batches: Vec<SceneBatch>,
    /// A bit for each view that it touches in this frame.
    pub views: u8,
    /// The world's count of the scene's changes that the painter has noted.
    revision: u32,
    /// How many pages its painter had at its last update.
    pages: u16,
    /// Whether it must be updated before it is drawn.
    is_stale: bool,
    /// Whether every entity counts as changed.
    is_invalid: bool,
    pub needs_streaming: bool,
    pub has_unsent: bool,
    /// Whether it has lights or transparent meshes, which every frame sorts.
    pub has_frame_work: bool,
    /// Whether it has just failed to get rows.
    pub lacks_rows: bool,
    /// After that, it is not tried again until the records use fewer rows than this.
    pub retries_under: Option<u32>,
    /// The box that holds all that it could draw, and the box that holds all that it does.
    boxes: [Aabb; 2],
}

#[derive(Default)]
pub(super) struct SceneTable {
    pub slots: Vec<Slot>,
    pub visible: Vec<SceneInView>,
    pub gpu_usage: GpuUsage,
    boxes: SceneBoxes,
    seen: Revision,
    outside: Outside,
    /// Scratch: the scenes that changed, and those that a stage visits.
    changed: Vec<u32>,
    due: Vec<u32>,
}

/// What the stages of one paint share.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub world: &'a World,
    pub volumes: &'a [Volume],
    pub eye: DVec3,
    pub records: &'a Records,
}

impl<'a> Frame<'a> {
    pub fn views(self, scene: &Scene, mask: u8) -> Views<'a> {
        Views { volumes: self.volumes, mask, offset: scene.origin() - self.eye }
    }
}

impl Slot {
    pub fn open<'w>(&mut self, world: &'w World) -> Option<(&'w Scene, &mut ScenePainter)> {
        Some((world.scene(self.id?).ok()?, self.painter.as_deref_mut()?))
    }

    pub fn read_needs(&mut self) {
        if let Some(painter) = &self.painter {
            (self.needs_streaming, self.has_unsent) = (painter.needs_streaming(), painter.has_unsent());
            (self.has_frame_work, self.pages) = (painter.has_frame_work(), painter.page_count() as u16);
        }
    }

    fn note_changes(&mut self, world: &World) {
        let Some((id, painter)) = self.id.zip(self.painter.as_deref_mut()) else { return };
        let (Ok(changes), revision) = (world.changes(id), world.scene_revision(id)) else { return };
        let steps = revision.wrapping_sub(std::mem::replace(&mut self.revision, revision));
        let is_new = steps > 0 && !changes.is_empty();
        let has_missed_some = std::mem::take(&mut self.is_invalid) || steps > is_new.into();
        painter.note_changes(Changes::new(changes.scene(), is_new), has_missed_some);
    }
}

/// The scenes that one job visits.
struct Chunk<'a> {
    slots: &'a mut [Slot],
    /// The index of the first of those slots.
    first: u32,
    indices: &'a [u32],
}

impl Chunk<'_> {
    fn slot(&self, index: u32) -> &Slot {
        &self.slots[(index - self.first) as usize]
    }

    fn slot_mut(&mut self, index: u32) -> &mut Slot {
        &mut self.slots[(index - self.first) as usize]
    }
}

impl Divisible for Chunk<'_> {
    fn costs(&self) -> impl ExactSizeIterator<Item = usize> {
        self.indices.iter().map(|&index| 2 + usize::from(self.slot(index).pages))
    }

    fn split_at(self, position: usize) -> [Self; 2] {
        let (low, high) = self.indices.split_at(position);
        let (low_slots, high_slots) = self.slots.split_at_mut((high[0] - self.first) as usize);
        [
            Self { slots: low_slots, first: self.first, indices: low },
            Self { slots: high_slots, first: high[0], indices: high },
        ]
    }
}

impl SceneTable {
    /// Finds the scenes that have come, gone or changed. Returns whether any that had a painter has gone.
    pub fn follow(&mut self, frame: Frame, outside: Outside, ids: &mut ResourceIds) -> bool {
        let (world, mut has_freed) = (frame.world, false);
        let (seen, now) = (std::mem::replace(&mut self.seen, world.revision()), world.revision());
        let is_invalid = std::mem::replace(&mut self.outside, outside) != outside;
        if now.roster != seen.roster || is_invalid {
            for index in 0..self.slots.len() as u32 {
                if self.slots[index as usize].id.is_some_and(|id| world.scene(id).is_err()) {
                    has_freed |= self.release(index, frame.records, ids);
                    self.slots[index as usize] = Slot::default();
                    self.boxes.set(index, NOWHERE);
                }
            }
            for (id, scene) in world.scenes() {
                self.slots.resize_with(self.slots.len().max(id.index() as usize + 1), Slot::default);
                let slot = &mut self.slots[id.index() as usize];
                if slot.id.replace(id).is_none() || is_invalid {
                    (slot.is_invalid, slot.boxes) = (true, [reach(scene, outside); 2]);
                    self.mark_stale(id.index());
                }
            }
        }

        self.changed.clear();
        match now.steps.wrapping_sub(seen.steps) {
            0 => {}
            1 => self.changed.extend(world.changed_scenes().map(|(id, _)| id.index())),
            _ => {
                let has_changed = |slot: &Slot| slot.id.filter(|&id| world.scene_revision(id) != slot.revision);
                self.changed.extend(self.slots.iter().filter_map(has_changed).map(SceneId::index));
            }
        }
        self.changed.extend(world.scenes_reshaped_since_step().map(SceneId::index));
        if outside == Outside::Wireframe {
            (0..self.changed.len()).for_each(|position| self.extend_reach(self.changed[position], world));
        }
        self.changed.retain(|&index| self.slots[index as usize].painter.is_some());
        self.changed.sort_unstable();
        self.changed.dedup();
        (0..self.changed.len()).for_each(|position| self.mark_stale(self.changed[position]));
        has_freed
    }

    pub fn cull(&mut self, frame: Frame) {
        self.visible.iter().for_each(|&(index, _)| self.slots[index as usize].views = 0);
        self.boxes.cull(frame.world.settings().simd, frame.volumes, frame.eye, &mut self.visible);
        self.visible.iter().for_each(|&(index, views)| self.slots[index as usize].views = views);
    }

    /// Brings the scenes in view up to date, and notes the changes of the others.
    pub fn update(&mut self, frame: Frame) {
        let (world, outside, used) = (frame.world, self.outside, frame.records.rows_used());
        self.changed.retain(|&index| self.slots[index as usize].views == 0);
        Chunk { slots: &mut self.slots, first: 0, indices: &self.changed }.share(
            Some(&world.settings().jobs),
            &|mut chunk| {
                chunk.indices.iter().for_each(|&index| chunk.slot_mut(index).note_changes(world));
            },
        );

        let gpu_usage = self.gpu_usage.clone();
        let is_due = |slot: &Slot| slot.is_stale && slot.retries_under.is_none_or(|rows| used < rows);
        self.for_each_in_view(
            frame,
            is_due,
            |slot, scene| {
                slot.painter.get_or_insert_with(|| Box::new(ScenePainter::new(scene, gpu_usage.clone())));
                slot.note_changes(world);
            },
            |slot, scene, writer, scratch| {
                let (Some(painter), [reach, bounds]) = (&mut slot.painter, &mut slot.boxes) else { return };
                (slot.is_stale, slot.lacks_rows) =
                    (false, painter.update(scene, (outside, world.settings().simd), writer, scratch).is_none());
                slot.retries_under.take_if(|_| !slot.lacks_rows);
                let drawn = in_world(scene, painter.bounds(scene, outside));
                *bounds = Aabb::new(drawn.min.max(reach.min), drawn.max.min(reach.max));
                slot.read_needs();
            },
        );
        for &index in &self.due {
            self.boxes.set(index, self.slots[index as usize].boxes[1]);
        }
    }

    /// Sends poses and clusters, and gives the notes on those.
    pub fn send(&mut self, frame: Frame, notes: &mut Vec<(SceneId, String)>) {
        let (world, notes) = (frame.world, std::sync::Mutex::new(notes));
        self.for_each_in_view(
            frame,
            |slot| slot.has_unsent && !slot.lacks_rows,
            |slot, scene| {
                let (views, steps) = (frame.views(scene, slot.views), (world.revision().steps, world.settings()));
                if let Some(note) =
                    slot.painter.as_mut().and_then(|it| it.send_poses(scene, views, steps, frame.records))
                    && let Ok(mut notes) = notes.lock()
                {
                    notes.extend(slot.id.map(|id| (id, note)));
                }
            },
            |slot, _, writer, scratch| {
                let Some(painter) = &mut slot.painter else { return };
                slot.lacks_rows = painter.send(&mut slot.batches, writer, scratch).is_none();
                (slot.has_unsent, slot.has_frame_work) = (painter.has_unsent(), painter.has_frame_work());
            },
        );
    }

    /// Frees all that a scene holds. It is painted afresh when it is next in view. Returns whether it held anything.
    pub fn release(&mut self, index: u32, records: &Records, ids: &mut ResourceIds) -> bool {
        let slot = &mut self.slots[index as usize];
        let Some(painter) = slot.painter.take() else { return false };
        painter.release(ids, &mut records.writer());
        let (id, views, retries_under, boxes) = (slot.id, slot.views, slot.retries_under, slot.boxes);
        *slot = Slot { id, views, retries_under, boxes, is_invalid: true, ..Slot::default() };
        self.mark_stale(index);
        true
    }

    /// Whether the scene would be in view if it had no painter.
    pub fn may_be_in_view(&self, index: u32, frame: Frame) -> bool {
        frame.volumes.iter().any(|volume| volume.touches(&self.slots[index as usize].boxes[0], -frame.eye))
    }

    /// Makes a changed scene's reach hold the entities that have gone outside.
    fn extend_reach(&mut self, index: u32, world: &World) {
        let slot = &mut self.slots[index as usize];
        let Some((id, changes)) = slot.id.and_then(|id| Some((id, world.changes(id).ok()?))) else { return };
        let (scene, revision) = (changes.scene(), world.scene_revision(id));
        let is_in_feed = revision.wrapping_sub(slot.revision) == 1 && !changes.is_empty();
        slot.boxes[0] = match is_in_feed && !scene.is_reshaped_since_step() {
            true => merge(slot.boxes[0], reach_outside(scene, changes.words(ChangeKinds::all()))),
            false => reach(scene, Outside::Wireframe),
        };
        if slot.painter.is_none() {
            slot.revision = revision;
        }
        self.mark_stale(index);
    }

    fn mark_stale(&mut self, index: u32) {
        let slot = &mut self.slots[index as usize];
        slot.is_stale = true;
        self.boxes.set(index, slot.boxes[0]);
    }

    /// Visits scenes in parallel. `first` may fork, so it runs before the thread's scratch memory is borrowed.
    fn for_each_in_view(
        &mut self,
        frame: Frame,
        is_due: impl Fn(&Slot) -> bool,
        first: impl Fn(&mut Slot, &Scene) + Sync,
        then: impl Fn(&mut Slot, &Scene, &mut Writer, &mut Scratch) + Sync,
    ) {
        self.due.clear();
        self.due
            .extend(self.visible.iter().map(|&(index, _)| index).filter(|&index| is_due(&self.slots[index as usize])));
        Chunk { slots: &mut self.slots, first: 0, indices: &self.due }.share(
            Some(&frame.world.settings().jobs),
            &|mut chunk| {
                let (mut writer, simd) = (frame.records.writer(), frame.world.settings().simd);
                for (turn, &index) in chunk.indices.iter().enumerate() {
                    let ahead = [1, 2, 3].map(|ahead| chunk.indices.get(turn + ahead).map(|&index| chunk.slot(index)));
                    let scenes = ahead.map(|slot| frame.world.scene(slot?.id?).ok());
                    simd.run_wide(Prefetch { scenes, purpose: Purpose::ReadChanges });
                    simd.run_wide(PrefetchPainters(ahead.map(|slot| slot?.painter.as_deref())));
                    let slot = chunk.slot_mut(index);
                    if let Some(scene) = slot.id.and_then(|id| frame.world.scene(id).ok()) {
                        first(slot, scene);
                        SCRATCH.with_borrow_mut(|scratch| then(slot, scene, &mut writer, scratch));
                    }
                }
            },
        );
    }
}

/// A box that holds whatever a scene could draw.
fn reach(scene: &Scene, outside: Outside) -> Aabb {
    let land = scene.land().map_or(EVERYWHERE, |land| in_world(scene, land.outer()));
    let pages = scene.matrix_runs().map(|run| (usize::from(run.first_number) / PAGE, u64::MAX));
    if outside == Outside::Wireframe { merge(land, reach_outside(scene, pages)) } else { land }
}

/// A box that holds those of some pages' entities that are outside.
fn reach_outside(scene: &Scene, words: impl Iterator<Item = (usize, u64)>) -> Aabb {
    let numbers = words.flat_map(|(page, lanes)| {
        ones(scene.matrix_run(page, lanes).map_or(0, |run| run.outside & lanes)).map(move |lane| number_at(page, lane))
    });
    let boxes = numbers.filter_map(|number| scene.entity_by_number(number)).map(|entity| entity.loose_bounds());
    boxes.map(|it| if it.is_valid() { it } else { EVERYWHERE }).reduce(merge).map_or(NOWHERE, |it| in_world(scene, it))
}

fn in_world(scene: &Scene, Aabb { min, max }: Aabb) -> Aabb {
    let (origin, far) = (scene.origin().as_vec3(), Vec3::splat(FAR));
    Aabb::new((min + origin - MARGIN).max(-far), (max + origin + MARGIN).min(far))
}
