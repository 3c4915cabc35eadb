//! Sends the poses of a scene's animated models, when they have changed and are in view.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{ScenePainter, Views};
use crate::animation::{Layer, Poser};
use crate::protocol::{EntitySet, locate, number_at};
use crate::render::painter::records::{Records, Rows, Writer};
use crate::render::retained::Row;
use crate::simd::ones;
use crate::{Scene, Settings};

/// The limit on a scene's poses. A joint takes 48 bytes.
const MAX_BYTES: usize = 16 << 20;
/// Marks a page's word as the address of a pose, and not of a look.
const POSED: u32 = 1 << 31;
/// Fewer models than this are posed sooner than another thread wakes.
const WORTH_SPLITTING: usize = 128;

thread_local! {
    static SCRATCH: RefCell<(Poser, Vec<Layer>, Vec<Row>)> = RefCell::default();
}

/// An entity with no rows here is drawn in its model's rest pose.
#[derive(Default)]
pub(super) struct Poses {
    animated: EntitySet,
    /// Those among them whose poses on the GPU are out of date.
    stale: EntitySet,
    rows: FxHashMap<u16, Rows>,
    bytes: usize,
    /// The world's count of steps at the last update.
    step: u64,
    /// Scratch: the entities to pose, with their addresses.
    due: Vec<(u16, u32)>,
    has_reported_limit: bool,
}

impl Poses {
    pub fn add(&mut self, page: usize, lanes: u64) {
        self.animated.insert_word(page, lanes);
        self.invalidate(page, lanes);
    }

    pub fn invalidate(&mut self, page: usize, lanes: u64) {
        self.stale.insert_word(page, lanes & self.animated.word(page));
    }

    pub fn remove(&mut self, page: usize, lanes: u64, writer: &mut Writer) {
        self.stale.remove_word(page, lanes);
        ones(self.animated.remove_word(page, lanes)).for_each(|lane| _ = self.free(number_at(page, lane), writer));
    }

    pub fn word(&self, number: u16) -> Option<u32> {
        self.rows.get(&number).map(|rows| rows.address | POSED)
    }

    pub fn release(self, writer: &mut Writer) {
        self.rows.into_values().for_each(|mut rows| writer.free(&mut rows));
    }

    /// Returns whether the entity had a pose.
    fn free(&mut self, number: u16, writer: &mut Writer) -> bool {
        let Some(mut rows) = self.rows.remove(&number) else { return false };
        self.bytes -= rows.len as usize * size_of::<Row>();
        writer.free(&mut rows);
        true
    }
}

impl ScenePainter {
    /// `step` is the world's count of steps. Returns a note the first time that some poses have no room.
    pub fn send_poses(
        &mut self,
        scene: &Scene,
        views: Views,
        (step, settings): (u64, &Settings),
        records: &Records,
    ) -> Option<String> {
        let mut poses = self.poses.take().filter(|poses| !poses.animated.is_empty())?;
        match step - std::mem::replace(&mut poses.step, step) {
            0 => {}
            1 => scene
                .reposed()
                .map(|entity| locate(entity.number()))
                .for_each(|(page, lane)| poses.invalidate(page, 1 << lane)),
            _ => poses.stale.union_with(&poses.animated),
        }
        let mut writer = records.writer();
        let mut has_room = self.find_due(&mut poses, scene, views, &mut writer);
        if !has_room {
            for index in self.pages.indices() {
                let lanes = poses.animated.word(index);
                for lane in ones(lanes & !self.in_view(scene, views, index, lanes)) {
                    if poses.free(number_at(index, lane), &mut writer) {
                        poses.invalidate(index, 1 << lane);
                        self.relinked.insert_word(index, 1 << lane);
                    }
                }
            }
            has_room = self.find_due(&mut poses, scene, views, &mut writer);
        }
        self.pose(scene, &poses.due, settings, records);
        poses.due.clear();
        let is_news = !has_room && !std::mem::replace(&mut poses.has_reported_limit, true);
        self.poses = Some(poses);
        is_news.then(|| format!("some models are not animated: the poses in view take over {} MiB", MAX_BYTES >> 20))
    }

    /// Gives rows to the stale poses in view. Returns whether all had room.
    fn find_due(&mut self, poses: &mut Poses, scene: &Scene, views: Views, writer: &mut Writer) -> bool {
        let mut has_room = true;
        for index in self.pages.indices() {
            for lane in ones(self.in_view(scene, views, index, poses.stale.word(index))) {
                let number = number_at(index, lane);
                if scene.entity_by_number(number).is_none_or(|entity| entity.layers().next().is_none()) {
                    self.relinked.insert_word(index, u64::from(poses.free(number, writer)) << lane);
                } else if let Some(rows) = poses.rows.get(&number) {
                    poses.due.push((number, rows.address));
                } else {
                    let skeleton =
                        self.pages.get(index).and_then(|page| self.looks[page.looks[lane]].look.skeleton.as_ref());
                    let len = 1 + skeleton.map_or(0, |skeleton| skeleton.rest_pose.len());
                    let bytes = poses.bytes + len * size_of::<Row>();
                    let Some(rows) = (bytes <= MAX_BYTES).then(|| writer.allocate(len)).flatten() else {
                        has_room = false;
                        continue;
                    };
                    poses.bytes = bytes;
                    poses.rows.insert(number, rows);
                    poses.due.push((number, rows.address));
                    self.relinked.insert(number);
                }
                poses.stale.remove(number);
            }
        }
        has_room
    }

    fn pose(&self, scene: &Scene, due: &[(u16, u32)], settings: &Settings, records: &Records) {
        let (pages, looks) = (&self.pages, &self.looks);
        split(due, settings, &|due| {
            let mut writer = records.writer();
            SCRATCH.with_borrow_mut(|(poser, layers, rows)| {
                for &(number, address) in due {
                    let (index, lane) = locate(number);
                    let entry = pages.get(index).map(|page| &looks[page.looks[lane]]);
                    if let Some((entity, entry)) = scene.entity_by_number(number).zip(entry)
                        && let Some((model, skeleton)) = entity.model().zip(entry.look.skeleton.as_ref())
                    {
                        layers.clear();
                        layers.extend(entity.layers());
                        rows.clear();
                        rows.push([entry.rows.address, 0, 0, 0]);
                        skeleton.write_pose(poser.pose(settings.simd, model, layers), rows);
                        writer.write(address, rows);
                    }
                }
            });
        });
    }
}

fn split(due: &[(u16, u32)], settings: &Settings, work: &(impl Fn(&[(u16, u32)]) + Sync)) {
    if due.len() < WORTH_SPLITTING || !settings.jobs.may_have_idle_threads() {
        return work(due);
    }
    let (low, high) = due.split_at(due.len() / 2);
    settings.jobs.join(|| split(low, settings, work), || split(high, settings, work));
}
