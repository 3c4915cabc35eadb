//! The resources on the GPU, and the queue of pending uploads.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::pool::Pool;
use super::textures::{GpuTexture, TextureSet};
use crate::render::error::Result;
use crate::render::gpu::{Access, Buffer, Gpu, Pipelines};
use crate::render::list::KEPT_UPLOADS;
use crate::render::{Blob, ResourceChange, ResourceId, Style, Texture};

enum Resource {
    Bytes(Range<u64>),
    Texture(Box<GpuTexture>),
}

struct Slot {
    resource: Resource,
    is_uploaded: bool,
    has_details: bool,
    /// How many resources were added before it.
    serial: u64,
}

struct Upload {
    /// The index of its slot, and the serial that the slot has until it is released.
    slot: usize,
    serial: u64,
    source: Source,
    /// The bytes that are left to upload, or those that this frame uploads.
    part: Range<usize>,
}

#[derive(Clone)]
enum Source {
    Blob(Arc<dyn Blob>),
    Texture(Arc<Texture>),
}

impl Source {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Blob(blob) => blob.bytes(),
            Self::Texture(texture) => texture.bytes(),
        }
    }
}

pub(super) struct Resources {
    gpu: Arc<Gpu>,
    pool: Pool,
    /// Indexed by id plus one. Slot 0 is the white texture for untextured meshes.
    slots: Vec<Option<Slot>>,
    /// The start and length of each uploaded blob, and zeros for the rest. Every node reads it in every frame.
    spans: Vec<[u32; 2]>,
    /// A normal map and a mask share a set, since Vulkan promises only four. The keys are their slots.
    pairs: FxHashMap<[usize; 2], TextureSet>,
    waiting: VecDeque<Upload>,
    added: u64,
    /// Scratch: this frame's uploads, and the copies of its blobs.
    due: Vec<Upload>,
    copies: Vec<vk::BufferCopy>,
}

impl Resources {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let (slots, spans, pairs, waiting, due, copies) = Default::default();
        Ok(Self { gpu: gpu.clone(), pool: Pool::new(gpu)?, slots, spans, pairs, waiting, added: 0, due, copies })
    }

    pub fn geometry(&self) -> vk::Buffer {
        *self.pool.buffer.handle
    }

    pub fn uploads_waiting(&self) -> usize {
        self.waiting.len()
    }

    /// The start and length of a blob in the geometry buffer, once it is uploaded.
    #[inline]
    pub fn span(&self, id: ResourceId) -> Option<[u32; 2]> {
        self.spans.get(id.0 as usize + 1).copied().filter(|&[_, length]| length > 0)
    }

    pub fn has_details(&self, id: ResourceId) -> bool {
        matches!(self.slots.get(id.0 as usize + 1), Some(Some(Slot { has_details: true, .. })))
    }

    /// The sets of a style's textures, once all are uploaded and [paired](Self::pair_textures).
    pub fn textures(&self, style: &Style) -> Option<[vk::DescriptorSet; 3]> {
        let [color, emissive, normal, mask] = texture_slots(style);
        let sets = [&self.texture(color)?.set, &self.texture(emissive)?.set, self.pairs.get(&[normal, mask])?];
        Some(sets.map(|set| set.handle))
    }

    /// Makes the sets that these styles lack.
    pub fn pair_textures<'a>(&mut self, pipelines: &Pipelines, styles: impl Iterator<Item = &'a Style>) -> Result<()> {
        for [.., normal, mask] in styles.map(texture_slots) {
            if !self.pairs.contains_key(&[normal, mask])
                && let (Some(first), Some(second)) = (self.texture(normal), self.texture(mask))
            {
                let set = TextureSet::new(&self.gpu, pipelines, &[first.descriptors(), second.descriptors()])?;
                self.pairs.insert([normal, mask], set);
            }
        }
        Ok(())
    }

    fn texture(&self, slot: usize) -> Option<&GpuTexture> {
        match self.slots.get(slot)? {
            Some(Slot { resource: Resource::Texture(texture), is_uploaded: true, .. }) => Some(texture),
            _ => None,
        }
    }

    /// Applies `changes`, and records as many uploads as `budget` allows. Returns the bytes uploaded.
    pub fn update(
        &mut self,
        frame: &mut Frame,
        pipelines: &Pipelines,
        changes: &mut Vec<ResourceChange>,
        budget: usize,
    ) -> Result<usize> {
        crate::profile::zone!("uploads");
        frame.retired_buffers.clear();
        frame.retired_textures.clear();
        frame.retired_sets.clear();
        self.pool.begin_frame();
        if self.slots.is_empty() {
            self.add(pipelines, 0, Source::Texture(Arc::new(Texture::white())), true)?;
        }
        let (first_serial, mut has_cancelled) = (self.added, false);
        for change in changes.drain(..) {
            let (id, upload) = match change {
                ResourceChange::Blob(id, blob) => (id, Some((Source::Blob(blob), false))),
                ResourceChange::UrgentBlob(id, blob) => (id, Some((Source::Blob(blob), true))),
                ResourceChange::Texture(id, texture) => (id, Some((Source::Texture(texture), false))),
                ResourceChange::Release(id) => (id, None),
            };
            has_cancelled |= self.release(frame, id.0 as usize + 1, first_serial);
            upload
                .into_iter()
                .try_for_each(|(source, is_urgent)| self.add(pipelines, id.0 as usize + 1, source, is_urgent))?;
        }
        if !frame.retired_textures.is_empty() {
            // A slot that has been filled again is not uploaded yet.
            let is_uploaded = |&slot: &usize| self.slots[slot].as_ref().is_some_and(|slot| slot.is_uploaded);
            frame.retired_sets.extend(self.pairs.extract_if(|slots, _| !slots.iter().all(is_uploaded)).map(|it| it.1));
        }
        if has_cancelled {
            let is_live =
                |upload: &Upload| self.slots[upload.slot].as_ref().is_some_and(|it| it.serial == upload.serial);
            self.waiting.retain(is_live);
            self.due.retain(is_live);
        }
        self.pool.grow_buffer(frame)?;
        self.take_due(budget);
        let bytes = self.stage(frame)?;
        // A burst of uploads does not hold its queues' memory for ever.
        changes.shrink_to(KEPT_UPLOADS);
        self.due.shrink_to(KEPT_UPLOADS);
        self.copies.shrink_to(KEPT_UPLOADS);
        self.waiting.shrink_to(KEPT_UPLOADS.max(4 * self.waiting.len()));
        Ok(bytes)
    }

    /// Returns whether it had an upload to come. The GPU has never used a resource from `first_serial` on.
    fn release(&mut self, frame: &mut Frame, index: usize, first_serial: u64) -> bool {
        let Some(slot) = self.slots.get_mut(index).and_then(Option::take) else { return false };
        self.spans[index] = [0; 2];
        match slot.resource {
            Resource::Bytes(range) if slot.serial >= first_serial => self.pool.free(range),
            Resource::Bytes(range) => self.pool.retire(range),
            Resource::Texture(texture) => frame.retired_textures.push(*texture),
        }
        !slot.is_uploaded
    }

    fn add(&mut self, pipelines: &Pipelines, index: usize, source: Source, is_urgent: bool) -> Result<()> {
        // The length is read once, since a blob whose length changed would be copied past its range.
        let length = source.bytes().len();
        let resource = match &source {
            Source::Blob(_) => Resource::Bytes(self.pool.allocate(length)?),
            Source::Texture(texture) => Resource::Texture(Box::new(GpuTexture::new(&self.gpu, pipelines, texture)?)),
        };
        self.slots.resize_with(self.slots.len().max(index + 1), || None);
        self.spans.resize(self.slots.len(), [0; 2]);
        let has_details = matches!(&source, Source::Blob(blob) if blob.has_details());
        let serial = self.added;
        self.added += 1;
        self.slots[index] = Some(Slot { resource, is_uploaded: false, has_details, serial });
        let upload = Upload { slot: index, serial, part: 0..length, source };
        if is_urgent {
            self.due.push(upload)
        } else {
            self.waiting.push_back(upload)
        }
        Ok(())
    }

    /// A blob may be split across frames to fit the budget. A texture is uploaded whole, and alone if it is over the budget.
    fn take_due(&mut self, budget: usize) {
        let mut left = budget.max(1).saturating_sub(self.due.iter().map(|upload| upload.part.len()).sum());
        while let Some(upload) = self.waiting.pop_front_if(|next| next.part.len() <= left) {
            left -= upload.part.len();
            self.due.push(upload);
        }
        match self.waiting.front_mut() {
            Some(Upload { slot, serial, source: source @ Source::Blob(_), part }) if left > 0 => {
                self.due.push(Upload {
                    slot: *slot,
                    serial: *serial,
                    source: source.clone(),
                    part: part.start..part.start + left,
                });
                part.start += left;
            }
            Some(_) if self.due.is_empty() => self.due.extend(self.waiting.pop_front()),
            _ => {}
        }
    }

    fn stage(&mut self, frame: &mut Frame) -> Result<usize> {
        // A copy to an image must start at a whole pixel.
        let padded = |upload: &Upload| upload.part.len().next_multiple_of(4);
        let make = |size| Buffer::new(&self.gpu, size, vk::BufferUsageFlags::TRANSFER_SRC, MemoryLocation::CpuToGpu);
        let staging = Buffer::fitted(&mut frame.staging, self.due.iter().map(padded).sum::<usize>() as u64, make)?;
        let (commands, mut offset, mut total) = (&frame.commands, 0, 0);
        for upload in self.due.drain(..) {
            let (bytes, Some(slot)) = (&upload.source.bytes()[upload.part.clone()], &mut self.slots[upload.slot])
            else {
                continue;
            };
            staging.bytes()[offset..][..bytes.len()].copy_from_slice(bytes);
            slot.is_uploaded = upload.part.end == upload.source.bytes().len();
            match (&slot.resource, &upload.source) {
                (Resource::Texture(target), Source::Texture(texture)) => {
                    target.fill(commands, *staging.handle, offset, texture)
                }
                (Resource::Bytes(range), _) if !bytes.is_empty() => {
                    if slot.is_uploaded {
                        self.spans[upload.slot] = [range.start as u32, (range.end - range.start) as u32];
                    }
                    let (src_offset, dst_offset) = (offset as u64, range.start + upload.part.start as u64);
                    self.copies.push(vk::BufferCopy { src_offset, dst_offset, size: bytes.len() as u64 });
                }
                _ => {}
            }
            (offset, total) = (offset + padded(&upload), total + bytes.len());
        }
        if !self.copies.is_empty() {
            // SAFETY: the commands are recording. Each range is its blob's own, and no frame in flight reads it.
            unsafe {
                commands.device().cmd_copy_buffer(
                    commands.buffer,
                    *staging.handle,
                    *self.pool.buffer.handle,
                    &self.copies,
                )
            };
            commands.barrier(Access::CopyTo, &[Access::Geometry, Access::CopyTo]);
            self.copies.clear();
        }
        Ok(total)
    }
}

fn texture_slots(style: &Style) -> [usize; 4] {
    style.textures.map(|id| id.map_or(0, |id| id.0 as usize + 1))
}
