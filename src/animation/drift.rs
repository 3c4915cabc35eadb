//! How far a model's parts can be from one pose while its clips' times stay within some ranges.

use std::ops::{Add, Mul};

use glam::{Affine3A, Vec4};

use super::keys::{ClipKeys, Cursor, Curve};
use super::reach::{radius_of, stretch_of, transformed};
use super::rig::{NONE, Rig};
use super::{Layer, sample};
use crate::assets::Model;
use crate::simd::vec4;
use crate::simd::{LANES, Lanes, Portable};

/// An upper bound on a change, and the axis of a sweep that causes most of it. With no axis there is no change.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drift {
    pub most: f32,
    /// The axis, and its share of `most`.
    pub cause: Option<(usize, f32)>,
}

impl Drift {
    pub fn new(axis: usize, most: f32) -> Self {
        let most = if most.is_nan() { f32::INFINITY } else { most };
        Self { most, cause: (most != 0.0).then_some((axis, most)) }
    }

    pub fn max(self, other: Self) -> Self {
        if other.most > self.most { other } else { self }
    }

    /// A turn moves no point further than this, for each metre of its distance from the pivot.
    pub fn as_turn(self) -> Self {
        Self { most: self.most.min(2.0), cause: self.cause.map(|(axis, share)| (axis, share.min(2.0))) }
    }
}

impl Add for Drift {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let is_greater = self.cause.is_none_or(|(_, own)| other.cause.is_some_and(|(_, share)| share > own));
        Self { most: self.most + other.most, cause: if is_greater { other.cause } else { self.cause } }
    }
}

impl Mul<f32> for Drift {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        let Some((axis, share)) = self.cause.filter(|_| factor != 0.0) else { return Self::default() };
        Self { cause: Some((axis, share * factor)), ..Self::new(axis, self.most * factor) }
    }
}

/// A layer whose time may be anywhere in two ranges, which meet if the clip loops between them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerRange {
    pub layer: Layer,
    pub times: [[f32; 2]; 2],
    pub axis: usize,
}

/// A target's weighted sum of values, as the sampling kernel makes it, and how far that can change.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: Vec4,
    weight: f32,
    drift: Drift,
}

/// A point at a distance `r` from a node moves by no more than `origin + axes * r`.
#[derive(Clone, Copy)]
struct NodeDrift {
    origin: Drift,
    axes: Drift,
    /// No vector grows by more than this under the node's matrix.
    stretch: f32,
}

#[derive(Default)]
pub(crate) struct PoseDrift {
    sums: Vec<Sum>,
    nodes: Vec<NodeDrift>,
    cursors: [Vec<Cursor>; 3],
}

impl PoseDrift {
    /// Gives about how many keys and nodes it visited.
    pub fn measure(&mut self, rig: &Rig, ranges: &[LayerRange]) -> usize {
        self.sums.clear();
        self.sums.resize(rig.rest.len() * LANES, Sum::default());
        let keys: usize = ranges.iter().filter(|it| it.layer.weight > 0.0).map(|it| self.add_layer(rig, it)).sum();
        self.nodes.clear();
        let mut fixed = rig.fixed.iter().peekable();
        for (slot, &parent) in (0..).zip(&rig.parents) {
            let [offset, rotation, scale] = Rig::targets_of(slot);
            let ((offset, moved), (scale, grown)) = (self.mean(rig, offset), self.mean(rig, scale));
            let (offset, scale) = match fixed.next_if(|fixed| fixed.0 == slot) {
                Some((_, matrix)) => (matrix.translation().length(), stretch_of(&matrix.to_affine().matrix3)),
                None => (offset.length(), scale.abs().max_element()),
            };
            let mut sum = self.sums[rotation];
            sum.add(rig.rest_value(rotation), Drift::default(), (1.0 - sum.weight).max(0.0), true);
            let turned = (sum.drift * (2.0 / sum.value.length())).as_turn();
            let parent = self.nodes.get(parent as usize).copied().unwrap_or_else(|| {
                NodeDrift::still(rig.anchors.get(parent as usize - rig.padded_slots()).map(|it| it.to_affine()))
            });
            self.nodes.push(NodeDrift {
                origin: parent.origin + parent.axes * offset + moved * parent.stretch,
                axes: parent.axes * scale + (turned * scale + grown) * parent.stretch,
                stretch: parent.stretch * (scale + grown.most),
            });
        }
        keys + self.sums.len()
    }

    /// How far any vertex of a part can move in the entity's space, and any corner of its box.
    pub fn of_part(&self, rig: &Rig, model: &Model, index: usize) -> Drift {
        let (part, reach) = (&model.parts()[index], &rig.reach.parts[index]);
        let (first_quad, instance) = (rig.quads[part.node as usize], model.instance_matrix(part));
        let quads = if first_quad == NONE { 0 } else { model.primitive(part).morph_targets.len().div_ceil(4) };
        let weights = (0..quads).map(|quad| self.mean(rig, rig.target_of_quad(first_quad as usize + quad)).1);
        let morphed = weights.fold(Drift::default(), Add::add) * reach.morph_reach;
        let under = |node: u32, radius: f32, morphed: Drift| {
            let moving = rig.slots.get(node as usize).and_then(|&slot| self.nodes.get(slot as usize).copied());
            let rest = || NodeDrift::still(model.nodes().get(node as usize).map(|node| node.rest_matrix));
            let NodeDrift { origin, axes, stretch } = moving.unwrap_or_else(rest);
            origin + axes * radius + morphed * stretch
        };
        let joints = rig.reach.joints[reach.joints.clone()].iter();
        let drift = match joints.map(|(node, bounds)| under(*node, radius_of(bounds), morphed)).reduce(Drift::max) {
            Some(skinned) => skinned * stretch_of(&instance.matrix3),
            None => {
                let radius = radius_of(&transformed(instance, &reach.bounds));
                under(part.node, radius, morphed * stretch_of(&instance.matrix3))
            }
        };
        // A deformed part's box follows its vertices on each axis apart, so its corners can move further than they do.
        drift * if reach.is_deformed { 3f32.sqrt() } else { 1.0 }
    }

    fn mean(&self, rig: &Rig, target: usize) -> (Vec4, Drift) {
        let Sum { value, weight, drift } = self.sums[target];
        let scale = 1.0 / weight.max(1.0);
        ((value + rig.rest_value(target) * (1.0 - weight).max(0.0)) * scale, drift * scale)
    }

    fn add_layer(&mut self, rig: &Rig, &LayerRange { layer, times, axis }: &LayerRange) -> usize {
        let (clip, mut visited) = (&rig.clips[layer.clip as usize], 0);
        let seek = |cursors: &mut Vec<Cursor>, time: f32| {
            cursors.clear();
            cursors.extend(clip.timelines.iter().map(|timeline| timeline.seek(time)));
        };
        let mut distances = vec![[0.0f32; LANES]; clip.tracks.len()];
        let values = |track, cursors: &[Cursor]| {
            let columns = sample::sample(Portable, track, cursors, &clip.rows).map(|column| Portable.store(column));
            move |lane: usize| Vec4::from(columns.map(|column| column[lane]))
        };
        seek(&mut self.cursors[0], layer.time);
        let ranges = &times[..if times[0] == times[1] { 1 } else { 2 }];
        for &[first, last] in ranges.iter().filter(|&&range| range != [layer.time; 2]) {
            seek(&mut self.cursors[1], first);
            seek(&mut self.cursors[2], last);
            for (track, distances) in clip.tracks.iter().zip(&mut distances) {
                let [middle, first, last] = self.cursors.each_ref().map(|cursors| values(track, cursors));
                for (lane, curve) in track.curves().filter(|(_, curve)| curve.timeline != 0) {
                    let ends = [1, 2].map(|end| self.cursors[end][curve.timeline as usize]);
                    let points = hull_points(clip, &curve, ends).chain([first(lane), last(lane)]);
                    distances[lane] = distances[lane].max(furthest(middle(lane), points, curve.is_rotation));
                    visited += 4 + (ends[1].key - ends[0].key) as usize;
                }
            }
        }
        for (track, distances) in clip.tracks.iter().zip(distances) {
            let (middle, weight) = (values(track, &self.cursors[0]), layer.weight.min(Layer::MAX_WEIGHT));
            for (lane, curve) in track.curves() {
                let drift = Drift::new(axis, distances[lane]);
                self.sums[curve.target as usize].add(middle(lane), drift, weight, curve.is_rotation);
            }
        }
        visited + 1 + clip.curves.len()
    }
}

impl NodeDrift {
    fn still(matrix: Option<Affine3A>) -> Self {
        let stretch = matrix.map_or(1.0, |matrix| stretch_of(&matrix.matrix3));
        Self { origin: Drift::default(), axes: Drift::default(), stretch }
    }
}

impl Sum {
    fn add(&mut self, value: Vec4, drift: Drift, weight: f32, is_rotation: bool) {
        let alignment = if is_rotation { vec4::dot(self.value, value) } else { 0.0 };
        let doubt = self.drift + drift * (vec4::length(self.value) + self.drift.most);
        // A rotation that is about as near to the sum as its negation may be added with either sign.
        let flip = doubt.cause.filter(|_| is_rotation && alignment.abs() <= doubt.most);
        let flip = flip.map_or_else(Drift::default, |(axis, _)| Drift::new(axis, 2.0));
        self.value += value * if alignment < 0.0 { -weight } else { weight };
        (self.weight, self.drift) = (self.weight + weight, self.drift + (drift + flip) * weight);
    }
}

/// With the curve's values at the two cursors, these points have all of it between them in their convex hull.
fn hull_points(clip: &ClipKeys, curve: &Curve, [first, last]: [Cursor; 2]) -> impl Iterator<Item = Vec4> {
    let (rows, stride, is_cubic) = (clip.rows_of(curve), curve.rows_per_key(), curve.is_cubic);
    let keys = (first.key + 1..=last.key).map(move |key| Vec4::from(rows[key as usize * stride]));
    let handles = (first.key..=last.key).filter(move |_| is_cubic).flat_map(move |key| {
        let from = if key == first.key { first.share } else { 0.0 };
        let to = if key == last.key { last.share } else { 1.0 };
        // The control points of a piece of a Bézier curve are its blossom at the piece's ends.
        let [a, b, c, d] = [0, 1, 2, 3].map(|point| Vec4::from(rows[3 * key as usize + point]));
        let [a, b, c] = [a.lerp(b, from), b.lerp(c, from), c.lerp(d, from)];
        [from, to].map(|share| a.lerp(b, to).lerp(b.lerp(c, to), share))
    });
    keys.chain(handles)
}

/// Rotations are normalised, which keeps a curve among its points only while those are in a narrow cone.
fn furthest(middle: Vec4, points: impl Iterator<Item = Vec4>, is_rotation: bool) -> f32 {
    let distance = |point: Vec4| match is_rotation {
        true => Some(vec4::length(point / vec4::length(point) - middle)).filter(|&it| it < 1.0).unwrap_or(2.0),
        false => vec4::length(point - middle),
    };
    points.map(distance).fold(0.0, f32::max)
}
