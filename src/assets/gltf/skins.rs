use glam::Affine3A;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::{self, Index};

use super::accessors::{AccessorReader, Attribute, malformed_accessor};
use super::document::{Document, item};
use super::topology::UsedVertices;
use super::{Result, space};
use crate::assets::{Influence, ModelErrorKind, Skin};

/// A vertex names its joints by 16 bits, and a greater number is read as this one, which no skin then has.
const MAX_JOINTS: usize = u16::MAX as usize;
/// Exporters' rounding leaves weights a little below zero.
const LEAST_WEIGHT: f32 = -1e-3;

pub(super) fn read(document: &Document, reader: &mut AccessorReader, index: Index<json::Skin>) -> Result<Skin> {
    let skin = item(&document.skins, index, "skins")?;
    if skin.joints.len() > MAX_JOINTS {
        return Err(ModelErrorKind::OverLimit { what: "joints in a skin", limit: MAX_JOINTS });
    }
    let joint = |&joint| item(&document.nodes, joint, "nodes").map(|_| joint.value() as u32);
    let joints: Box<[_]> = skin.joints.iter().map(joint).collect::<Result<_>>()?;
    let inverse_bind_matrices: Box<[_]> = match skin.inverse_bind_matrices {
        Some(matrices) => reader.read(matrices)?.into_iter().take(joints.len()).map(space::matrix).collect(),
        None => vec![Affine3A::IDENTITY; joints.len()].into(),
    };
    if inverse_bind_matrices.len() < joints.len() {
        let cause = "it has more joints than inverse bind matrices";
        return Err(ModelErrorKind::malformed(format!("skins[{index}]"), cause));
    }
    if let Some(joint) = inverse_bind_matrices.iter().position(|matrix| !matrix.is_finite()) {
        let cause = format!("the inverse bind matrix of its joint {joint} is not finite");
        return Err(ModelErrorKind::malformed(format!("skins[{index}]"), cause));
    }
    reader.budget.keep(&inverse_bind_matrices)?;
    Ok(Skin { joints, inverse_bind_matrices })
}

/// Reads only the first set of four joints, and divides its weights by their sum, as the official client does.
pub(super) fn read_influences(
    reader: &mut AccessorReader,
    primitive: &Primitive,
    joints: Attribute,
    used: &UsedVertices,
) -> Result<Box<[Influence]>> {
    let refuse = |cause| malformed_accessor(joints.accessor, cause);
    let weights = Attribute::of(primitive, Semantic::Weights(0))?;
    let weights = weights.ok_or_else(|| refuse("a primitive has these joints but no weights"))?;
    let (Some(joints), Some(weights)) = (used.select(reader.read(joints)?), used.select(reader.read(weights)?)) else {
        return Err(refuse("the joints, weights and vertices differ in number"));
    };
    if !weights.iter().all(|four| four.iter().all(|&it| it >= LEAST_WEIGHT) && four.iter().sum::<f32>().is_finite()) {
        return Err(refuse("one of these joints has a weight that is negative or not finite"));
    }
    let influence = |(joints, weights): ([f32; 4], [f32; 4])| {
        let weights = weights.map(|weight| weight.max(0.0));
        let sum: f32 = weights.iter().sum();
        Influence {
            // Exporters leave any number in the place of a joint that has no weight.
            joints: std::array::from_fn(|n| if weights[n] == 0.0 { 0 } else { joints[n] as u16 }),
            weights: if sum > 0.0 { weights.map(|weight| weight / sum) } else { weights },
        }
    };
    let influences: Box<[_]> = joints.into_iter().zip(weights).map(influence).collect();
    reader.budget.keep(&influences)?;
    Ok(influences)
}
