//! Turns a glTF or GLB file into a [`Model`].
//!
//! The `gltf` crate parses the container and the JSON. Its readers index without checking, and its validation refuses
//! files that clients load, so every index and range is checked here as it is used.
//!
//! glTF is right-handed and scenes are left-handed, so everything is mirrored in X as it is read.

mod accessors;
mod budget;
mod buffers;
mod clips;
mod compression;
#[cfg(feature = "decoders")]
mod decoders;
mod document;
mod extensions;
mod materials;
mod meshes;
#[cfg(not(feature = "decoders"))]
mod no_decoders;
mod nodes;
mod parts;
mod render_data;
mod skins;
mod space;
mod topology;

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use self::accessors::AccessorReader;
use self::budget::DecodeBudget;
use self::buffers::Buffers;
use self::document::Document;
#[cfg(not(feature = "decoders"))]
use self::no_decoders as decoders;
use self::nodes::NodeTree;
use self::parts::Parts;
pub use self::render_data::{ImageSource, RenderDataReader};
pub(super) use self::render_data::{RenderAttributes, RenderSource};
use super::{FileError, Model, ModelErrorKind, ModelPart, Node};
use crate::animation::Rig;
use crate::math::{Aabb, OrientedBox, PartBlock};

type Result<T> = std::result::Result<T, ModelErrorKind>;

/// A file with thousands of broken meshes needs no note for each.
const MAX_NOTES: usize = 8;
/// Each takes hundreds of bytes in memory, and as few as two in the file.
const MAX_OBJECTS: usize = 1 << 19;
/// Each takes up to 48 bytes in the rig.
const MAX_KEYS: usize = 1 << 24;
const MAX_EXTERNAL_BUFFERS: usize = 1024;
/// About what an accessor, a material or a primitive takes in memory, apart from its arrays.
const BYTES_PER_OBJECT: usize = 384;

/// A file whose JSON has been parsed. It may still need buffers from other files.
pub(super) struct GltfFile {
    document: Document,
    buffers: Buffers,
    notes: Vec<String>,
}

impl GltfFile {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let (mut document, binary_chunk) = Document::parse(&bytes)?;
        let notes = extensions::check(&document)?;
        if document.object_count() > MAX_OBJECTS {
            let what = "nodes, buffers, materials and clips";
            return Err(ModelErrorKind::OverLimit { what, limit: MAX_OBJECTS });
        }
        let buffers = Buffers::new(&mut document, bytes, binary_chunk)?;
        if buffers.external().len() > MAX_EXTERNAL_BUFFERS {
            return Err(ModelErrorKind::OverLimit { what: "buffers in other files", limit: MAX_EXTERNAL_BUFFERS });
        }
        Ok(Self { document, buffers, notes })
    }

    /// The index and the relative path of each buffer that is in another file.
    pub fn external_buffers(&self) -> Vec<(usize, String)> {
        self.buffers.external().to_vec()
    }

    pub fn set_buffer(&mut self, index: usize, contents: std::result::Result<Vec<u8>, FileError>) -> Result<()> {
        self.buffers.set(index, contents.map_err(ModelErrorKind::Buffer))
    }

    pub fn into_model(self, keeps_render_data: bool) -> Result<Model> {
        let Self { document, buffers, mut notes } = self;
        let mut tree = NodeTree::new(&document)?;
        let mut reader = AccessorReader::new(&buffers, DecodeBudget::for_geometry(buffers.stored_bytes()));
        let materials = materials::read_all(&document);
        let Parts { parts, boxes, meshes, skins, cost, morph_errors } =
            Parts::read(&document, &mut tree, &mut reader, &mut notes)?;
        let clips = clips::read_all(&document, &tree.nodes, &morph_errors, &mut reader)?;
        let mut budget = reader.budget;

        let mut seen = HashSet::new();
        notes.retain(|note| seen.len() < MAX_NOTES && seen.insert(note.clone()));
        let primitives: usize = meshes.iter().map(|mesh| mesh.primitives.len()).sum();
        let objects = primitives + materials.len() + clips.len() + document.images.len();
        // Limits count the buffers even if they are dropped, so that a checker refuses what a client would.
        let source_bytes = buffers.bytes();
        let render_source = RenderSource::new(document.images, keeps_render_data.then_some(buffers));
        let mut model = Model {
            rig: None,
            bytes: source_bytes
                + objects * BYTES_PER_OBJECT
                + tree.nodes.len() * size_of::<Node>()
                + parts.len() * (size_of::<ModelPart>() + size_of::<OrientedBox>()),
            blocks: boxes.chunks(PartBlock::CAPACITY).map(PartBlock::new).collect(),
            hull: boxes.iter().map(OrientedBox::hull).reduce(Aabb::union),
            has_visible_parts: parts.iter().any(|part| !part.is_collider),
            has_colliders: parts.iter().any(|part| part.is_collider),
            parts: parts.into(),
            cost,
            bodies: Default::default(),
            nodes: tree.nodes.into(),
            node_order: tree.order.into(),
            meshes: meshes.into(),
            skins: skins.into(),
            clips,
            materials,
            notes,
            render_source,
        };
        if !model.clips.is_empty() {
            // Channels may share their keys, but the rig has a copy for each.
            let keys: usize = model.clips.iter().flat_map(|clip| &clip.channels).map(|it| it.times.len()).sum();
            if keys > MAX_KEYS {
                return Err(ModelErrorKind::OverLimit { what: "keys in its clips", limit: MAX_KEYS });
            }
            let rig = Rig::new(&model, boxes, |numbers| budget.spend(numbers))?;
            budget.keep_bytes(rig.bytes())?;
            model.set_rig(rig);
        }
        model.bytes += budget.kept_bytes();
        Ok(model)
    }
}

/// A property that is missing or of the wrong type is `None`.
fn lenient<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    // Most properties are absent, and serde would format an error for each.
    if value.is_null() { None } else { T::deserialize(value).ok() }
}
