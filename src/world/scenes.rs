//! The loaded scenes, and which of them the next frame has work for.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use super::SceneClient;
use super::turns::{Chunk, Turns};
use crate::jobs::{Divisible, Jobs};
use crate::players::NumberSet;
use crate::scene::{Changes, Outcome, Purpose, Scene};
use crate::simd::Simd;

/// The bits of an id that hold its serial number. The rest hold its index, so a world has room for 16 million scenes.
const SERIAL_BITS: u32 = 40;
/// Visiting an empty scene takes about as long as this many entities.
const COST_OF_A_SCENE: usize = 32;

/// A scene in a [`World`](crate::World). No other scene ever has the same id, in any world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SceneId(u64);

impl SceneId {
    /// The id as an integer, for a table or another language. It is never 0.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits). An integer that no scene had gives an id that is unknown.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// A small number that no other loaded scene of its world has. A removed scene's is used again.
    #[inline]
    pub const fn index(self) -> u32 {
        (self.0 >> SERIAL_BITS) as u32
    }

    fn next(index: u32) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        assert!(index >> (u64::BITS - SERIAL_BITS) == 0, "a world holds 16 million scenes at most");
        Self(u64::from(index) << SERIAL_BITS | (SERIAL.fetch_add(1, Ordering::Relaxed) % (1 << SERIAL_BITS)))
    }
}

impl fmt::Display for SceneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.index(), self.0 % (1 << SERIAL_BITS))
    }
}

/// Tells a reader of the change feed whether it has missed anything.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Revision {
    pub steps: u64,
    /// It changes when a scene is added or removed, to a value that no world has had.
    pub roster: u64,
}

#[derive(Debug, Default)]
pub(super) struct Scenes {
    pub revision: Revision,
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// The frame visits only these, so an idle scene costs nothing.
    awake: Vec<u32>,
    /// Those that changed in the last frame, sorted.
    changed: Vec<u32>,
    /// Those that wake when some player or the camera moves.
    followers: Vec<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Slot {
    pub entry: Option<(SceneId, Box<Scene>)>,
    pub is_awake: bool,
    is_follower: bool,
    /// Counts the steps in which it changed.
    revision: u32,
    /// Of the scene's last step, except that `has_changes` is of the world's last step.
    pub outcome: Outcome,
}

impl Slot {
    #[inline]
    fn entry(&self) -> Option<(SceneId, &Scene)> {
        self.entry.as_ref().map(|(id, scene)| (*id, &**scene))
    }

    pub fn scene(&self) -> Option<&Scene> {
        self.entry().map(|(_, scene)| scene)
    }

    /// About what a visit costs, in entities.
    #[inline]
    pub fn cost(&self) -> usize {
        // A scene that has just been filled has no step to go by.
        let entities = match self.outcome.entities {
            0 if self.is_awake => self.scene().map_or(0, Scene::placed_entities),
            entities => entities.into(),
        };
        COST_OF_A_SCENE + entities
    }
}

impl Scenes {
    pub fn insert(&mut self, scene: Scene) -> SceneId {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            (self.slots.len() - 1) as u32
        });
        self.revision.roster = SceneId::next(index).0;
        self.slots[index as usize].entry.insert((SceneId(self.revision.roster), Box::new(scene))).0
    }

    pub fn remove(&mut self, id: SceneId) -> Option<Box<Scene>> {
        self.get(id)?;
        self.free.push(id.index());
        self.revision.roster = !id.0;
        // The next frame then takes it off the list of followers.
        self.wake(id.index());
        let slot = &mut self.slots[id.index() as usize];
        slot.outcome = Outcome::default();
        slot.entry.take().map(|(_, scene)| scene)
    }

    #[inline]
    pub fn get(&self, id: SceneId) -> Option<&Scene> {
        self.slots.get(id.index() as usize)?.entry().filter(|&(held, _)| held == id).map(|(_, scene)| scene)
    }

    /// Wakes the scene, since the caller may change it.
    #[inline]
    pub fn get_mut(&mut self, id: SceneId) -> Option<&mut Scene> {
        self.get(id)?;
        self.wake(id.index());
        self.get_mut_asleep(id)
    }

    /// For changes that give the frame nothing to do.
    #[inline]
    pub fn get_mut_asleep(&mut self, id: SceneId) -> Option<&mut Scene> {
        let (held, scene) = self.slots.get_mut(id.index() as usize)?.entry.as_mut()?;
        (*held == id).then_some(scene)
    }

    pub fn iter(&self) -> impl Iterator<Item = (SceneId, &Scene)> {
        self.slots.iter().filter_map(Slot::entry)
    }

    #[inline]
    pub fn changes(&self, id: SceneId) -> Option<Changes<'_>> {
        Some(Changes::new(self.get(id)?, self.slots[id.index() as usize].outcome.has_changes))
    }

    #[inline]
    pub fn changed(&self) -> impl Iterator<Item = (SceneId, &Scene)> {
        self.changed_slots().filter_map(Slot::entry)
    }

    /// It does not fetch the scenes in which entities only moved.
    pub fn changed_beyond_moves(&self) -> impl Iterator<Item = (SceneId, Changes<'_>)> {
        let entries = self.changed_slots().filter(|slot| slot.outcome.has_lists).filter_map(Slot::entry);
        entries.map(|(id, scene)| (id, Changes::new(scene, true)))
    }

    pub fn wake_followers(&mut self, moved: NumberSet, roster_changed: bool) {
        for position in 0..self.followers.len() {
            let index = self.followers[position];
            let Outcome { follows, follows_roster, .. } = self.slots[index as usize].outcome;
            if !(follows & moved).is_empty() || follows_roster && roster_changed {
                self.wake(index);
            }
        }
    }

    /// Whether the awake scenes have more than `entities` changed ones among them.
    pub fn workload_exceeds(&self, entities: usize) -> bool {
        self.awake_scenes().try_fold(entities, |left, scene| left.checked_sub(1 + scene.workload())).is_none()
    }

    /// The scenes that are awake, in order.
    pub fn awake(&mut self) -> Vec<SceneId> {
        self.awake.sort_unstable();
        self.awake.iter().filter_map(|&index| Some(self.slots[index as usize].entry()?.0)).collect()
    }

    /// About what a visit to the scene costs, in entities.
    #[inline]
    pub fn cost(&self, id: SceneId) -> usize {
        self.slots.get(id.index() as usize).map_or(1, Slot::cost)
    }

    /// Wakes every scene, and visits them in parallel.
    pub fn edit_all(&mut self, jobs: &Jobs, simd: Simd, visit: &(impl Fn(SceneId, &mut Scene) + Sync)) {
        (0..self.slots.len() as u32).for_each(|index| self.wake(index));
        self.awake.sort_unstable();
        Chunk::new(&mut self.slots, &self.awake).share(Some(jobs), &|mut chunk| {
            for (turn, &index) in chunk.indices.iter().enumerate() {
                chunk.prefetch_after(simd, turn, Purpose::Edit);
                if let Some((id, scene)) = &mut chunk.slot_mut(index).entry {
                    visit(*id, scene);
                }
            }
        });
    }

    /// Starts a frame. `work` gets runs of the scenes that are awake or have clients, in parallel with `jobs`.
    pub fn step<C: SceneClient>(
        &mut self,
        clients: &mut [(SceneId, C)],
        jobs: Option<&Jobs>,
        work: &(impl Fn(Turns<C>) + Sync),
    ) {
        for index in self.changed.drain(..) {
            self.slots[index as usize].outcome.has_changes = false;
        }
        clients.sort_unstable_by_key(|&(id, _)| id);
        let is_asleep = |&index: &u32| self.slots.get(index as usize).is_some_and(|slot| !slot.is_awake);
        self.awake.extend(clients.iter().map(|(id, _)| id.index()).filter(is_asleep));
        self.awake.sort_unstable();
        self.awake.dedup();
        Turns::new(Chunk::new(&mut self.slots, &self.awake), clients).share(jobs, work);
    }

    /// Notes which scenes changed, and lets those with nothing more to do sleep.
    pub fn end_frame(&mut self) {
        let mut has_former_followers = false;
        self.revision.steps += 1;
        self.changed.reserve(self.awake.len());
        self.awake.retain(|&index| {
            let slot = &mut self.slots[index as usize];
            let Outcome { has_changes, is_busy, follows, follows_roster, .. } = slot.outcome;
            self.changed.extend(has_changes.then_some(index));
            slot.revision = slot.revision.wrapping_add(has_changes.into());
            let is_follower = follows_roster || !follows.is_empty();
            self.followers.extend((is_follower && !slot.is_follower).then_some(index));
            has_former_followers |= slot.is_follower && !is_follower;
            (slot.is_follower, slot.is_awake) = (is_follower, is_busy);
            is_busy
        });
        if has_former_followers {
            self.followers.retain(|&index| self.slots[index as usize].is_follower);
        }
    }

    fn awake_scenes(&self) -> impl Iterator<Item = &Scene> {
        self.awake.iter().filter_map(|&index| self.slots[index as usize].scene())
    }

    #[inline]
    fn changed_slots(&self) -> impl Iterator<Item = &Slot> {
        self.changed.iter().map(|&index| &self.slots[index as usize]).filter(|slot| slot.outcome.has_changes)
    }

    #[inline]
    pub fn wake(&mut self, index: u32) {
        if !std::mem::replace(&mut self.slots[index as usize].is_awake, true) {
            self.awake.push(index);
        }
    }
}

#[cfg(feature = "render")]
impl super::World {
    pub(crate) fn revision(&self) -> Revision {
        self.scenes.revision
    }

    /// Counts the steps in which a scene changed.
    pub(crate) fn scene_revision(&self, id: SceneId) -> u32 {
        self.scenes.slots.get(id.index() as usize).map_or(0, |slot| slot.revision)
    }

    pub(crate) fn scenes_reshaped_since_step(&self) -> impl Iterator<Item = SceneId> {
        let awake = self.scenes.awake.iter().filter_map(|&index| self.scenes.slots[index as usize].entry());
        awake.filter(|(_, scene)| scene.is_reshaped_since_step()).map(|(id, _)| id)
    }
}
