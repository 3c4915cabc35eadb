//! The stage of a paint that takes in files and fills looks, and frees what is out of view when memory runs out.

use super::scene::Shared;
use super::scene_table::{Frame, SceneTable};
use crate::SceneId;
use crate::jobs::Background;
use crate::render::retained::{MAX_BATCHES, MAX_ENTRIES, Retained};

#[derive(Default)]
pub(super) struct Streamer {
    /// The scenes that have loads under way.
    loading: Vec<u32>,
    /// Scratch: the scenes that this paint has visited.
    visited: Vec<u32>,
    /// How many times memory has been freed.
    evictions: u64,
    /// Whether the last paint made room for something that it did not draw.
    pub has_made_room: bool,
    /// Whether the last paint had more than a frame can draw.
    is_over_limits: bool,
    pub notes: Vec<(SceneId, String)>,
}

impl Streamer {
    pub fn note_eviction(&mut self) {
        self.evictions += 1;
    }

    pub fn stream(&mut self, table: &mut SceneTable, frame: Frame, shared: &mut Shared) {
        self.has_made_room = false;
        self.visited.clear();
        self.visited.extend(
            table.visible.iter().map(|&(index, _)| index).filter(|&index| table.slots[index as usize].needs_streaming),
        );
        self.visited.append(&mut self.loading);
        self.visited.sort_unstable();
        self.visited.dedup();
        let mut is_out_of_memory = false;
        for &index in &self.visited {
            let slot = &mut table.slots[index as usize];
            let (Some(id), views, lacks_rows) = (slot.id, slot.views, slot.lacks_rows) else { continue };
            let Some((scene, painter)) = slot.open(frame.world).filter(|_| !lacks_rows) else { continue };
            let mut notes = painter.take_in_files(shared);
            let lacks_rows =
                views != 0 && painter.stream(scene, frame.views(scene, views), shared, &mut notes).is_none();
            self.notes.extend(notes.into_iter().chain(painter.assets.take_notes()).map(|note| (id, note)));
            painter.assets.start_loads(frame.world.settings().jobs.background());
            self.loading.extend(painter.assets.is_loading().then_some(index));
            is_out_of_memory |= painter.assets.is_out_of_memory();
            slot.lacks_rows = lacks_rows;
            slot.read_needs();
        }
        if is_out_of_memory {
            self.evict_files(table, frame, shared);
        }
    }

    /// When a frame comes to have more than it can draw, the scene with the most meshes gets a note.
    pub fn note_frame_limits(&mut self, table: &SceneTable, list: &Retained) {
        if !std::mem::replace(&mut self.is_over_limits, list.is_over_limits()) && self.is_over_limits {
            let slots = table.visible.iter().map(|&(index, _)| &table.slots[index as usize]);
            let largest =
                slots.max_by_key(|slot| slot.batches.iter().map(|it| u64::from(it.batch.instances)).sum::<u64>());
            let note = format!(
                "some shadows or meshes are not drawn: the scenes in view have over {MAX_ENTRIES} meshes, or over \
                 {MAX_BATCHES} kinds, and this scene has the most"
            );
            self.notes.extend(largest.and_then(|slot| Some((slot.id?, note))));
        }
    }

    /// Waits for the loads under way, and returns whether there were any.
    pub fn wait(&mut self, table: &mut SceneTable, background: &Background) -> bool {
        let mut wait =
            |index: u32| table.slots[index as usize].painter.as_mut().is_some_and(|it| it.assets.wait(background));
        self.loading.iter().fold(false, |has_loaded, &index| wait(index) | has_loaded)
    }

    /// If the records are full, frees the scenes that are out of view, and those that are only partly sent.
    pub fn evict_scenes(&mut self, table: &mut SceneTable, frame: Frame, shared: &mut Shared) {
        let mut is_any_refused = false;
        self.visited.clear();
        for &(index, _) in &table.visible {
            let slot = &table.slots[index as usize];
            self.visited.extend(slot.lacks_rows.then_some(index));
            is_any_refused |= slot.retries_under.is_some();
        }
        if self.visited.is_empty() && !is_any_refused {
            return;
        }
        let mut has_freed = false;
        for index in 0..table.slots.len() as u32 {
            has_freed |= table.slots[index as usize].views == 0
                && !table.may_be_in_view(index, frame)
                && table.release(index, frame.records, shared.ids);
        }
        self.visited.iter().for_each(|&index| _ = table.release(index, frame.records, shared.ids));
        let used = frame.records.rows_used();
        for &index in &self.visited {
            let slot = &mut table.slots[index as usize];
            if !has_freed && slot.retries_under.is_none() {
                let note = "it is not drawn: the scenes in view have too many entities for this device";
                self.notes.extend(slot.id.map(|id| (id, note.to_owned())));
            }
            // The margin keeps it from being built again in every frame.
            slot.retries_under = (!has_freed).then_some(used - used / 64);
        }
        self.has_made_room |= has_freed;
        self.evictions += u64::from(has_freed);
    }

    /// A scene that is out of GPU memory frees what is out of view. All scenes do so if the world's limit is the cause.
    fn evict_files(&mut self, table: &mut SceneTable, frame: Frame, shared: &mut Shared) {
        let all_evict = table.gpu_usage.is_world_nearly_full();
        for (index, slot) in (0..).zip(&mut table.slots).filter(|(_, slot)| !slot.lacks_rows) {
            let (id, views, is_visited) = (slot.id, slot.views, self.visited.binary_search(&index).is_ok());
            let Some((scene, painter)) = slot.open(frame.world) else { continue };
            if all_evict && !is_visited {
                self.notes.extend(painter.take_in_files(shared).into_iter().filter_map(|note| Some((id?, note))));
            }
            if all_evict || is_visited && painter.assets.is_out_of_memory() {
                self.evictions += u64::from(painter.evict(scene, frame.views(scene, views), shared));
                slot.read_needs();
            }
        }
        for &index in &self.visited {
            let slot = &mut table.slots[index as usize];
            let Some((id, painter)) = slot.id.zip(slot.painter.as_mut().filter(|it| it.assets.is_out_of_memory()))
            else {
                continue;
            };
            if std::mem::replace(&mut painter.evictions_seen, self.evictions) != self.evictions {
                painter.assets.forget_refusals();
                self.has_made_room = true;
            } else {
                self.notes.extend(painter.assets.note_on_refusals().map(|note| (id, note)));
            }
        }
    }
}
