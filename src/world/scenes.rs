//! The loaded scenes, and which of them the next frame has work for.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::jobs::{Chunk, Jobs};
use crate::scene::{Frame, Outcome, Scene, Scratch, Survey, Wish};

/// How many scenes are surveyed at once.
const SURVEYED: usize = 32;

/// A scene in a [`World`](crate::World). The id of an unloaded scene never means another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SceneId {
    pub(super) index: u32,
    generation: u64,
}

impl fmt::Display for SceneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.index, self.generation)
    }
}

#[derive(Debug, Default)]
pub(super) struct Scenes {
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// The frame visits only these, so an idle scene costs nothing.
    awake: Vec<u32>,
    /// Those that had news in the last frame, sorted.
    with_news: Vec<u32>,
    /// Those that wake when a player or the camera moves.
    following: Vec<u32>,
}

#[derive(Debug, Default)]
struct Slot {
    scene: Option<Box<Scene>>,
    generation: u64,
    is_awake: bool,
    is_following: bool,
    outcome: Outcome,
}

impl Slot {
    fn entry(&self, index: u32) -> Option<(SceneId, &Scene)> {
        Some((SceneId { index, generation: self.generation }, self.scene.as_deref()?))
    }
}

impl Scenes {
    pub fn insert(&mut self, scene: Scene) -> SceneId {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            (self.slots.len() - 1) as u32
        });
        let slot = &mut self.slots[index as usize];
        slot.scene = Some(Box::new(scene));
        SceneId { index, generation: slot.generation }
    }

    pub fn remove(&mut self, id: SceneId) -> Option<Box<Scene>> {
        self.get(id)?;
        let slot = &mut self.slots[id.index as usize];
        slot.generation += 1;
        self.free.push(id.index);
        slot.scene.take()
    }

    pub fn get(&self, id: SceneId) -> Option<&Scene> {
        self.slots.get(id.index as usize).filter(|slot| slot.generation == id.generation)?.scene.as_deref()
    }

    /// Wakes the scene, since the caller may change it.
    pub fn get_mut(&mut self, id: SceneId) -> Option<&mut Scene> {
        self.get(id)?;
        self.wake(id.index);
        self.get_mut_asleep(id)
    }

    /// For changes that give the frame nothing to do.
    pub fn get_mut_asleep(&mut self, id: SceneId) -> Option<&mut Scene> {
        self.slots.get_mut(id.index as usize).filter(|slot| slot.generation == id.generation)?.scene.as_deref_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = (SceneId, &Scene)> {
        self.slots.iter().zip(0..).filter_map(|(slot, index)| slot.entry(index))
    }

    pub fn with_news(&self) -> impl Iterator<Item = (SceneId, &Scene)> {
        self.with_news.iter().filter_map(|&index| self.slots[index as usize].entry(index))
    }

    pub fn wake_all(&mut self) {
        (0..self.slots.len() as u32).for_each(|index| self.wake(index));
    }

    pub fn wake_following(&mut self) {
        (0..self.following.len()).for_each(|n| self.wake(self.following[n]));
    }

    /// Whether the awake scenes have more than `entities` changed ones among them.
    pub fn workload_exceeds(&self, entities: usize) -> bool {
        let mut scenes = self.awake.iter().filter_map(|&index| self.slots[index as usize].scene.as_ref());
        scenes.try_fold(entities, |left, scene| left.checked_sub(1 + scene.workload())).is_none()
    }

    #[cfg(feature = "tracy")]
    pub fn workload(&self) -> usize {
        self.awake.iter().filter_map(|&index| self.slots[index as usize].scene.as_deref()).map(Scene::workload).sum()
    }

    /// Visits the awake scenes: in parallel with `jobs`, and otherwise in order.
    pub fn for_each_awake(&mut self, jobs: Option<&Jobs>, visit: &(impl Fn(SceneId, &mut Scene) + Sync)) {
        self.share_awake(jobs, &|mut share| {
            for &index in share.indices {
                if let Slot { scene: Some(scene), generation, .. } = share.slot_mut(index) {
                    visit(SceneId { index, generation: *generation }, scene);
                }
            }
        });
    }

    /// Visits the awake scenes that have chores, and says whether there were any.
    pub fn for_each_with_chores(&mut self, jobs: Option<&Jobs>, visit: impl Fn(&mut Scene) + Sync) -> bool {
        let any = AtomicBool::new(false);
        self.for_each_awake(jobs, &|_, scene| {
            if scene.has_chores() {
                if !any.load(Ordering::Relaxed) {
                    any.store(true, Ordering::Relaxed);
                }
                visit(scene);
            }
        });
        any.into_inner()
    }

    pub fn judge_awake(&mut self, jobs: Option<&Jobs>, frame: &Frame) {
        self.share_awake(jobs, &|mut share| {
            let mut scratch = Scratch::default();
            for (turn, &index) in share.indices.iter().enumerate() {
                let scene_at = |index: &u32| share.slot(*index).scene.as_deref();
                let later = &share.indices[turn + 1..];
                if turn.is_multiple_of(SURVEYED) {
                    frame.simd.run_wide(Survey(later.iter().take(SURVEYED).filter_map(scene_at)));
                }
                frame.simd.run_wide(Wish(later.first().and_then(scene_at), scratch.wishes()));
                if let Slot { scene: Some(scene), outcome, .. } = share.slot_mut(index) {
                    *outcome = scene.judge(frame, &mut scratch);
                }
            }
        });
    }

    /// Notes which scenes have news, and lets those with nothing more to do sleep.
    pub fn end_frame(&mut self) {
        self.with_news.clear();
        self.with_news.reserve(self.awake.len());
        self.awake.retain(|&index| {
            let slot = &mut self.slots[index as usize];
            let Outcome { has_news, is_busy, follows_anchors } = std::mem::take(&mut slot.outcome);
            self.with_news.extend(has_news.then_some(index));
            if follows_anchors && !slot.is_following {
                self.following.push(index);
            } else if !follows_anchors && slot.is_following {
                self.following.retain(|&following| following != index);
            }
            (slot.is_following, slot.is_awake) = (follows_anchors, is_busy);
            is_busy
        });
    }

    fn share_awake(&mut self, jobs: Option<&Jobs>, work: &(impl Fn(Chunk<Slot>) + Sync)) {
        self.awake.sort_unstable();
        Chunk::for_each(&mut self.slots, &self.awake, jobs, work);
    }

    fn wake(&mut self, index: u32) {
        if !std::mem::replace(&mut self.slots[index as usize].is_awake, true) {
            self.awake.push(index);
        }
    }
}
