//! The meshes of the built-in shapes, which are textured as in the official client.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::glyph_atlas::GlyphAtlas;
use super::resource_ids::{MeshIds, ResourceIds};
use crate::Primitive;
use crate::render::ResourceChange::UrgentBlob;
use crate::render::mesh::{MeshData, MeshVertex};

const SEGMENTS: u32 = 32;
/// A cone's taper is rounded to so many steps, which bounds how many meshes scenes can ask for.
const TAPER_STEPS: f32 = 64.0;

/// A square's normal, and its four corners: which side of the origin each is on, and its texture coordinates.
type Face = (Vec3, [[i8; 5]; 4]);

/// In the order of a scene's `uvs`. V counts from the bottom.
#[rustfmt::skip]
const CUBE: [Face; 6] = [
    (Vec3::Y,     [[-1,  1,  1, 1, 1], [ 1,  1,  1, 1, 0], [ 1,  1, -1, 0, 0], [-1,  1, -1, 0, 1]]),
    (Vec3::NEG_Y, [[-1, -1,  1, 1, 0], [ 1, -1,  1, 1, 1], [ 1, -1, -1, 0, 1], [-1, -1, -1, 0, 0]]),
    (Vec3::NEG_X, [[-1,  1,  1, 1, 1], [-1,  1, -1, 1, 0], [-1, -1, -1, 0, 0], [-1, -1,  1, 0, 1]]),
    (Vec3::X,     [[ 1,  1,  1, 1, 0], [ 1,  1, -1, 1, 1], [ 1, -1, -1, 0, 1], [ 1, -1,  1, 0, 0]]),
    (Vec3::Z,     [[-1,  1,  1, 0, 0], [ 1,  1,  1, 1, 0], [ 1, -1,  1, 1, 1], [-1, -1,  1, 0, 1]]),
    (Vec3::NEG_Z, [[-1,  1, -1, 0, 1], [ 1,  1, -1, 1, 1], [ 1, -1, -1, 1, 0], [-1, -1, -1, 0, 0]]),
];
#[rustfmt::skip]
const PLANE: [Face; 2] = [
    (Vec3::NEG_Z, [[-1, -1,  0, 0, 0], [-1,  1,  0, 0, 1], [ 1,  1,  0, 1, 1], [ 1, -1,  0, 1, 0]]),
    (Vec3::Z,     [[ 1, -1,  0, 1, 0], [ 1,  1,  0, 1, 1], [-1,  1,  0, 0, 1], [-1, -1,  0, 0, 0]]),
];

#[derive(Default)]
pub(super) struct Shapes {
    pub cube: MeshIds,
    pub sphere: MeshIds,
    pub plane: MeshIds,
    pub glyphs: GlyphAtlas,
    /// Keyed by their two radii, as fractions of the larger in `TAPER_STEPS`.
    cylinders: BTreeMap<[u8; 2], MeshIds>,
    is_prepared: bool,
}

impl Shapes {
    pub fn prepare(&mut self, ids: &mut ResourceIds) {
        if !std::mem::replace(&mut self.is_prepared, true) {
            [self.cube, self.sphere, self.plane] =
                [cube(&[]), sphere(), plane(&[])].map(|mesh| ids.add_mesh(mesh, UrgentBlob));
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

pub(super) fn cube(uvs: &[f32]) -> MeshData {
    squares(&CUBE, uvs)
}

pub(super) fn plane(uvs: &[f32]) -> MeshData {
    squares(&PLANE, uvs)
}

/// The corners that `uvs` does not reach keep their own coordinates.
fn squares(faces: &[Face], uvs: &[f32]) -> MeshData {
    let (mut mesh, mut stated): (MeshData, _) = (MeshData::default(), uvs.as_chunks().0.iter().copied());
    for &(normal, corners) in faces {
        let vertices = corners.map(|corner| {
            let [x, y, z, u, v] = corner.map(f32::from);
            let [u, v] = stated.next().unwrap_or([u, v]);
            MeshVertex { position: [x / 2.0, y / 2.0, z / 2.0], normal: normal.into(), uv: [u, 1.0 - v] }
        });
        let [a, b, c, _] = vertices.map(|vertex| Vec3::from(vertex.position));
        let order = if (b - a).cross(c - a).dot(normal) > 0.0 { [0, 1, 2, 0, 2, 3] } else { [0, 2, 1, 0, 3, 2] };
        mesh.indices.extend(order.map(|corner| mesh.vertices.len() as u32 + corner));
        mesh.vertices.extend(vertices);
    }
    mesh
}

/// Adds a sheet that is swept round the Y axis. `point` gives the position, the normal and the texture coordinates,
/// from the direction away from the axis, and from the shares of the way round and of the way down.
fn lathe(mesh: &mut MeshData, rows: u32, point: impl Fn(Vec3, Vec2) -> (Vec3, Vec3, Vec2)) {
    let first = mesh.vertices.len() as u32;
    for (row, column) in (0..=rows).flat_map(|row| (0..=SEGMENTS).map(move |column| (row, column))) {
        let share = Vec2::new(column as f32 / SEGMENTS as f32, row as f32 / rows as f32);
        let (position, normal, uv) = point(Vec3::new((share.x * TAU).cos(), 0.0, (share.x * TAU).sin()), share);
        mesh.vertices.push(MeshVertex { position: position.into(), normal: normal.into(), uv: uv.into() });
        if row < rows && column < SEGMENTS {
            let (here, below) = (first + row * (SEGMENTS + 1) + column, first + (row + 1) * (SEGMENTS + 1) + column);
            mesh.indices.extend([here, here + 1, below, here + 1, below + 1, below]);
        }
    }
}

fn sphere() -> MeshData {
    let mut mesh = MeshData::default();
    lathe(&mut mesh, SEGMENTS / 2, |outward, share| {
        let normal = outward * (share.y * PI).sin() + Vec3::Y * (share.y * PI).cos();
        (normal / 2.0, normal, 1.0 - share)
    });
    mesh
}

fn cylinder([top, bottom]: [f32; 2]) -> MeshData {
    let mut mesh = MeshData::default();
    let cap = |spoke: Vec3, radius: f32, normal: Vec3| {
        (spoke * radius + normal / 2.0, normal, Vec2::new(spoke.x, -spoke.z) / 2.0 + 0.5)
    };
    lathe(&mut mesh, 1, |outward, share| cap(outward * share.y, top, Vec3::Y));
    lathe(&mut mesh, 1, |outward, share| {
        let position = outward * (top + (bottom - top) * share.y) + Vec3::Y * (0.5 - share.y);
        (position, (outward + Vec3::Y * (bottom - top)).normalize(), Vec2::new(1.0 - share.x, share.y))
    });
    lathe(&mut mesh, 1, |outward, share| cap(outward * (1.0 - share.y), bottom, Vec3::NEG_Y));
    mesh
}
