use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use blake3::Hash;

use super::gltf::GltfFile;
use super::loading::FileReader;
use super::{Model, ModelErrorKind, ScenePath};
use crate::bounds::Fit;
use crate::jobs::lock;

/// The table is not pruned while it is smaller than this.
const MIN_PRUNED_LEN: usize = 256;

/// A world's models, by a hash of their files. Clones share them.
///
/// The hash is cryptographic, so no scene can put its own model in the place of another's. The cache does not keep a
/// model alive, so it needs no limit that one scene could fill for the others.
#[derive(Clone)]
pub(crate) struct ModelCache(Arc<Shared>);

struct Shared {
    table: Mutex<Table>,
    keeps_render_data: bool,
    fit: Fit,
}

#[derive(Default)]
struct Table {
    /// An entry is locked while its model is parsed, so that a second scene waits for the result. No file is read
    /// under that lock.
    entries: HashMap<Hash, Arc<Mutex<Weak<Model>>>>,
    len_after_pruning: usize,
}

impl ModelCache {
    pub fn new(keeps_render_data: bool, fit: Fit) -> Self {
        Self(Arc::new(Shared { table: Mutex::default(), keeps_render_data, fit }))
    }

    /// Reads a model's files, and parses them unless the cache has a model with the same bytes.
    pub(super) async fn load(&self, path: &ScenePath, reader: &FileReader) -> Result<Arc<Model>, ModelErrorKind> {
        let bytes = reader.read(path).await.map_err(|error| error.kind)?;
        let file_hash = blake3::hash(&bytes);
        let mut file = {
            crate::profile::zone!("job: model");
            let entry = self.entry(file_hash);
            let mut cached = lock(&entry);
            if let Some(model) = cached.upgrade() {
                return Ok(model);
            }
            let file = GltfFile::parse(bytes)?;
            if file.external_buffers().is_empty() {
                return self.build(file, &mut cached);
            }
            file
        };
        let entry = self.entry(read_buffers(&mut file, file_hash, path, reader).await?);
        crate::profile::zone!("job: model");
        let mut cached = lock(&entry);
        cached.upgrade().map_or_else(|| self.build(file, &mut cached), Ok)
    }

    fn entry(&self, hash: Hash) -> Arc<Mutex<Weak<Model>>> {
        lock(&self.0.table).entry(hash)
    }

    fn build(&self, file: GltfFile, cached: &mut Weak<Model>) -> Result<Arc<Model>, ModelErrorKind> {
        let model = Arc::new(file.into_model(self.0.keeps_render_data)?);
        if self.0.fit == Fit::Geometry {
            model.build_trees();
        }
        *cached = Arc::downgrade(&model);
        Ok(model)
    }
}

/// Gives a file the buffers that are in other files. It returns a hash of them all, since the same JSON with other
/// buffers is another model.
async fn read_buffers(
    file: &mut GltfFile,
    file_hash: Hash,
    path: &ScenePath,
    reader: &FileReader,
) -> Result<Hash, ModelErrorKind> {
    // A derived key keeps this hash apart from that of any single file.
    let mut hasher = blake3::Hasher::new_derive_key("metes model with external buffers");
    hasher.update(file_hash.as_bytes());
    for (index, uri) in file.external_buffers() {
        let contents = async { reader.read(&path.sibling(&uri)?).await }.await;
        match &contents {
            Ok(bytes) => hasher.update(&[0]).update(blake3::hash(bytes).as_bytes()),
            Err(error) if reader.should_retry() => return Err(error.clone().into()),
            // This is an error only if the model's geometry needs the buffer.
            Err(error) => hasher.update(&[1]).update(blake3::hash(error.to_string().as_bytes()).as_bytes()),
        };
        file.set_buffer(index, contents)?;
    }
    Ok(hasher.finalize())
}

impl Table {
    fn entry(&mut self, hash: Hash) -> Arc<Mutex<Weak<Model>>> {
        if self.entries.len() >= MIN_PRUNED_LEN.max(2 * self.len_after_pruning) {
            let is_in_use = |entry: &mut Arc<Mutex<Weak<Model>>>| {
                Arc::get_mut(entry).is_none_or(|entry| entry.get_mut().is_ok_and(|model| model.strong_count() > 0))
            };
            self.entries.retain(|_, entry| is_in_use(entry));
            self.len_after_pruning = self.entries.len();
        }
        self.entries.entry(hash).or_default().clone()
    }
}

impl std::fmt::Debug for ModelCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModelCache").finish_non_exhaustive()
    }
}
