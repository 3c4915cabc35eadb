use std::borrow::Cow;

use gltf::Glb;
use gltf::json::buffer::View;
use gltf::json::{Accessor, Asset, Buffer, Index, Mesh, Node, Skin};
use serde::Deserialize;

use super::Result;
use crate::assets::{ModelErrorKind, strip_byte_order_mark};

const GLB_HEADER_BYTES: u32 = 12;

/// The JSON that bears on bounds. Materials and animations are left unread, so no fault in them matters.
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
        let document: Self = serde_json::from_slice(strip_byte_order_mark(&json))
            .map_err(|error| ModelErrorKind::malformed("glTF JSON", error))?;
        if !document.asset.version.starts_with('2') {
            return Err(ModelErrorKind::malformed("asset.version", "only glTF 2 can be read"));
        }
        Ok((document, binary))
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
