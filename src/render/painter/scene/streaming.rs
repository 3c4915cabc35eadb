//! Fills the looks of the entities that come into view, and keeps a scene within its limits.

use super::{ScenePainter, Scratch, Views};
use crate::protocol::number_at;
use crate::render::painter::look::{Look, LookContext};
use crate::render::painter::records::Writer;
use crate::render::painter::resource_ids::ResourceIds;
use crate::render::painter::shapes::Shapes;
use crate::render::retained::Row;
use crate::simd::ones;
use crate::{ComponentId, EntityRef, Scene};

/// Limits on a scene's models in one frame. A frame that takes seconds would lose the device for every scene.
const MAX_MESHES: usize = 1 << 18;
const MAX_TRIANGLES: usize = 1 << 25;
/// The limit on the records of a scene's looks.
const MAX_LOOK_BYTES: usize = 16 << 20;
/// The steps after an eviction in which shadow casters load no files. Each eviction doubles them, up to 64 times.
const CASTER_DELAY: u64 = 60;

#[derive(Clone, Copy, PartialEq)]
enum Limit {
    Load,
    Looks,
}

impl Limit {
    fn note(self) -> String {
        match self {
            Self::Load => format!(
                "some models are not drawn: it has over {MAX_TRIANGLES} triangles or {MAX_MESHES} meshes in view"
            ),
            Self::Looks => format!(
                "some entities are not drawn: its materials and morph targets in view take over {} MiB",
                MAX_LOOK_BYTES >> 20
            ),
        }
    }
}

pub(super) fn is_overloaded([meshes, triangles]: [usize; 2]) -> bool {
    meshes > MAX_MESHES || triangles > MAX_TRIANGLES
}

/// The painter's state that all scenes share, and that only one thread may use.
pub(in crate::render::painter) struct Shared<'a, 'w> {
    pub shapes: &'a mut Shapes,
    pub ids: &'a mut ResourceIds,
    pub writer: &'a mut Writer<'w>,
    pub scratch: &'a mut Scratch,
    /// The world's count of steps.
    pub step: u64,
}

impl ScenePainter {
    /// Whether [`stream`](Self::stream) has anything to do while the scene is in view, apart from taking in files.
    pub fn needs_streaming(&self) -> bool {
        let is_drawn =
            |(index, lanes): (usize, u64)| self.pages.get(index).is_some_and(|page| page.drawn() & lanes != 0);
        self.looks.has_unused() || self.waiting.words().any(is_drawn)
    }

    /// Takes in the files that have loaded, and returns their notes.
    pub fn take_in_files(&mut self, shared: &mut Shared) -> Vec<String> {
        let releases = shared.ids.releases;
        let notes = self.assets.begin_frame(shared.ids);
        // A file has replaced its placeholder, which any look may name.
        if shared.ids.releases != releases {
            self.detach_unless(shared, |_, _| 0);
        }
        self.looks.release_unused(shared.ids);
        notes
    }

    /// Attaches the waiting entities that are in view, and adds a note the first time that some have no room.
    /// `None` if the records are full.
    pub fn stream(&mut self, scene: &Scene, views: Views, shared: &mut Shared, notes: &mut Vec<String>) -> Option<()> {
        self.has_evicted &= shared.step < self.retries_casters_at;
        let views = if self.has_evicted { views.of_camera() } else { views };
        if self.attach_in_view(scene, views, shared)?.is_none() {
            return Some(());
        }
        self.is_selective = true;
        self.detach_out_of_view(scene, views, shared);
        // What the camera sees comes before what only casts a shadow.
        if self.attach_in_view(scene, views.of_camera(), shared)?.is_some() {
            self.detach_out_of_view(scene, views.of_camera(), shared);
            if let Some(limit) = self.attach_in_view(scene, views.of_camera(), shared)? {
                notes.extend((!std::mem::replace(&mut self.has_reported_limit, true)).then(|| limit.note()));
                return Some(());
            }
        }
        self.attach_in_view(scene, views, shared).map(|_| ())
    }

    /// Frees the files that nothing in the camera's view needs, and returns whether it is worth asking again.
    pub fn evict(&mut self, scene: &Scene, views: Views, shared: &mut Shared) -> bool {
        // Until now whole pages asked for their files, so more may be freed in the next frame.
        let is_first = !std::mem::replace(&mut self.has_evicted, true);
        // The casters may still not fit, and trying decodes their files.
        self.evictions = self.evictions.saturating_add(is_first.into());
        self.retries_casters_at = shared.step + (CASTER_DELAY << (self.evictions - 1).min(6));
        let is_first = is_first && self.assets.is_out_of_memory();
        self.detach_out_of_view(scene, views.of_camera(), shared);
        self.pass = self.pass.wrapping_add(1);
        // Filling a look marks its files as used.
        let mut context =
            LookContext { assets: &mut self.assets, shapes: shared.shapes, ids: shared.ids, is_dry_run: true };
        for (index, page) in self.pages.iter() {
            for lane in ones(page.attached) {
                if std::mem::replace(&mut self.looks[page.looks[lane]].tried_in, self.pass) != self.pass
                    && let Some(entity) = scene.entity_by_number(number_at(index, lane))
                {
                    Look::default().fill(entity, &mut context);
                }
            }
        }
        self.assets.evict(shared.ids) || is_first
    }

    /// Gives the limit that left some with no room, if one did.
    fn attach_in_view(&mut self, scene: &Scene, views: Views, shared: &mut Shared) -> Option<Option<Limit>> {
        let (mut limit, mut may_fill) = (None, true);
        self.pass = self.pass.wrapping_add(1);
        for index in self.pages.indices() {
            if !self.is_selective {
                self.attach_ready(index);
            }
            // Until a scene meets a limit it takes whole pages, so that no entity is tested in every frame.
            let mut left = match self.is_selective || self.has_evicted {
                true => self.in_view(scene, views, index, self.waiting.word(index)),
                false => self.in_view_by_page(views, index, self.waiting.word(index)),
            };
            while let (Some(lane), Some(page)) = (ones(left).next(), self.pages.get(index)) {
                let (lanes, handle) = (page.like(lane) & left, page.looks[lane]);
                left &= !lanes;
                if may_fill
                    && !self.looks[handle].is_ready()
                    && std::mem::replace(&mut self.looks[handle].tried_in, self.pass) != self.pass
                    && let Some(entity) = scene.entity_by_number(number_at(index, lane))
                {
                    let met = self.fill(handle, entity, shared)?;
                    (limit, may_fill) = (met.or(limit), met != Some(Limit::Looks));
                }
                if self.looks[handle].is_ready() && !self.attach(index, lanes) {
                    limit = Some(Limit::Load);
                }
            }
        }
        Some(limit)
    }

    /// Fills a look, and sends it if its files are ready. Gives the limit that left it no room, if one did.
    fn fill(&mut self, handle: u16, entity: EntityRef, shared: &mut Shared) -> Option<Option<Limit>> {
        if is_overloaded(self.load)
            && (entity.has_loaded_model() || entity.component(ComponentId::TEXT_SHAPE).is_some())
        {
            return Some(Some(Limit::Load));
        }
        let (Shared { shapes, ids, writer, scratch, .. }, used, entry) =
            (shared, self.looks.rows, &mut self.looks[handle]);
        let is_ready =
            entry.look.fill(entity, &mut LookContext { assets: &mut self.assets, shapes, ids, is_dry_run: false });
        if is_ready && (used + entry.rows_needed()) * size_of::<Row>() <= MAX_LOOK_BYTES {
            return self.looks.send(handle, ids, writer, &mut scratch.rows).map(|()| None);
        }
        std::mem::take(&mut entry.look).release(ids);
        Some(is_ready.then_some(Limit::Looks))
    }

    fn detach_out_of_view(&mut self, scene: &Scene, views: Views, shared: &mut Shared) {
        self.detach_unless(shared, |this, index| {
            this.in_view(scene, views, index, this.pages.get(index).map_or(0, |it| it.attached))
        });
    }

    /// `kept` gives the entities of a page that stay. The looks of the others are emptied.
    fn detach_unless(&mut self, shared: &mut Shared, kept: impl Fn(&Self, usize) -> u64) {
        for index in self.pages.indices() {
            if self.pages.get(index).is_some() {
                self.detach(index, !kept(self, index), shared.writer);
            }
        }
        self.looks.empty_detached(shared.writer);
        self.looks.release_unused(shared.ids);
    }
}
