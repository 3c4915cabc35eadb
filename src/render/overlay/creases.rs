//! The edges at which a mesh bends or ends. Those within a flat face would only hide its shape.

use glam::Vec3;
use rustc_hash::FxHashMap;

/// Two faces count as one if the cosine of the angle between them is over this.
const FLAT: f32 = 0.9995;

/// Keyed by the address and the length of a mesh's triangles. Each entry says whether it has been used lately.
#[derive(Debug, Default)]
pub(super) struct CreaseCache(FxHashMap<[usize; 2], (Vec<[Vec3; 2]>, bool)>);

impl CreaseCache {
    /// `None` if the mesh has more triangles or more edges than `most`.
    pub fn of(&mut self, positions: &[Vec3], triangles: &[[u32; 3]], most: usize) -> Option<&[[Vec3; 2]]> {
        if triangles.len() > most {
            return None;
        }
        let key = [triangles.as_ptr().addr(), triangles.len()];
        let (edges, is_used) = self.0.entry(key).or_insert_with(|| (creases(positions, triangles), true));
        *is_used = true;
        (edges.len() <= most).then_some(edges)
    }

    /// Call it between frames, since another mesh may get the address of one that has gone.
    pub fn drop_unused(&mut self) {
        self.0.retain(|_, (_, is_used)| std::mem::take(is_used));
    }
}

fn creases(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<[Vec3; 2]> {
    // Models repeat a vertex for each of its normals, so edges are matched by position.
    let mut edges = Vec::with_capacity(3 * triangles.len());
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        for ends in [[a, b], [b, c], [c, a]] {
            let mut key = ends.map(|end| (end + 0.0).to_array().map(f32::to_bits));
            key.sort_unstable();
            edges.push((key, ends, normal));
        }
    }
    edges.sort_by_key(|&(key, ..)| key);
    let shared = edges.chunk_by(|a, b| a.0 == b.0);
    shared.filter(|faces| !matches!(faces, [a, b] if a.2.dot(b.2) > FLAT)).map(|faces| faces[0].1).collect()
}
