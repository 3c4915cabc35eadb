use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut};

use hashbrown::{DefaultHashBuilder, HashTable};

/// A value that a [`Pool`] can look up by a key.
pub(crate) trait Keyed: Default {
    type Key: Hash + PartialEq + ?Sized;

    fn key(&self) -> &Self::Key;
}

/// Values that entities share, behind two-byte handles. There are enough for each entity to hold one.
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

impl<T: Keyed> Entry<T> {
    #[inline(always)]
    fn has_key(&self, key: &T::Key) -> bool {
        self.is_indexed && self.value.key() == key
    }
}

impl<T: Keyed> Pool<T> {
    /// Adds a user to the value with this key. If there is none, `fill` makes it out of a value that was released.
    #[inline(always)]
    pub fn acquire(&mut self, key: &T::Key, fill: impl FnOnce(&mut T)) -> u16 {
        match self.entries.get_mut(usize::from(self.last)) {
            Some(entry) if entry.has_key(key) => entry.users += 1,
            _ => self.last = self.acquire_by_hash(key, fill),
        }
        self.last
    }

    /// Has the next [`acquire`](Self::acquire) try this handle first. Any number will do.
    #[inline(always)]
    pub fn look_first_at(&mut self, handle: u16) {
        self.last = handle;
    }

    #[inline(never)]
    fn acquire_by_hash(&mut self, key: &T::Key, fill: impl FnOnce(&mut T)) -> u16 {
        let hash = self.hasher.hash_one(key);
        if let Some(&handle) = self.index.find(hash, |&handle| self.entries[usize::from(handle)].has_key(key)) {
            self.entries[usize::from(handle)].users += 1;
            return handle;
        }
        let handle = self.acquire_unshared(fill);
        self.entries[usize::from(handle)].is_indexed = true;
        let rehash = |&handle: &u16| self.hasher.hash_one(self.entries[usize::from(handle)].value.key());
        self.index.insert_unique(hash, handle, rehash);
        handle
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
    #[inline(always)]
    pub fn release(&mut self, handle: u16) -> Option<&mut T> {
        let entry = &mut self.entries[usize::from(handle)];
        entry.users -= 1;
        (entry.users == 0).then(|| self.free(handle))
    }

    #[inline(never)]
    fn free(&mut self, handle: u16) -> &mut T {
        let entry = &mut self.entries[usize::from(handle)];
        if std::mem::take(&mut entry.is_indexed)
            && let Ok(found) = self.index.find_entry(self.hasher.hash_one(entry.value.key()), |&held| held == handle)
        {
            found.remove();
        }
        self.free.push(handle);
        &mut entry.value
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

    /// How many handles are in use.
    pub fn used(&self) -> usize {
        self.entries.len() - self.free.len()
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
