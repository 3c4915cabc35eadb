use glam::Vec3;
use gltf::json::mesh::MorphTarget;
use gltf::json::{Accessor, Index};

use super::accessors::Accessors;
use super::{Found, Result};
use crate::assets::ModelErrorKind;

/// Adds each morph target's `offsets` to positions or normals, by the weights as they are stored.
pub(super) fn apply(
    accessors: &mut Accessors,
    found: &Found,
    offsets: fn(&MorphTarget) -> Option<Index<Accessor>>,
    vectors: &mut [[f32; 3]],
) -> Result<()> {
    accessors.spend(found.weights.len())?;
    for (target, &weight) in found.primitive.targets.iter().flatten().zip(found.weights) {
        let Some(index) = offsets(target).filter(|_| weight != 0.0) else { continue };
        let offsets = accessors.read(index)?;
        if offsets.len() != vectors.len() {
            let cause = "a morph target and its primitive have different numbers of vertices";
            return Err(ModelErrorKind::malformed(format!("accessors[{index}]"), cause));
        }
        for (vector, offset) in vectors.iter_mut().zip(offsets) {
            *vector = (Vec3::from(*vector) + Vec3::from(offset) * weight).into();
        }
    }
    Ok(())
}
