use glam::{DAffine3, DVec3, Vec3};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::{Accessor, Index, Skin};

use super::accessors::Accessors;
use super::document::item;
use super::nodes::{Nodes, affine};
use super::{Result, attribute};
use crate::assets::ModelErrorKind;

/// A primitive's vertices, posed by the joints and weights as they are stored.
pub(super) fn pose(
    accessors: &mut Accessors,
    nodes: &Nodes,
    skin: Index<Skin>,
    primitive: &Primitive,
    positions: Index<Accessor>,
) -> Result<Vec<DVec3>> {
    if accessors.is_compressed(positions)? {
        return Err(ModelErrorKind::Compressed);
    }
    if attribute(primitive, Semantic::Weights(0)).is_none() {
        return Err(ModelErrorKind::malformed(format!("skins[{skin}]"), "a primitive has joints but no weights"));
    }
    let matrices = joint_matrices(accessors, nodes, skin)?;
    let rest = accessors.read::<3>(positions)?;
    let mut posed = vec![DVec3::ZERO; rest.len()];
    let sets = (0..)
        .map_while(|set| attribute(primitive, Semantic::Joints(set)).zip(attribute(primitive, Semantic::Weights(set))));
    for (joints_index, weights_index) in sets {
        let refuse = |cause| ModelErrorKind::malformed(format!("accessors[{joints_index}]"), cause);
        let (joints, weights) = (accessors.read::<4>(joints_index)?, accessors.read::<4>(weights_index)?);
        if joints.len() != rest.len() || weights.len() != rest.len() {
            return Err(refuse("the joints, weights and positions differ in number"));
        }
        for (vertex, sum) in posed.iter_mut().enumerate() {
            for (joint, weight) in joints[vertex].into_iter().zip(weights[vertex]).filter(|&(_, weight)| weight != 0.0)
            {
                let matrix =
                    matrices.get(joint as usize).ok_or_else(|| refuse("it names a joint that the skin lacks"))?;
                *sum += matrix.transform_point3(Vec3::from(rest[vertex]).into()) * f64::from(weight);
            }
        }
    }
    Ok(posed)
}

fn joint_matrices(accessors: &mut Accessors, nodes: &Nodes, index: Index<Skin>) -> Result<Vec<DAffine3>> {
    let document = accessors.document();
    let skin = item(&document.skins, index, "skins")?;
    accessors.spend(skin.joints.len())?;
    let inverse_binds = match skin.inverse_bind_matrices {
        Some(matrices) => accessors.read::<16>(matrices)?.into_iter().map(affine).collect(),
        None => vec![DAffine3::IDENTITY; skin.joints.len()],
    };
    if inverse_binds.len() < skin.joints.len() {
        return Err(ModelErrorKind::malformed(
            format!("skins[{index}]"),
            "it has more joints than inverse bind matrices",
        ));
    }
    let joint_matrix = |(&joint, inverse_bind): (&Index<_>, DAffine3)| {
        item(&document.nodes, joint, "nodes").map(|_| nodes.world(joint.value()) * inverse_bind)
    };
    skin.joints.iter().zip(inverse_binds).map(joint_matrix).collect()
}
