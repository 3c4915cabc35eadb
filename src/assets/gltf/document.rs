use std::ops::Range;

use gltf::Glb;
use gltf::json::buffer::View;
use gltf::json::{Accessor, Asset, Buffer, Index, Mesh, Node, Skin};
use serde::Deserialize;
use serde_json::Value;

use super::Result;
use crate::assets::{ModelErrorKind, as_text};

const GLB_HEADER_BYTES: u32 = 12;
const CHUNK_HEADER_BYTES: usize = 8;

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
    #[serde(skip)]
    pub animations: Value,
    #[serde(skip)]
    pub materials: Value,
    #[serde(skip)]
    pub samplers: Value,
    #[serde(skip)]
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
        let malformed = |error: &dyn std::error::Error| ModelErrorKind::malformed("glTF JSON", error);
        let mut value: Value = serde_json::from_str(as_text(text).map_err(|error| malformed(&error))?)
            .map_err(|error| malformed(&error))?;
        make_whole_numbers_integers(&mut value);
        let [animations, materials, samplers, textures] = ["animations", "materials", "samplers", "textures"]
            .map(|name| value.get_mut(name).map(Value::take).unwrap_or_default());
        let typed = serde_path_to_error::deserialize(value).map_err(|error| malformed(&error))?;
        Ok((Self { animations, materials, samplers, textures, ..typed }, binary))
    }
}

/// glTF lets an integer be written as `3.0`, which serde does not.
fn make_whole_numbers_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        Value::Object(members) => members.values_mut().for_each(make_whole_numbers_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|&float| f64::from(float as u32) == float) {
                *number = (whole as u32).into();
            }
        }
        _ => {}
    }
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
