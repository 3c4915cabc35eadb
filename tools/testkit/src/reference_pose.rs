//! Poses a model with plain glam, one channel at a time, straight from glTF's formulas.

use std::ops::{Add, Mul};

use metes::animation::Layer;
use metes::assets::{Channel, Interpolation, KeyValues, Model};
use metes::glam::{Affine3A, Quat, Vec3A, Vec4};

/// A node's weighted sums, each with the sum of its weights.
#[derive(Clone, Copy, Default)]
struct Sums {
    translation: (Vec3A, f32),
    rotation: (Vec4, f32),
    scale: (Vec3A, f32),
}

/// It keeps its memory from one pose to the next.
#[derive(Default)]
pub struct PlainPoser {
    sums: Vec<Sums>,
}

impl PlainPoser {
    /// Overwrites each node's matrix.
    pub fn pose(&mut self, model: &Model, layers: &[Layer], matrices: &mut [Affine3A]) {
        self.sums.clear();
        self.sums.resize(model.nodes().len(), Sums::default());
        for &Layer { clip, time, weight } in layers {
            for channel in &model.clips()[clip as usize].channels {
                let sums = &mut self.sums[channel.node as usize];
                let vector = |values: &[_]| sample(channel, time, |index| Vec3A::from(values[index]), Vec3A::lerp);
                match &channel.values {
                    KeyValues::Translation(values) => add(&mut sums.translation, vector(values), weight),
                    KeyValues::Scale(values) => add(&mut sums.scale, vector(values), weight),
                    KeyValues::Rotation(values) => {
                        let rotation = sample(channel, time, |index| values[index], Quat::slerp);
                        let is_cubic = channel.interpolation == Interpolation::CubicSpline;
                        add_rotation(
                            &mut sums.rotation,
                            if is_cubic { rotation.normalize() } else { rotation },
                            weight,
                        );
                    }
                    KeyValues::MorphWeights(_) => {}
                }
            }
        }
        for &index in model.node_order() {
            let (node, mut sums) = (&model.nodes()[index as usize], self.sums[index as usize]);
            let rest = node.matrix.map(|matrix| matrix.to_scale_rotation_translation());
            let (scale, rotation, translation) = rest.unwrap_or((node.scale, node.rotation, node.translation));
            let lacking = (1.0 - sums.rotation.1).max(0.0);
            add_rotation(&mut sums.rotation, rotation, lacking);
            let local = Affine3A::from_scale_rotation_translation(
                mean(sums.scale, scale.into()).into(),
                Quat::from_vec4(sums.rotation.0.normalize()),
                mean(sums.translation, translation.into()).into(),
            );
            matrices[index as usize] = node.parent.map_or(local, |parent| matrices[parent as usize] * local);
        }
    }
}

pub fn morph_weights(model: &Model, layers: &[Layer], node: u32) -> Vec<f32> {
    let rest = &model.nodes()[node as usize].morph_weights;
    let mut sums = vec![(0.0, 0.0); rest.len()];
    for &Layer { clip, time, weight } in layers {
        for channel in model.clips()[clip as usize].channels.iter().filter(|channel| channel.node == node) {
            let KeyValues::MorphWeights(values) = &channel.values else { continue };
            for (target, sum) in sums.iter_mut().enumerate() {
                let value = |index| values[index * rest.len() + target];
                add(sum, sample(channel, time, value, |from, to, share| from + (to - from) * share), weight);
            }
        }
    }
    sums.into_iter().zip(rest).map(|(sum, &rest)| mean(sum, rest)).collect()
}

trait Value: Copy + Add<Output = Self> + Mul<f32, Output = Self> {}
impl<T: Copy + Add<Output = T> + Mul<f32, Output = T>> Value for T {}

#[inline]
fn sample<T: Value>(channel: &Channel, time: f32, value: impl Fn(usize) -> T, mix: impl Fn(T, T, f32) -> T) -> T {
    let (times, is_cubic) = (&channel.times, channel.interpolation == Interpolation::CubicSpline);
    let next = times.partition_point(|&key| key <= time);
    let key = next.saturating_sub(1);
    if next == 0 || next == times.len() || channel.interpolation == Interpolation::Step {
        return value(if is_cubic { 3 * key + 1 } else { key });
    }
    let span = times[next] - times[key];
    let t = (time - times[key]) / span;
    if !is_cubic {
        return mix(value(key), value(next), t);
    }
    let (square, cube) = (t * t, t * t * t);
    value(3 * key + 1) * (2.0 * cube - 3.0 * square + 1.0)
        + value(3 * key + 2) * (span * (cube - 2.0 * square + t))
        + value(3 * next + 1) * (3.0 * square - 2.0 * cube)
        + value(3 * next) * (span * (cube - square))
}

#[inline]
fn add<T: Value>(sum: &mut (T, f32), value: T, weight: f32) {
    *sum = (sum.0 + value * weight, sum.1 + weight);
}

#[inline]
fn add_rotation(sum: &mut (Vec4, f32), rotation: Quat, weight: f32) {
    let rotation = Vec4::from(rotation);
    add(sum, if sum.0.dot(rotation) < 0.0 { -rotation } else { rotation }, weight);
}

#[inline]
fn mean<T: Value>((sum, weight): (T, f32), rest: T) -> T {
    (sum + rest * (1.0 - weight).max(0.0)) * (1.0 / weight.max(1.0))
}
