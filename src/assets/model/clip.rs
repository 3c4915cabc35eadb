use std::sync::Arc;

use glam::{Quat, Vec3};

/// A glTF animation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clip {
    /// Its name in the file, by which an Animator plays it.
    pub name: Option<String>,
    /// The time of its last key, in seconds.
    pub duration: f32,
    /// What it animates.
    pub channels: Box<[Channel]>,
}

/// The keys of one property of one node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Channel {
    /// An index into [`Model::nodes`](super::Model::nodes).
    pub node: u32,
    /// How values change between keys.
    pub interpolation: Interpolation,
    /// Each key's time in seconds. There is at least one, and they are finite and sorted.
    pub times: Arc<[f32]>,
    /// The keys' values, all finite.
    pub values: KeyValues,
}

/// How a channel's value changes between two keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// It keeps the earlier key's value.
    Step,
    /// It moves at a constant rate.
    Linear,
    /// It follows a Hermite spline. Each key then has three values: its in-tangent, its value and its out-tangent.
    CubicSpline,
}

/// A channel's values, by the property that they set.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyValues {
    /// They set [`Node::translation`](super::Node::translation).
    Translation(Box<[Vec3]>),
    /// They set [`Node::rotation`](super::Node::rotation), and are not normalised.
    Rotation(Box<[Quat]>),
    /// They set [`Node::scale`](super::Node::scale).
    Scale(Box<[Vec3]>),
    /// They set [`Node::morph_weights`](super::Node::morph_weights). One value is a run of as many numbers as that has.
    MorphWeights(Box<[f32]>),
}
