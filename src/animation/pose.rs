//! A model in one pose: its nodes' matrices, its morph weights, and its parts' boxes and vertices.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::{Mutex, OnceLock};

use glam::{Affine3A, Vec3};

use super::Layer;
use super::keys::Row;
use super::reach::{include, transformed};
use super::rig::{NONE, Rig};
use crate::assets::{Model, ModelPart};
use crate::bounds::{PartShape, Surface};
use crate::math::{Aabb, Matrix, OrientedBox, PartBlock};
use crate::simd::Simd;

thread_local! {
    /// A part's joint matrices and vertices, while its box is found.
    static DEFORMED: RefCell<(Vec<Affine3A>, Vec<Vec3>)> = RefCell::default();
}

/// Poses models outside any scene. It reuses its memory from one pose to the next.
#[derive(Debug, Default)]
pub struct Poser {
    /// By slot.
    matrices: Vec<Matrix>,
    weights: Vec<Row>,
    /// Made when first asked for, in the memory of `spare_blocks`.
    blocks: OnceLock<Vec<PartBlock>>,
    spare_blocks: Mutex<Vec<PartBlock>>,
}

impl Poser {
    /// Blends the layers, in their order. It panics if one names a clip that the model lacks.
    pub fn pose<'a>(&'a mut self, simd: Simd, model: &'a Model, layers: &[Layer]) -> ModelPose<'a> {
        if layers.is_empty() {
            return ModelPose::rest(model);
        }
        if let Some(blocks) = self.blocks.take() {
            self.spare_blocks = Mutex::new(blocks);
        }
        let rig = model.rig.as_ref().expect("a layer names a clip, and the model has none");
        rig.sample(simd, layers, &mut self.matrices, &mut self.weights);
        self.last_pose(model, false)
    }

    /// `model` must be the last that was posed. With `is_coarse`, a deformed part is only the box of its joints' boxes.
    #[inline]
    pub(crate) fn last_pose<'a>(&'a self, model: &'a Model, is_coarse: bool) -> ModelPose<'a> {
        ModelPose { model, posed: model.rig.as_deref().map(|rig| (rig, self)), is_coarse }
    }
}

/// A model in one pose. Its matrices lead to the space of the entity that shows it.
#[derive(Clone, Copy, Debug)]
pub struct ModelPose<'a> {
    model: &'a Model,
    posed: Option<(&'a Rig, &'a Poser)>,
    is_coarse: bool,
}

impl<'a> ModelPose<'a> {
    /// The pose that the file stores.
    #[inline]
    pub fn rest(model: &'a Model) -> Self {
        Self { model, posed: None, is_coarse: false }
    }

    /// The model.
    #[inline]
    pub fn model(self) -> &'a Model {
        self.model
    }

    /// The matrix of a node, by its index in [`Model::nodes`].
    #[inline]
    pub fn node_matrix(self, node: u32) -> Affine3A {
        self.moved(node).map_or_else(|| self.model.nodes()[node as usize].rest_matrix, |matrix| matrix.to_affine())
    }

    /// The weight of each of a node's morph targets.
    pub fn morph_weights(self, node: u32) -> &'a [f32] {
        let rest = &self.model.nodes()[node as usize].morph_weights;
        match self.posed.map(|(rig, poser)| (rig.quads[node as usize], poser)) {
            None | Some((NONE, _)) => rest,
            Some((quad, poser)) => &poser.weights[quad as usize..].as_flattened()[..rest.len()],
        }
    }

    /// The skinning matrix of each joint of a skin, by its index in [`Model::skins`].
    pub fn joint_matrices(self, skin: u32) -> impl Iterator<Item = Affine3A> + 'a {
        self.model.skins()[skin as usize].joint_matrices(move |node| self.node_matrix(node))
    }

    /// The matrix from a part's [`part_positions`](Self::part_positions) to the entity's space.
    pub fn part_matrix(self, part: &ModelPart) -> Affine3A {
        let instance = self.model.instance_matrix(part);
        if self.model.primitive(part).is_skinned() { instance } else { self.node_matrix(part.node) * instance }
    }

    /// A part's vertices, after morphing and skinning. They are borrowed if the part is rigid.
    pub fn part_positions(self, part: &ModelPart) -> Cow<'a, [Vec3]> {
        let joints: Vec<_> = self.part_joints(part).collect();
        self.model.primitive(part).deformed_positions(self.morph_weights(part.node), &joints)
    }

    /// The shape of a part, by its index in [`Model::parts`].
    pub fn part_shape(self, index: usize) -> PartShape<'a> {
        let part = &self.model.parts()[index];
        match self.posed.filter(|(rig, _)| self.is_coarse && rig.reach.parts[index].is_deformed) {
            Some((rig, _)) => self.coarse_shape(rig, index),
            None => self.model.posed_part_shape(part, self.part_matrix(part), self.part_positions(part)),
        }
    }

    /// A box that holds a part that clips move. It takes no pass over the vertices.
    pub(super) fn coarse_shape(self, rig: &Rig, index: usize) -> PartShape<'a> {
        let (part, shape) = (&self.model.parts()[index], PartShape::new(Surface::Box, self.coarse_bounds(rig, index)));
        PartShape { matrix: self.part_matrix(part), needs_box_on_land: part.is_collider, ..shape }
    }

    /// The parts' boxes, in the order of [`Model::parts`].
    #[inline]
    pub(crate) fn blocks(self) -> &'a [PartBlock] {
        match self.posed {
            Some((rig, poser)) => poser.blocks.get_or_init(|| self.make_blocks(rig, poser)),
            None => &self.model.blocks,
        }
    }

    /// A box around all the parts that takes no pass over vertices. It is `None` if the parts' own boxes take none.
    #[inline]
    pub(crate) fn quick_hull(self) -> Option<Aabb> {
        let (rig, _) = self.posed.filter(|(rig, _)| rig.deformed_vertices() > 0)?;
        (0..self.model.parts().len()).map(|index| self.part_box(rig, index, true).hull()).reduce(Aabb::union)
    }

    /// A box that holds the [`part_positions`](Self::part_positions) of a part that clips move.
    fn coarse_bounds(self, rig: &Rig, index: usize) -> Aabb {
        let (reach, mut bounds) = (&rig.reach.parts[index], None);
        for (node, local) in &rig.reach.joints[reach.joints.clone()] {
            include(&mut bounds, if *node == NONE { *local } else { transformed(self.node_matrix(*node), local) });
        }
        bounds.unwrap_or(reach.bounds)
    }

    /// `None` if the node is at rest.
    #[inline]
    pub(super) fn moved(self, node: u32) -> Option<&'a Matrix> {
        let (rig, poser) = self.posed?;
        poser.matrices.get(rig.slots[node as usize] as usize)
    }

    pub(crate) fn part_joints(self, part: &ModelPart) -> impl Iterator<Item = Affine3A> + 'a {
        let skin = self.model.nodes()[part.node as usize].skin.filter(|_| self.model.primitive(part).is_skinned());
        skin.into_iter().flat_map(move |skin| self.joint_matrices(skin))
    }

    #[inline(never)]
    fn make_blocks(self, rig: &Rig, poser: &Poser) -> Vec<PartBlock> {
        let mut blocks = std::mem::take(&mut *crate::jobs::lock(&poser.spare_blocks));
        blocks.clear();
        blocks.extend_from_slice(&self.model.blocks);
        for (number, parts) in rig.reach.parts.chunks(PartBlock::CAPACITY).enumerate() {
            if parts.iter().any(|part| part.is_moving) {
                let first = number * PartBlock::CAPACITY;
                let mut boxes = [rig.reach.rest_boxes[first]; PartBlock::CAPACITY];
                (0..parts.len()).for_each(|lane| boxes[lane] = self.part_box(rig, first + lane, self.is_coarse));
                blocks[number] = PartBlock::new(&boxes[..parts.len()]);
            }
        }
        blocks
    }

    fn part_box(self, rig: &Rig, index: usize, is_coarse: bool) -> OrientedBox {
        let (part, reach) = (&self.model.parts()[index], &rig.reach.parts[index]);
        if !reach.is_moving {
            return rig.reach.rest_boxes[index];
        }
        let is_exact = reach.is_deformed && !is_coarse;
        let bounds = if is_exact { self.deformed_bounds(part) } else { self.coarse_bounds(rig, index) };
        OrientedBox::new(self.part_matrix(part).as_daffine3(), bounds.min.into(), bounds.max.into())
    }

    fn deformed_bounds(self, part: &ModelPart) -> Aabb {
        let primitive = self.model.primitive(part);
        DEFORMED.with_borrow_mut(|(joints, positions)| {
            joints.clear();
            joints.extend(self.part_joints(part));
            positions.clear();
            positions.extend_from_slice(&primitive.positions);
            primitive.deform(positions, self.morph_weights(part.node), joints);
            Aabb::around(positions).unwrap_or_default()
        })
    }
}

impl Model {
    /// The first clip with exactly this name, as an index into [`clips`](Self::clips).
    pub fn find_clip(&self, name: &str) -> Option<u32> {
        self.rig.as_ref()?.find_clip(name)
    }

    /// Whether any clip can move or deform one of this model's parts.
    pub fn is_part_animated(&self, part: &ModelPart) -> bool {
        let key = |part: &ModelPart| (part.node, part.primitive, part.instance);
        let is_moving =
            |rig: &Rig| Some(rig.reach.parts[self.parts.binary_search_by_key(&key(part), key).ok()?].is_moving);
        self.rig.as_deref().and_then(is_moving).unwrap_or(false)
    }

    /// Gives the model its rig, and a hull that holds every pose.
    pub(crate) fn set_rig(&mut self, rig: Rig) {
        self.hull = rig.reach.hull;
        self.rig = Some(Box::new(rig));
    }
}
