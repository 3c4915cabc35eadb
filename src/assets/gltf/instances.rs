use glam::DAffine3;
use gltf::json::{Accessor, Index, Node};
use serde::Deserialize;

use super::Result;
use super::accessors::Accessors;
use super::nodes::compose;
use crate::assets::ModelErrorKind;

const EXTENSION: &str = "EXT_mesh_gpu_instancing";

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Attributes {
    translation: Option<Index<Accessor>>,
    rotation: Option<Index<Accessor>>,
    scale: Option<Index<Accessor>>,
}

/// Where a node's mesh is drawn, in the node's space: once at its origin, unless it is instanced.
pub(super) fn placements(accessors: &mut Accessors, node: &Node, index: usize) -> Result<Vec<DAffine3>> {
    let Some(extension) = node.extensions.as_ref().and_then(|extensions| extensions.others.get(EXTENSION)) else {
        return Ok(vec![DAffine3::IDENTITY]);
    };
    let malformed = |error| ModelErrorKind::malformed(format!("nodes[{index}]: {EXTENSION}"), error);
    let Attributes { translation, rotation, scale } =
        Attributes::deserialize(&extension["attributes"]).map_err(malformed)?;
    let translations = translation.map_or(Ok(Vec::new()), |index| accessors.read(index))?;
    let rotations = rotation.map_or(Ok(Vec::new()), |index| accessors.read(index))?;
    let scales = scale.map_or(Ok(Vec::new()), |index| accessors.read(index))?;
    let count = translations.len().max(rotations.len()).max(scales.len()).clamp(1, crate::assets::Model::MAX_PARTS + 1);
    Ok((0..count)
        .map(|n| compose(translations.get(n).copied(), rotations.get(n).copied(), scales.get(n).copied()))
        .collect())
}
