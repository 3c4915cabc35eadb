//! A scene's land as the renderer needs it, and the lines of a preview.

use std::collections::BTreeMap;

use glam::{Affine3A, DVec3, Vec3};

use super::batcher::Batcher;
use super::material::DrawMaterial;
use super::resource_ids::MeshIds;
use crate::render::retained::Row;
use crate::{Aabb, Land};

pub(super) const FAULT: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub(super) const BORDER: [f32; 4] = [1.0, 0.85, 0.1, 1.0];
/// A line's width divided by its distance. This gives about two pixels.
const THICKNESS: f32 = 0.003;

/// The record of a land's mask. It has a row only for each tile that has a parcel, however far apart those are.
pub(super) fn mask(land: &Land) -> Vec<Row> {
    let mut tiles = BTreeMap::<_, u64>::new();
    for parcel in land.parcels() {
        let [x, z] = [parcel.x - land.base().x, parcel.z - land.base().z];
        *tiles.entry([x >> 3, z >> 3]).or_default() |= 1 << ((z & 7) * 8 + (x & 7));
    }
    let rows = tiles.iter().map(|(&[x, z], &bits)| [bits as u32, (bits >> 32) as u32, x as u32, z as u32]);
    [[tiles.len() as u32, 0, 0, 0]].into_iter().chain(rows).collect()
}

/// Draws a line along one axis as a thin box, which needs no line rasterising and no draw call of its own.
pub(super) fn line(batcher: &mut Batcher, cube: MeshIds, origin: DVec3, line: Aabb, color: [f32; 4]) {
    let eye = (batcher.eye - origin).as_vec3();
    let width = THICKNESS * eye.distance(eye.max(line.min).min(line.max)).max(4.0);
    let matrix =
        Affine3A::from_translation(line.min.midpoint(line.max)) * Affine3A::from_scale(line.max - line.min + width);
    batcher.add(cube, &DrawMaterial { lit: false, ..DrawMaterial::plain(color) }, batcher.placement(origin, matrix));
}

pub(super) fn overlay(batcher: &mut Batcher, cube: MeshIds, overlay: &crate::render::Overlay, camera: &crate::Camera) {
    overlay.for_each_box(camera, |matrix, [red, green, blue]| {
        let placement = batcher.placement(camera.position, matrix);
        batcher.add(cube, &DrawMaterial { lit: false, ..DrawMaterial::plain([red, green, blue, 1.0]) }, placement);
    });
}

/// The twelve edges of a box.
pub(super) fn edges(aabb: Aabb) -> impl Iterator<Item = Aabb> {
    let corner =
        move |bits: usize| Vec3::select([bits & 1 != 0, bits & 2 != 0, bits & 4 != 0].into(), aabb.max, aabb.min);
    (0..8).flat_map(move |from| {
        [1, 2, 4]
            .into_iter()
            .filter(move |axis| from & axis == 0)
            .map(move |axis| Aabb::new(corner(from), corner(from | axis)))
    })
}
