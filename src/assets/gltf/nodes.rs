use glam::{Affine3A, DAffine3};
use gltf::json::{self, Accessor, Index};
use serde::Deserialize;

use super::Result;
use super::accessors::AccessorReader;
use super::document::{Document, item};
use super::space::{self, Trs};
use crate::assets::{Model, ModelErrorKind, Node};

const VISIBILITY: &str = "KHR_node_visibility";
const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// Each of a mesh's unnamed nodes copies its name, so only this much of it is taken.
const MAX_MESH_NAME_BYTES: usize = 256;

/// The file's nodes, checked to be a tree. They have no meshes yet.
pub(super) struct NodeTree {
    pub nodes: Vec<Node>,
    /// Parents come before their children.
    pub order: Vec<u32>,
    /// Each node's rest matrix, before it is rounded to `f32`.
    pub exact_matrices: Vec<DAffine3>,
    pub is_in_scene: Vec<bool>,
}

impl NodeTree {
    pub fn new(document: &Document) -> Result<Self> {
        let (mut nodes, mut matrices): (Vec<_>, Vec<_>) = document.nodes.iter().map(|it| node(document, it)).unzip();
        let has_collider_name: Vec<_> = nodes.iter().map(|node| node.is_collider).collect();
        for (index, stated) in document.nodes.iter().enumerate() {
            for &child in stated.children.iter().flatten() {
                item(&document.nodes, child, "nodes")?;
                nodes[child.value()].is_collider |= has_collider_name[index];
                if nodes[child.value()].parent.replace(index as u32).is_some() {
                    let cause = "it is a child twice over, so the nodes form a cycle or share a branch";
                    return Err(ModelErrorKind::malformed(format!("nodes[{child}]"), cause));
                }
            }
        }
        let mut is_in_scene = vec![false; nodes.len()];
        if let Some(scene) = document.scene.or((!document.scenes.is_empty()).then(|| Index::new(0))) {
            for &root in &item(&document.scenes, scene, "scenes")?.nodes {
                item(&document.nodes, root, "nodes")?;
                is_in_scene[root.value()] = true;
            }
        }

        let mut order: Vec<_> = (0..nodes.len() as u32).filter(|&it| nodes[it as usize].parent.is_none()).collect();
        let (mut next, mut is_reached) = (0, vec![false; nodes.len()]);
        while let Some(index) = order.get(next).map(|&index| index as usize) {
            if let Some(parent) = nodes[index].parent {
                matrices[index] = matrices[parent as usize] * matrices[index];
                is_in_scene[index] |= is_in_scene[parent as usize];
                nodes[index].is_visible &= nodes[parent as usize].is_visible;
            }
            (nodes[index].rest_matrix, is_reached[index]) = (matrices[index].as_affine3a(), true);
            order.extend(document.nodes[index].children.iter().flatten().map(|child| child.value() as u32));
            next += 1;
        }
        match is_reached.iter().position(|is_reached| !is_reached) {
            Some(index) => Err(ModelErrorKind::malformed(format!("nodes[{index}]"), "its ancestors form a cycle")),
            None => Ok(Self { nodes, order, exact_matrices: matrices, is_in_scene }),
        }
    }
}

/// A node by itself, and its matrix relative to its parent.
fn node(document: &Document, stated: &json::Node) -> (Node, DAffine3) {
    let mesh_name = stated.mesh.and_then(|mesh| document.meshes.get(mesh.value())?.name.as_deref());
    let mesh_name = mesh_name.map(|name| &name[..name.floor_char_boundary(MAX_MESH_NAME_BYTES)]);
    let name = [stated.name.as_deref(), mesh_name].into_iter().flatten().find(|name| !name.trim().is_empty());
    let trs = Trs::new(stated.translation, stated.rotation.map(|rotation| rotation.0), stated.scale);
    let matrix = stated.matrix.map(space::matrix);
    let visibility = stated.extensions.as_ref().and_then(|extensions| extensions.others.get(VISIBILITY));
    let node = Node {
        is_visible: visibility.is_none_or(|it| it["visible"] != false),
        is_collider: name.is_some_and(|name| name.to_lowercase().contains("_collider")),
        name: name.map(str::to_owned),
        parent: None,
        translation: trs.translation.as_vec3(),
        rotation: trs.rotation.as_quat(),
        scale: trs.scale.as_vec3(),
        matrix,
        rest_matrix: Affine3A::IDENTITY,
        mesh: None,
        skin: None,
        morph_weights: Box::default(),
        instances: Box::default(),
    };
    (node, matrix.map_or_else(|| trs.matrix(), |matrix| matrix.as_daffine3()))
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct InstanceAttributes {
    translation: Option<Index<Accessor>>,
    rotation: Option<Index<Accessor>>,
    scale: Option<Index<Accessor>>,
}

/// The matrix of each copy of a node's mesh, or none if the node is not instanced.
pub(super) fn read_instances(reader: &mut AccessorReader, node: &json::Node, index: usize) -> Result<Box<[Affine3A]>> {
    let Some(extension) = node.extensions.as_ref().and_then(|extensions| extensions.others.get(INSTANCING)) else {
        return Ok(Box::default());
    };
    let malformed = |error| ModelErrorKind::malformed(format!("nodes[{index}]: {INSTANCING}"), error);
    let InstanceAttributes { translation, rotation, scale } =
        InstanceAttributes::deserialize(&extension["attributes"]).map_err(malformed)?;
    let translations = translation.map_or(Ok(Vec::new()), |index| reader.read(index))?;
    let rotations = rotation.map_or(Ok(Vec::new()), |index| reader.read(index))?;
    let scales = scale.map_or(Ok(Vec::new()), |index| reader.read(index))?;
    let count = translations.len().max(rotations.len()).max(scales.len()).min(Model::MAX_PARTS + 1);
    let trs = |n| Trs::new(translations.get(n).copied(), rotations.get(n).copied(), scales.get(n).copied());
    let instances: Box<[_]> = (0..count).map(|n| trs(n).matrix().as_affine3a()).collect();
    reader.budget.keep(&instances)?;
    Ok(instances)
}
