//! The components of generated entities, in their wire format.
#![allow(clippy::needless_update, reason = "the generated messages gain fields as Metes reads more of them")]

use fastrand::Rng;
use glam::Vec3;
use prost::Message as _;

use super::{Layout, models};
use crate::protocol::pb;
use crate::{ComponentId, Primitive, Transform};

/// The number of parts in the model of [`Layout::Models`].
const LONG_FENCE: u8 = 32;
/// The number of parts in each of a mixed scene's models.
const MIXED_MODELS: [u8; 4] = [1, 2, 4, 8];
const MATERIALS_PER_SCENE: u64 = 3;
/// Ten minutes, so that tweens are still playing at the end of a run.
const TWEEN_MILLISECONDS: f32 = 600_000.0;

impl Layout {
    /// The number of parts in each model that the layout's scenes use.
    pub(super) fn models(self) -> &'static [u8] {
        match self {
            Self::Standard | Self::City | Self::Chains => &[],
            Self::Models => &[LONG_FENCE],
            Self::Mixed => &MIXED_MODELS,
        }
    }

    /// Calls `put` with each of an entity's components, other than its Transform.
    pub(super) fn components(self, seed: u64, index: usize, at: &Transform, mut put: impl FnMut(ComponentId, &[u8])) {
        match self {
            Self::Standard | Self::City | Self::Chains => {
                put(ComponentId::MESH_RENDERER, &Primitive::Box.to_mesh_renderer());
            }
            Self::Models => put(ComponentId::GLTF_CONTAINER, &gltf_container(LONG_FENCE)),
            Self::Mixed => mixed(seed, index, at, put),
        }
    }
}

/// The frequencies are those of the 1,915 entities in 23 of Decentraland's public example scenes.
fn mixed(seed: u64, index: usize, at: &Transform, mut put: impl FnMut(ComponentId, &[u8])) {
    let rng = &mut Rng::with_seed(seed << 16 | index as u64);
    let primitive = [Primitive::Box, Primitive::Box, Primitive::Box, Primitive::Sphere][rng.usize(..4)];
    match rng.u8(..100) {
        ..38 => {
            put(ComponentId::MESH_RENDERER, &primitive.to_mesh_renderer());
            if rng.u8(..38) < 21 {
                put(ComponentId::MATERIAL, &material(seed * MATERIALS_PER_SCENE + rng.u64(..MATERIALS_PER_SCENE)));
            }
        }
        38..71 => put(ComponentId::GLTF_CONTAINER, &gltf_container(MIXED_MODELS[rng.usize(..MIXED_MODELS.len())])),
        _ => {}
    }
    if rng.f32() < 0.12 {
        put(ComponentId::MESH_COLLIDER, &primitive.to_mesh_collider());
    }
    if rng.f32() < 0.09 {
        let visibility = pb::PbVisibilityComponent { visible: Some(rng.bool()), ..Default::default() };
        put(ComponentId::VISIBILITY, &visibility.encode_to_vec());
    }
    match rng.u16(..1000) {
        ..5 => put(ComponentId::TWEEN, &move_tween(at.position, at.position + Vec3::Y * 4.0, TWEEN_MILLISECONDS)),
        5..14 => put(ComponentId::BILLBOARD, &upright_billboard()),
        _ => {}
    }
}

fn gltf_container(posts: u8) -> Vec<u8> {
    pb::PbGltfContainer { src: models::src(posts), ..Default::default() }.encode_to_vec()
}

fn material(seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let colour = pb::Color4 { r: rng.f32(), g: rng.f32(), b: rng.f32(), a: 1.0 };
    let pbr = pb::pb_material::PbrMaterial { albedo_color: Some(colour), ..Default::default() };
    pb::PbMaterial { material: Some(pb::pb_material::Material::Pbr(pbr)) }.encode_to_vec()
}

/// A Tween that moves an entity in a straight line, at a constant speed.
pub fn move_tween(start: Vec3, end: Vec3, milliseconds: f32) -> Vec<u8> {
    let [start, end] = [start, end].map(|Vec3 { x, y, z }| Some(pb::Vector3 { x, y, z }));
    let mode = Some(pb::pb_tween::Mode::Move(pb::Move { start, end, ..Default::default() }));
    pb::PbTween { duration: milliseconds, mode, ..Default::default() }.encode_to_vec()
}

/// A Billboard that turns about Y to face the camera.
pub fn upright_billboard() -> Vec<u8> {
    pb::PbBillboard { billboard_mode: Some(pb::BillboardMode::BmY.into()), ..Default::default() }.encode_to_vec()
}
