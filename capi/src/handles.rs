//! Handles. From its top bit down, each holds its kind, its index in a table, and a serial number.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Error, METES_ERROR_STALE_HANDLE, METES_ERROR_WRONG_HANDLE, Result};

/// A world. No handle of any kind is 0, and none is given out twice.
pub type MetesWorld = u64;
/// A scene in a world.
pub type MetesScene = u64;
/// One connection of a player to a world.
pub type MetesPlayer = u64;
/// A terrain in a world.
pub type MetesTerrain = u64;
/// A terrain's mesh.
pub type MetesMesh = u64;
/// A request for a file.
pub type MetesRequest = u64;
/// Parcels that are prepared for testing boxes.
pub type MetesLand = u64;
/// An entity's id, as a scene's code sees it: a number in the low 16 bits, and a generation in the high 16.
pub type MetesEntity = u32;

const SERIAL_BITS: u32 = 36;
const INDEX_BITS: u32 = 24;
const KIND_SHIFT: u32 = SERIAL_BITS + INDEX_BITS;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    World = 1,
    Scene,
    Player,
    Terrain,
    Mesh,
    Request,
    Land,
}

impl Kind {
    pub(crate) fn tag(self, bits: u64) -> u64 {
        (self as u64) << KIND_SHIFT | bits
    }

    /// The handle less its kind, if it is of this kind.
    #[inline]
    pub(crate) fn untag(self, handle: u64) -> Result<u64> {
        if handle >> KIND_SHIFT == self as u64 { Ok(handle % (1 << KIND_SHIFT)) } else { Err(self.refuse(handle)) }
    }

    /// The error for a handle that names nothing of this kind.
    #[cold]
    pub(crate) fn refuse(self, handle: u64) -> Error {
        let names = ["world", "scene", "player", "terrain", "mesh", "request", "land"];
        let wanted = names[self as usize - 1];
        match names.get(((handle >> KIND_SHIFT) as usize).wrapping_sub(1)) {
            Some(&found) if found == wanted => {
                let or_foreign = if matches!(self, Self::Scene | Self::Terrain | Self::Mesh) {
                    ", or is in another world"
                } else {
                    ""
                };
                Error::new(METES_ERROR_STALE_HANDLE, format_args!("{wanted} {handle:#x} is gone{or_foreign}"))
            }
            Some(found) => {
                Error::new(METES_ERROR_WRONG_HANDLE, format_args!("{handle:#x} is a {found}, and not a {wanted}"))
            }
            None => Error::new(METES_ERROR_WRONG_HANDLE, format_args!("{handle:#x} is not the handle of a {wanted}")),
        }
    }
}

/// The things of one kind, by handle.
pub(crate) struct Table<T> {
    kind: Kind,
    slots: Vec<Option<(u64, T)>>,
    free: Vec<usize>,
}

impl<T> Table<T> {
    pub(crate) const fn new(kind: Kind) -> Self {
        Self { kind, slots: Vec::new(), free: Vec::new() }
    }

    pub(crate) fn insert(&mut self, value: T) -> u64 {
        // All tables share it, so that one world's handle means nothing to another.
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        assert!(index >> INDEX_BITS == 0, "there are 16 million handles of one kind");
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed) % (1 << SERIAL_BITS);
        self.slots[index].insert((self.kind.tag((index as u64) << SERIAL_BITS | serial), value)).0
    }

    #[inline]
    pub(crate) fn get(&self, handle: u64) -> Result<&T> {
        match self.slots.get(index_of(handle)) {
            Some(Some((held, value))) if *held == handle => Ok(value),
            _ => Err(self.kind.refuse(handle)),
        }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, handle: u64) -> Result<&mut T> {
        let index = index_of(handle);
        // SAFETY: the index is in range. `get_mut` would borrow the whole slice, and a step keeps pointers to other
        // slots.
        match (index < self.slots.len()).then(|| unsafe { &mut *self.slots.as_mut_ptr().add(index) }) {
            Some(Some((held, value))) if *held == handle => Ok(value),
            _ => Err(self.kind.refuse(handle)),
        }
    }

    pub(crate) fn remove(&mut self, handle: u64) -> Result<T> {
        let slot = self.slots.get_mut(index_of(handle)).and_then(|slot| slot.take_if(|(held, _)| *held == handle));
        let (_, value) = slot.ok_or_else(|| self.kind.refuse(handle))?;
        self.free.push(index_of(handle));
        Ok(value)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.slots.iter().flatten().map(|(handle, value)| (*handle, value))
    }
}

/// A small number that nothing else in the handle's table has.
#[inline]
pub(crate) fn index_of(handle: u64) -> usize {
    (handle >> SERIAL_BITS) as usize % (1 << INDEX_BITS)
}
