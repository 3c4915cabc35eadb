//! Many models' poses in one array, made in parallel.

use std::cell::RefCell;

use super::{Layer, ModelPose, Poser};
use crate::assets::Model;
use crate::jobs::Jobs;
use crate::math::Matrix;
use crate::simd::Simd;

/// Fewer matrices than this are made sooner than another thread wakes.
const WORTH_SPLITTING: usize = 4096;

thread_local! {
    static SCRATCH: RefCell<(Poser, Vec<Layer>)> = RefCell::default();
}

/// Which of a model's matrices a [`PoseBuffer`] gets. Both kinds lead to the entity's space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoseKind {
    /// One for each of [`Model::nodes`].
    Nodes,
    /// One skinning matrix for each joint of each of [`Model::skins`], in their order.
    Joints,
}

/// The matrices of many models, which [`Scene::read_poses`](crate::Scene::read_poses) fills. It keeps its memory.
#[derive(Clone, Debug, Default)]
pub struct PoseBuffer {
    matrices: Vec<Matrix>,
    starts: Vec<usize>,
}

impl PoseBuffer {
    /// Every matrix as three rows, which a shader can read as a `mat3x4`.
    pub fn rows(&self) -> &[[[f32; 4]; 3]] {
        bytemuck::cast_slice(&self.matrices)
    }

    /// Where the matrices of an entity are in [`rows`](Self::rows), by its index among those that were read.
    pub fn range(&self, index: usize) -> std::ops::Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    /// Poses `count` models. `layers` appends those of one of them.
    pub(crate) fn fill<'a>(
        &mut self,
        (simd, jobs, kind): (Simd, &Jobs, PoseKind),
        count: usize,
        model: impl Fn(usize) -> Option<&'a Model> + Sync,
        layers: impl Fn(usize, &mut Vec<Layer>) + Sync,
    ) {
        let matrices_of = |model: &Model| match kind {
            PoseKind::Nodes => model.nodes().len(),
            PoseKind::Joints => model.skins().iter().map(|skin| skin.joints.len()).sum(),
        };
        let mut total = 0;
        self.starts.clear();
        self.starts.push(0);
        self.starts.extend((0..count).map(|index| {
            total += model(index).map_or(0, matrices_of);
            total
        }));
        self.matrices.resize(total, Matrix::IDENTITY);
        let starts = &self.starts;
        let pose_all = |range: std::ops::Range<usize>, out: &mut [Matrix]| {
            SCRATCH.with_borrow_mut(|(poser, list)| {
                let first = starts[range.start];
                for index in range.filter(|&index| starts[index] < starts[index + 1]) {
                    let Some(model) = model(index) else { continue };
                    list.clear();
                    layers(index, list);
                    write(poser.pose(simd, model, list), kind, &mut out[starts[index] - first..]);
                }
            });
        };
        split(jobs, starts, 0..count, &mut self.matrices, &pose_all);
    }
}

fn split(
    jobs: &Jobs,
    starts: &[usize],
    range: std::ops::Range<usize>,
    out: &mut [Matrix],
    work: &(impl Fn(std::ops::Range<usize>, &mut [Matrix]) + Sync),
) {
    if out.len() < WORTH_SPLITTING || range.len() < 2 || jobs.threads() < 2 {
        return work(range, out);
    }
    let middle = range.start.midpoint(range.end);
    let (low, high) = out.split_at_mut(starts[middle] - starts[range.start]);
    jobs.join(
        || split(jobs, starts, range.start..middle, low, work),
        || split(jobs, starts, middle..range.end, high, work),
    );
}

#[inline]
fn write(pose: ModelPose, kind: PoseKind, out: &mut [Matrix]) {
    let model = pose.model();
    let copy = |node: u32, out: &mut Matrix| match pose.moved(node) {
        Some(matrix) => matrix.copy_to(out),
        None => *out = model.nodes()[node as usize].rest_matrix.into(),
    };
    match kind {
        PoseKind::Nodes => (0..model.nodes().len() as u32).zip(out).for_each(|(node, out)| copy(node, out)),
        PoseKind::Joints => {
            let joints = model.skins().iter().flat_map(|skin| skin.joints.iter().zip(&skin.inverse_bind_matrices));
            for ((&node, &inverse), out) in joints.zip(out) {
                copy(node, out);
                *out = out.multiply(&inverse.into());
            }
        }
    }
}
