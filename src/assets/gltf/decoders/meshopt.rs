use gltf::json::Index;
use gltf::json::buffer::View;
use meshoptimizer_rs::{Workspace, codec};

use crate::assets::gltf::Result;
use crate::assets::gltf::compression::{MeshoptFilter, MeshoptMode, MeshoptView, malformed_meshopt};

pub fn decode_meshopt(index: Index<View>, view: &MeshoptView, stream: &[u8]) -> Result<Vec<u8>> {
    let refuse = |error| malformed_meshopt(index, error);
    let decode = match view.mode {
        MeshoptMode::Attributes => codec::decode_vertex_buffer,
        MeshoptMode::Triangles => codec::decode_index_buffer,
        MeshoptMode::Indices => codec::decode_index_sequence,
    };
    let workspace = &mut Workspace::default();
    let mut bytes = decode(view.count, view.byte_stride, stream, workspace).map_err(refuse)?;
    let unfilter = match view.filter {
        MeshoptFilter::None => return Ok(bytes),
        MeshoptFilter::Octahedral => codec::decode_filter_oct,
        MeshoptFilter::Quaternion => codec::decode_filter_quat,
        MeshoptFilter::Exponential => codec::decode_filter_exp,
        MeshoptFilter::Color => codec::decode_filter_color,
    };
    unfilter(&mut bytes, view.count, view.byte_stride, workspace).map_err(refuse)?;
    Ok(bytes)
}
