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
        if let Some(scene) =
            document.scene.or((!document.scenes.is_empty() || !document.meshes.is_empty()).then(|| Index::new(0)))
        {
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
    node.matrix.map_or_else(|| compose(node.translation, node.rotation.map(|rotation| rotation.0), node.scale), affine)
}

pub(super) fn compose(translation: Option<[f32; 3]>, rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> DAffine3 {
    let rotation =
        rotation.map(|stored| Quat::from_array(stored).as_dquat().normalize()).filter(|unit| unit.is_finite());
    DAffine3::from_scale_rotation_translation(
        scale.map_or(DVec3::ONE, |scale| Vec3::from(scale).into()),
        rotation.unwrap_or(DQuat::IDENTITY),
        translation.map_or(DVec3::ZERO, |offset| Vec3::from(offset).into()),
    )
}

pub(super) fn affine(columns: [f32; 16]) -> DAffine3 {
    DAffine3::from_mat4(Mat4::from_cols_array(&columns).as_dmat4())
}
