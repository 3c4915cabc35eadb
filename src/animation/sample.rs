//! The kernel that samples and blends clips, and multiplies each node's matrix by its parent's.

use std::cell::RefCell;

use super::Layer;
use super::keys::{Cursor, MAX_SLERP_TERMS, Row, Track};
use super::rig::{Block, Rig};
use crate::math::{Matrix, MatrixLanes};
use crate::simd::{Kernel, LANES, Lanes, Simd};

/// A cubic rotation whose squared length is below this counts as none.
const LEAST_SQUARE: f32 = 1e-20;

/// `1 / (i * (2i + 1))` and `i / (2i + 1)`, for the terms of the slerp's series from `i = 1`.
const SERIES: [[f32; 2]; MAX_SLERP_TERMS] = {
    let (mut series, mut term) = ([[0.0; 2]; MAX_SLERP_TERMS], 0);
    while term < MAX_SLERP_TERMS {
        let i = term as f32 + 1.0;
        series[term] = [1.0 / (i * (2.0 * i + 1.0)), i / (2.0 * i + 1.0)];
        term += 1;
    }
    series
};

type Values<L> = [<L as crate::simd::Arithmetic>::Floats; 4];

/// A block's weighted sum of values, and the sum of the weights.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Sum {
    values: Block,
    weights: [f32; LANES],
}

#[derive(Default)]
struct Scratch {
    cursors: Vec<Cursor>,
    sums: Vec<Sum>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Rig {
    /// Overwrites `matrices` with each slot's matrix to the entity's space, and `weights` with the quads.
    pub(super) fn sample(&self, simd: Simd, layers: &[Layer], matrices: &mut Vec<Matrix>, weights: &mut Vec<Row>) {
        let slots = self.padded_slots();
        matrices.resize(slots + self.anchors.len(), Matrix::IDENTITY);
        matrices[slots..].copy_from_slice(&self.anchors);
        weights.resize(self.rest.len() * LANES - 3 * slots, Row::default());
        SCRATCH.with_borrow_mut(|scratch| simd.run(Sample { rig: self, layers, scratch, matrices, weights }));
    }
}

struct Sample<'a> {
    rig: &'a Rig,
    layers: &'a [Layer],
    scratch: &'a mut Scratch,
    matrices: &'a mut [Matrix],
    weights: &'a mut [Row],
}

impl Kernel for Sample<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { rig, layers, scratch: Scratch { cursors, sums }, matrices, weights } = self;
        sums.clear();
        sums.resize(rig.rest.len(), Sum::default());
        for layer in layers.iter().filter(|layer| layer.weight > 0.0) {
            let (clip, weight) = (&rig.clips[layer.clip as usize], lanes.splat(layer.weight.min(Layer::MAX_WEIGHT)));
            cursors.resize(clip.timelines.len(), Cursor::default());
            for (cursor, timeline) in cursors.iter_mut().zip(&clip.timelines) {
                *cursor = timeline.seek(layer.time);
            }
            for track in &clip.tracks {
                let values = sample(lanes, track, cursors, &clip.rows);
                let weight = lanes.select(lanes.mask(track.driven.into()), weight, lanes.splat(0.0));
                let sum = &mut sums[track.block as usize];
                let total = add(lanes, load(lanes, &sum.values), values, weight, track.is_rotation);
                for (column, total) in sum.values.iter_mut().zip(total) {
                    *column = lanes.store(total);
                }
                sum.weights = lanes.store(lanes.load(&sum.weights) + weight);
            }
        }

        let blocks = rig.padded_slots() / LANES;
        for (block, out) in matrices.chunks_exact_mut(LANES).take(blocks).enumerate() {
            let (sums, rest) = (&sums[3 * block..][..3], &rig.rest[3 * block..][..3]);
            let [x, y, z, _] = blended(lanes, &sums[0], &rest[0], false);
            let rotation = blended(lanes, &sums[1], &rest[1], true);
            let [wide, tall, deep, _] = blended(lanes, &sums[2], &rest[2], false);
            let square = dot::<L>(rotation, rotation);
            MatrixLanes::compose(lanes, [x, y, z], (rotation, square), [wide, tall, deep]).store(lanes, out);
        }
        for (block, out) in (3 * blocks..).zip(weights.chunks_exact_mut(LANES)) {
            for (column, values) in blended(lanes, &sums[block], &rig.rest[block], false).into_iter().enumerate() {
                out.iter_mut().zip(lanes.store(values)).for_each(|(quad, value)| quad[column] = value);
            }
        }

        for &(slot, local) in &rig.fixed {
            matrices[slot as usize] = local;
        }
        for (slot, &parent) in rig.parents.iter().enumerate() {
            if let Some(parent) = matrices.get(parent as usize) {
                parent.multiply(&matrices[slot]).copy_to(&mut matrices[slot]);
            }
        }
    }
}

#[inline(always)]
pub(super) fn sample<L: Lanes>(lanes: L, track: &Track, cursors: &[Cursor], rows: &[Row]) -> Values<L> {
    if track.is_cubic {
        return sample_cubic(lanes, track, cursors, rows);
    }
    let (keys, share) = find_keys::<L, 2>(lanes, track, cursors, rows);
    let (from, to) = (lanes.columns(|lane| &keys[lane][0]), lanes.columns(|lane| &keys[lane][1]));
    let mut values = from;
    if !track.is_rotation {
        for column in 0..4 {
            values[column] = from[column] + (to[column] - from[column]) * share;
        }
        return values;
    }
    // Eberly, "A Fast and Accurate Algorithm for Computing SLERP", 2011: a series in the cosine, with no division.
    let one = lanes.splat(1.0);
    let (left, gap) = (one - share, dot::<L>(from, to) - one);
    let (mut of_from, mut of_to) = (one, one);
    for &[slope, offset] in SERIES[..usize::from(track.terms)].iter().rev() {
        let (slope, offset) = (lanes.splat(slope) * gap, lanes.splat(offset) * gap);
        of_from = one + (slope * (left * left) - offset) * of_from;
        of_to = one + (slope * (share * share) - offset) * of_to;
    }
    for column in 0..4 {
        values[column] = from[column] * (left * of_from) + to[column] * (share * of_to);
    }
    values
}

#[inline(always)]
fn sample_cubic<L: Lanes>(lanes: L, track: &Track, cursors: &[Cursor], rows: &[Row]) -> Values<L> {
    let (keys, share) = find_keys::<L, 4>(lanes, track, cursors, rows);
    let [zero, one] = [lanes.splat(0.0), lanes.splat(1.0)];
    let (left, mut values) = (one - share, [zero; 4]);
    let middle = lanes.splat(3.0) * left * share;
    for (point, basis) in
        [left * left * left, middle * left, middle * share, share * share * share].into_iter().enumerate()
    {
        values = add(lanes, values, lanes.columns(|lane| &keys[lane][point]), basis, false);
    }
    if track.is_rotation {
        let square = dot::<L>(values, values);
        let is_sound = lanes.less(lanes.splat(LEAST_SQUARE), square) & lanes.less(square, lanes.splat(f32::INFINITY));
        let scale = one / lanes.sqrt(square);
        for (value, identity) in values.iter_mut().zip([zero, zero, zero, one]) {
            *value = lanes.select(is_sound, *value * scale, identity);
        }
    }
    values
}

/// The `N` rows from each lane's key to its next, and the share of the way between them.
#[inline(always)]
fn find_keys<'a, L: Lanes, const N: usize>(
    lanes: L,
    track: &Track,
    cursors: &[Cursor],
    rows: &'a [Row],
) -> ([&'a [Row; N]; LANES], L::Floats) {
    let (mut keys, mut shares) = ([&[[0.0; 4]; N]; LANES], [0.0; LANES]);
    for lane in 0..LANES {
        let Cursor { key, share } = cursors[track.timelines[lane] as usize];
        let first = track.first_rows[lane] as usize + key as usize * (N - 1);
        (keys[lane], shares[lane]) = (&rows[first..first + N].as_chunks().0[0], share);
    }
    (keys, lanes.load(&shares))
}

/// `sum + values * weight`. A rotation is first negated if that brings it nearer to the sum.
#[inline(always)]
fn add<L: Lanes>(
    lanes: L,
    mut sum: Values<L>,
    values: Values<L>,
    mut weight: L::Floats,
    is_rotation: bool,
) -> Values<L> {
    if is_rotation {
        let zero = lanes.splat(0.0);
        weight = lanes.select(lanes.less(dot::<L>(sum, values), zero), zero - weight, weight);
    }
    for column in 0..4 {
        sum[column] = sum[column] + values[column] * weight;
    }
    sum
}

/// The mean of a sum, with the rest pose making up a total weight of 1. A rotation is left at whatever length it has.
#[inline(always)]
fn blended<L: Lanes>(lanes: L, sum: &Sum, rest: &Block, is_rotation: bool) -> Values<L> {
    let (one, weight) = (lanes.splat(1.0), lanes.load(&sum.weights));
    let lacking = lanes.select(lanes.less(weight, one), one - weight, lanes.splat(0.0));
    let mut values = add(lanes, load(lanes, &sum.values), load(lanes, rest), lacking, is_rotation);
    if !is_rotation {
        let scale = one / (weight + lacking);
        for value in &mut values {
            *value = *value * scale;
        }
    }
    values
}

#[inline(always)]
fn load<L: Lanes>(lanes: L, [x, y, z, w]: &Block) -> Values<L> {
    [lanes.load(x), lanes.load(y), lanes.load(z), lanes.load(w)]
}

#[inline(always)]
fn dot<L: Lanes>(a: Values<L>, b: Values<L>) -> L::Floats {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}
