//! How far a model's parts can reach: a box for each joint, and one box that holds every pose.

use std::ops::Range;

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec4};

use super::rig::{NONE, Rig};
use crate::assets::{MeshPrimitive, Model, ModelErrorKind, ModelPart, MorphTarget};
use crate::math::{Aabb, Matrix, OrientedBox};
use crate::simd::{LANES, vec4};

/// Unit quaternions this near to one rotation are within 90 degrees of each other, so their blends are as near.
const NARROW_CONE: f32 = 0.7;
/// What rounding may add to a box for each node above it, and once more for the part, as shares of its size.
const NODE_ROUNDING: f32 = 1e-6;
const PART_ROUNDING: f32 = 1e-5;

#[derive(Debug, Default)]
pub(super) struct Reach {
    pub parts: Vec<PartReach>,
    /// A node, and the box in its space of the vertices that it moves. [`NONE`] stands for the entity's space.
    pub joints: Vec<(u32, Aabb)>,
    /// The parts' boxes at rest.
    pub rest_boxes: Vec<OrientedBox>,
    /// Holds every part under any blend of clips.
    pub hull: Option<Aabb>,
    pub deformed_vertices: usize,
    /// The work of a pose that does not follow from the number of slots.
    pub cost: usize,
}

#[derive(Clone, Debug)]
pub(super) struct PartReach {
    /// The box of its vertices before skinning, under any morph weights that clips give.
    pub bounds: Aabb,
    /// Its entries in `joints`, if it is skinned. A skinned vertex lies between the places where its joints put it.
    pub joints: Range<usize>,
    /// How far a change of unit length in one quad of morph weights can move a vertex, in the space of any of its joints.
    pub morph_reach: f32,
    pub is_moving: bool,
    /// Whether clips skin or morph it.
    pub is_deformed: bool,
}

/// The values that clips and the rest pose give a target, which hold their blends too.
#[derive(Clone, Copy)]
struct Span {
    low: Vec4,
    high: Vec4,
    /// For a rotation: the greatest distance from its quaternion at rest.
    spread: f32,
}

/// Points that are in a box and in a ball around the origin. A box alone would grow with each node that turns it.
#[derive(Clone, Copy)]
struct BoxAndBall {
    bounds: Aabb,
    radius: f32,
}

impl Reach {
    pub fn new(
        rig: &Rig,
        model: &Model,
        rest_boxes: Vec<OrientedBox>,
        mut spend: impl FnMut(usize) -> Result<(), ModelErrorKind>,
    ) -> Result<Self, ModelErrorKind> {
        let (spans, mut reach) = (spans(rig), Self { rest_boxes, ..Self::default() });
        for part in model.parts() {
            let primitive = model.primitive(part);
            let morphed: usize = primitive.morph_targets.iter().map(|it| 1 + it.vertices.len()).sum();
            let vertices = primitive.positions.len() + morphed;
            let new = match reach.parts.last().filter(|_| part.instance > 0) {
                Some(sibling) => sibling.clone(),
                None => {
                    spend(if morphed > 0 || primitive.is_skinned() { 4 * vertices } else { 0 })?;
                    reach.add_part(rig, model, part, &spans)
                }
            };
            if new.is_deformed {
                let skin = model.nodes()[part.node as usize].skin;
                reach.deformed_vertices += vertices + skin.map_or(0, |it| model.skins()[it as usize].joints.len());
                reach.cost += new.joints.len().div_ceil(LANES);
            }
            spend(new.joints.len())?;
            reach.parts.push(new);
        }
        reach.cost += rig.clips.iter().map(|clip| 1 + clip.tracks.len()).sum::<usize>() / LANES;
        reach.hull = reach.find_hull(rig, model, &spans);
        Ok(reach)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.parts[..]) + size_of_val(&self.joints[..]) + size_of_val(&self.rest_boxes[..])
    }

    fn add_part(&mut self, rig: &Rig, model: &Model, part: &ModelPart, spans: &[Span]) -> PartReach {
        let (node, primitive) = (&model.nodes()[part.node as usize], model.primitive(part));
        let (first_quad, first_joint) = (rig.quads[part.node as usize], self.joints.len());
        let is_morphed = first_quad != NONE && !primitive.morph_targets.is_empty();
        let weights = |target: usize| match first_quad {
            NONE => [node.morph_weights[target]; 2],
            _ => {
                let Span { low, high, .. } = spans[rig.target_of_quad(first_quad as usize + target / 4)];
                [low[target % 4], high[target % 4]]
            }
        };
        let skin = node.skin.filter(|_| primitive.is_skinned()).map(|skin| &model.skins()[skin as usize]);
        let is_plain = skin.is_none() && primitive.morph_targets.is_empty();
        let vertices = if is_plain { primitive.bounds.into_iter().collect() } else { vertex_boxes(primitive, weights) };
        if let Some(skin) = skin {
            // The last stands for the vertices that have no weight, which skinning puts at the origin.
            let mut boxes = vec![None; skin.joints.len() + 1];
            for (vertex, influence) in vertices.iter().zip(&primitive.influences) {
                for (&joint, _) in influence.joints.iter().zip(influence.weights).filter(|&(_, weight)| weight > 0.0) {
                    let inverse = Matrix::from(skin.inverse_bind_matrices[usize::from(joint)]);
                    include(&mut boxes[usize::from(joint)], inverse.transform_aabb(vertex));
                }
                if influence.weights == [0.0; 4] {
                    boxes[skin.joints.len()] = Some(Aabb::default());
                }
            }
            let nodes = skin.joints.iter().copied().chain([NONE]);
            self.joints.extend(nodes.zip(boxes).filter_map(|(node, bounds)| Some((node, bounds?))));
        }
        let moves = |node: u32| rig.slots.get(node as usize).is_some_and(|&slot| slot != NONE);
        let is_deformed = is_morphed || self.joints[first_joint..].iter().any(|&(node, _)| moves(node));
        let longest = |target: &MorphTarget| target.offsets.iter().map(|it| it.length_squared()).fold(0.0, f32::max);
        let quads = primitive.morph_targets.chunks(4).map(|quad| quad.iter().map(longest).sum::<f32>().sqrt());
        let binds = skin.map_or(&[Affine3A::IDENTITY][..], |skin| &skin.inverse_bind_matrices);
        PartReach {
            morph_reach: quads.fold(0.0, f32::max) * binds.iter().map(|it| stretch_of(&it.matrix3)).fold(0.0, f32::max),
            bounds: vertices.into_iter().reduce(Aabb::union).unwrap_or_default(),
            joints: first_joint..self.joints.len(),
            is_moving: is_deformed || skin.is_none() && moves(part.node),
            is_deformed,
        }
    }

    /// Works from the leaves to the roots, so that its time follows the number of nodes and not that of poses.
    fn find_hull(&self, rig: &Rig, model: &Model, spans: &[Span]) -> Option<Aabb> {
        let (mut hull, mut extents) = (model.hull, vec![None; rig.parents.len()]);
        let mut add = |node: u32, bounds: Aabb| match rig.slots.get(node as usize) {
            Some(&NONE) => include(&mut hull, transformed(model.nodes()[node as usize].rest_matrix, &bounds)),
            Some(&slot) => BoxAndBall::of(bounds).add_to(&mut extents[slot as usize]),
            None => include(&mut hull, bounds),
        };
        let moving = || model.parts().iter().zip(&self.parts).filter(|(_, reach)| reach.is_moving);
        for (part, reach) in moving() {
            if reach.joints.is_empty() {
                add(part.node, transformed(model.instance_matrix(part), &reach.bounds));
            }
            self.joints[reach.joints.clone()].iter().for_each(|&(node, bounds)| add(node, bounds));
        }
        for slot in (0..rig.parents.len()).rev() {
            let Some(extent) = extents[slot] else { continue };
            let extent = match rig.fixed.binary_search_by_key(&(slot as u32), |&(slot, _)| slot) {
                Ok(index) => extent.under_matrix(&rig.fixed[index].1),
                Err(_) => {
                    let targets = Rig::targets_of(slot as u32);
                    extent.under_spans(targets.map(|target| spans[target]), Quat::from_vec4(rig.rest_value(targets[1])))
                }
            };
            match rig.parents[slot] as usize {
                parent if parent < slot => extent.add_to(&mut extents[parent]),
                anchor => {
                    let anchor = rig.anchors.get(anchor - rig.padded_slots()).unwrap_or(&Matrix::IDENTITY);
                    include(&mut hull, extent.under_matrix(anchor).bounds);
                }
            }
        }
        // The copies of a skinned mesh are placed after skinning.
        let skinned = hull?;
        for (part, _) in moving().filter(|(_, reach)| !reach.joints.is_empty()) {
            include(&mut hull, transformed(model.instance_matrix(part), &skinned));
        }
        hull.map(|hull| hull.grown(radius_of(&hull) * PART_ROUNDING))
    }
}

fn spans(rig: &Rig) -> Vec<Span> {
    let at_rest = |target| Span { low: rig.rest_value(target), high: rig.rest_value(target), spread: 0.0 };
    let mut spans: Vec<_> = (0..rig.rest.len() * LANES).map(at_rest).collect();
    for (clip, curve) in rig.clips.iter().flat_map(|clip| clip.curves.iter().map(move |curve| (clip, curve))) {
        let (rows, span) = (clip.rows_of(curve), &mut spans[curve.target as usize]);
        let rest = rig.rest_value(curve.target as usize);
        let rest = if vec4::dot(rest, rows[0]) < 0.0 { -rest } else { rest };
        for row in rows.iter().map(|&row| Vec4::from(row)) {
            *span = Span {
                low: span.low.min(row),
                high: span.high.max(row),
                spread: span.spread.max(vec4::length(row - rest)),
            };
        }
    }
    spans
}

/// Each vertex's box, given the least and the greatest weight of each morph target.
fn vertex_boxes(primitive: &MeshPrimitive, weights: impl Fn(usize) -> [f32; 2]) -> Vec<Aabb> {
    let mut boxes: Vec<_> = primitive.positions.iter().map(|&position| Aabb::new(position, position)).collect();
    for (index, target) in primitive.morph_targets.iter().enumerate() {
        let [low, high] = weights(index);
        for (&vertex, &offset) in target.vertices.iter().zip(&target.offsets).filter(|_| [low, high] != [0.0; 2]) {
            let Aabb { min, max } = &mut boxes[vertex as usize];
            (*min, *max) = (*min + (offset * low).min(offset * high), *max + (offset * low).max(offset * high));
        }
    }
    boxes
}

impl BoxAndBall {
    fn of(bounds: Aabb) -> Self {
        Self { bounds, radius: radius_of(&bounds) }
    }

    /// Each of the two limits tightens the other.
    fn new(bounds: Aabb, radius: f32) -> Self {
        let radius = radius.min(radius_of(&bounds));
        let slack = radius * NODE_ROUNDING;
        let (Aabb { min, max }, limit) = (bounds.grown(slack), Vec3::splat(radius + slack));
        let clipped = Aabb::new(min.max(-limit).min(limit), max.max(-limit).min(limit));
        Self { bounds: if bounds.is_valid() { clipped } else { bounds }, radius: radius + slack }
    }

    fn add_to(self, total: &mut Option<Self>) {
        let join =
            |other: Self| Self { bounds: self.bounds.union(other.bounds), radius: self.radius.max(other.radius) };
        *total = Some(total.map_or(self, join));
    }

    fn under_matrix(self, matrix: &Matrix) -> Self {
        let radius = self.radius * stretch_of(&matrix.to_affine().matrix3) + matrix.translation().length();
        Self::new(matrix.transform_aabb(&self.bounds), radius)
    }

    fn under_spans(self, [translation, rotation, scale]: [Span; 3], rest_rotation: Quat) -> Self {
        let [translation, scale] = [translation, scale].map(|it| Aabb::new(it.low.truncate(), it.high.truncate()));
        let by = |scale: Vec3| transformed(Affine3A::from_scale(scale), &self.bounds);
        let scaled =
            Self::new(by(scale.min).union(by(scale.max)), self.radius * scale.max.max(-scale.min).max_element());
        // A turn moves a point by no more than twice its radius times the distance between the quaternions.
        let chord = if rotation.spread < NARROW_CONE { 2.0 * rotation.spread } else { 2.0 };
        let turned = transformed(Affine3A::from_quat(rest_rotation), &scaled.bounds).grown(chord * scaled.radius);
        let Self { bounds, radius } = Self::new(turned, scaled.radius);
        Self::new(
            Aabb::new(bounds.min + translation.min, bounds.max + translation.max),
            radius + radius_of(&translation),
        )
    }
}

pub(super) fn include(total: &mut Option<Aabb>, bounds: Aabb) {
    *total = Some(total.unwrap_or(bounds).union(bounds));
}

pub(super) fn transformed(matrix: Affine3A, bounds: &Aabb) -> Aabb {
    Matrix::from(matrix).transform_aabb(bounds)
}

/// The distance from the origin to the furthest corner.
pub(super) fn radius_of(bounds: &Aabb) -> f32 {
    bounds.max.abs().max(bounds.min.abs()).length()
}

/// No vector grows by more than this under the matrix (Gershgorin). It is exact if the matrix has no shear.
pub(crate) fn stretch_of(matrix: &Mat3A) -> f32 {
    let gram = (matrix.transpose() * *matrix).abs();
    (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt()
}
