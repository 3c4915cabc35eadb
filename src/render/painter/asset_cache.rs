//! One scene's meshes and textures on the GPU. Each is uploaded when it is first needed, and kept until its memory is
//! needed for another.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::gpu_budget::{Bytes, GpuBudget, GpuUsage, Reservation};
use super::material::{DrawMaterial, decode};
use super::render_data::RenderData;
use super::resource_ids::{MeshIds, ResourceIds};
use crate::assets::loading::{FileReader, LoadQueue, Panicked};
use crate::assets::{Files, Model, ModelErrorKind};
use crate::jobs::Background;
use crate::render::{ResourceChange, ResourceId};

/// Scenes that fade colours write a new material in every frame.
const MAX_MATERIALS: usize = 4096;
const MAX_FILES: usize = 16_384;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Model,
    Texture,
}

/// A file as the scene spells it.
type Key = (Kind, Arc<str>);
/// `None` if it did not fit in GPU memory.
type Prepared = Option<(RenderData, Reservation)>;

/// A model's meshes and textures, or a single texture.
pub(super) struct GpuAsset {
    pub meshes: Vec<(MeshIds, DrawMaterial<ResourceId>)>,
    pub triangles: usize,
    textures: Vec<ResourceId>,
    _reservation: Reservation,
}

enum State {
    Loading,
    Uploaded(GpuAsset),
    Refused { is_reported: bool },
}

struct Entry {
    state: State,
    last_used_frame: u64,
}

pub(super) struct AssetCache {
    files: FileEntries,
    /// By the bytes of a Material component.
    materials: HashMap<Box<[u8]>, DrawMaterial<String>>,
    /// The material of an entity with no Material component.
    default_material: DrawMaterial<ResourceId>,
    finished: Vec<(Key, Result<Prepared, Panicked>)>,
}

struct FileEntries {
    /// Indexed by [`Kind`].
    entries: [HashMap<Arc<str>, Entry>; 2],
    queue: LoadQueue<Key, Prepared>,
    shared: Arc<Shared>,
    frame: u64,
    is_out_of_memory: bool,
}

/// What a scene's loads share.
struct Shared {
    budget: GpuBudget,
    /// Indexed by [`Kind`]. After one refusal, the loads that were queued with it are not decoded only to be dropped.
    has_refused: [AtomicBool; 2],
}

impl AssetCache {
    pub fn new(files: Arc<dyn Files>, world: GpuUsage) -> Self {
        let shared = Arc::new(Shared { budget: GpuBudget::new(world), has_refused: Default::default() });
        let (entries, queue) = (Default::default(), LoadQueue::new(files));
        Self {
            files: FileEntries { entries, queue, shared, frame: 0, is_out_of_memory: false },
            materials: HashMap::new(),
            default_material: decode(&[]).map(|_| None),
            finished: Vec::new(),
        }
    }

    /// A model's meshes, or `None` until they have been prepared.
    pub fn model(&mut self, src: &str, model: &Arc<Model>) -> Option<&GpuAsset> {
        self.files.get_or_request(src, Some(model))
    }

    /// The material that a Material component describes, or `None` until its textures have loaded.
    pub fn material(&mut self, data: &[u8]) -> Option<DrawMaterial<ResourceId>> {
        // This is the commonest case, and comparing empty slices is slow in glibc on AVX-512.
        if data.is_empty() {
            return Some(self.default_material);
        }
        if !self.materials.contains_key(data) {
            if self.materials.len() == MAX_MATERIALS {
                self.materials.clear();
            }
            self.materials.insert(data.into(), decode(data));
        }
        let mut is_complete = true;
        let material = self.materials[data].map(|src| {
            let texture = self.files.get_or_request(src, None).and_then(|asset| asset.textures.first().copied());
            is_complete &= texture.is_some();
            texture
        });
        is_complete.then_some(material)
    }

    /// Claims GPU memory for something that is not a file.
    pub fn reserve(&mut self, bytes: Bytes) -> Option<Reservation> {
        let reservation = self.files.shared.budget.reserve(bytes);
        self.files.is_out_of_memory |= reservation.is_none();
        reservation
    }

    pub fn start_loads(&mut self, background: &Background) {
        self.files.queue.start(background);
    }

    /// Waits for the loads under way, and returns whether there were any.
    pub fn wait(&mut self, background: &Background) -> bool {
        self.finished.extend(std::iter::from_fn(|| self.files.queue.wait(background)));
        !self.finished.is_empty()
    }

    /// Uploads what has loaded, and returns its notes.
    pub fn begin_frame(&mut self, ids: &mut ResourceIds) -> Vec<String> {
        let (files, mut notes) = (&mut self.files, Vec::new());
        (files.frame, files.is_out_of_memory) = (files.frame + 1, false);
        self.finished.extend(std::iter::from_fn(|| files.queue.poll()));
        for ((kind, src), prepared) in self.finished.drain(..) {
            let state = match prepared.unwrap_or_else(|Panicked| files.shared.reserve(kind, kind.after_panic())) {
                Some((mut data, reservation)) => {
                    data.notes.dedup();
                    notes.extend(data.notes.iter().map(|note| format!("{src}: {note}")));
                    State::Uploaded(upload(data, reservation, ids))
                }
                None => State::Refused { is_reported: false },
            };
            // A retry replaces the placeholder that its failed read left.
            if let Some(replaced) = files.entries[kind as usize].insert(src, Entry { state, last_used_frame: 0 }) {
                replaced.release(ids);
            }
        }
        if files.queue.is_idle() {
            files.shared.forget_refusals();
        }
        notes
    }

    /// Whether this frame needed something that did not fit in GPU memory.
    pub fn is_out_of_memory(&self) -> bool {
        self.files.is_out_of_memory
    }

    /// Frees what this frame did not use, and returns whether there was any.
    pub fn evict(&mut self, ids: &mut ResourceIds) -> bool {
        let (FileEntries { entries, queue, frame, .. }, mut has_freed) = (&mut self.files, false);
        let is_unused = |entry: &Entry| entry.last_used_frame < *frame && !matches!(entry.state, State::Loading);
        for kind in [Kind::Model, Kind::Texture] {
            for (src, entry) in entries[kind as usize].extract_if(|_, entry| is_unused(entry)) {
                queue.cancel(&(kind, src));
                has_freed |= entry.release(ids);
            }
        }
        has_freed
    }

    /// Lets the next frame ask again for what did not fit.
    pub fn forget_refusals(&mut self) {
        self.files.shared.forget_refusals();
        for entries in &mut self.files.entries {
            entries.retain(|_, entry| !matches!(entry.state, State::Refused { .. }));
        }
    }

    /// A note on the refusals that have not been reported yet.
    pub fn note_on_refusals(&mut self) -> Option<String> {
        let new = self.files.entries.iter_mut().flatten().filter_map(|(src, entry)| match &mut entry.state {
            State::Refused { is_reported } => (!std::mem::replace(is_reported, true)).then_some(src),
            _ => None,
        });
        let new: Vec<_> = new.collect();
        let (first, count) = (new.iter().min()?, new.len());
        Some(format!("{count} of its files, such as {first}, are not drawn: they would take too much GPU memory"))
    }

    pub fn release(self, ids: &mut ResourceIds) {
        for (_, entry) in self.files.entries.into_iter().flatten() {
            entry.release(ids);
        }
    }
}

impl FileEntries {
    /// With no model, `src` names a texture.
    fn get_or_request(&mut self, src: &str, model: Option<&Arc<Model>>) -> Option<&GpuAsset> {
        let kind = if model.is_some() { Kind::Model } else { Kind::Texture };
        let entries = &mut self.entries[kind as usize];
        if !entries.contains_key(src) && entries.len() < MAX_FILES {
            let (key, model, shared) = ((kind, Arc::<str>::from(src)), model.cloned(), self.shared.clone());
            entries.insert(key.1.clone(), Entry { state: State::Loading, last_used_frame: 0 });
            self.queue.request(key.clone(), move |reader| shared.clone().prepare(key.clone(), model.clone(), reader));
        }
        let entry = entries.get_mut(src);
        self.is_out_of_memory |= entry.as_ref().is_none_or(|entry| matches!(entry.state, State::Refused { .. }));
        let entry = entry?;
        entry.last_used_frame = self.frame;
        if let State::Uploaded(asset) = &entry.state { Some(asset) } else { None }
    }
}

impl Shared {
    async fn prepare(
        self: Arc<Self>,
        (kind, src): Key,
        model: Option<Arc<Model>>,
        reader: Arc<FileReader>,
    ) -> Prepared {
        if self.has_refused[kind as usize].load(Ordering::Relaxed) {
            return None;
        }
        let data = match model {
            Some(model) => RenderData::of_model(&model, &src, &reader).await,
            None => RenderData::of_texture(&src, &reader).await,
        };
        self.reserve(kind, data)
    }

    fn reserve(&self, kind: Kind, data: RenderData) -> Prepared {
        let reservation = self.budget.reserve(data.gpu_bytes());
        self.has_refused[kind as usize].fetch_or(reservation.is_none(), Ordering::Relaxed);
        Some((data, reservation?))
    }

    fn forget_refusals(&self) {
        self.has_refused.iter().for_each(|flag| flag.store(false, Ordering::Relaxed));
    }
}

impl Kind {
    fn after_panic(self) -> RenderData {
        match self {
            Self::Model => RenderData::missing_model(ModelErrorKind::ReaderPanicked),
            Self::Texture => RenderData::missing_texture(ModelErrorKind::ReaderPanicked),
        }
    }
}

impl Entry {
    /// Returns whether it held anything.
    fn release(self, ids: &mut ResourceIds) -> bool {
        let State::Uploaded(asset) = self.state else { return false };
        asset.meshes.iter().flat_map(|(mesh, _)| mesh).chain(&asset.textures).for_each(|&id| ids.release(id));
        true
    }
}

fn upload(data: RenderData, _reservation: Reservation, ids: &mut ResourceIds) -> GpuAsset {
    let triangles = data.meshes.iter().map(|(mesh, _)| mesh.indices.len() / 3).sum();
    let textures: Vec<_> = data.textures.into_iter().map(|it| ids.add(|id| ResourceChange::Texture(id, it))).collect();
    let add = |(mesh, material): (_, DrawMaterial<usize>)| {
        (ids.add_mesh(mesh, ResourceChange::Blob), material.map(|&index| textures.get(index).copied()))
    };
    GpuAsset { meshes: data.meshes.into_iter().map(add).collect(), triangles, textures, _reservation }
}
