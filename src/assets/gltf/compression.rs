//! The JSON of the Draco and meshopt extensions. Their decoders are in `decoders`.

use gltf::json::buffer::View;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::{Buffer, Index};
use serde::Deserialize;
use serde_json::Value;

use super::Result;
use crate::assets::ModelErrorKind;

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
/// The second adds a newer stream and the colour filter, which are accepted under either name.
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// Where a primitive's Draco mesh is, and which attributes it has.
#[derive(Clone, Copy)]
pub(super) struct DracoPrimitive<'a> {
    pub view: Index<View>,
    ids: &'a Value,
}

impl<'a> DracoPrimitive<'a> {
    pub fn of(primitive: &'a Primitive) -> Result<Option<Self>> {
        let Some(json) = primitive.extensions.as_ref().and_then(|all| all.others.get(DRACO)) else { return Ok(None) };
        Ok(Some(Self { view: draco_field(&json["bufferView"], "bufferView")?, ids: &json["attributes"] }))
    }

    /// An attribute with no id is not compressed.
    pub fn id(&self, semantic: &Semantic) -> Result<Option<u32>> {
        let name = semantic.to_string();
        draco_field(&self.ids[&name], &name)
    }
}

fn draco_field<'a, T: Deserialize<'a>>(value: &'a Value, name: &str) -> Result<T> {
    T::deserialize(value).map_err(|error| ModelErrorKind::malformed(format!("{DRACO}: {name}"), error))
}

/// Where a view's meshopt stream is, and how to decode it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(not(feature = "decoders"), expect(dead_code, reason = "only the decoder reads the mode and the filter"))]
pub(super) struct MeshoptView {
    pub buffer: Index<Buffer>,
    #[serde(default)]
    pub byte_offset: u64,
    pub byte_length: u64,
    pub byte_stride: usize,
    pub count: usize,
    pub mode: MeshoptMode,
    #[serde(default)]
    pub filter: MeshoptFilter,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum MeshoptMode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum MeshoptFilter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl MeshoptView {
    pub fn of(view: &View) -> std::result::Result<Option<Self>, impl std::fmt::Display> {
        let json = MESHOPT.iter().find_map(|&name| view.extensions.as_ref()?.others.get(name));
        json.map(serde_path_to_error::deserialize).transpose()
    }

    pub fn decoded_length(&self) -> usize {
        self.count.saturating_mul(self.byte_stride)
    }
}

pub(super) fn malformed_meshopt(view: Index<View>, cause: impl std::fmt::Display) -> ModelErrorKind {
    super::buffers::malformed_view(view, format!("its meshopt data cannot be decoded: {cause}"))
}
