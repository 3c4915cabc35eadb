//! Reads the parts of a glTF or GLB file.
//!
//! The `gltf` crate parses the container and the JSON. Its readers index without checking and its validation refuses
//! valid files for extensions that do not bear on bounds, so every index and range is checked here as it is used.

mod accessors;
#[cfg(feature = "render")]
pub(super) mod art;
mod document;
mod instances;
mod nodes;
mod skin;

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};

use glam::{DAffine3, DVec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Skin};

use self::accessors::Accessors;
use self::document::{Document, item};
use self::nodes::Nodes;
use super::model::{Cost, ModelPart};
use super::{Files, Model, ModelErrorKind, ScenePath};
use crate::bounds::OrientedBox;

type Result<T> = std::result::Result<T, ModelErrorKind>;

pub(super) fn read(files: &dyn Files, path: &ScenePath) -> Result<Model> {
    let bytes = files.read(path).map_err(|error| error.kind)?;
    let (document, binary) = Document::parse(&bytes)?;
    let nodes = Nodes::new(&document)?;
    let mut accessors = Accessors::new(&document, binary, bytes.len(), files, path);
    let (mut parts, mut boxes, mut known_extents) = (Vec::new(), Vec::new(), HashMap::new());
    for_each_primitive(&nodes, &mut accessors, |accessors, found| {
        let extent = match (found.skin, known_extents.entry(found.positions)) {
            (Some(skin), _) => {
                Extent::around(skin::pose(accessors, &nodes, skin, found.primitive, found.positions)?.into_iter())
            }
            (None, Entry::Occupied(known)) => *known.get(),
            (None, Entry::Vacant(unknown)) => *unknown.insert(accessors.extent(found.positions)?),
        };
        let Some(Extent { min, max }) = extent else { return Ok(()) };
        let part = ModelPart {
            node: found.node as u32,
            primitive: found.number as u32,
            is_collider: nodes.is_collider(found.node),
        };
        parts.extend(found.matrices.iter().map(|_| part));
        boxes.extend(found.matrices.iter().map(|&matrix| OrientedBox::new(matrix, min, max)));
        Ok(())
    })?;
    let cost = cost(&document, &parts);
    Ok(Model::new(parts, &boxes, document.nodes.into_iter().map(|node| node.name).collect(), cost))
}

/// A primitive of a node in the default scene.
struct Found<'a> {
    node: usize,
    number: usize,
    primitive: &'a Primitive,
    positions: Index<Accessor>,
    skin: Option<Index<Skin>>,
    /// From its vertices, once they are posed, to its entity's space: one for each instance.
    matrices: Vec<DAffine3>,
}

fn for_each_primitive<'a>(
    nodes: &Nodes,
    accessors: &mut Accessors<'a>,
    mut visit: impl FnMut(&mut Accessors<'a>, Found<'a>) -> Result<()>,
) -> Result<()> {
    // glTF is right-handed and scenes are left-handed.
    let mirror = DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
    let (document, mut seen) = (accessors.document(), 0);
    for index in nodes.in_default_scene() {
        let node = &document.nodes[index];
        let Some(mesh) = node.mesh else { continue };
        let primitives = &item(&document.meshes, mesh, "meshes")?.primitives;
        let placements = instances::placements(accessors, node, index)?;
        seen += primitives.len().max(1).saturating_mul(placements.len());
        if seen > Model::MAX_PARTS {
            return Err(ModelErrorKind::OverLimit { what: "parts", limit: Model::MAX_PARTS });
        }
        for (number, primitive) in primitives.iter().enumerate() {
            let Some(positions) = attribute(primitive, Semantic::Positions) else { continue };
            let skin = node.skin.filter(|_| attribute(primitive, Semantic::Joints(0)).is_some());
            let matrix = if skin.is_some() { mirror } else { mirror * nodes.world(index) };
            let matrices = placements.iter().map(|&placement| matrix * placement).collect();
            visit(accessors, Found { node: index, number, primitive, positions, skin, matrices })?;
        }
    }
    Ok(())
}

fn cost(document: &Document, parts: &[ModelPart]) -> Cost {
    let (mut cost, mut materials) =
        (Cost { textures: document.images.len() as u64, ..Cost::default() }, HashSet::new());
    for part in parts.iter().filter(|part| !part.is_collider) {
        let Some(mesh) = document.nodes[part.node as usize].mesh else { continue };
        let primitive = &document.meshes[mesh.value()].primitives[part.primitive as usize];
        let corners = primitive.indices.or(attribute(primitive, Semantic::Positions));
        let corners =
            corners.and_then(|index| document.accessors.get(index.value())).map_or(0, |accessor| accessor.count.0);
        cost.triangles = cost.triangles.saturating_add(match primitive.mode {
            Checked::Valid(Mode::Triangles) => corners / 3,
            Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
            _ => 0,
        });
        cost.bodies += 1;
        cost.materials += u64::from(materials.insert(primitive.material));
    }
    cost
}

fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<Index<Accessor>> {
    primitive.attributes.get(&Checked::Valid(semantic)).copied()
}

/// The box around some points.
#[derive(Clone, Copy)]
struct Extent {
    min: DVec3,
    max: DVec3,
}

impl Extent {
    /// `None` without points, and NaN if any is not finite.
    fn around(points: impl Iterator<Item = DVec3>) -> Option<Self> {
        let mut finite = true;
        let points = points.inspect(|point| finite &= point.is_finite()).map(|point| Self { min: point, max: point });
        let extent = points.reduce(|a, b| Self { min: a.min.min(b.min), max: a.max.max(b.max) })?;
        Some(if finite { extent } else { Self { min: DVec3::NAN, max: DVec3::NAN } })
    }
}
