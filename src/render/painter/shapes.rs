//! The meshes of the built-in shapes.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::resource_ids::{MeshIds, ResourceIds};
use crate::Primitive;
use crate::render::ResourceChange::UrgentBlob;
use crate::render::mesh::{MeshData, MeshVertex};

const SEGMENTS: u32 = 32;
/// A cone's taper is rounded to so many steps, which bounds how many meshes scenes can ask for.
const TAPER_STEPS: f32 = 64.0;

#[derive(Default)]
pub(super) struct Shapes {
    pub cube: MeshIds,
    pub sphere: MeshIds,
    pub plane: MeshIds,
    /// Keyed by their two radii, as fractions of the larger in `TAPER_STEPS`.
    cylinders: BTreeMap<[u8; 2], MeshIds>,
    is_prepared: bool,
}

impl Shapes {
    pub fn prepare(&mut self, ids: &mut ResourceIds) {
        if !std::mem::replace(&mut self.is_prepared, true) {
            [self.cube, self.sphere, self.plane] =
                [cube(), sphere(), plane()].map(|mesh| ids.add_mesh(mesh, UrgentBlob));
        }
    }

    /// The mesh, and how it is to be scaled.
    pub fn of(&mut self, primitive: Primitive, ids: &mut ResourceIds) -> (MeshIds, Vec3) {
        match primitive {
            Primitive::Box => (self.cube, Vec3::ONE),
            Primitive::Sphere => (self.sphere, Vec3::ONE),
            Primitive::Plane => (self.plane, Vec3::ONE),
            Primitive::Cylinder { top, bottom } => {
                let widest = top.abs().max(bottom.abs());
                let steps = [top, bottom].map(|radius| (radius.abs() / widest * TAPER_STEPS).round() as u8);
                let mesh = self.cylinders.entry(steps).or_insert_with(|| {
                    ids.add_mesh(cylinder(steps.map(|step| f32::from(step) / TAPER_STEPS)), UrgentBlob)
                });
                (*mesh, Vec3::new(widest, 1.0, widest))
            }
        }
    }
}

/// `uvs` go round the -Z side and then the +Z side, each clockwise from its bottom left. V counts from the bottom.
pub(super) fn plane_with_uvs(uvs: &[f32]) -> MeshData {
    let (mut mesh, uv) = (plane(), |index: usize| *uvs.get(index).or(uvs.get(index % 8)).unwrap_or(&0.0));
    for (vertex, corner) in mesh.vertices.iter_mut().zip([5, 6, 4, 7, 1, 2, 0, 3]) {
        vertex.uv = [uv(2 * corner), 1.0 - uv(2 * corner + 1)];
    }
    mesh
}

/// Adds a sheet whose `point` gives the position and the normal at each place on the texture, seen from outside.
fn sheet(mesh: &mut MeshData, [columns, rows]: [u32; 2], point: impl Fn(Vec2) -> (Vec3, Vec3)) {
    let first = mesh.vertices.len() as u32;
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
        let (position, normal) = point(uv);
        mesh.vertices.push(MeshVertex { position: position.into(), normal: normal.into(), uv: uv.into() });
        if row < rows && column < columns {
            let (here, below) = (first + row * (columns + 1) + column, first + (row + 1) * (columns + 1) + column);
            mesh.indices.extend([here, here + 1, below, here + 1, below + 1, below]);
        }
    }
}

/// Squares with these normals, at `offset` along each.
fn faces(normals: &[Vec3], offset: f32) -> MeshData {
    let mut mesh = MeshData::default();
    for &normal in normals {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::Z };
        sheet(&mut mesh, [1, 1], |uv| (normal * offset + normal.cross(up) * (uv.x - 0.5) + up * (0.5 - uv.y), normal));
    }
    mesh
}

fn cube() -> MeshData {
    faces(&[Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z], 0.5)
}

fn plane() -> MeshData {
    faces(&[Vec3::Z, Vec3::NEG_Z], 0.0)
}

fn outward(share: f32) -> Vec3 {
    Vec3::new((share * TAU).cos(), 0.0, (share * TAU).sin())
}

fn sphere() -> MeshData {
    let mut mesh = MeshData::default();
    sheet(&mut mesh, [SEGMENTS, SEGMENTS / 2], |uv| {
        let normal = outward(uv.x) * (uv.y * PI).sin() + Vec3::Y * (uv.y * PI).cos();
        (normal / 2.0, normal)
    });
    mesh
}

fn cylinder([top, bottom]: [f32; 2]) -> MeshData {
    let (mut mesh, half) = (MeshData::default(), Vec3::Y / 2.0);
    sheet(&mut mesh, [SEGMENTS, 1], |uv| (outward(uv.x) * top * uv.y + half, Vec3::Y));
    sheet(&mut mesh, [SEGMENTS, 1], |uv| {
        let position = outward(uv.x) * (top + (bottom - top) * uv.y) + Vec3::Y * (0.5 - uv.y);
        (position, (outward(uv.x) + Vec3::Y * (bottom - top)).normalize())
    });
    sheet(&mut mesh, [SEGMENTS, 1], |uv| (outward(uv.x) * bottom * (1.0 - uv.y) - half, Vec3::NEG_Y));
    mesh
}
