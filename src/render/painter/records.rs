//! Allocates rows of the retained records, and gathers a paint's writes to them from any thread.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use glam::{DVec3, Vec3};

use crate::Parcel;
use crate::jobs::lock;
use crate::render::retained::{Block, ROWS_ON_ANY_DEVICE, Retained, Row, Write};
use crate::simd::ones;

const EYE_ROWS: u32 = 2;
const ROWS_IN_BLOCK: usize = 4096;

/// Rows that have been allocated. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Rows {
    pub address: u32,
    pub len: u32,
}

#[derive(Default)]
pub(super) struct Records {
    heap: Mutex<Heap>,
    blocks: Mutex<Blocks>,
}

#[derive(Default)]
struct Blocks {
    full: Vec<Block>,
    /// Those that have room, and that no writer holds.
    open: Vec<Block>,
    spare: Vec<Block>,
}

/// A best-fit allocator. Its operations take logarithmic time however scenes fragment it.
#[derive(Default)]
struct Heap {
    /// The gaps below `end`: their lengths by address, and the same as (length, address).
    by_address: BTreeMap<u32, u32>,
    by_len: BTreeSet<(u32, u32)>,
    /// These are freed when the paint ends, since it must write no row twice.
    retired: Vec<Rows>,
    end: u32,
    limit: u32,
    used: u32,
}

/// One thread's access to the records.
pub(super) struct Writer<'a> {
    records: &'a Records,
    block: Block,
}

/// A row of three floats and a word.
pub(super) fn row(vector: Vec3, word: u32) -> Row {
    [vector.x.to_bits(), vector.y.to_bits(), vector.z.to_bits(), word]
}

impl Records {
    pub fn begin(&self, eye: DVec3, list: &mut Retained) {
        let mut heap = lock(&self.heap);
        (heap.end, heap.limit) = (heap.end.max(EYE_ROWS), list.device_rows.max(ROWS_ON_ANY_DEVICE));
        lock(&self.blocks).spare.append(&mut list.spare_blocks);
        // Beyond this no scene is near, and the difference of two parcels could overflow.
        let [x, z] = [eye.x, eye.z].map(|along| (along / f64::from(Parcel::SIZE)).floor().clamp(-1e9, 1e9) as i32);
        let within = (eye - Parcel::new(x, z).corner()).as_vec3();
        self.writer().write(0, &[[x as u32, z as u32, 0, 0], row(within, 0)]);
    }

    pub fn finish(&self, list: &mut Retained) {
        let (mut heap, mut blocks) = (lock(&self.heap), lock(&self.blocks));
        list.rows = list.rows.max(heap.end);
        while let Some(rows) = heap.retired.pop() {
            heap.free(rows);
        }
        let Blocks { full, open, spare } = &mut *blocks;
        for (index, block) in full.drain(..).chain(open.drain(..)).enumerate() {
            list.blocks.push(Block { starts_paint: index == 0, ..block });
        }
        list.spare_blocks.append(spare);
    }

    pub fn rows_used(&self) -> u32 {
        lock(&self.heap).used
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer { records: self, block: Block::default() }
    }
}

impl Writer<'_> {
    /// `None` if the records are full.
    pub fn allocate(&mut self, len: usize) -> Option<Rows> {
        lock(&self.records.heap).allocate(len.try_into().ok()?)
    }

    /// The same, but it leaves an eighth of the records for what the pages that fit will refer to.
    pub fn allocate_page(&mut self, len: u32) -> Option<Rows> {
        let mut heap = lock(&self.records.heap);
        (heap.used < heap.limit / 8 * 7).then(|| heap.allocate(len))?
    }

    /// Leaves `rows` empty.
    pub fn free(&mut self, rows: &mut Rows) {
        if rows.len > 0 {
            let mut heap = lock(&self.records.heap);
            heap.used -= rows.len;
            heap.retired.push(std::mem::take(rows));
        }
    }

    /// Allocates and writes.
    pub fn add(&mut self, rows: &[Row]) -> Option<Rows> {
        self.allocate(rows.len()).inspect(|added| self.write(added.address, rows))
    }

    pub fn write(&mut self, address: u32, rows: &[Row]) {
        for (target, rows) in (address..).step_by(64).zip(rows.chunks(64)) {
            self.start(target, u64::MAX >> (64 - rows.len()), 1).extend_from_slice(rows);
        }
    }

    /// Writes the matrices of some lanes of a page, and shows each to `inspect` while it is in a register.
    #[inline]
    pub fn write_matrices(
        &mut self,
        address: u32,
        mask: u64,
        matrices: &[[[f32; 4]; 3]; 64],
        mut inspect: impl FnMut(usize, &[[f32; 4]; 3]),
    ) {
        let rows = self.start(address, mask, 3);
        for lane in ones(mask) {
            let matrix = &matrices[lane % 64];
            rows.extend_from_slice(bytemuck::cast_ref::<_, [Row; 3]>(matrix));
            inspect(lane, matrix);
        }
    }

    /// Adds a write, and gives the list that its rows must be appended to.
    #[inline]
    fn start(&mut self, target: u32, mask: u64, stride: u32) -> &mut Vec<Row> {
        let needed = (mask.count_ones() * stride) as usize;
        while self.block.rows.capacity() - self.block.rows.len() < needed {
            self.next_block();
        }
        let source_and_stride = 4 * self.block.rows.len() as u32 + stride;
        self.block.writes.push(Write { mask, target, source_and_stride });
        &mut self.block.rows
    }

    #[cold]
    fn next_block(&mut self) {
        let mut blocks = lock(&self.records.blocks);
        let next = blocks.open.pop().unwrap_or_else(|| {
            let mut block = blocks.spare.pop().unwrap_or_default();
            block.writes.clear();
            block.rows.clear();
            block.rows.reserve_exact(ROWS_IN_BLOCK);
            block
        });
        blocks.full.extend(Some(std::mem::replace(&mut self.block, next)).filter(|block| !block.writes.is_empty()));
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if !self.block.writes.is_empty() {
            lock(&self.records.blocks).open.push(std::mem::take(&mut self.block));
        }
    }
}

impl Heap {
    fn allocate(&mut self, len: u32) -> Option<Rows> {
        let address = match self.by_len.range((len, 0)..).next() {
            _ if len == 0 => 0,
            Some(&(gap, address)) => {
                self.remove_gap(address);
                self.add_gap(address + len, gap - len);
                address
            }
            None => {
                self.end = self.end.checked_add(len).filter(|&end| end <= self.limit)?;
                self.end - len
            }
        };
        self.used += len;
        Some(Rows { address, len })
    }

    fn free(&mut self, Rows { mut address, mut len }: Rows) {
        len += self.remove_gap(address + len);
        if let Some((&before, &gap)) = self.by_address.range(..address).next_back()
            && before + gap == address
        {
            (address, len) = (before, len + self.remove_gap(before));
        }
        if address + len == self.end { self.end = address } else { self.add_gap(address, len) }
    }

    fn add_gap(&mut self, address: u32, len: u32) {
        if len > 0 {
            self.by_address.insert(address, len);
            self.by_len.insert((len, address));
        }
    }

    /// Returns its length, or 0 if no gap starts there.
    fn remove_gap(&mut self, address: u32) -> u32 {
        self.by_address.remove(&address).inspect(|&len| _ = self.by_len.remove(&(len, address))).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocations_never_overlap_and_all_come_back() {
        let (mut rng, mut heap) = (fastrand::Rng::with_seed(19), Heap { end: 2, limit: 1000, ..Heap::default() });
        let (mut live, mut is_used) = (Vec::<Rows>::new(), [false; 1000]);
        for _ in 0..5000 {
            let (len, allocates) = (rng.u32(1..40), live.is_empty() || rng.u8(..5) < 3);
            let rows = if allocates { heap.allocate(len) } else { Some(live.swap_remove(rng.usize(..live.len()))) };
            let Some(rows) = rows else {
                assert!(is_used[2..].windows(len as usize).all(|rows| rows.contains(&true)));
                continue;
            };
            for row in &mut is_used[rows.address as usize..][..rows.len as usize] {
                assert_ne!(std::mem::replace(row, allocates), allocates);
            }
            if allocates { live.push(rows) } else { heap.free(rows) }
        }
        live.into_iter().for_each(|rows| heap.free(rows));
        assert_eq!((heap.end, heap.by_len.len(), heap.by_address.len()), (2, 0, 0));
    }
}
