//! Poses models by their clips: sampling, blending, node matrices, skins and morph weights.
//!
//! A scene plays clips by itself, as its `Animator` components say. Read the result with
//! [`EntityRef::pose`](crate::EntityRef::pose), or in bulk with [`Scene::read_poses`](crate::Scene::read_poses).
//! A [`Poser`] poses a model without a scene.

// Loading a model compiles its clips into a `Rig`, which all its entities share. A pose is then made in the manner of
// ozz-animation: eight nodes at a time are sampled and blended, and then each is multiplied by its parent.

mod buffer;
mod drift;
mod keys;
mod pose;
mod reach;
mod rig;
mod sample;

pub use buffer::{PoseBuffer, PoseKind};
pub(crate) use drift::{Drift, LayerRange, PoseDrift};
pub use pose::{ModelPose, Poser};
pub(crate) use reach::stretch_of;
pub(crate) use rig::Rig;

/// One clip's share of a pose.
///
/// Each property of a node is the weighted mean of the layers that animate it. If their weights add up to less than 1,
/// the rest pose makes up the difference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// An index into [`Model::clips`](crate::assets::Model::clips).
    pub clip: u32,
    /// The seconds from the start of the clip.
    pub time: f32,
    /// Its weight in the blend.
    pub weight: f32,
}

impl Layer {
    /// A greater weight counts as this, so that sums of weights stay finite.
    pub(crate) const MAX_WEIGHT: f32 = 1e6;

    /// A clip by itself, at full weight.
    pub fn new(clip: u32, time: f32) -> Self {
        Self { clip, time, weight: 1.0 }
    }
}
