//! A tree of boxes over a mesh's triangles, which is quick to build because it only sorts them along a Morton curve.
//!
//! It has no links: node `n` of a level has the eight children `8n` to `8n + 7` in the level below.

use glam::{Vec3, Vec3A};

use super::{Aabb, BoxBlock};
use crate::simd::{LANES, ones};

const LEAF_TRIANGLES: usize = 4;
const BITS_PER_AXIS: u32 = 10;

#[derive(Debug)]
pub(crate) struct MortonTree {
    /// The triangles' indices, along the curve.
    order: Box<[u32]>,
    /// From the leaves up to the root, with the number of boxes in each level.
    levels: Box<[(Box<[BoxBlock]>, usize)]>,
}

impl MortonTree {
    /// Fewer triangles than this are tested sooner one by one.
    pub const MIN_TRIANGLES: usize = 16;

    /// `bounds` is the box around `positions`, and there must be a triangle.
    pub fn new(positions: &[Vec3], triangles: &[[u32; 3]], bounds: &Aabb) -> Self {
        let corners = |index: u32| triangles[index as usize].map(|vertex| Vec3A::from(positions[vertex as usize]));
        let scale = ((1 << BITS_PER_AXIS) - 1) as f32 / (bounds.max - bounds.min).max_element();
        let key = |index: u32| {
            let [a, b, c] = corners(index);
            let cell = (((a + b + c) / 3.0 - Vec3A::from(bounds.min)) * scale).as_uvec3();
            u64::from(spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << 32 | u64::from(index)
        };
        let mut keys: Vec<u64> = (0..triangles.len() as u32).map(key).collect();
        keys.sort_unstable();
        let order: Box<[u32]> = keys.iter().map(|&key| key as u32).collect();

        let leaves = order.chunks(LEAF_TRIANGLES).map(|leaf| around(leaf.iter().flat_map(|&index| corners(index))));
        let (mut boxes, mut levels): (Vec<[Vec3A; 2]>, _) = (leaves.collect(), Vec::new());
        loop {
            levels.push((boxes.chunks(LANES).map(block).collect(), boxes.len()));
            if boxes.len() <= LANES {
                return Self { order, levels: levels.into() };
            }
            boxes = boxes.chunks(LANES).map(|children| around(children.iter().flatten().copied())).collect();
        }
    }

    /// Whether `test` holds for some triangle under the boxes that `select` picks, a bit for each. Both get `state`.
    pub fn any<S>(
        &self,
        state: &mut S,
        select: impl Fn(&mut S, &BoxBlock) -> u8,
        test: impl Fn(&mut S, u32) -> bool,
    ) -> bool {
        self.any_under(self.levels.len() - 1, 0, state, &select, &test)
    }

    fn any_under<S>(
        &self,
        level: usize,
        node: usize,
        state: &mut S,
        select: &impl Fn(&mut S, &BoxBlock) -> u8,
        test: &impl Fn(&mut S, u32) -> bool,
    ) -> bool {
        let (blocks, len) = &self.levels[level];
        let children = ones(select(state, &blocks[node]).into()).map(|lane| node * LANES + lane);
        children.take_while(|child| child < len).any(|child| match level.checked_sub(1) {
            Some(below) => self.any_under(below, child, state, select, test),
            None => self.order[child * LEAF_TRIANGLES..].iter().take(LEAF_TRIANGLES).any(|&index| test(state, index)),
        })
    }
}

/// Puts two zeros after each of the low ten bits.
fn spread(bits: u32) -> u32 {
    let steps = [(16, 0x0300_00FF), (8, 0x0300_F00F), (4, 0x030C_30C3), (2, 0x0924_9249)];
    steps.into_iter().fold(bits & 0x3FF, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

fn around(points: impl Iterator<Item = Vec3A>) -> [Vec3A; 2] {
    points.fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], |[min, max], point| [min.min(point), max.max(point)])
}

fn block(boxes: &[[Vec3A; 2]]) -> BoxBlock {
    let mut block = BoxBlock::default();
    boxes.iter().enumerate().for_each(|(lane, &[min, max])| block.set(lane, &Aabb::new(min, max)));
    block
}
