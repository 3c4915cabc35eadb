//! Reads models and textures in the background, within what scenes may keep on the GPU.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::assets::art::{ModelArt, Texture};
use crate::assets::read_art;
use crate::render::Blob;
use crate::{Files, ScenePath};

/// Bytes of meshes, and of textures.
type Bytes = [usize; 2];

const SCENE_LIMITS: Bytes = [256 << 20, 512 << 20];
/// Meshes share a pool of 1 GiB with the terrain.
const WORLD_LIMITS: Bytes = [640 << 20, 2 << 30];

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Model,
    Texture,
}

/// What a scene holds, or what all do.
#[derive(Clone, Default)]
pub(super) struct Account(Arc<[AtomicUsize; 2]>);

/// Bytes on the accounts of a scene and of its world, until it is dropped.
pub(super) struct Charge([Account; 2], Bytes);

impl Account {
    fn is_within(&self, limits: Bytes) -> bool {
        self.0.iter().zip(limits).all(|(held, limit)| held.load(Ordering::Relaxed) <= limit)
    }

    /// Whether this world may refuse a scene that is within its own limits.
    pub fn is_crowded(&self) -> bool {
        !self.is_within(std::array::from_fn(|kind| WORLD_LIMITS[kind] - SCENE_LIMITS[kind]))
    }
}

impl Charge {
    fn new(accounts: &[Account; 2], art: &ModelArt) -> Option<Self> {
        let meshes = art.pieces.iter().map(|(mesh, _)| mesh.vertices.bytes().len() + mesh.indices.bytes().len());
        let charge = Self(accounts.clone(), [meshes.sum(), art.textures.iter().map(|it| it.bytes().len()).sum()]);
        charge.enter(AtomicUsize::fetch_add);
        (accounts[0].is_within(SCENE_LIMITS) && accounts[1].is_within(WORLD_LIMITS)).then_some(charge)
    }

    fn enter(&self, change: fn(&AtomicUsize, usize, Ordering) -> usize) {
        for (held, bytes) in self.0.iter().flat_map(|account| account.0.iter().zip(self.1)) {
            change(held, bytes, Ordering::Relaxed);
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.enter(AtomicUsize::fetch_sub);
    }
}

/// A texture comes as a model that has only that. It is `None` if there is no room.
pub(super) fn load(files: &dyn Files, kind: Kind, src: &str, accounts: &[Account; 2]) -> Option<(ModelArt, Charge)> {
    crate::profile::zone!("job: art");
    let read = || {
        let path = ScenePath::new(src).map_err(|error| error.kind.to_string())?;
        if let Kind::Model = kind {
            return read_art(files, &path).map_err(|error| error.to_string());
        }
        let texture = Texture::decode(&files.read(&path).map_err(|error| error.kind.to_string())?)?;
        Ok(ModelArt { textures: vec![Arc::new(texture)], ..ModelArt::default() })
    };
    let read =
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err("the code that reads it panicked".to_owned()));
    let art = read.unwrap_or_else(|cause| match kind {
        Kind::Model => ModelArt { notes: vec![format!("it is not drawn: {cause}")], ..ModelArt::default() },
        Kind::Texture => ModelArt {
            notes: vec![format!("it is shown as a chequer: {cause}")],
            textures: vec![Arc::new(Texture::placeholder())],
            pieces: Vec::new(),
        },
    });
    Charge::new(accounts, &art).map(|charge| (art, charge))
}
