use glam::Affine3A;

use super::{Instance, Shape};
use crate::bvh::{Bvh, DynamicBvh};
use crate::protocol::EntityMap;
use crate::simd::{Kernel, Lanes, Simd};

const MAX_INSTANCES: usize = 1 << 20;

/// A scene's colliders by entity, and their tree.
#[derive(Debug, Default)]
pub(crate) struct ColliderSet {
    tree: DynamicBvh,
    /// By leaf.
    pub(super) instances: Vec<Instance>,
    free: Vec<u32>,
    /// One more than the index of the entity's first instance, or 0.
    firsts: EntityMap<u32>,
}

impl ColliderSet {
    /// The tree as of the last commit.
    #[inline(always)]
    pub(super) fn tree(&self) -> &Bvh {
        self.tree.tree()
    }

    pub fn is_full(&self) -> bool {
        self.instances.len() - self.free.len() == MAX_INSTANCES
    }

    /// Gives an entity another collider, which is off until it is placed. Returns false if the set is full.
    pub fn add(&mut self, mut instance: Instance) -> bool {
        if self.is_full() {
            return false;
        }
        let index = self.free.pop().unwrap_or(self.instances.len() as u32);
        instance.next = std::mem::replace(&mut self.firsts[instance.entity.number()], index + 1);
        match self.instances.get_mut(index as usize) {
            Some(unused) => *unused = instance,
            None => self.instances.push(instance),
        }
        true
    }

    /// Removes all of an entity's colliders. It must not have been placed since the last commit.
    pub fn remove(&mut self, number: u16) {
        let mut next = self.firsts.take(number);
        while let Some(index) = next.checked_sub(1) {
            let instance = &mut self.instances[index as usize];
            // An unused instance must not keep a body alive.
            (next, instance.is_placed, instance.shape) = (instance.next, false, Shape::Box);
            self.tree.remove(index);
            self.free.push(index);
        }
    }

    /// Sets the matrix of each of an entity's colliders, at most once between commits.
    #[inline]
    pub fn place(&mut self, number: u16, mut matrix_of: impl FnMut(&Shape) -> Affine3A) {
        let mut next = self.firsts[number];
        while let Some(index) = next.checked_sub(1) {
            let instance = &mut self.instances[index as usize];
            match instance.place(matrix_of(&instance.shape)) {
                Some(extent) => self.tree.set(index, extent, instance.layers.bits()),
                None => self.tree.remove(index),
            }
            next = instance.next;
        }
    }

    /// Prefetches what placing these entities' first colliders reads. In a large scene, waiting for that is most of the work.
    pub fn prefetch(&self, simd: Simd, numbers: &[u16]) {
        simd.run(Prefetch(self, numbers));
    }

    pub fn commit(&mut self) {
        self.tree.commit();
    }

    /// The entity's colliders that are on.
    pub fn of(&self, number: u16) -> impl Iterator<Item = &Instance> {
        let at = |next: u32| next.checked_sub(1).map(|index| &self.instances[index as usize]);
        std::iter::successors(at(self.firsts[number]), move |instance| at(instance.next)).filter(|it| it.is_placed)
    }

    /// The colliders that are on, by entity number.
    pub fn iter(&self) -> impl Iterator<Item = &Instance> {
        self.firsts.iter().flat_map(|(number, _)| self.of(number))
    }

    /// Every layer that some collider is on.
    pub fn layers(&self) -> super::Layers {
        super::Layers::from_bits_retain(self.tree().root.layers)
    }
}

struct Prefetch<'a>(&'a ColliderSet, &'a [u16]);

impl Kernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(set, numbers) = self;
        for &number in numbers {
            if let Some(index) = set.firsts[number].checked_sub(1) {
                lanes.prefetch(std::slice::from_ref(&set.instances[index as usize]));
                set.tree.prefetch(lanes, index);
            }
        }
    }
}
