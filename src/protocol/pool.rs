use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut};

use hashbrown::{DefaultHashBuilder, HashTable};

/// A value that a [`Pool`] can look up by a key.
pub(crate) trait Keyed: Default {
    type Key: Hash + PartialEq + ?Sized;

    fn key(&self) -> &Self::Key;
}

/// Values that entities share, behind two-byte handles. An entity holds one at most, so the handles cannot run out.
#[derive(Debug, Default)]
pub(crate) struct Pool<T> {
    entries: Vec<Entry<T>>,
    free: Vec<u16>,
    index: HashTable<u16>,
    hasher: DefaultHashBuilder,
    /// Scenes tend to set one value on many entities in a row, and comparing costs less than hashing.
    last: u16,
}

#[derive(Debug, Default)]
struct Entry<T> {
    value: T,
    users: u32,
    is_indexed: bool,
}

impl<T: Keyed> Pool<T> {
    /// Adds a user to the value with this key. If there is none, `fill` makes it out of a value that was released.
    #[inline]
    pub fn acquire(&mut self, key: &T::Key, fill: impl FnOnce(&mut T)) -> u16 {
        let has_key = |entry: &Entry<T>| entry.is_indexed && entry.value.key() == key;
        if !self.entries.get(usize::from(self.last)).is_some_and(has_key) {
            let hash = self.hasher.hash_one(key);
            match self.index.find(hash, |&handle| has_key(&self.entries[usize::from(handle)])) {
                Some(&handle) => self.last = handle,
                None => {
                    self.last = self.acquire_unshared(fill);
                    self.entries[usize::from(self.last)].is_indexed = true;
                    let rehash = |&handle: &u16| self.hasher.hash_one(self.entries[usize::from(handle)].value.key());
                    self.index.insert_unique(hash, self.last, rehash);
                    return self.last;
                }
            }
        }
        self.entries[usize::from(self.last)].users += 1;
        self.last
    }

    /// Adds a value that is never looked up, which is faster for one that changes in every frame.
    #[inline]
    pub fn acquire_unshared(&mut self, fill: impl FnOnce(&mut T)) -> u16 {
        let handle = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            u16::try_from(self.entries.len() - 1).expect("each entity holds one handle at most")
        });
        let entry = &mut self.entries[usize::from(handle)];
        fill(&mut entry.value);
        entry.users = 1;
        handle
    }

    /// Removes a user. After the last, it gives the value so that the caller can free what that holds.
    #[inline]
    pub fn release(&mut self, handle: u16) -> Option<&mut T> {
        let entry = &mut self.entries[usize::from(handle)];
        entry.users -= 1;
        if entry.users > 0 {
            return None;
        }
        if std::mem::take(&mut entry.is_indexed)
            && let Ok(found) = self.index.find_entry(self.hasher.hash_one(entry.value.key()), |&held| held == handle)
        {
            found.remove();
        }
        self.free.push(handle);
        Some(&mut entry.value)
    }

    /// The value, if it came from [`acquire_unshared`](Self::acquire_unshared).
    #[inline(always)]
    pub fn unshared_mut(&mut self, handle: u16) -> Option<&mut T> {
        let entry = &mut self.entries[usize::from(handle)];
        (!entry.is_indexed).then_some(&mut entry.value)
    }

    pub fn find(&self, key: &T::Key) -> Option<u16> {
        self.index.find(self.hasher.hash_one(key), |&handle| self[handle].key() == key).copied()
    }

    pub fn users(&self, handle: u16) -> u32 {
        self.entries[usize::from(handle)].users
    }

    /// The handles that are in use.
    pub fn handles(&self) -> impl Iterator<Item = u16> {
        self.entries.iter().enumerate().filter(|(_, entry)| entry.users > 0).map(|(handle, _)| handle as u16)
    }
}

impl<T> Index<u16> for Pool<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, handle: u16) -> &T {
        &self.entries[usize::from(handle)].value
    }
}

/// The value's key must not change.
impl<T> IndexMut<u16> for Pool<T> {
    fn index_mut(&mut self, handle: u16) -> &mut T {
        &mut self.entries[usize::from(handle)].value
    }
}
