//! Which of a scene's entities draw each mesh, a page at a time.

use std::collections::btree_map::{BTreeMap, Entry as MapEntry};

use super::look_table::{Entry, part_offset};
use super::pages::Pages;
use super::records::{Rows, Writer};
use super::reserve_sparingly;
use super::resource_ids::MeshIds;
use crate::render::retained::{CLUSTERS_IN_BATCH, ClusterBatch, DrawState, Row};

/// The order of the fields is the order of drawing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClusterKey {
    pub state: DrawState,
    casts_shadows: bool,
    pub mesh: MeshIds,
    pub page: u16,
    /// The index of the part in its entities' looks.
    pub part: u32,
}

#[derive(Clone, Copy)]
pub(super) struct SceneBatch {
    pub state: DrawState,
    pub casts_shadows: bool,
    pub batch: ClusterBatch,
}

#[derive(Default)]
pub(super) struct Clusters {
    /// Sorted by key.
    masks: Vec<(ClusterKey, u64)>,
    rows: Rows,
    /// Whether a page that they may name has a new address.
    pub has_moved_page: bool,
    /// The bits to flip in those. A change of colour flips the same bits twice, and so sends no cluster.
    flips: BTreeMap<ClusterKey, u64>,
    /// The transparent clusters, with their masks and addresses. The CPU sorts their entities.
    pub blended: Vec<(ClusterKey, u64, u32)>,
}

impl Clusters {
    /// Adds some entities of a page that share a look, or removes them if they are there.
    pub fn toggle(&mut self, look: &Entry, page: usize, lanes: u64, is_mirrored: bool) {
        for (part, sent) in (0..).zip(&look.parts) {
            let (state, casts_shadows) = (sent.state(is_mirrored), sent.casts_shadows);
            match self.flips.entry(ClusterKey { state, casts_shadows, mesh: sent.mesh, page: page as u16, part }) {
                MapEntry::Vacant(entry) => _ = entry.insert(lanes),
                MapEntry::Occupied(entry) if *entry.get() == lanes => _ = entry.remove(),
                MapEntry::Occupied(mut entry) => *entry.get_mut() ^= lanes,
            }
        }
    }

    pub fn is_dirty(&self) -> bool {
        !self.flips.is_empty() || self.has_moved_page
    }

    /// Sends the clusters if they have changed, and lists their batches. `None` if the records are full.
    pub fn send(
        &mut self,
        pages: &Pages,
        batches: &mut Vec<SceneBatch>,
        writer: &mut Writer,
        rows: &mut Vec<Row>,
    ) -> Option<()> {
        if !self.is_dirty() {
            return Some(());
        }
        self.apply_flips();
        self.has_moved_page = false;
        rows.clear();
        batches.clear();
        self.blended.clear();
        // Room to grow keeps a scene that spawns from leaving a gap in every frame.
        if !(self.masks.len()..=2 * self.masks.len()).contains(&(self.rows.len as usize)) {
            writer.free(&mut self.rows);
            self.rows = writer.allocate(self.masks.len() + self.masks.len() / 8)?;
        }
        for (address, &(key, mask)) in (self.rows.address..).zip(&self.masks) {
            let ClusterKey { state, casts_shadows, mesh, page, part } = key;
            let page = pages.get(page.into()).map_or(0, |page| page.rows.address);
            rows.push([mask as u32, (mask >> 32) as u32, page, part_offset(part as usize)]);
            if state.style.blended {
                self.blended.push((key, mask, address));
            }
            let instances = mask.count_ones() as u16;
            match batches.last_mut() {
                Some(last)
                    if (last.batch.mesh, last.casts_shadows, last.state) == (mesh, casts_shadows, state)
                        && u32::from(last.batch.clusters) < CLUSTERS_IN_BATCH =>
                {
                    last.batch.clusters += 1;
                    last.batch.instances += instances;
                }
                _ => {
                    let batch = ClusterBatch { mesh, first_cluster: address, clusters: 1, instances };
                    reserve_sparingly(batches, batches.len() + 1);
                    batches.push(SceneBatch { state, casts_shadows, batch });
                }
            }
        }
        writer.write(self.rows.address, rows);
        Some(())
    }

    fn apply_flips(&mut self) {
        let mut flips = std::mem::take(&mut self.flips);
        self.masks.retain_mut(|(key, mask)| {
            *mask ^= flips.remove(key).unwrap_or(0);
            *mask != 0
        });
        if !flips.is_empty() {
            let len = self.masks.len() + flips.len();
            reserve_sparingly(&mut self.masks, len);
            self.masks.extend(flips);
            // This merges the two sorted runs.
            self.masks.sort_by_key(|&(key, _)| key);
        }
    }

    pub fn release(mut self, writer: &mut Writer) {
        writer.free(&mut self.rows);
    }
}
