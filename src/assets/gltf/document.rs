use std::ops::Range;

use gltf::Glb;
use gltf::json::buffer::View;
use gltf::json::{Accessor, Asset, Buffer, Index, Mesh, Node, Skin};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Result;
use crate::assets::{ModelErrorKind, as_text};

const GLB_HEADER_BYTES: u32 = 12;
const CHUNK_HEADER_BYTES: usize = 8;
/// Each takes up to 700 bytes once parsed, and as few as three in the file.
const MAX_JSON_CONTAINERS: usize = 1 << 20;
const MAX_JSON_VALUES: usize = 1 << 22;

/// The JSON that Metes needs. Materials and animations stay untyped here, so that a fault in one does not fail the model.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document {
    pub asset: Asset,
    #[serde(default)]
    pub accessors: Vec<Accessor>,
    #[serde(default)]
    pub buffers: Vec<Buffer>,
    #[serde(default)]
    pub buffer_views: Vec<View>,
    #[serde(default)]
    pub images: Vec<Value>,
    #[serde(default)]
    pub animations: Option<Vec<Box<RawValue>>>,
    #[serde(default)]
    pub materials: Value,
    #[serde(default)]
    pub samplers: Value,
    #[serde(default)]
    pub textures: Value,
    #[serde(default)]
    pub meshes: Vec<Mesh>,
    #[serde(default)]
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub skins: Vec<Skin>,
    #[serde(default)]
    pub scenes: Vec<Scene>,
    pub scene: Option<Index<Scene>>,
    #[serde(default)]
    pub extensions_required: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<Node>>,
}

impl Document {
    /// The document, and where the binary chunk of a GLB lies in the file.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Option<Range<usize>>)> {
        let glb = bytes.starts_with(b"glTF").then(|| split_glb(bytes)).transpose()?;
        let json = glb.as_ref().map_or(bytes, |glb| &glb.json);
        // The binary chunk follows the JSON chunk, and each has a header.
        let start = GLB_HEADER_BYTES as usize + 2 * CHUNK_HEADER_BYTES + json.len();
        let binary = glb.as_ref().and_then(|glb| glb.bin.as_ref()).map(|chunk| start..start + chunk.len());
        if json.starts_with(b"version https://git-lfs") {
            return Err(ModelErrorKind::LfsPointer);
        }
        // Some exporters pad the chunk with zeros in place of spaces.
        let text = &json[..json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let text = as_text(text).map_err(malformed_json)?;
        check_json_size(text)?;
        // Parsing straight into types is much faster, and nearly every file allows it.
        let mut document: Self = serde_json::from_str(text).or_else(|_| Self::parse_leniently(text))?;
        document.untyped_values().for_each(make_whole_numbers_integers);
        Ok((document, binary))
    }

    /// How many nodes, buffers, materials and clips it has.
    pub fn object_count(&self) -> usize {
        let (materials, clips) = (self.materials.as_array().map_or(0, Vec::len), self.animations.iter().flatten());
        self.nodes.len() + self.buffers.len() + materials + clips.count()
    }

    /// Accepts repeated keys and integers with a fraction, and names the place of any other fault.
    fn parse_leniently(text: &str) -> Result<Self> {
        let mut value = serde_json::from_str(text).map_err(malformed_json)?;
        make_whole_numbers_integers(&mut value);
        serde_path_to_error::deserialize(value).map_err(malformed_json)
    }

    fn untyped_values(&mut self) -> impl Iterator<Item = &mut Value> {
        let primitives = self.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
        let extensions = (primitives.filter_map(|it| Some(&mut it.extensions.as_mut()?.others)))
            .chain(self.nodes.iter_mut().filter_map(|it| Some(&mut it.extensions.as_mut()?.others)))
            .chain(self.buffer_views.iter_mut().filter_map(|it| Some(&mut it.extensions.as_mut()?.others)));
        let lists = [&mut self.materials, &mut self.samplers, &mut self.textures];
        extensions.flat_map(|by_name| by_name.values_mut()).chain(lists).chain(&mut self.images)
    }
}

/// It counts within strings too, which errs little, since base64 has no punctuation.
fn check_json_size(text: &str) -> Result<()> {
    for (what, limit, [first, second]) in
        [("objects and lists in its JSON", MAX_JSON_CONTAINERS, b"{["), ("values in its JSON", MAX_JSON_VALUES, b",,")]
    {
        if text.len() > limit && text.as_bytes().iter().filter(|&byte| byte == first || byte == second).count() > limit
        {
            return Err(ModelErrorKind::OverLimit { what, limit });
        }
    }
    Ok(())
}

fn malformed_json(error: impl ToString) -> ModelErrorKind {
    ModelErrorKind::malformed("glTF JSON", error)
}

/// glTF lets an integer be written as `3.0`, which serde does not.
fn make_whole_numbers_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        Value::Object(members) => members.values_mut().for_each(make_whole_numbers_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(as_whole_number) {
                *number = whole.into();
            }
        }
        _ => {}
    }
}

pub(super) fn as_whole_number(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

fn split_glb(bytes: &[u8]) -> Result<Glb<'_>> {
    let stated = bytes.as_chunks().0.get(2).map(|&word| u32::from_le_bytes(word));
    let refuse = |cause| Err(ModelErrorKind::malformed("GLB header", cause));
    match stated {
        None => refuse("the file is truncated".to_owned()),
        // `Glb::from_slice` would overflow.
        Some(length @ ..GLB_HEADER_BYTES) => refuse(format!("its length, {length}, is too short")),
        Some(length) => match bytes.get(..length as usize) {
            Some(whole) => Glb::from_slice(whole).map_err(|error| ModelErrorKind::malformed("GLB chunks", error)),
            None => refuse(format!("the file is truncated: it has {} of {length} bytes", bytes.len())),
        },
    }
}

/// The entry of the document's list called `name`.
pub(super) fn item<'a, T>(list: &'a [T], index: Index<T>, name: &str) -> Result<&'a T> {
    let missing = || ModelErrorKind::malformed(format!("{name}[{index}]"), "it is referred to, but does not exist");
    list.get(index.value()).ok_or_else(missing)
}
