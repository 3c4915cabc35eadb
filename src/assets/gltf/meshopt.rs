//! Buffer views that are packed by meshopt.

use gltf::json::buffer::View;
use gltf::json::{Buffer, Index};
use meshoptimizer_rs::{Workspace, codec};
use serde::Deserialize;

/// The second adds a newer stream and the colour filter, which are taken under either name.
pub(super) const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// Where a view's packed bytes are, and how they unpack.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Packing {
    pub buffer: Index<Buffer>,
    #[serde(default)]
    pub byte_offset: u64,
    pub byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Packing {
    pub fn of(view: &View) -> Result<Option<Self>, String> {
        let json = EXTENSIONS.iter().find_map(|&name| view.extensions.as_ref()?.others.get(name));
        json.map(serde_path_to_error::deserialize).transpose().map_err(refusal)
    }

    pub fn unpacked_length(&self) -> usize {
        self.count.saturating_mul(self.byte_stride)
    }

    pub fn unpack(&self, packed: &[u8], view: &View) -> Result<Vec<u8>, String> {
        if self.unpacked_length() as u64 != view.byte_length.0 {
            return Err(refusal("its count and byteStride do not make the view's byteLength"));
        }
        let decode = match self.mode {
            Mode::Attributes => codec::decode_vertex_buffer,
            Mode::Triangles => codec::decode_index_buffer,
            Mode::Indices => codec::decode_index_sequence,
        };
        let workspace = &mut Workspace::default();
        let mut bytes = decode(self.count, self.byte_stride, packed, workspace).map_err(refusal)?;
        let unfilter = match self.filter {
            Filter::None => return Ok(bytes),
            Filter::Octahedral => codec::decode_filter_oct,
            Filter::Quaternion => codec::decode_filter_quat,
            Filter::Exponential => codec::decode_filter_exp,
            Filter::Color => codec::decode_filter_color,
        };
        unfilter(&mut bytes, self.count, self.byte_stride, workspace).map_err(refusal)?;
        Ok(bytes)
    }
}

fn refusal(cause: impl std::fmt::Display) -> String {
    format!("its meshopt data cannot be unpacked: {cause}")
}
