//! A model of many parts: a row of posts along the diagonal of its own space.

use crate::MemoryFiles;
use serde_json::json;

use super::Failure;

const SRC: &str = "fence.gltf";
const POSTS: u8 = 32;
const SPACING: f32 = 0.25;
/// A post is a tetrahedron, which has the fewest corners that fill a box.
const CORNERS: [[f32; 3]; 4] = [[-0.1, 0.0, -0.1], [0.1, 0.0, 0.1], [0.1, 1.0, -0.1], [-0.1, 1.0, 0.1]];
const TRIANGLES: [usize; 12] = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3];

pub(super) fn files() -> Result<MemoryFiles, Failure> {
    let bytes: Vec<u8> = TRIANGLES.iter().flat_map(|&corner| CORNERS[corner]).flat_map(f32::to_le_bytes).collect();
    let posts = (0..POSTS).map(|post| (f32::from(post) - f32::from(POSTS - 1) / 2.0) * SPACING);
    // glTF is right-handed, so X is mirrored as it loads.
    let nodes: Vec<_> = posts.map(|along| json!({"mesh": 0, "translation": [-along, 0.0, along]})).collect();
    let model = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": Vec::from_iter(0..POSTS)}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{
            "bufferView": 0, "componentType": 5126, "count": TRIANGLES.len(), "type": "VEC3",
            "min": [-0.1, 0.0, -0.1], "max": [0.1, 1.0, 0.1],
        }],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": "fence.bin", "byteLength": bytes.len()}],
    });
    let mut files = MemoryFiles::default();
    files.insert(SRC, model.to_string().into_bytes())?;
    files.insert("fence.bin", bytes)?;
    Ok(files)
}

/// A `GltfContainer` whose first field, `src`, names it.
pub(super) fn container() -> Vec<u8> {
    [&[0x0A, SRC.len() as u8], SRC.as_bytes()].concat()
}
