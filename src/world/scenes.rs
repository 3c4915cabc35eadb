//! The loaded scenes, and which of them the next frame has work for.

use std::fmt;

use crate::jobs::Jobs;
use crate::scene::Scene;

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
    /// Those that the last frame visited, sorted.
    stepped: Vec<u32>,
    /// Those that wake when a player or the camera moves.
    following: Vec<u32>,
}

#[derive(Debug, Default)]
struct Slot {
    scene: Option<Box<Scene>>,
    generation: u64,
    is_awake: bool,
    is_following: bool,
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

    pub fn stepped(&self) -> impl Iterator<Item = (SceneId, &Scene)> {
        self.stepped.iter().filter_map(|&index| self.slots[index as usize].entry(index))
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

    /// Visits the awake scenes: in parallel with `jobs`, and otherwise in order.
    pub fn for_each_awake(&mut self, jobs: Option<&Jobs>, visit: &(impl Fn(SceneId, &mut Scene) + Sync)) {
        self.awake.sort_unstable();
        // Small enough to even out unequal scenes, and large enough that forking costs little beside tiny ones.
        let batch = jobs.map_or(usize::MAX, |jobs| self.awake.len().div_ceil(32 * jobs.threads()));
        visit_all(&mut self.slots, 0, &self.awake, batch, jobs, visit);
    }

    /// Notes which scenes the frame visited, and lets those with nothing more to do sleep.
    pub fn end_frame(&mut self) {
        self.stepped.clone_from(&self.awake);
        self.awake.retain(|&index| {
            let slot = &mut self.slots[index as usize];
            let follows = slot.scene.as_deref().is_some_and(Scene::follows_anchors);
            if follows && !slot.is_following {
                self.following.push(index);
            } else if !follows && slot.is_following {
                self.following.retain(|&following| following != index);
            }
            slot.is_following = follows;
            slot.is_awake = slot.scene.as_deref().is_some_and(Scene::is_busy);
            slot.is_awake
        });
    }

    fn wake(&mut self, index: u32) {
        if !std::mem::replace(&mut self.slots[index as usize].is_awake, true) {
            self.awake.push(index);
        }
    }
}

/// `slots` starts at index `first`, and holds all of `indices`, which are sorted.
fn visit_all(
    slots: &mut [Slot],
    first: u32,
    indices: &[u32],
    batch: usize,
    jobs: Option<&Jobs>,
    visit: &(impl Fn(SceneId, &mut Scene) + Sync),
) {
    if let Some(pool) = jobs.filter(|_| indices.len() > batch) {
        let (low, high) = indices.split_at(indices.len() / 2);
        let (low_slots, high_slots) = slots.split_at_mut((high[0] - first) as usize);
        pool.join(
            || visit_all(low_slots, first, low, batch, jobs, visit),
            || visit_all(high_slots, high[0], high, batch, jobs, visit),
        );
        return;
    }
    for &index in indices {
        let slot = &mut slots[(index - first) as usize];
        if let Some(scene) = &mut slot.scene {
            visit(SceneId { index, generation: slot.generation }, scene);
        }
    }
}
