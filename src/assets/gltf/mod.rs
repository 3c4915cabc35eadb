//! Reads the parts of a glTF or GLB file.
//!
//! The `gltf` crate parses the container and the JSON. Its readers index without checking and its validation refuses
//! valid files for extensions that do not bear on bounds, so every index and range is checked here as it is used.

mod accessors;
mod allowance;
#[cfg(feature = "render")]
pub(super) mod art;
mod buffers;
mod document;
mod draco;
mod instances;
mod meshopt;
mod morph;
mod nodes;
mod skin;

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};

use glam::{DAffine3, DVec3, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Skin};

use self::accessors::{Accessors, Column};
use self::allowance::Allowance;
use self::buffers::Buffers;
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
    let mut accessors =
        Accessors::new(Buffers::new(&document, binary, Allowance::for_bounds(bytes.len()), files, path));
    let (mut parts, mut boxes, mut known_extents) = (Vec::new(), Vec::new(), HashMap::new());
    for_each_primitive(&nodes, &mut accessors, |accessors, found| {
        let extent = match known_extents.entry(found.positions) {
            _ if found.is_posed() => Extent::around(&posed_positions(accessors, &nodes, &found)?),
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => *unknown.insert(Extent::around(&accessors.outline(found.positions)?)),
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
    positions: Column,
    /// Of its morph targets, or none if all are zero.
    weights: &'a [f32],
    skin: Option<Index<Skin>>,
    /// From its vertices, once they are posed, to its entity's space: one for each instance.
    matrices: Vec<DAffine3>,
}

impl Found<'_> {
    /// Whether its vertices depend on its node.
    fn is_posed(&self) -> bool {
        self.skin.is_some() || !self.weights.is_empty()
    }
}

fn posed_positions(accessors: &mut Accessors, nodes: &Nodes, found: &Found) -> Result<Vec<[f32; 3]>> {
    let mut positions = accessors.read(found.positions)?;
    morph::apply(accessors, found, |target| target.positions, &mut positions)?;
    skin::apply(accessors, nodes, found, DAffine3::transform_point3, &mut positions)?;
    Ok(positions)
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
        let mesh = item(&document.meshes, mesh, "meshes")?;
        let (primitives, weights) =
            (&mesh.primitives, node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default());
        accessors.spend(weights.len())?;
        let weights = if weights.iter().all(|&weight| weight == 0.0) { &[] } else { weights };
        let placements = instances::placements(accessors, node, index)?;
        seen += primitives.len().max(1).saturating_mul(placements.len());
        if seen > Model::MAX_PARTS {
            return Err(ModelErrorKind::OverLimit { what: "parts", limit: Model::MAX_PARTS });
        }
        for (number, primitive) in primitives.iter().enumerate() {
            let Some(positions) = Column::of(primitive, Semantic::Positions)? else { continue };
            let skin = node.skin.filter(|_| attribute(primitive, Semantic::Joints(0)).is_some());
            let matrix = if skin.is_some() { mirror } else { mirror * nodes.world(index) };
            let matrices = placements.iter().map(|&placement| matrix * placement).collect();
            visit(accessors, Found { node: index, number, primitive, positions, weights, skin, matrices })?;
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
    fn around(points: &[[f32; 3]]) -> Option<Self> {
        let mut finite = true;
        let points = points.iter().map(|&point| Vec3::from(point)).inspect(|point| finite &= point.is_finite());
        let (min, max) = points.map(|point| (point, point)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(if finite { Self { min: min.into(), max: max.into() } } else { Self { min: DVec3::NAN, max: DVec3::NAN } })
    }
}
