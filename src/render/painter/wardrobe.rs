//! One scene's models and textures, loaded in the background when they are first wanted.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::ids::{Ids, MeshIds};
use super::material::decode;
use crate::assets::art::{Material, ModelArt, Texture};
use crate::assets::read_art;
use crate::jobs::Background;
use crate::render::{Blob, ResourceChange, ResourceId};
use crate::{Files, ScenePath};

/// What one scene may keep on the GPU, so that it cannot take the memory of all the others.
const MAX_BYTES: usize = 512 << 20;
/// Scenes that fade colours write a new material in every frame.
const MAX_MATERIALS: usize = 4096;
const MAX_FILES: usize = 16_384;

type Piece = (MeshIds, Material<ResourceId>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Model,
    Texture,
}

/// A file as the scene spells it, and what came of it. A texture comes as a model that has only that.
type Landing = (Kind, Box<str>, ModelArt);

pub(super) struct Wardrobe {
    files: Arc<dyn Files>,
    /// Empty, or `None`, while loading.
    models: HashMap<Box<str>, Vec<Piece>>,
    textures: HashMap<Box<str>, Option<ResourceId>>,
    materials: HashMap<Box<[u8]>, Material<ResourceId>>,
    wanted: Vec<(Kind, Box<str>)>,
    in_flight: usize,
    channel: (Sender<Landing>, Receiver<Landing>),
    landed: Vec<Landing>,
    owned: Vec<ResourceId>,
    bytes: usize,
}

impl Wardrobe {
    pub fn new(files: Arc<dyn Files>) -> Self {
        let (models, textures, materials, wanted, in_flight, landed, owned, bytes) = Default::default();
        Self { files, models, textures, materials, wanted, in_flight, channel: unbounded(), landed, owned, bytes }
    }

    pub fn model(&mut self, src: &str) -> &[Piece] {
        if !self.models.contains_key(src) && self.models.len() < MAX_FILES {
            self.models.insert(src.into(), Vec::new());
            self.wanted.push((Kind::Model, src.into()));
        }
        self.models.get(src).map_or(&[], Vec::as_slice)
    }

    /// A Material component's look, or `None` until its textures have loaded.
    pub fn material(&mut self, data: &[u8]) -> Option<Material<ResourceId>> {
        if let Some(&known) = self.materials.get(data) {
            return Some(known);
        }
        let mut is_complete = true;
        let material = decode(data).map(|src| {
            if !self.textures.contains_key(&*src) && self.textures.len() < MAX_FILES {
                self.textures.insert(src.as_str().into(), None);
                self.wanted.push((Kind::Texture, src.as_str().into()));
            }
            self.textures.get(&*src).copied().inspect(|id| is_complete &= id.is_some()).flatten()
        });
        if self.materials.len() == MAX_MATERIALS {
            self.materials.clear();
        }
        is_complete.then(|| *self.materials.entry(data.into()).or_insert(material))
    }

    /// One job at a time, which takes turns with other scenes' and stops if the wardrobe is dropped.
    pub fn start_loads(&mut self, background: &Background) {
        if self.in_flight == 0 && !self.wanted.is_empty() {
            let (mut wanted, files, land) =
                (std::mem::take(&mut self.wanted), self.files.clone(), self.channel.0.clone());
            self.in_flight = wanted.len();
            background.spawn(move || {
                wanted
                    .pop()
                    .is_some_and(|(kind, src)| land.send((kind, src.clone(), load(&*files, kind, &src))).is_ok())
            });
        }
    }

    /// Waits for the loads under way, and says whether there were any.
    pub fn wait(&mut self, background: &Background) -> bool {
        while self.landed.len() < self.in_flight {
            self.landed.extend(background.receive(&self.channel.1));
        }
        self.in_flight > 0
    }

    /// Uploads what has loaded, and gives its notes.
    pub fn take_in(&mut self, ids: &mut Ids) -> Vec<String> {
        let mut notes = Vec::new();
        self.landed.extend(self.channel.1.try_iter());
        for (kind, src, mut art) in self.landed.drain(..) {
            self.in_flight -= 1;
            let meshes = art.pieces.iter().map(|(mesh, _)| mesh.vertices.bytes().len() + mesh.indices.bytes().len());
            let bytes: usize = meshes.chain(art.textures.iter().map(|texture| texture.bytes().len())).sum();
            if self.bytes + bytes > MAX_BYTES {
                notes.push(format!("{src} is not drawn, since the scene would take over {} MiB", MAX_BYTES >> 20));
                continue;
            }
            self.bytes += bytes;
            art.notes.dedup();
            notes.extend(art.notes.iter().map(|note| format!("{src}: {note}")));
            let textures: Vec<_> =
                art.textures.into_iter().map(|texture| ids.add(|id| ResourceChange::Texture(id, texture))).collect();
            let piece = |(mesh, material): (_, Material<usize>)| {
                (ids.add_mesh(mesh), material.map(|index| textures.get(index).copied()))
            };
            let pieces: Vec<Piece> = art.pieces.into_iter().map(piece).collect();
            self.owned.extend(textures.iter().chain(pieces.iter().flat_map(|(mesh, _)| mesh)));
            match kind {
                Kind::Model => drop(self.models.insert(src, pieces)),
                Kind::Texture => drop(self.textures.insert(src, textures.first().copied())),
            }
        }
        notes
    }

    pub fn release(self, ids: &mut Ids) {
        self.owned.into_iter().for_each(|id| ids.release(id));
    }
}

fn load(files: &dyn Files, kind: Kind, src: &str) -> ModelArt {
    let read = || {
        let path = ScenePath::new(src).map_err(|error| error.kind.to_string())?;
        if kind == Kind::Model {
            return read_art(files, &path).map_err(|error| error.to_string());
        }
        let texture = Texture::decode(&files.read(&path).map_err(|error| error.kind.to_string())?)?;
        Ok(ModelArt { textures: vec![Arc::new(texture)], ..ModelArt::default() })
    };
    let read =
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err("the code that reads it panicked".to_owned()));
    read.unwrap_or_else(|cause| match kind {
        Kind::Model => ModelArt { notes: vec![format!("it is not drawn: {cause}")], ..ModelArt::default() },
        Kind::Texture => ModelArt {
            notes: vec![format!("it is shown as a chequer: {cause}")],
            textures: vec![Arc::new(Texture::placeholder())],
            pieces: Vec::new(),
        },
    })
}
