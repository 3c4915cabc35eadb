//! Rays against meshes, in `f64`.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::{NodeKey, TerrainMesh};

/// Cells along the side of each box.
const BLOCK: usize = 4;
/// Each triangle is this share larger than it is. Neighbours round their shared vertices apart, since each is local
/// to its own origin, and a ray on the seam must still hit.
const OVERLAP: f64 = 1e-3;

/// Where a ray met the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// From the ray's origin, in metres.
    pub distance: f64,
    /// In the world.
    pub position: DVec3,
    /// The triangle's, on its upper side.
    pub normal: Vec3,
    /// The node that was hit.
    pub node: NodeKey,
}

/// A node's mesh, made ready for rays.
#[derive(Debug)]
pub struct CollisionMesh {
    mesh: Arc<TerrainMesh>,
    /// The least and greatest corners around each block of cells, row by row.
    boxes: Vec<[Vec3; 2]>,
}

impl CollisionMesh {
    /// Prepares any terrain mesh, such as one that is drawn.
    pub fn new(mesh: Arc<TerrainMesh>) -> Self {
        let around = |block| {
            let corners = square(first_cell(&mesh, block), BLOCK + 1);
            let corners = corners.map(|corner| mesh.local(mesh.grid.index(corner)));
            let [min, max] = corners.fold([Vec3::MAX, Vec3::MIN], |[min, max], at| [min.min(at), max.max(at)]);
            let margin = (max - min).max_element() * 4.0 * OVERLAP as f32;
            [min - margin, max + margin]
        };
        Self { boxes: (0..(mesh.grid.cells() / BLOCK).pow(2)).map(around).collect(), mesh }
    }

    /// Its vertices. A physics engine wants the triangles of [`Grid::surface_indices`](super::Grid::surface_indices).
    pub fn mesh(&self) -> &Arc<TerrainMesh> {
        &self.mesh
    }

    /// The first hit within `reach`, from above or below. `direction` need not be of unit length.
    pub fn raycast(&self, origin: DVec3, direction: DVec3, mut reach: f64) -> Option<RayHit> {
        let (mesh, direction) = (&*self.mesh, direction.try_normalize()?);
        let start = origin - mesh.origin;
        let nearest = start + direction * (-start.dot(direction)).min(reach).max(0.0);
        if !start.is_finite() || nearest.length() > f64::from(mesh.radius) * (1.0 + 4.0 * OVERLAP) {
            return None;
        }
        let (rates, mut hit) = (direction.recip(), None);
        for (block, corners) in self.boxes.iter().enumerate() {
            let [low, high] = corners.map(|corner| (corner.as_dvec3() - start) * rates);
            if low.min(high).max_element().max(0.0) > low.max(high).min_element().min(reach) {
                continue;
            }
            for triangle in square(first_cell(mesh, block), BLOCK).flat_map(|cell| mesh.grid.cell_triangles(cell)) {
                let corners = triangle.map(|vertex| mesh.local(vertex).as_dvec3());
                if let Some((distance, normal)) = meet(start, direction, corners).filter(|hit| hit.0 <= reach) {
                    reach = distance;
                    hit = Some(RayHit { distance, position: origin + direction * distance, normal, node: mesh.key });
                }
            }
        }
        hit
    }
}

fn first_cell(mesh: &TerrainMesh, block: usize) -> [usize; 2] {
    let blocks = mesh.grid.cells() / BLOCK;
    [block % blocks * BLOCK, block / blocks * BLOCK]
}

fn square([column, row]: [usize; 2], side: usize) -> impl Iterator<Item = [usize; 2]> {
    (row..row + side).flat_map(move |row| (column..column + side).map(move |column| [column, row]))
}

/// The distance to a triangle and its normal, by Cramer's rule as in Möller and Trumbore (1997).
fn meet(start: DVec3, direction: DVec3, [a, b, c]: [DVec3; 3]) -> Option<(f64, Vec3)> {
    let (normal, across) = ((b - a).cross(c - a), (start - a).cross(direction));
    let scale = -direction.dot(normal).recip();
    let (u, v, distance) = ((c - a).dot(across) * scale, (a - b).dot(across) * scale, (start - a).dot(normal) * scale);
    let is_hit = u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && distance >= 0.0;
    is_hit.then(|| (distance, normal.normalize().as_vec3()))
}
