use glam::{DAffine3, DQuat, DVec3, Mat4, Quat, Vec3};
use gltf::json::{Index, Node};

use super::Result;
use super::document::{Document, item};
use crate::assets::ModelErrorKind;

/// The node tree, checked and flattened.
pub(super) struct Nodes(Vec<Placed>);

#[derive(Clone, Copy, Default)]
struct Placed {
    parent: Option<usize>,
    world: DAffine3,
    reached: bool,
    in_scene: bool,
    named_collider: bool,
}

impl Nodes {
    pub fn new(document: &Document) -> Result<Self> {
        let nodes = &document.nodes;
        let mut placed = vec![Placed::default(); nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            placed[index].named_collider =
                node.name.as_ref().is_some_and(|name| name.to_lowercase().contains("_collider"));
            for &child in node.children.iter().flatten() {
                item(nodes, child, "nodes")?;
                if placed[child.value()].parent.replace(index).is_some() {
                    let cause = "it is a child twice over, so the nodes form a cycle or share a branch";
                    return Err(ModelErrorKind::malformed(format!("nodes[{child}]"), cause));
                }
            }
        }
        if let Some(scene) = document.scene.or((!document.scenes.is_empty()).then(|| Index::new(0))) {
            for &root in &item(&document.scenes, scene, "scenes")?.nodes {
                item(nodes, root, "nodes")?;
                placed[root.value()].in_scene = true;
            }
        }

        let mut waiting: Vec<usize> = (0..nodes.len()).filter(|&index| placed[index].parent.is_none()).collect();
        while let Some(index) = waiting.pop() {
            let parent = placed[index].parent.map_or_else(Placed::default, |parent| placed[parent]);
            let node = &mut placed[index];
            node.world = parent.world * local_matrix(&nodes[index]);
            node.in_scene |= parent.in_scene;
            node.reached = true;
            waiting.extend(nodes[index].children.iter().flatten().map(Index::value));
        }
        match placed.iter().position(|node| !node.reached) {
            Some(index) => Err(ModelErrorKind::malformed(format!("nodes[{index}]"), "its ancestors form a cycle")),
            None => Ok(Self(placed)),
        }
    }

    pub fn in_default_scene(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&index| self.0[index].in_scene)
    }

    pub fn world(&self, index: usize) -> DAffine3 {
        self.0[index].world
    }

    pub fn is_collider(&self, index: usize) -> bool {
        let node = &self.0[index];
        node.named_collider || node.parent.is_some_and(|parent| self.0[parent].named_collider)
    }
}

fn local_matrix(node: &Node) -> DAffine3 {
    match node.matrix {
        Some(columns) => affine(columns),
        None => {
            DAffine3::from_translation(node.translation.map_or(DVec3::ZERO, |offset| Vec3::from(offset).into()))
                * DAffine3::from_quat(rotation(node))
                * DAffine3::from_scale(node.scale.map_or(DVec3::ONE, |scale| Vec3::from(scale).into()))
        }
    }
}

fn rotation(node: &Node) -> DQuat {
    let stored = node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0));
    Some(stored.as_dquat().normalize()).filter(|unit| unit.is_finite()).unwrap_or(DQuat::IDENTITY)
}

pub(super) fn affine(columns: [f32; 16]) -> DAffine3 {
    DAffine3::from_mat4(Mat4::from_cols_array(&columns).as_dmat4())
}
