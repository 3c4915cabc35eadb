//! A scene's land as the renderer needs it, and the lines of a preview.

use glam::{Affine3A, DVec3, Vec3};

use super::batcher::Batcher;
use super::material::DrawMaterial;
use super::resource_ids::MeshIds;
use crate::{Aabb, Land, Parcel};

pub(super) const FAULT: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub(super) const BORDER: [f32; 4] = [1.0, 0.85, 0.1, 1.0];
/// A line's width divided by its distance. This gives about two pixels.
const THICKNESS: f32 = 0.003;

/// The south-west parcel of the land, and its clip region's width, depth and bits.
pub(super) fn mask(land: &Land) -> (Parcel, Vec<u32>) {
    let (low, [width, depth]) = Land::measure(land.parcels(), land.base()).expect("the land was made from these");
    let mut words = vec![0; 2 + (width * depth).div_ceil(32) as usize];
    words[..2].copy_from_slice(&[width, depth]);
    for parcel in land.parcels() {
        let bit = parcel.z.abs_diff(low.z) * width + parcel.x.abs_diff(low.x);
        words[2 + bit as usize / 32] |= 1 << (bit % 32);
    }
    (low, words)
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
