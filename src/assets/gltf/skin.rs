use glam::{DAffine3, DVec3, Vec3};
use gltf::json::mesh::Semantic;
use gltf::json::{Index, Skin};

use super::accessors::{Accessors, Column};
use super::document::item;
use super::nodes::{Nodes, affine};
use super::{Found, Result, attribute};
use crate::assets::ModelErrorKind;

/// Poses positions or normals by the joints and weights as they are stored. `carry` takes one through a matrix.
pub(super) fn apply(
    accessors: &mut Accessors,
    nodes: &Nodes,
    found: &Found,
    carry: impl Fn(&DAffine3, DVec3) -> DVec3,
    rest: &mut [[f32; 3]],
) -> Result<()> {
    let (Some(skin), primitive) = (found.skin, found.primitive) else { return Ok(()) };
    if attribute(primitive, Semantic::Weights(0)).is_none() {
        return Err(ModelErrorKind::malformed(format!("skins[{skin}]"), "a primitive has joints but no weights"));
    }
    let matrices = joint_matrices(accessors, nodes, skin)?;
    let mut posed = vec![DVec3::ZERO; rest.len()];
    for set in 0.. {
        let columns = (Column::of(primitive, Semantic::Joints(set))?, Column::of(primitive, Semantic::Weights(set))?);
        let (Some(joints), Some(weights)) = columns else { break };
        let refuse = |cause| ModelErrorKind::malformed(format!("accessors[{}]", joints.accessor), cause);
        let (joints, weights) = (accessors.read::<4>(joints)?, accessors.read::<4>(weights)?);
        if joints.len() != rest.len() || weights.len() != rest.len() {
            return Err(refuse("the joints, weights and vertices differ in number"));
        }
        for (vertex, sum) in posed.iter_mut().enumerate() {
            for (joint, weight) in joints[vertex].into_iter().zip(weights[vertex]).filter(|&(_, weight)| weight != 0.0)
            {
                let matrix =
                    matrices.get(joint as usize).ok_or_else(|| refuse("it names a joint that the skin lacks"))?;
                *sum += carry(matrix, Vec3::from(rest[vertex]).into()) * f64::from(weight);
            }
        }
    }
    rest.iter_mut().zip(posed).for_each(|(vector, posed)| *vector = posed.as_vec3().into());
    Ok(())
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
