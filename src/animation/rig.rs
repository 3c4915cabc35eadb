//! What a model's clips can move, compiled once when the model loads.

use std::collections::HashMap;

use glam::{Affine3A, Quat, Vec3, Vec4};

use super::keys::{ClipBuilder, ClipKeys};
use super::reach::Reach;
use crate::assets::{Channel, KeyValues, Model, ModelErrorKind, Node};
use crate::math::{Matrix, OrientedBox};
use crate::simd::LANES;

/// Stands for no slot, and for no quad.
pub(super) const NONE: u32 = u32::MAX;

pub(super) type Block = [[f32; LANES]; 4];

/// Each node that can move has a *slot*, with parents before their children. Eight slots have three blocks of targets:
/// translations, rotations and scales. After those come the morph weights that clips drive, in *quads* of four.
#[derive(Debug, Default)]
pub(crate) struct Rig {
    /// Each node's slot.
    pub(super) slots: Vec<u32>,
    /// For each slot, where its parent's matrix is in a pose: at a slot, or among the `anchors` that follow the slots.
    pub(super) parents: Vec<u32>,
    /// The rest matrices of the still nodes that have moving children.
    pub(super) anchors: Vec<Matrix>,
    /// The slots whose local matrices the file gives whole.
    pub(super) fixed: Vec<(u32, Matrix)>,
    /// Each node's first quad.
    pub(super) quads: Vec<u32>,
    /// Every target's value at rest.
    pub(super) rest: Vec<Block>,
    pub(super) clips: Vec<ClipKeys>,
    pub(super) reach: Reach,
    names: HashMap<Box<str>, u32>,
}

impl Rig {
    /// `boxes` are the parts' at rest. `spend` is told of the numbers that are about to be computed, and may refuse.
    pub fn new(
        model: &Model,
        boxes: Vec<OrientedBox>,
        spend: impl FnMut(usize) -> Result<(), ModelErrorKind>,
    ) -> Result<Self, ModelErrorKind> {
        let mut rig = Self::default();
        let (mut is_driven, mut is_morphed) = (vec![false; model.nodes().len()], vec![false; model.nodes().len()]);
        for Channel { node, values, .. } in model.clips().iter().flat_map(|clip| &clip.channels) {
            let flags = if matches!(values, KeyValues::MorphWeights(_)) { &mut is_morphed } else { &mut is_driven };
            flags[*node as usize] = true;
        }
        rig.add_slots(model, &is_driven);
        rig.add_quads(model.nodes(), &is_morphed);
        for (index, clip) in (0..).zip(model.clips()) {
            let mut builder = ClipBuilder::new();
            clip.channels.iter().for_each(|channel| rig.add_channel(&mut builder, model, channel));
            rig.clips.push(builder.finish());
            if let Some(name) = &clip.name {
                rig.names.entry(name[..].into()).or_insert(index);
            }
        }
        rig.reach = Reach::new(&rig, model, boxes, spend)?;
        Ok(rig)
    }

    /// The first clip with exactly this name.
    pub fn find_clip(&self, name: &str) -> Option<u32> {
        self.names.get(name).copied()
    }

    pub fn bytes(&self) -> usize {
        let clips: usize = self.clips.iter().map(ClipKeys::bytes).sum();
        let matrices = (self.anchors.len() + self.fixed.len()) * size_of::<Matrix>();
        clips + matrices + size_of_val(&self.rest[..]) + 3 * size_of_val(&self.slots[..]) + self.reach.bytes()
    }

    /// What a pose counts for against a scene's limit on parts, with every clip playing.
    pub fn cost(&self) -> usize {
        self.parents.len() + self.reach.cost
    }

    /// The vertices that clips can skin or morph.
    pub fn deformed_vertices(&self) -> usize {
        self.reach.deformed_vertices
    }

    /// Whether any clip can move or deform a part, by its index.
    pub fn moves_part(&self, index: usize) -> bool {
        self.reach.parts[index].is_moving
    }

    pub fn deforms_part(&self, index: usize) -> bool {
        self.reach.parts[index].is_deformed
    }

    pub fn joints_of_part(&self, index: usize) -> usize {
        self.reach.parts[index].joints.len()
    }

    /// The slots, rounded up to whole blocks.
    #[inline]
    pub(super) fn padded_slots(&self) -> usize {
        self.parents.len().next_multiple_of(LANES)
    }

    /// The targets of a slot's translation, rotation and scale.
    pub(super) fn targets_of(slot: u32) -> [usize; 3] {
        let (block, lane) = (slot as usize / LANES, slot as usize % LANES);
        [0, 1, 2].map(|property| (3 * block + property) * LANES + lane)
    }

    pub(super) fn target_of_quad(&self, quad: usize) -> usize {
        3 * self.padded_slots() + quad
    }

    pub(super) fn rest_value(&self, target: usize) -> Vec4 {
        self.rest[target / LANES].map(|column| column[target % LANES]).into()
    }

    fn set_rest_value(&mut self, target: usize, value: Vec4) {
        self.rest.resize(self.rest.len().max(target / LANES + 1), Block::default());
        (0..4).for_each(|column| self.rest[target / LANES][column][target % LANES] = value[column]);
    }

    fn add_slots(&mut self, model: &Model, is_driven: &[bool]) {
        let (nodes, mut moving) = (model.nodes(), Vec::new());
        self.slots = vec![NONE; nodes.len()];
        for node in model.node_order().iter().map(|&node| node as usize) {
            if is_driven[node] || nodes[node].parent.is_some_and(|parent| self.slots[parent as usize] != NONE) {
                self.slots[node] = moving.len() as u32;
                moving.push((&nodes[node], is_driven[node]));
            }
        }
        let padded = moving.len().next_multiple_of(LANES);
        let identity = [Vec4::ZERO, Vec4::W, Vec4::ONE].map(|value| value.to_array().map(|it| [it; LANES]));
        self.rest = identity.repeat(padded / LANES);
        for (slot, (node, is_driven)) in (0..).zip(moving) {
            let parent = match node.parent.map(|parent| parent as usize) {
                None => NONE,
                Some(parent) if self.slots[parent] != NONE => self.slots[parent],
                Some(parent) => {
                    self.anchors.push(nodes[parent].rest_matrix.into());
                    (padded + self.anchors.len() - 1) as u32
                }
            };
            self.parents.push(parent);
            let (scale, rotation, translation) = match node.matrix {
                None => (node.scale, node.rotation, node.translation),
                // glTF forbids animating such a node, but clients take the matrix apart and play the clip.
                Some(matrix) if is_driven => decomposed(matrix),
                Some(matrix) => {
                    self.fixed.push((slot, matrix.into()));
                    continue;
                }
            };
            let values = [translation.extend(0.0), rotation.into(), scale.extend(0.0)];
            Self::targets_of(slot).into_iter().zip(values).for_each(|(target, it)| self.set_rest_value(target, it));
        }
    }

    fn add_quads(&mut self, nodes: &[Node], is_morphed: &[bool]) {
        let mut count = 0;
        for (node, &is_morphed) in nodes.iter().zip(is_morphed) {
            self.quads.push(if is_morphed { count as u32 } else { NONE });
            for weights in node.morph_weights.chunks(4).filter(|_| is_morphed) {
                self.set_rest_value(self.target_of_quad(count), quad(weights));
                count += 1;
            }
        }
    }

    fn add_channel(&self, builder: &mut ClipBuilder, model: &Model, channel: &Channel) {
        let (node, keys) = (channel.node as usize, (&channel.times, channel.interpolation));
        let target = |property: usize| (Self::targets_of(self.slots[node])[property] as u32, property == 1);
        match &channel.values {
            KeyValues::Translation(values) => builder.add(target(0), keys, |index| values[index].extend(0.0)),
            KeyValues::Rotation(values) => builder.add(target(1), keys, |index| values[index].into()),
            KeyValues::Scale(values) => builder.add(target(2), keys, |index| values[index].extend(0.0)),
            KeyValues::MorphWeights(values) => {
                let count = model.nodes()[node].morph_weights.len();
                for first in (0..count).step_by(4) {
                    let target = self.target_of_quad(self.quads[node] as usize + first / 4) as u32;
                    builder.add((target, false), keys, |index| quad(&values[index * count..][first..count]));
                }
            }
        }
    }
}

/// The first four numbers, with zeros for those that are missing.
fn quad(weights: &[f32]) -> Vec4 {
    Vec4::from_array(std::array::from_fn(|index| weights.get(index).copied().unwrap_or(0.0)))
}

fn decomposed(matrix: Affine3A) -> (Vec3, Quat, Vec3) {
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    (scale, crate::protocol::unit(rotation), translation)
}
