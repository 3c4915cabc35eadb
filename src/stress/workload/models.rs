//! Generated glTF models. Each is a fence: a row of posts along the diagonal of its own space.

use serde_json::json;

use super::Failure;
use crate::MemoryFiles;

const SPACING: f32 = 0.25;
/// A post is a tetrahedron, which has the fewest corners that fill a box.
const CORNERS: [[f32; 3]; 4] = [[-0.1, 0.0, -0.1], [0.1, 0.0, 0.1], [0.1, 1.0, -0.1], [-0.1, 1.0, 0.1]];
const TRIANGLES: [usize; 12] = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3];

/// The path of the model that has this many posts.
pub(super) fn src(posts: u8) -> String {
    format!("fence-{posts}.gltf")
}

/// A scene's files, with one model for each number of posts.
pub(super) fn files(post_counts: &[u8]) -> Result<MemoryFiles, Failure> {
    let mut files = MemoryFiles::default();
    for &posts in post_counts {
        let bytes: Vec<u8> = TRIANGLES.iter().flat_map(|&corner| CORNERS[corner]).flat_map(f32::to_le_bytes).collect();
        let offsets = (0..posts).map(|post| (f32::from(post) - f32::from(posts - 1) / 2.0) * SPACING);
        // glTF is right-handed, so X is mirrored as it loads.
        let nodes: Vec<_> = offsets.map(|along| json!({"mesh": 0, "translation": [-along, 0.0, along]})).collect();
        let buffer = format!("fence-{posts}.bin");
        let model = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": Vec::from_iter(0..posts)}],
            "nodes": nodes,
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{
                "bufferView": 0, "componentType": 5126, "count": TRIANGLES.len(), "type": "VEC3",
                "min": [-0.1, 0.0, -0.1], "max": [0.1, 1.0, 0.1],
            }],
            "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
            "buffers": [{"uri": buffer, "byteLength": bytes.len()}],
        });
        files.insert(&src(posts), model.to_string().into_bytes())?;
        files.insert(&buffer, bytes)?;
    }
    Ok(files)
}
