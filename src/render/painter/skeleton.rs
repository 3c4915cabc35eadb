//! What the GPU needs to pose a model: each vertex's joints and morph deltas, and the rows of a pose.
//!
//! A rigid part that clips move is skinned to one joint, so a model has no more meshes for being animated.

use std::collections::HashMap;

use glam::{Affine3A, Vec3};

use super::records::row;
use crate::animation::ModelPose;
use crate::assets::{Influence, KeyValues, Model, ModelErrorKind, ModelPart, RenderDataReader};
use crate::math::Matrix;
use crate::render::mesh::Skin;
use crate::render::retained::Row;

/// A vertex names its joints in 16 bits.
const MAX_SLOTS: usize = 1 << 16;
/// A model's morph deltas may take 8 MiB. Beyond that, parts keep the weights of the rest pose.
const MAX_MORPH_ROWS: usize = (8 << 20) / size_of::<Row>();
const WEIGHTS_IN_SLOT: usize = 12;

/// Three rows of a pose.
enum Slot {
    /// A node's matrix, after another.
    Joint(u32, Affine3A),
    /// A node's morph weights, from this one on.
    Weights(u32, usize),
}

#[derive(Default)]
pub(super) struct Skeleton {
    slots: Vec<Slot>,
    nodes: usize,
    pub rest_pose: Vec<Row>,
    /// Two rows for each delta: the position's, with the index of its weight among a pose's floats, and the normal's,
    /// with the vertex's number of deltas.
    pub morphs: Vec<Row>,
}

pub(super) struct SkeletonBuilder<'a> {
    model: &'a Model,
    skeleton: Skeleton,
    /// The first slot of each skin, and of each node's weights that a clip sets, once a part needs them.
    skins: HashMap<u32, usize>,
    weights: HashMap<u32, Option<usize>>,
}

impl Skeleton {
    /// Appends as many rows as the rest pose has.
    pub fn write_pose(&self, pose: ModelPose, rows: &mut Vec<Row>) {
        // The file has been read again, and has changed since its meshes were made.
        if pose.model().nodes().len() != self.nodes {
            return rows.extend_from_slice(&self.rest_pose);
        }
        for slot in &self.slots {
            rows.extend(match *slot {
                Slot::Joint(node, first) => bytemuck::cast::<_, [Row; 3]>(Matrix::from(pose.node_matrix(node) * first)),
                Slot::Weights(node, first) => {
                    let weights = pose.morph_weights(node);
                    let weight = |index| weights.get(first + index).copied().unwrap_or(0.0);
                    bytemuck::cast::<[f32; WEIGHTS_IN_SLOT], _>(std::array::from_fn(weight))
                }
            });
        }
    }
}

impl<'a> SkeletonBuilder<'a> {
    pub fn new(model: &'a Model) -> Self {
        let channels = model.clips().iter().flat_map(|clip| &clip.channels);
        let weights = channels.filter(|it| matches!(it.values, KeyValues::MorphWeights(..))).map(|it| (it.node, None));
        Self { model, skeleton: Skeleton::default(), skins: HashMap::new(), weights: weights.collect() }
    }

    /// Whether clips move the part, and the GPU can follow them.
    pub fn is_animated(&self, part: &ModelPart) -> bool {
        let (model, node) = (self.model, &self.model.nodes()[part.node as usize]);
        let skin = node.skin.filter(|_| model.primitive(part).is_skinned());
        let joints = skin.map_or(1, |skin| model.skins()[skin as usize].joints.len());
        let slots = self.skeleton.slots.len() + joints + node.morph_weights.len().div_ceil(WEIGHTS_IN_SLOT);
        // glTF gives no meaning to instances of a skinned mesh.
        model.is_part_animated(part) && slots <= MAX_SLOTS && (skin.is_none() || node.instances.is_empty())
    }

    /// The position, normal and skin of each vertex of a part that [is animated](Self::is_animated). `known` keeps the
    /// normals for the other copies of its primitive, since a model may read only so many numbers.
    pub fn add(
        &mut self,
        part: &ModelPart,
        reader: &mut RenderDataReader,
        known: &mut Option<Vec<Vec3>>,
    ) -> Result<Vec<(Vec3, Vec3, Skin)>, ModelErrorKind> {
        let (model, node) = (self.model, &self.model.nodes()[part.node as usize]);
        let (primitive, slots) = (model.primitive(part), &mut self.skeleton.slots);
        let first_joint = match node.skin.filter(|_| primitive.is_skinned()) {
            Some(index) => *self.skins.entry(index).or_insert_with(|| {
                let skin = &model.skins()[index as usize];
                slots.extend(
                    skin.joints.iter().zip(&skin.inverse_bind_matrices).map(|(&node, &bind)| Slot::Joint(node, bind)),
                );
                slots.len() - skin.joints.len()
            }),
            None => {
                let instance = model.instance_matrix(part);
                if !matches!(slots.last(), Some(&Slot::Joint(last, first)) if (last, first) == (part.node, instance)) {
                    slots.push(Slot::Joint(part.node, instance));
                }
                slots.len() - 1
            }
        };

        let morphs = self.add_morphs(part, reader)?;
        let baked_weights = if morphs.is_empty() { &node.morph_weights[..] } else { &[] };
        let mut positions = primitive.positions.to_vec();
        primitive.morph(&mut positions, baked_weights);
        let is_baked = baked_weights.iter().any(|&weight| weight != 0.0);
        let normals =
            known.take_if(|_| !is_baked).map_or_else(|| reader.morphed_normals(primitive, baked_weights), Ok)?;
        let vertex = |(index, position)| {
            let skin = pack(primitive.influences.get(index), first_joint, morphs.get(index).copied().unwrap_or(0));
            (position, normals.get(index).copied().unwrap_or_default(), skin)
        };
        let vertices = positions.into_iter().enumerate().map(vertex).collect();
        *known = (!is_baked).then_some(normals);
        Ok(vertices)
    }

    /// `None` if no part is animated.
    pub fn finish(self) -> Option<Skeleton> {
        let (mut skeleton, mut rest_pose) = (Skeleton { nodes: self.model.nodes().len(), ..self.skeleton }, Vec::new());
        skeleton.write_pose(ModelPose::rest(self.model), &mut rest_pose);
        skeleton.rest_pose = rest_pose;
        Some(skeleton).filter(|skeleton| !skeleton.slots.is_empty())
    }

    /// Gives one more than the first row of each vertex's deltas, or 0 for a vertex with none. The list is empty if the
    /// part's weights stay as they are.
    fn add_morphs(&mut self, part: &ModelPart, reader: &mut RenderDataReader) -> Result<Vec<u32>, ModelErrorKind> {
        let (primitive, Skeleton { slots, morphs, .. }) = (self.model.primitive(part), &mut self.skeleton);
        let weights = self.model.nodes()[part.node as usize].morph_weights.len();
        let targets = &primitive.morph_targets[..primitive.morph_targets.len().min(weights)];
        let count: usize = targets.iter().map(|target| target.vertices.len()).sum();
        let Some(first_slot) =
            self.weights.get_mut(&part.node).filter(|_| count > 0 && morphs.len() + 2 * count <= MAX_MORPH_ROWS)
        else {
            return Ok(Vec::new());
        };
        let first_slot = *first_slot.get_or_insert_with(|| {
            let first_slot = slots.len();
            slots.extend((0..weights).step_by(WEIGHTS_IN_SLOT).map(|first| Slot::Weights(part.node, first)));
            first_slot
        });

        let mut deltas = Vec::with_capacity(count);
        for (index, target) in targets.iter().enumerate().filter(|(_, target)| !target.vertices.is_empty()) {
            let (normals, weight) =
                (reader.morph_normals(primitive, index)?, (first_slot * WEIGHTS_IN_SLOT + index) as u32);
            let normal = |vertex: u32| normals.get(vertex as usize).copied().unwrap_or_default();
            deltas.extend(
                target
                    .vertices
                    .iter()
                    .zip(&target.offsets)
                    .map(|(&vertex, &offset)| (vertex, row(offset, weight), normal(vertex))),
            );
        }
        deltas.sort_by_key(|&(vertex, ..)| vertex);
        let mut starts = vec![0; primitive.positions.len()];
        for deltas in deltas.chunk_by(|a, b| a.0 == b.0) {
            starts[deltas[0].0 as usize] = morphs.len() as u32 + 1;
            morphs
                .extend(deltas.iter().flat_map(|&(_, position, normal)| [position, row(normal, deltas.len() as u32)]));
        }
        Ok(starts)
    }
}

/// The heaviest joint comes first, and gets what the others leave, so the weights add up to 1 exactly.
fn pack(influence: Option<&Influence>, first_joint: usize, morphs: u32) -> Skin {
    let Influence { joints, weights } = influence.copied().unwrap_or(Influence { joints: [0; 4], weights: [0.0; 4] });
    let mut order = [0, 1, 2, 3];
    order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let [_, second, third, fourth] = order.map(|index| ((weights[index] * 2047.0).round() as u32).min(1023));
    let joints = order.map(|index| (first_joint + usize::from(joints[index])) as u16);
    Skin { joints, weights: second | third << 11 | fourth << 22, morphs }
}
