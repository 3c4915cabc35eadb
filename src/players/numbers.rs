use std::ops::{BitAnd, BitOr, Sub};

use crate::protocol::Entity;
use crate::simd::ones;

/// The entity numbers that players and the camera can have.
pub(super) const NUMBERS: usize = 256;

/// A set of those numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NumberSet([u64; NUMBERS / 64]);

impl NumberSet {
    pub const ALL: Self = Self([u64::MAX; NUMBERS / 64]);
    /// The primary player and the camera, whose Transforms every scene has.
    pub const EVERYWHERE: Self = Self([1 << Entity::PLAYER.number() | 1 << Entity::CAMERA.number(), 0, 0, 0]);

    pub fn set(&mut self, number: u16, present: bool) {
        let (word, bit) = (&mut self.0[usize::from(number) / 64], 1 << (number % 64));
        *word = if present { *word | bit } else { *word & !bit };
    }

    /// Adds the entity's number, if a player or the camera can have it.
    #[inline]
    pub fn insert_anchor(&mut self, entity: Entity) {
        if (1..NUMBERS).contains(&usize::from(entity.number())) {
            self.set(entity.number(), true);
        }
    }

    pub fn contains(&self, number: u16) -> bool {
        self.0.get(usize::from(number) / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(u16)) {
        for (index, &word) in self.0.iter().enumerate() {
            ones(word).for_each(|bit| visit((index * 64 + bit) as u16));
        }
    }

    fn combine(self, other: Self, words: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| words(self.0[index], other.0[index])))
    }
}

impl BitOr for NumberSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, u64::bitor)
    }
}

impl BitAnd for NumberSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, u64::bitand)
    }
}

impl Sub for NumberSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |kept, removed| kept & !removed)
    }
}
