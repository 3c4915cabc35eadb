//! Sorts the batches of the scenes in view into runs that share a draw call.

use rustc_hash::FxHashMap;

use super::clusters::SceneBatch;
use super::resource_ids::MeshIds;
use crate::render::retained::{ClusterBatch, DrawState, MAX_VIEWS, Retained, Run};
use crate::simd::ones;

#[derive(Default)]
pub(super) struct Runs {
    /// This frame's states, each with the index of its lists.
    indices: FxHashMap<DrawState, usize>,
    last: Option<(DrawState, usize)>,
    /// A list for each view.
    lists: Vec<[Vec<ClusterBatch>; MAX_VIEWS]>,
    order: Vec<(DrawState, usize)>,
    blended: Vec<Blended>,
    blended_meshes: Vec<(DrawState, MeshIds)>,
}

/// The order of the fields is the order of drawing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Blended {
    nearness: u32,
    /// The scene, the entity and the part.
    place: (u32, u16, u32),
    mesh: u32,
    entry: u32,
}

impl Runs {
    /// `views` has a bit for each view that the batches' scene touches. The first is the camera's.
    #[inline]
    pub fn add(&mut self, batches: &[SceneBatch], views: u8) {
        for SceneBatch { state, casts_shadows, batch } in batches {
            let views = views & (u8::from(!state.style.blended) | if *casts_shadows { !1 } else { 0 });
            let index = match self.last {
                _ if views == 0 => continue,
                Some((last, index)) if last == *state => index,
                _ => {
                    let next = self.indices.len();
                    self.lists.resize_with(self.lists.len().max(next + 1), Default::default);
                    self.last.insert((*state, *self.indices.entry(*state).or_insert(next))).1
                }
            };
            ones(views.into()).for_each(|view| self.lists[index][view].push(*batch));
        }
    }

    pub fn add_blended(
        &mut self,
        distance_squared: f32,
        place: (u32, u16, u32),
        mesh: (DrawState, MeshIds),
        entry: u32,
    ) {
        if self.blended_meshes.last() != Some(&mesh) {
            self.blended_meshes.push(mesh);
        }
        let mesh = self.blended_meshes.len() as u32 - 1;
        self.blended.push(Blended { nearness: !distance_squared.to_bits(), place, mesh, entry });
    }

    pub fn finish(&mut self, list: &mut Retained) {
        list.runs.clear();
        list.batches.clear();
        self.last = None;
        self.order.extend(self.indices.drain());
        self.order.sort_unstable();
        for view in 0..list.volumes.len() {
            for &(state, index) in &self.order {
                let start = list.batches.len();
                list.batches.append(&mut self.lists[index][view]);
                list.runs.extend(
                    Some(Run { view, state, batches: start..list.batches.len() }).filter(|run| !run.batches.is_empty()),
                );
            }
        }
        self.order.clear();

        list.sorted_batches.clear();
        list.sorted_entries.clear();
        self.blended.sort_unstable();
        for (index, Blended { mesh, entry, .. }) in (0..).zip(self.blended.drain(..)) {
            let (state, mesh) = self.blended_meshes[mesh as usize];
            list.sorted_entries.push(entry);
            match list.sorted_batches.last_mut() {
                Some(last) if (last.0, last.1) == (state, mesh) => last.2.end += 1,
                _ => list.sorted_batches.push((state, mesh, index..index + 1)),
            }
        }
        self.blended_meshes.clear();
    }
}
