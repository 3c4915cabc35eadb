//! Fills the looks of the entities that come into view, and keeps a scene within its limits.

use super::{ScenePainter, Scratch, Views};
use crate::Scene;
use crate::protocol::number_at;
use crate::render::painter::look::{Look, LookContext};
use crate::render::painter::records::Writer;
use crate::render::painter::resource_ids::ResourceIds;
use crate::render::painter::shapes::Shapes;
use crate::render::retained::Row;
use crate::simd::ones;

/// Limits on a scene's models in one frame. A frame that takes seconds would lose the device for every scene.
const MAX_MESHES: usize = 1 << 18;
const MAX_TRIANGLES: usize = 1 << 25;
/// The limit on the records of a scene's looks.
const MAX_LOOK_BYTES: usize = 16 << 20;

pub(super) fn is_overloaded([meshes, triangles]: [usize; 2]) -> bool {
    meshes > MAX_MESHES || triangles > MAX_TRIANGLES
}

/// The painter's state that all scenes share, and that only one thread may use.
pub(in crate::render::painter) struct Shared<'a, 'w> {
    pub shapes: &'a mut Shapes,
    pub ids: &'a mut ResourceIds,
    pub writer: &'a mut Writer<'w>,
    pub scratch: &'a mut Scratch,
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
        let views = if self.has_evicted { views.of_camera() } else { views };
        if self.attach_in_view(scene, views, shared)?.is_none() {
            return Some(());
        }
        self.is_selective = true;
        self.detach_out_of_view(scene, views, shared);
        // What the camera sees comes before what only casts a shadow.
        if self.attach_in_view(scene, views.of_camera(), shared)?.is_some() {
            self.detach_out_of_view(scene, views.of_camera(), shared);
            if let Some(note) = self.attach_in_view(scene, views.of_camera(), shared)? {
                notes.extend((!std::mem::replace(&mut self.has_reported_limit, true)).then(note));
                return Some(());
            }
        }
        self.attach_in_view(scene, views, shared).map(|_| ())
    }

    /// Frees the files that nothing in the camera's view needs, and returns whether there were any.
    pub fn evict(&mut self, scene: &Scene, views: Views, shared: &mut Shared) -> bool {
        self.has_evicted = true;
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
        self.assets.evict(shared.ids)
    }

    /// Gives a note if some had no room.
    fn attach_in_view(&mut self, scene: &Scene, views: Views, shared: &mut Shared) -> Option<Option<fn() -> String>> {
        let mut note: Option<fn() -> String> = None;
        self.pass = self.pass.wrapping_add(1);
        for index in self.pages.indices() {
            if self.waiting.word(index) != 0 && !self.is_selective {
                self.attach_ready(index);
            }
            let mut left = self.in_view(scene, views, index, self.waiting.word(index));
            while let (Some(lane), Some(page)) = (ones(left).next(), self.pages.get(index)) {
                let (lanes, handle) = (page.like(lane) & left, page.looks[lane]);
                left &= !lanes;
                let (used, entry) = (self.looks.rows, &mut self.looks[handle]);
                if !entry.is_ready()
                    && std::mem::replace(&mut entry.tried_in, self.pass) != self.pass
                    && let Some(entity) = scene.entity_by_number(number_at(index, lane))
                {
                    let Shared { shapes, ids, writer, scratch } = shared;
                    let mut context = LookContext { assets: &mut self.assets, shapes, ids, is_dry_run: false };
                    if !entry.look.fill(entity, &mut context) {
                        entry.look.release(ids);
                    } else if (used + entry.rows_needed()) * size_of::<Row>() > MAX_LOOK_BYTES {
                        entry.look.release(ids);
                        note = Some(|| {
                            format!(
                                "some entities are not drawn: the materials and morph targets in view take over {} MiB",
                                MAX_LOOK_BYTES >> 20
                            )
                        });
                    } else {
                        self.looks.send(handle, ids, writer, &mut scratch.rows)?;
                    }
                }
                if self.looks[handle].is_ready() && !self.attach(index, lanes) {
                    note = Some(|| {
                        format!(
                            "some models are not drawn: it has over {MAX_TRIANGLES} triangles or {MAX_MESHES} meshes in view"
                        )
                    });
                }
            }
        }
        Some(note)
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
