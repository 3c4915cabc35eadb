//! One scene's looks. Entities with equal keys share one, which is filled when one of them first comes into view.

use std::hash::{BuildHasher, RandomState};
use std::ops::{Index, IndexMut};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::look::{self, Look};
use super::material::MaterialRecord;
use super::records::{Rows, Writer, row};
use super::resource_ids::ResourceIds;
use crate::math::Matrix;
use crate::render::retained::{DrawState, Row, VertexKind};
use crate::{Aabb, EntityRef};

const HEADER_ROWS: usize = 2;
const PART_ROWS: usize = (size_of::<Matrix>() + size_of::<MaterialRecord>()) / size_of::<Row>();

/// Keys may be long, so only 128 bits of each are kept. Scenes cannot learn the seeds, and so cannot make two collide.
static HASHERS: LazyLock<[RandomState; 2]> = LazyLock::new(Default::default);

pub(super) struct Entry {
    hash: [u64; 2],
    entities: u32,
    /// How many of its entities are in the scene's clusters.
    pub attached: u32,
    /// A box that holds its parts in every pose.
    pub bounds: Aabb,
    pub look: Look,
    /// The kind of vertex of each part.
    vertex_kinds: Vec<VertexKind>,
    /// It has none until it is ready to be drawn.
    pub rows: Rows,
    /// The last pass that tried to fill it.
    pub tried_in: u32,
}

#[derive(Default)]
pub(super) struct LookTable {
    entries: Vec<Entry>,
    handles: FxHashMap<[u64; 2], u16>,
    free: Vec<u16>,
    /// The looks that have lost their last entity, but still hold meshes of their own.
    unused: Vec<Look>,
    /// The rows of all the entries.
    pub rows: usize,
}

/// One thread's memory for keys. It remembers the last, since neighbours often have the same.
#[derive(Default)]
pub(super) struct KeyHasher {
    keys: [Vec<u8>; 2],
    hash: [u64; 2],
}

impl KeyHasher {
    fn hash(&mut self, entity: EntityRef) -> [u64; 2] {
        let [key, last] = &mut self.keys;
        key.clear();
        look::write_key(entity, key);
        if key != last {
            self.hash = HASHERS.each_ref().map(|hasher| hasher.hash_one(&key));
            std::mem::swap(key, last);
        }
        self.hash
    }
}

impl LookTable {
    /// The handle of the entity's look, which must be released.
    pub fn acquire(&mut self, entity: EntityRef, hasher: &mut KeyHasher) -> u16 {
        let hash = hasher.hash(entity);
        let handle = *self.handles.entry(hash).or_insert_with(|| {
            let (entities, attached, look, vertex_kinds, rows, tried_in) = Default::default();
            let entry =
                Entry { hash, entities, attached, bounds: entity.local_bounds(), look, vertex_kinds, rows, tried_in };
            let handle = self.free.pop().unwrap_or(self.entries.len() as u16);
            match self.entries.get_mut(usize::from(handle)) {
                Some(free) => *free = entry,
                None => {
                    // Most scenes have few looks, and a world may have many scenes.
                    self.entries.reserve_exact(usize::from(self.entries.is_empty()));
                    self.entries.push(entry);
                }
            }
            handle
        });
        self[handle].entities += 1;
        handle
    }

    pub fn release(&mut self, handle: u16, writer: &mut Writer) {
        let entry = &mut self.entries[usize::from(handle)];
        entry.entities -= 1;
        if entry.entities == 0 {
            self.handles.remove(&entry.hash);
            self.free.push(handle);
            self.empty(handle, writer);
        }
    }

    /// Sends a look that has been filled. `None` if the records are full.
    pub fn send(&mut self, handle: u16, ids: &ResourceIds, writer: &mut Writer, rows: &mut Vec<Row>) -> Option<()> {
        let entry = &mut self.entries[usize::from(handle)];
        entry.rows = writer.allocate(entry.rows_needed())?;
        self.rows += entry.rows.len as usize;
        entry.look.parts.shrink_to_fit();
        entry.vertex_kinds = entry.look.parts.iter().map(|part| ids.vertex_kind(part.mesh)).collect();

        let (Aabb { min, max }, parts) = (entry.bounds, &entry.look.parts);
        let [pose, morphs] =
            entry.look.skeleton.as_ref().map_or([&[][..]; 2], |it| [&it.rest_pose[..], &it.morphs[..]]);
        let rest_pose = entry.rows.address + part_offset(parts.len());
        rows.clear();
        rows.extend([row(min.midpoint(max), rest_pose), row((max - min) / 2.0, rest_pose + pose.len() as u32)]);
        for part in parts {
            rows.extend(bytemuck::cast::<_, [Row; 3]>(Matrix::from(part.matrix)));
            rows.extend_from_slice(bytemuck::cast_slice(&[part.material.record()]));
        }
        writer.write(entry.rows.address, rows);
        writer.write(rest_pose, pose);
        writer.write(rest_pose + pose.len() as u32, morphs);
        Some(())
    }

    /// Empties the looks that none of the scene's clusters use.
    pub fn empty_detached(&mut self, writer: &mut Writer) {
        for handle in 0..self.entries.len() as u16 {
            if self[handle].attached == 0 {
                self.empty(handle, writer);
            }
        }
    }

    pub fn has_unused(&self) -> bool {
        !self.unused.is_empty()
    }

    pub fn release_unused(&mut self, ids: &mut ResourceIds) {
        self.unused.drain(..).for_each(|mut look| look.release(ids));
    }

    pub fn release_all(mut self, ids: &mut ResourceIds, writer: &mut Writer) {
        (0..self.entries.len() as u16).for_each(|handle| self.empty(handle, writer));
        self.release_unused(ids);
    }

    fn empty(&mut self, handle: u16, writer: &mut Writer) {
        let entry = &mut self.entries[usize::from(handle)];
        self.rows -= entry.rows.len as usize;
        writer.free(&mut entry.rows);
        self.unused.extend(Some(std::mem::take(&mut entry.look)).filter(Look::has_own_meshes));
    }
}

impl Entry {
    pub fn is_ready(&self) -> bool {
        self.rows.len > 0
    }

    pub fn rows_needed(&self) -> usize {
        let skeleton = self.look.skeleton.as_ref().map_or(0, |it| it.rest_pose.len() + it.morphs.len());
        part_offset(self.look.parts.len()) as usize + skeleton
    }

    pub fn draw_state(&self, part: usize, is_mirrored: bool) -> DrawState {
        let part_material = &self.look.parts[part].material;
        let is_mirrored = is_mirrored != (self.look.parts[part].matrix.matrix3.determinant() < 0.0);
        DrawState { style: part_material.style(is_mirrored), vertex_kind: self.vertex_kinds[part] }
    }
}

/// Where a part's rows are among its look's.
pub(super) fn part_offset(part: usize) -> u32 {
    (HEADER_ROWS + part * PART_ROWS) as u32
}

impl Index<u16> for LookTable {
    type Output = Entry;

    fn index(&self, handle: u16) -> &Entry {
        &self.entries[usize::from(handle)]
    }
}

impl IndexMut<u16> for LookTable {
    fn index_mut(&mut self, handle: u16) -> &mut Entry {
        &mut self.entries[usize::from(handle)]
    }
}
