use std::borrow::Cow;

use gltf::Glb;
use gltf::json::buffer::View;
use gltf::json::{Accessor, Asset, Buffer, Index, Mesh, Node, Skin};
use serde::Deserialize;
use serde_json::Value;

use super::Result;
use crate::assets::{ModelErrorKind, as_text};

const GLB_HEADER_BYTES: u32 = 12;

/// The JSON that Metes needs. Materials are left loose and animations unread, so no fault in them bears on bounds.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document {
    asset: Asset,
    #[serde(default)]
    pub accessors: Vec<Accessor>,
    #[serde(default)]
    pub buffers: Vec<Buffer>,
    #[serde(default)]
    pub buffer_views: Vec<View>,
    #[serde(default)]
    pub images: Vec<Value>,
    #[cfg(feature = "render")]
    #[serde(default)]
    pub materials: Value,
    #[cfg(feature = "render")]
    #[serde(default)]
    pub samplers: Value,
    #[cfg(feature = "render")]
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
    /// The document, and the binary chunk of a GLB.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Option<Cow<'_, [u8]>>)> {
        let (json, binary) = if bytes.starts_with(b"glTF") {
            let glb = split_glb(bytes)?;
            (glb.json, glb.bin)
        } else {
            (Cow::Borrowed(bytes), None)
        };
        if json.starts_with(b"version https://git-lfs") {
            return Err(ModelErrorKind::LfsPointer);
        }
        // Some exporters pad the chunk with zeros in place of spaces.
        let text = &json[..json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let malformed = |error: &dyn std::error::Error| ModelErrorKind::malformed("glTF JSON", error);
        let mut value = serde_json::from_str(as_text(text).map_err(|error| malformed(&error))?)
            .map_err(|error| malformed(&error))?;
        make_whole_numbers_integers(&mut value);
        let document: Self = serde_path_to_error::deserialize(value).map_err(|error| malformed(&error))?;
        if !document.asset.version.starts_with('2') {
            return Err(ModelErrorKind::malformed("asset.version", "only glTF 2 can be read"));
        }
        Ok((document, binary))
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
