//! One job's share of the scenes, and the order in which it takes them.

use super::scenes::Slot;
use super::{SceneClient, SceneId};
use crate::jobs::Divisible;
use crate::scene::{Outcome, Prefetch, Purpose, Scene};
use crate::simd::{PrefetchQueue, Simd};

/// Some indices in the table of scenes, and mutable access to their slots.
pub(super) struct Chunk<'a> {
    /// Sorted.
    pub indices: &'a [u32],
    slots: &'a mut [Slot],
    /// The index of `slots[0]` in the whole table.
    first: u32,
}

impl<'a> Chunk<'a> {
    pub fn new(slots: &'a mut [Slot], indices: &'a [u32]) -> Self {
        Self { indices, slots, first: 0 }
    }

    #[inline]
    fn slot(&self, index: u32) -> &Slot {
        &self.slots[(index - self.first) as usize]
    }

    #[inline]
    pub fn slot_mut(&mut self, index: u32) -> &mut Slot {
        &mut self.slots[(index - self.first) as usize]
    }

    #[inline]
    pub fn prefetch_after(&self, simd: Simd, turn: usize, purpose: Purpose) {
        if self.indices.len() > 1 {
            let scenes = [1, 2, 3].map(|ahead| self.slot(*self.indices.get(turn + ahead)?).scene());
            simd.run_wide(Prefetch { scenes, purpose });
        }
    }
}

impl Divisible for Chunk<'_> {
    fn costs(&self) -> impl ExactSizeIterator<Item = usize> {
        self.indices.iter().map(|&index| self.slot(index).cost())
    }

    fn split_at(self, position: usize) -> [Self; 2] {
        let (low, high) = self.indices.split_at(position);
        let (low_slots, high_slots) = self.slots.split_at_mut((high[0] - self.first) as usize);
        [
            Self { indices: low, slots: low_slots, first: self.first },
            Self { indices: high, slots: high_slots, first: high[0] },
        ]
    }
}

/// One job's scenes in a frame, with their clients.
pub(super) struct Turns<'a, C> {
    chunk: Chunk<'a>,
    taken: usize,
    /// Sorted.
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

impl<'a, C: SceneClient> Turns<'a, C> {
    pub fn new(chunk: Chunk<'a>, clients: &'a mut [(SceneId, C)]) -> Self {
        Self { chunk, taken: 0, clients }
    }

    /// Gives the next scene, and requests the memory of those after it.
    #[inline]
    pub fn next(&mut self, simd: Simd, prefetches: &mut PrefetchQueue) -> Option<Turn<'_, C>> {
        let is_loaded = |&index: &u32| self.chunk.slot(index).entry.is_some();
        let turn = self.taken + self.chunk.indices[self.taken..].iter().position(is_loaded)?;
        self.taken = turn + 1;
        self.prefetch_after(simd, turn, prefetches);
        let Slot { entry, outcome, is_awake, .. } = self.chunk.slot_mut(self.chunk.indices[turn]);
        let (id, scene) = entry.as_mut()?;
        let passed = self.clients.iter().take_while(|client| client.0 < *id).count();
        self.clients = &mut std::mem::take(&mut self.clients)[passed..];
        let client = self.clients.first_mut().filter(|client| client.0 == *id).map(|(_, client)| client);
        Some(Turn { id: *id, scene, outcome, is_awake: *is_awake, client })
    }

    #[inline]
    fn prefetch_after(&self, simd: Simd, turn: usize, queue: &mut PrefetchQueue) {
        let next = self.chunk.indices.get(turn + 1).map(|&index| self.chunk.slot(index));
        let client = next.and_then(|slot| {
            let (id, scene) = slot.entry.as_ref()?;
            let (_, client) = self.clients.iter().find(|client| client.0 >= *id).filter(|client| client.0 == *id)?;
            Some((scene, client))
        });
        let has_writes = client.is_some_and(|(_, client)| client.has_writes());
        let (has_clients, is_stepped) = (!self.clients.is_empty(), has_writes || next.is_some_and(|it| it.is_awake));
        self.chunk.prefetch_after(simd, turn, Purpose::Step { queue, has_clients, has_writes, is_stepped });
        if let Some((scene, client)) = client.filter(|_| is_stepped) {
            client.prefetch(&mut scene.prefetcher(queue));
        }
    }
}

impl<C: SceneClient> Divisible for Turns<'_, C> {
    fn costs(&self) -> impl ExactSizeIterator<Item = usize> {
        self.chunk.costs()
    }

    fn split_at(self, position: usize) -> [Self; 2] {
        let [low, high] = self.chunk.split_at(position);
        let middle = self.clients.partition_point(|(id, _)| id.index() < high.first);
        let (low_clients, high_clients) = self.clients.split_at_mut(middle);
        [Self::new(low, low_clients), Self::new(high, high_clients)]
    }
}
