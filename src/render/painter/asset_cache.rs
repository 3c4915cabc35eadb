//! One scene's meshes and textures on the GPU. Each is uploaded when it is first needed, and kept until its memory is
//! needed for another.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::gpu_budget::{Bytes, GpuBudget, GpuUsage, Reservation};
use super::material::DrawMaterial;
use super::node_modifiers::NodePaths;
use super::render_data::{ModelMesh, RenderData};
use super::resource_ids::{MeshIds, ResourceIds};
use super::scene_material::TextureSource;
use super::skeleton::Skeleton;
use crate::assets::loading::{FileReader, LoadQueue, Panicked};
use crate::assets::{Files, Model, ModelErrorKind, Sampler};
use crate::jobs::Background;
use crate::render::texture::Encoding;
use crate::render::{ResourceChange, ResourceId};

/// This many models, and as many textures.
const MAX_FILES: usize = 16_384;
/// A scene may write a new text or path in every frame.
const MAX_NOTES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Model { by_node: bool },
    Texture(Sampler, Encoding),
}

/// How a file is read, and its name as the scene spells it.
type Key = (Kind, Arc<str>);
/// `None` if it did not fit in GPU memory.
type Prepared = Option<(RenderData, Reservation)>;

/// A model's meshes and textures, or a single texture.
pub(super) struct GpuAsset {
    pub meshes: Vec<ModelMesh<MeshIds, ResourceId>>,
    pub triangles: usize,
    pub skeleton: Option<Arc<Skeleton>>,
    pub paths: Option<Arc<NodePaths>>,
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
    /// The notes on the scene's components, and how many of them have been taken.
    notes: (Vec<String>, usize),
    /// Whether a mesh that is not a file's has been refused in this frame.
    has_refused_mesh: bool,
    finished: Vec<(Key, Result<Prepared, Panicked>)>,
}

struct FileEntries {
    /// Indexed by [`Kind::index`].
    entries: [HashMap<Key, Entry>; 2],
    queue: LoadQueue<Key, Prepared>,
    shared: Arc<Shared>,
    frame: u64,
    is_out_of_memory: bool,
}

/// What a scene's loads share.
struct Shared {
    budget: GpuBudget,
    /// Indexed by [`Kind::index`]. After one refusal, the loads that were queued with it are not decoded in vain.
    has_refused: [AtomicBool; 2],
}

impl AssetCache {
    pub fn new(files: Arc<dyn Files>, world: GpuUsage) -> Self {
        let shared = Arc::new(Shared { budget: GpuBudget::new(world), has_refused: Default::default() });
        let (entries, queue) = (Default::default(), LoadQueue::new(files));
        Self {
            files: FileEntries { entries, queue, shared, frame: 0, is_out_of_memory: false },
            notes: Default::default(),
            has_refused_mesh: false,
            finished: Vec::new(),
        }
    }

    /// A model's meshes, or `None` until they have been prepared.
    pub fn model(&mut self, src: &str, model: &Arc<Model>, by_node: bool) -> Option<&GpuAsset> {
        self.files.get_or_request((Kind::Model { by_node }, src.into()), Some(model))
    }

    /// `None` until the material's textures have loaded.
    pub fn material(&mut self, material: DrawMaterial<TextureSource>) -> Option<DrawMaterial<ResourceId>> {
        let mut is_complete = true;
        let material = material.map(|TextureSource { src, sampler, encoding }| {
            let asset = self.files.get_or_request((Kind::Texture(sampler, encoding), src.into()), None);
            is_complete &= asset.is_some();
            asset?.textures.first().copied()
        });
        is_complete.then_some(material)
    }

    /// Claims GPU memory for something that is not a file.
    pub fn reserve(&mut self, bytes: Bytes) -> Option<Reservation> {
        let reservation = self.files.shared.budget.reserve(bytes);
        self.files.is_out_of_memory |= reservation.is_none();
        self.has_refused_mesh |= reservation.is_none();
        reservation
    }

    /// Whether it is worth making a mesh to [`reserve`](Self::reserve) memory for.
    pub fn may_have_room(&self) -> bool {
        !self.has_refused_mesh
    }

    /// Keeps a note, unless it has been made before.
    pub fn note(&mut self, note: String) {
        if self.notes.0.len() < MAX_NOTES && !self.notes.0.contains(&note) {
            self.notes.0.push(note);
        }
    }

    pub fn take_notes(&mut self) -> impl Iterator<Item = String> {
        let (notes, taken) = &mut self.notes;
        notes[std::mem::replace(taken, notes.len())..].iter().cloned()
    }

    pub fn start_loads(&mut self, background: &Background) {
        self.files.queue.start(background);
    }

    pub fn is_loading(&self) -> bool {
        !self.files.queue.is_idle()
    }

    /// Waits for the loads under way, and returns whether there were any.
    pub fn wait(&mut self, background: &Background) -> bool {
        self.finished.extend(std::iter::from_fn(|| self.files.queue.wait(background)));
        !self.finished.is_empty()
    }

    /// Uploads what has loaded, and returns its notes.
    pub fn begin_frame(&mut self, ids: &mut ResourceIds) -> Vec<String> {
        let (files, mut notes) = (&mut self.files, Vec::new());
        (files.frame, files.is_out_of_memory, self.has_refused_mesh) = (files.frame + 1, false, false);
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
            if let Some(replaced) = files.entries[kind.index()].insert((kind, src), Entry { state, last_used_frame: 0 })
            {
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
        for entries in entries {
            for (key, entry) in entries.extract_if(|_, entry| is_unused(entry)) {
                queue.cancel(&key);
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
        let new = self.files.entries.iter_mut().flatten().filter_map(|((_, src), entry)| match &mut entry.state {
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
    fn get_or_request(&mut self, key: Key, model: Option<&Arc<Model>>) -> Option<&GpuAsset> {
        let entries = &mut self.entries[key.0.index()];
        if !entries.contains_key(&key) && entries.len() < MAX_FILES {
            let (key, model, shared) = (key.clone(), model.cloned(), self.shared.clone());
            entries.insert(key.clone(), Entry { state: State::Loading, last_used_frame: 0 });
            self.queue.request(key.clone(), move |reader| shared.clone().prepare(key.clone(), model.clone(), reader));
        }
        let entry = entries.get_mut(&key);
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
        if self.has_refused[kind.index()].load(Ordering::Relaxed) {
            return None;
        }
        let data = match kind {
            Kind::Model { by_node } => RenderData::of_model(&*model?, by_node, &src, &reader).await,
            Kind::Texture(sampler, encoding) => RenderData::of_texture(&src, sampler, encoding, &reader).await,
        };
        self.reserve(kind, data)
    }

    fn reserve(&self, kind: Kind, data: RenderData) -> Prepared {
        let reservation = self.budget.reserve(data.gpu_bytes());
        self.has_refused[kind.index()].fetch_or(reservation.is_none(), Ordering::Relaxed);
        Some((data, reservation?))
    }

    fn forget_refusals(&self) {
        self.has_refused.iter().for_each(|flag| flag.store(false, Ordering::Relaxed));
    }
}

impl Kind {
    fn index(self) -> usize {
        matches!(self, Self::Texture(..)).into()
    }

    fn after_panic(self) -> RenderData {
        match self {
            Self::Model { .. } => RenderData::missing_model(ModelErrorKind::ReaderPanicked),
            Self::Texture(..) => RenderData::missing_texture(ModelErrorKind::ReaderPanicked),
        }
    }
}

impl Entry {
    /// Returns whether it held anything.
    fn release(self, ids: &mut ResourceIds) -> bool {
        let State::Uploaded(asset) = self.state else { return false };
        asset.meshes.iter().flat_map(|it| &it.mesh).chain(&asset.textures).for_each(|&id| ids.release(id));
        true
    }
}

fn upload(data: RenderData, _reservation: Reservation, ids: &mut ResourceIds) -> GpuAsset {
    let triangles = data.meshes.iter().map(|it| it.mesh.indices.len() / 3).sum();
    let textures: Vec<_> = data.textures.into_iter().map(|it| ids.add(|id| ResourceChange::Texture(id, it))).collect();
    let add = |ModelMesh { mesh, material, node }: ModelMesh<_, usize>| ModelMesh {
        mesh: ids.add_mesh(mesh, ResourceChange::Blob),
        material: material.map(|index| textures.get(index).copied()),
        node,
    };
    GpuAsset {
        meshes: data.meshes.into_iter().map(add).collect(),
        triangles,
        skeleton: data.skeleton,
        paths: data.paths,
        textures,
        _reservation,
    }
}
