//! The loaded scenes, and which of them the next frame has work for.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::jobs::{Chunk, Jobs};
use crate::players::NumberSet;
use crate::scene::{Changes, Outcome, Prefetch, Purpose, Scene};
use crate::simd::{PrefetchQueue, Simd};

/// The bits of an id that hold its serial number. The rest hold its index, so a world has room for 16 million scenes.
const SERIAL_BITS: u32 = 40;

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

#[derive(Debug, Default)]
pub(super) struct Scenes {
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
struct Slot {
    entry: Option<(SceneId, Box<Scene>)>,
    is_awake: bool,
    is_follower: bool,
    /// Of the scene's last step, except that `has_changes` is of the world's last step.
    outcome: Outcome,
}

impl Slot {
    #[inline]
    fn entry(&self) -> Option<(SceneId, &Scene)> {
        self.entry.as_ref().map(|(id, scene)| (*id, &**scene))
    }

    fn scene(&self) -> Option<&Scene> {
        self.entry().map(|(_, scene)| scene)
    }
}

impl Scenes {
    pub fn insert(&mut self, scene: Scene) -> SceneId {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            (self.slots.len() - 1) as u32
        });
        self.slots[index as usize].entry.insert((SceneId::next(index), Box::new(scene))).0
    }

    pub fn remove(&mut self, id: SceneId) -> Option<Box<Scene>> {
        self.get(id)?;
        self.free.push(id.index());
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

    /// Visits the awake scenes: in parallel with `jobs`, and otherwise in order.
    pub fn for_each_awake(&mut self, jobs: Option<&Jobs>, visit: &(impl Fn(SceneId, &mut Scene) + Sync)) {
        self.for_each_chunk(jobs, &|mut chunk| {
            for &index in chunk.indices {
                if let Some((id, scene)) = &mut chunk.slot_mut(index).entry {
                    visit(*id, scene);
                }
            }
        });
    }

    /// Wakes every scene, and visits them in parallel.
    pub fn edit_all(&mut self, jobs: &Jobs, simd: Simd, visit: &(impl Fn(SceneId, &mut Scene) + Sync)) {
        (0..self.slots.len() as u32).for_each(|index| self.wake(index));
        self.for_each_chunk(Some(jobs), &|mut chunk| {
            for (turn, &index) in chunk.indices.iter().enumerate() {
                prefetch_after(simd, &chunk, turn, Purpose::Edit);
                if let Some((id, scene)) = &mut chunk.slot_mut(index).entry {
                    visit(*id, scene);
                }
            }
        });
    }

    /// Starts a frame. `work` gets runs of the scenes that are awake or have clients, in parallel with `jobs`.
    pub fn step<C: Send>(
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
        Chunk::for_each_with(&mut self.slots, &self.awake, (clients, |it| it.0.index()), jobs, &|chunk, clients| {
            work(Turns { chunk, taken: 0, clients });
        });
    }

    /// Notes which scenes changed, and lets those with nothing more to do sleep.
    pub fn end_frame(&mut self) {
        let mut has_former_followers = false;
        self.changed.reserve(self.awake.len());
        self.awake.retain(|&index| {
            let slot = &mut self.slots[index as usize];
            let Outcome { has_changes, is_busy, follows, follows_roster, .. } = slot.outcome;
            self.changed.extend(has_changes.then_some(index));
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

    fn for_each_chunk(&mut self, jobs: Option<&Jobs>, work: &(impl Fn(Chunk<Slot>) + Sync)) {
        self.awake.sort_unstable();
        Chunk::for_each(&mut self.slots, &self.awake, jobs, work);
    }

    #[inline]
    pub fn wake(&mut self, index: u32) {
        if !std::mem::replace(&mut self.slots[index as usize].is_awake, true) {
            self.awake.push(index);
        }
    }
}

/// One job's scenes in a frame.
pub(super) struct Turns<'a, C> {
    chunk: Chunk<'a, Slot>,
    taken: usize,
    clients: &'a mut [(SceneId, C)],
}

/// One scene in a frame.
pub(super) struct Turn<'a, C> {
    pub id: SceneId,
    pub scene: &'a mut Scene,
    pub outcome: &'a mut Outcome,
    pub is_awake: bool,
    pub client: Option<&'a mut C>,
}

impl<C> Turns<'_, C> {
    /// Gives the next scene, and requests the memory of those after it.
    #[inline]
    pub fn next(&mut self, simd: Simd, prefetches: &mut PrefetchQueue) -> Option<Turn<'_, C>> {
        let is_loaded = |&index: &u32| self.chunk.slot(index).entry.is_some();
        let turn = self.taken + self.chunk.indices[self.taken..].iter().position(is_loaded)?;
        self.taken = turn + 1;
        prefetch_after(
            simd,
            &self.chunk,
            turn,
            Purpose::Step { queue: prefetches, has_clients: !self.clients.is_empty() },
        );
        let Slot { entry, outcome, is_awake, .. } = self.chunk.slot_mut(self.chunk.indices[turn]);
        let (id, scene) = entry.as_mut()?;
        let passed = self.clients.iter().take_while(|client| client.0 < *id).count();
        self.clients = &mut std::mem::take(&mut self.clients)[passed..];
        let client = self.clients.first_mut().filter(|client| client.0 == *id).map(|(_, client)| client);
        Some(Turn { id: *id, scene, outcome, is_awake: *is_awake, client })
    }
}

#[inline]
fn prefetch_after(simd: Simd, chunk: &Chunk<Slot>, turn: usize, purpose: Purpose) {
    if chunk.indices.len() > 1 {
        let scenes = [1, 2, 3].map(|ahead| chunk.slot(*chunk.indices.get(turn + ahead)?).scene());
        simd.run_wide(Prefetch { scenes, purpose });
    }
}
