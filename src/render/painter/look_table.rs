//! One scene's looks. Entities with equal keys share one, which is filled when one of them first comes into view.

use std::hash::{BuildHasher, RandomState};
use std::mem::offset_of;
use std::ops::{Index, IndexMut};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::look::{self, Look, Part, Tweened};
use super::material::MaterialRecord;
use super::records::{Rows, Writer, row};
use super::reserve_sparingly;
use super::resource_ids::{MeshIds, ResourceIds};
use super::scene_material::uv_transform;
use crate::math::Matrix;
use crate::render::Cull;
use crate::render::retained::{DrawState, Row};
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
    /// These take the place of the look's own parts once it is sent.
    pub parts: Box<[SentPart]>,
    /// It has none until it is ready to be drawn.
    pub rows: Rows,
    /// The last pass that tried to fill it.
    pub tried_in: u32,
}

/// What the CPU keeps of a part whose matrix and material are on the GPU.
pub(super) struct SentPart {
    pub mesh: MeshIds,
    pub casts_shadows: bool,
    /// For an entity that is not mirrored.
    state: DrawState,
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
            let (entities, attached, look, parts, rows, tried_in) = Default::default();
            let entry = Entry { hash, entities, attached, bounds: entity.local_bounds(), look, parts, rows, tried_in };
            let handle = self.free.pop().unwrap_or(self.entries.len() as u16);
            match self.entries.get_mut(usize::from(handle)) {
                Some(free) => *free = entry,
                None => {
                    reserve_sparingly(&mut self.entries, usize::from(handle) + 1);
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
        let parts = std::mem::take(&mut entry.look.parts);
        entry.parts = parts.iter().map(|part| SentPart::new(part, ids)).collect();

        let Aabb { min, max } = entry.bounds;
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
        self.unused.drain(..).for_each(|look| look.release(ids));
    }

    pub fn release_all(mut self, ids: &mut ResourceIds, writer: &mut Writer) {
        (0..self.entries.len() as u16).for_each(|handle| self.empty(handle, writer));
        self.release_unused(ids);
    }

    fn empty(&mut self, handle: u16, writer: &mut Writer) {
        let entry = &mut self.entries[usize::from(handle)];
        self.rows -= entry.rows.len as usize;
        writer.free(&mut entry.rows);
        entry.parts = Box::default();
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

    /// Rewrites the texture coordinates that a tween moves. A look that has those belongs to one entity.
    pub fn send_tween(&self, entity: EntityRef, writer: &mut Writer) {
        const UV_ROW: usize = (size_of::<Matrix>() + offset_of!(MaterialRecord, uv_transform)) / size_of::<Row>();
        for Tweened { parts, own: [offset, tiling] } in self.look.tweened() {
            let row = uv_transform(entity.tweened_texture(*offset, *tiling)).map(f32::to_bits);
            parts.clone().for_each(|part| writer.write(self.rows.address + part_offset(part) + UV_ROW as u32, &[row]));
        }
    }
}

impl SentPart {
    fn new(Part { mesh, material, matrix }: &Part, ids: &ResourceIds) -> Self {
        let style = material.style(matrix.matrix3.determinant() < 0.0);
        let state = DrawState { style, vertex_kind: ids.vertex_kind(*mesh), is_solid: material.is_solid() };
        Self { mesh: *mesh, casts_shadows: material.casts_shadows(), state }
    }

    pub fn state(&self, is_mirrored: bool) -> DrawState {
        let mut state = self.state;
        state.style.cull = match state.style.cull {
            Cull::Back if is_mirrored => Cull::Front,
            Cull::Front if is_mirrored => Cull::Back,
            cull => cull,
        };
        state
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
