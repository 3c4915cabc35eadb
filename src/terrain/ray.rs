//! Rays against meshes, in `f64`.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::{NodeKey, TerrainMesh};
use crate::math::{Aabb, Ray};

/// Cells along the side of each box.
const BLOCK: usize = 4;
/// Each triangle is this share larger than it is. Neighbours round their shared vertices apart, since each is local
/// to its own origin, and a ray on the seam must still hit.
pub(super) const OVERLAP: f64 = 1e-3;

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
    /// The bounds of each block of cells, row by row.
    boxes: Vec<Aabb>,
}

impl CollisionMesh {
    /// Prepares any terrain mesh, such as one that is drawn.
    pub fn new(mesh: Arc<TerrainMesh>) -> Self {
        let around = |block| {
            let corners = square(first_cell(&mesh, block), BLOCK + 1);
            let corners = corners.map(|corner| mesh.local(mesh.grid.index(corner)));
            let [min, max] = corners.fold([Vec3::MAX, Vec3::MIN], |[min, max], at| [min.min(at), max.max(at)]);
            let margin = (max - min).max_element() * 4.0 * OVERLAP as f32;
            Aabb::new(min - margin, max + margin)
        };
        Self { boxes: (0..(mesh.grid.cells() / BLOCK).pow(2)).map(around).collect(), mesh }
    }

    /// Its vertices. A physics engine wants the triangles of [`Grid::surface_indices`](super::Grid::surface_indices).
    pub fn mesh(&self) -> &Arc<TerrainMesh> {
        &self.mesh
    }

    /// The first hit within `reach`, from above or below. `direction` need not be of unit length.
    pub fn raycast(&self, origin: DVec3, direction: DVec3, mut reach: f64) -> Option<RayHit> {
        let mesh = &*self.mesh;
        let ray = Ray::new(origin - mesh.origin, direction)?;
        if !ray.hits_sphere(DVec3::ZERO, f64::from(mesh.radius) * (1.0 + 4.0 * OVERLAP), reach) {
            return None;
        }
        let mut nearest = None;
        for (block, aabb) in self.boxes.iter().enumerate() {
            if !ray.hits_aabb(aabb, reach) {
                continue;
            }
            for triangle in square(first_cell(mesh, block), BLOCK).flat_map(|cell| mesh.grid.cell_triangles(cell)) {
                let corners = triangle.map(|vertex| mesh.local(vertex).as_dvec3());
                if let Some(hit) = ray.intersect_triangle(corners, OVERLAP).filter(|hit| hit.distance <= reach) {
                    reach = hit.distance;
                    nearest = Some(hit);
                }
            }
        }
        nearest.map(|hit| RayHit {
            distance: hit.distance,
            position: origin + ray.direction() * hit.distance,
            normal: hit.normal.as_vec3(),
            node: mesh.key,
        })
    }
}

fn first_cell(mesh: &TerrainMesh, block: usize) -> [usize; 2] {
    let blocks = mesh.grid.cells() / BLOCK;
    [block % blocks * BLOCK, block / blocks * BLOCK]
}

fn square([column, row]: [usize; 2], side: usize) -> impl Iterator<Item = [usize; 2]> {
    (row..row + side).flat_map(move |row| (column..column + side).map(move |column| [column, row]))
}
