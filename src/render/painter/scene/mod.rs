//! One scene's retained entities.
//!
//! An entity that can be drawn has a look, and its matrix on the GPU. It *waits* until its look is ready and the
//! scene's limits have room for it, and is then *attached*: it is in a cluster for each of its parts.

mod per_frame;
mod poses;
mod prefetch;
mod streaming;

use glam::DVec3;

use self::per_frame::Outlines;
use self::poses::Poses;
use self::prefetch::PrefetchPage;
pub(super) use self::prefetch::PrefetchPainters;
pub(super) use self::streaming::Shared;
use super::asset_cache::AssetCache;
use super::clusters::{Clusters, SceneBatch};
use super::gpu_budget::GpuUsage;
use super::look_table::{KeyHasher, LookTable};
use super::pages::Pages;
use super::records::{Rows, Writer};
use super::resource_ids::ResourceIds;
use super::volumes::{EVERYWHERE, NOWHERE, merge};
use super::{Outside, outlines};
use crate::math::Matrix;
use crate::protocol::{EntitySet, FIRST_PAGE, PAGE, number_at};
use crate::render::retained::{Row, Volume};
use crate::scene::{ChangeKinds, Changes};
use crate::simd::{Simd, ones};
use crate::{Aabb, Effect, Scene};

// What every update reads comes first.
#[repr(C)]
pub(super) struct ScenePainter {
    /// The entities that have changed in any way since the last update, and those whose looks may have.
    touched: EntitySet,
    reshaped: EntitySet,
    /// The scene's [`Scene::look_revision`] that those are complete for.
    look_revision: u32,
    pages: Pages,
    /// The scene's own record, and its land's mask.
    rows: Rows,
    mask: Rows,
    /// A box that holds its pages' boxes.
    bounds: Aabb,
    waiting: EntitySet,
    /// The entities whose words in their pages must be sent.
    relinked: EntitySet,
    /// The entities whose lights would be on in a preview.
    lit: EntitySet,
    looks: LookTable,
    clusters: Clusters,
    poses: Option<Box<Poses>>,
    /// The meshes and triangles of the attached entities' models.
    load: [usize; 2],
    /// Whether the scene has met a limit, so that only what is in view may be attached.
    is_selective: bool,
    /// Whether it has had to free files, so that only what the camera sees may load any.
    has_evicted: bool,
    /// How many times that has begun, and the step from which it may end.
    evictions: u8,
    retries_casters_at: u64,
    has_reported_limit: bool,
    /// Counts the passes over the waiting entities.
    pass: u32,
    /// The painter's count of evictions when the scene last asked again for the files that did not fit.
    pub evictions_seen: u64,
    outlines: Option<Box<Outlines>>,
    pub assets: AssetCache,
}

/// What one thread reuses from scene to scene.
#[derive(Default)]
pub(super) struct Scratch {
    hasher: KeyHasher,
    rows: Vec<Row>,
}

/// The views that a scene touches.
#[derive(Clone, Copy)]
pub(super) struct Views<'a> {
    pub volumes: &'a [Volume],
    /// A bit for each of the volumes.
    pub mask: u8,
    /// From the scene's coordinates to the camera's.
    pub offset: DVec3,
}

impl Views<'_> {
    fn of_camera(self) -> Self {
        Self { mask: self.mask & 1, ..self }
    }

    fn touch(self, aabb: &Aabb) -> bool {
        aabb.is_valid() && ones(self.mask.into()).any(|view| self.volumes[view].touches(aabb, self.offset))
    }
}

impl ScenePainter {
    pub fn new(scene: &Scene, world: GpuUsage) -> Self {
        let (touched, reshaped, pages, rows, mask, waiting, relinked, looks, clusters, poses) = Default::default();
        let (load, is_selective, has_reported_limit, pass, evictions_seen, outlines) = Default::default();
        let (assets, look_revision, bounds) = (AssetCache::new(scene.files(), world), scene.look_revision(), NOWHERE);
        Self {
            touched,
            reshaped,
            look_revision,
            pages,
            rows,
            mask,
            bounds,
            waiting,
            relinked,
            lit: EntitySet::default(),
            looks,
            clusters,
            poses,
            load,
            is_selective,
            has_evicted: false,
            evictions: 0,
            retries_casters_at: 0,
            has_reported_limit,
            pass,
            evictions_seen,
            outlines,
            assets,
        }
    }

    pub fn release(mut self, ids: &mut ResourceIds, writer: &mut Writer) {
        writer.free(&mut self.rows);
        writer.free(&mut self.mask);
        self.pages.release(writer);
        self.clusters.release(writer);
        self.poses.into_iter().for_each(|poses| poses.release(writer));
        self.looks.release_all(ids, writer);
        self.assets.release(ids);
    }

    /// Notes a step's changes. If any before them were missed, every entity counts as changed.
    pub fn note_changes(&mut self, changes: Changes, has_missed_some: bool) {
        let scene = changes.scene();
        changes.words(ChangeKinds::all()).for_each(|(page, word)| self.touched.insert_word(page, word));
        let expected = self.look_revision.wrapping_add(changes.add_reshaped(&mut self.reshaped).into());
        self.look_revision = scene.look_revision();
        if has_missed_some {
            let pages = scene.matrix_runs().map(|run| usize::from(run.first_number) / PAGE);
            pages.chain(self.pages.indices()).for_each(|page| self.touched.insert_word(page, u64::MAX));
        }
        if self.look_revision != expected {
            self.pages.indices().for_each(|page| self.reshaped.insert_word(page, u64::MAX));
        }
        scene.add_reshaped_since_step(&mut self.reshaped);
        self.touched.union_with(&self.reshaped);
    }

    /// Brings the pages up to date with the changes that were noted. `None` if the records are full.
    pub fn update(
        &mut self,
        scene: &Scene,
        (outside, simd): (Outside, Simd),
        writer: &mut Writer,
        scratch: &mut Scratch,
    ) -> Option<()> {
        if self.rows.len == 0 || (outside == Outside::Clip) != (self.mask.len > 0) && scene.land().is_some() {
            self.send_scene(scene, outside, writer)?;
        }
        let mut touched = std::mem::take(&mut self.touched);
        let mut words = touched.words().filter(|&(index, _)| index >= FIRST_PAGE).peekable();
        while let Some((index, lanes)) = words.next() {
            if let Some(&(next, lanes)) = words.peek() {
                simd.run_wide(PrefetchPage(self.pages.get(next), scene.matrix_run(next, lanes)));
            }
            self.outlines.iter_mut().for_each(|outlines| outlines.invalidate(index, lanes));
            let run = scene.matrix_run(index, u64::MAX);
            if run.is_none() && self.pages.get(index).is_none() {
                continue;
            }
            let (judged, is_outside) = run.map_or((0, 0), |run| (run.judged, run.outside));
            let page = self.pages.get_or_add(index);
            let reshaped = self.reshaped.word(index) & judged | (page.judged ^ judged);
            (page.judged, page.outside) = (judged, is_outside);
            ones(reshaped).for_each(|lane| self.set_look(scene, index, lane, writer, &mut scratch.hasher));

            let page = self.pages.get_or_add(index);
            let Some(run) = run.filter(|_| page.shown != 0) else { continue };
            if page.allocate(writer)? && page.attached != 0 {
                self.clusters.has_moved_page = true;
                self.relinked.insert_word(index, page.attached);
            }
            let masks = match outside {
                Outside::Hide => [judged & !is_outside, 0],
                Outside::Wireframe => [judged, 0],
                Outside::Clip => [judged, if self.mask.len > 0 { is_outside } else { 0 }],
            };
            // What is hidden sends its matrix only when it comes to be drawn.
            let lanes = (lanes | reshaped | page.send_masks(masks, writer)) & page.drawn();
            if lanes != 0 {
                let flipped = (page.send_matrices(&run, lanes, self.rows.address, writer) ^ page.mirrored) & lanes;
                self.bounds = merge(self.bounds, page.bounds.unwrap_or(NOWHERE));
                if flipped != 0 {
                    self.detach(index, flipped, writer);
                    self.pages.get_or_add(index).mirrored ^= flipped;
                }
            }
            if !self.is_selective {
                self.attach_ready(index);
            }
        }
        touched.clear();
        self.touched = touched;
        self.reshaped.clear();
        Some(())
    }

    /// A box that holds all that the scene draws, in its own coordinates.
    pub fn bounds(&self, scene: &Scene, outside: Outside) -> Aabb {
        let has_outlines = outside == Outside::Wireframe;
        match scene.land() {
            // What is outside has a frame even if it is not drawn.
            Some(_) if has_outlines && self.pages.iter().any(|(_, page)| page.outside != 0) => EVERYWHERE,
            // Lights fall on the ground too.
            Some(land) if has_outlines || !self.lit.is_empty() => merge(self.bounds, land.outer()),
            _ => self.bounds,
        }
    }

    /// Whether [`send`](Self::send) may have anything to do.
    pub fn has_unsent(&self) -> bool {
        self.clusters.is_dirty() || !self.relinked.is_empty() || self.poses.is_some()
    }

    /// Sends the clusters that have changed, and what their entities refer to. `None` if the records are full.
    pub fn send(&mut self, batches: &mut Vec<SceneBatch>, writer: &mut Writer, scratch: &mut Scratch) -> Option<()> {
        for (index, page) in self.relinked.words().filter_map(|(index, _)| Some((index, self.pages.get(index)?))) {
            let mut words = [0; PAGE];
            for lane in ones(page.attached) {
                let pose = self.poses.as_ref().and_then(|poses| poses.word(number_at(index, lane)));
                words[lane] = pose.unwrap_or(self.looks[page.looks[lane]].rows.address);
            }
            page.send_looks(&words, writer);
        }
        self.relinked.clear();
        self.clusters.send(&self.pages, batches, writer, &mut scratch.rows)
    }

    pub fn page_count(&self) -> usize {
        self.pages.indices().len()
    }

    pub fn has_frame_work(&self) -> bool {
        !self.clusters.blended.is_empty() || !self.lit.is_empty()
    }

    fn send_scene(&mut self, scene: &Scene, outside: Outside, writer: &mut Writer) -> Option<()> {
        writer.free(&mut self.mask);
        if let Some(land) = scene.land().filter(|_| outside == Outside::Clip) {
            self.mask = writer.add(&outlines::mask(land))?;
        }
        let (base, ceiling) = scene.land().map(|land| (land.base(), land.ceiling())).unwrap_or_default();
        if self.rows.len == 0 {
            self.rows = writer.allocate(1)?;
        }
        writer.write(self.rows.address, &[[base.x as u32, base.z as u32, self.mask.address, ceiling.to_bits()]]);
        Some(())
    }

    fn set_look(&mut self, scene: &Scene, index: usize, lane: usize, writer: &mut Writer, hasher: &mut KeyHasher) {
        let entity = scene.entity_by_number(number_at(index, lane));
        let state = entity.map(|entity| entity.state_with(Effect::Preview)).unwrap_or_default();
        self.lit.set(number_at(index, lane), state.lit);
        let (page, bit) = (self.pages.get_or_add(index), 1 << lane);
        let before = (page.shown & bit != 0).then_some(page.looks[lane]);
        let after = entity.filter(|_| state.drawn).map(|entity| self.looks.acquire(entity, hasher));
        if before != after {
            self.detach(index, bit, writer);
            let page = self.pages.get_or_add(index);
            (page.shown, page.looks[lane]) = after.map_or((page.shown & !bit, 0), |look| (page.shown | bit, look));
            after.inspect(|&look| page.make_room_for(self.looks[look].bounds));
            self.waiting.set(number_at(index, lane), after.is_some());
        } else {
            // Another entity may have taken its number.
            self.poses.iter_mut().for_each(|poses| poses.invalidate(index, bit));
            entity.zip(after).inspect(|&(entity, look)| self.looks[look].send_tween(entity, writer));
        }
        before.inspect(|&look| self.looks.release(look, writer));
    }

    /// Attaches a page's waiting entities whose looks are ready, as far as the limits allow.
    fn attach_ready(&mut self, index: usize) {
        let mut left = self.waiting.word(index);
        while let (Some(lane), Some(page)) = (ones(left).next(), self.pages.get(index)) {
            if self.looks[page.looks[lane]].is_ready() {
                let lanes = page.like(lane) & left;
                left &= !lanes;
                self.attach(index, lanes);
            } else {
                left &= left - 1;
            }
        }
    }

    /// The entities must be waiting, and [alike](super::pages::Page::like). Returns whether all had room.
    fn attach(&mut self, index: usize, wanted: u64) -> bool {
        let (page, first) = (self.pages.get_or_add(index), wanted.trailing_zeros() as usize);
        let (entry, mut lanes) = (&mut self.looks[page.looks[first]], 0_u64);
        for lane in ones(wanted) {
            if entry.look.load != [0; 2] && streaming::is_overloaded(self.load) {
                break;
            }
            self.load = [0, 1].map(|kind| self.load[kind] + entry.look.load[kind]);
            lanes |= 1 << lane;
        }
        if lanes != 0 {
            entry.attached += lanes.count_ones();
            page.attached |= lanes;
            self.clusters.toggle(entry, index, lanes, page.is_mirrored(first));
            self.waiting.remove_word(index, lanes);
            self.relinked.insert_word(index, lanes);
            if entry.look.skeleton.is_some() {
                self.poses.get_or_insert_default().add(index, lanes);
            }
        }
        lanes == wanted
    }

    /// Those of the entities that are attached go back to waiting.
    fn detach(&mut self, index: usize, lanes: u64, writer: &mut Writer) {
        let page = self.pages.get_or_add(index);
        let mut left = lanes & page.attached;
        page.attached &= !left;
        self.waiting.insert_word(index, left);
        self.poses.iter_mut().for_each(|poses| poses.remove(index, left, writer));
        while let Some(lane) = ones(left).next() {
            let lanes = if left.is_power_of_two() { left } else { page.like(lane) & left };
            left &= !lanes;
            let entry = &mut self.looks[page.looks[lane]];
            entry.attached -= lanes.count_ones();
            self.load = [0, 1].map(|kind| self.load[kind] - entry.look.load[kind] * lanes.count_ones() as usize);
            self.clusters.toggle(entry, index, lanes, page.is_mirrored(lane));
        }
    }

    /// Those of some entities of a page that are drawn, or none if the page is out of view.
    fn in_view_by_page(&self, views: Views, index: usize, lanes: u64) -> u64 {
        let Some(page) = self.pages.get(index).filter(|page| lanes != 0 && page.drawn() & lanes != 0) else { return 0 };
        if page.bounds.is_some_and(|bounds| views.touch(&bounds)) { page.drawn() & lanes } else { 0 }
    }

    /// Those of some entities of a page that are drawn and in view.
    fn in_view(&self, scene: &Scene, views: Views, index: usize, lanes: u64) -> u64 {
        let lanes = self.in_view_by_page(views, index, lanes);
        let Some((page, run)) = self.pages.get(index).zip(scene.matrix_run(index, lanes)) else { return 0 };
        let bounds = |lane: usize| Matrix(run.rows[lane]).transform_aabb(&self.looks[page.looks[lane]].bounds);
        ones(lanes).filter(|&lane| views.touch(&bounds(lane))).fold(0, |seen, lane| seen | 1 << lane)
    }
}
