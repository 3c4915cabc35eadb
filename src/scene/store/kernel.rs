//! The frame's inner loop: local transform to world matrix, to world box, to verdict.

use super::Rules;
use super::group::{GROUP, Group, ones};
use super::level::{Level, SPAN};
use super::local::LocalBlock;
use crate::bounds::{BoxBlock, BoxLanes, Matrix, MatrixBlock, MatrixLanes};
use crate::simd::{Kernel, LANES, Lanes};

const BLOCKS_IN_GROUP: usize = GROUP / LANES;
const GROUPS_IN_SPAN: usize = SPAN / GROUP;

/// Some whole spans of a level, to be brought up to date.
pub(super) struct Stretch<'a> {
    rules: &'a Rules<'a>,
    /// The level above, or nothing for roots.
    parents: &'a [MatrixBlock],
    pub changed_spans: u64,
    groups: &'a mut [Group],
    locals: &'a [LocalBlock],
    shapes: &'a [BoxBlock],
    matrices: &'a mut [MatrixBlock],
    boxes: &'a mut [BoxBlock],
}

impl<'a> Stretch<'a> {
    pub fn new(level: &'a mut Level, parents: &'a [MatrixBlock], rules: &'a Rules<'a>) -> Self {
        let Level { groups, locals, shapes, matrices, boxes, changed_spans, .. } = level;
        Self { rules, parents, changed_spans: *changed_spans, groups, locals, shapes, matrices, boxes }
    }

    /// Two stretches with half the changed spans each. There must be at least two.
    pub fn halves(self) -> (Self, Self) {
        let Self { rules, parents, changed_spans, .. } = self;
        let span = ones(changed_spans).nth(changed_spans.count_ones() as usize / 2).unwrap_or(0);
        let block = span * SPAN / LANES;
        let groups = self.groups.split_at_mut(span * GROUPS_IN_SPAN);
        let locals = self.locals.split_at(block);
        let shapes = self.shapes.split_at(block.min(self.shapes.len()));
        let matrices = self.matrices.split_at_mut(block);
        let boxes = self.boxes.split_at_mut(block);
        let half = |changed_spans, groups, locals, shapes, matrices, boxes| Self {
            rules,
            parents,
            changed_spans,
            groups,
            locals,
            shapes,
            matrices,
            boxes,
        };
        (
            half(changed_spans & ((1 << span) - 1), groups.0, locals.0, shapes.0, matrices.0, boxes.0),
            half(changed_spans >> span, groups.1, locals.1, shapes.1, matrices.1, boxes.1),
        )
    }

    /// Does every block that has a changed slot. Its other slots come out as they were.
    #[inline(always)]
    fn update_group<L: Lanes>(&mut self, lanes: L, index: usize) {
        let (group, first_block) = (&mut self.groups[index], index * BLOCKS_IN_GROUP);
        let (mut waiting, mut passed) = (group.changed, 0);
        while waiting != 0 {
            let first_lane = waiting.trailing_zeros() as usize / LANES * LANES;
            waiting &= !(0xFF << first_lane);
            let block = first_block + first_lane / LANES;

            let mut world = self.locals[block].matrices(lanes);
            if !self.parents.is_empty() {
                let parents = &group.parents.as_chunks().0[first_lane / LANES];
                world = gather_parents(lanes, self.parents, parents).then_local(&world);
            }
            world.store(lanes, &mut self.matrices[block]);

            let (has_parts, stored) =
                ((group.has_parts >> first_lane) as u8, (group.has_stored_box >> first_lane) as u8);
            let boxes = world_boxes(lanes, &world, has_parts, stored, self.shapes.get(block));
            self.boxes[block] = boxes.store(lanes);
            passed |= u64::from(self.rules.test(lanes, &boxes)) << first_lane;
        }

        group.failed = group.changed & group.judged & !passed;
        for slot in ones(group.failed & group.is_hull) {
            let world = &self.matrices[first_block + slot / LANES].0[slot % LANES];
            if every_part_passes(lanes, self.rules, group.entities[slot].number(), world) {
                group.failed ^= 1 << slot;
            }
        }
    }
}

impl Kernel for Stretch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        for index in groups_of(self.changed_spans, self.groups.len()) {
            self.update_group(lanes, index);
        }
    }
}

/// The indices of the groups in `spans`, of a level that has `groups` of them.
#[inline(always)]
pub(super) fn groups_of(spans: u64, groups: usize) -> impl Iterator<Item = usize> {
    ones(spans).flat_map(move |span| span * GROUPS_IN_SPAN..groups.min((span + 1) * GROUPS_IN_SPAN))
}

#[inline(always)]
fn gather_parents<L: Lanes>(lanes: L, level: &[MatrixBlock], slots: &[u16; LANES]) -> MatrixLanes<L> {
    let mut parents = [&Matrix::IDENTITY; LANES];
    for (parent, &slot) in parents.iter_mut().zip(slots) {
        *parent = &level[usize::from(slot) / LANES].0[usize::from(slot) % LANES];
    }
    MatrixLanes::gather(lanes, parents)
}

#[inline(always)]
fn world_boxes<L: Lanes>(
    lanes: L,
    world: &MatrixLanes<L>,
    has_parts: u8,
    has_stored_box: u8,
    stored: Option<&BoxBlock>,
) -> BoxLanes<L> {
    let mut local = BoxLanes { min: [lanes.splat(-0.5); 3], max: [lanes.splat(0.5); 3] };
    if let Some(stored) = stored.filter(|_| has_stored_box != 0) {
        local = stored.load(lanes).or_else(lanes, has_stored_box, &local);
    }
    let boxes = world.carry(lanes, &local);
    if has_parts == u8::MAX {
        return boxes;
    }
    // Not a box of no size: an infinite scale would turn that to NaN, though the position is sound.
    boxes.or_else(lanes, has_parts, &BoxLanes { min: world.translation(), max: world.translation() })
}

#[inline(always)]
fn every_part_passes<L: Lanes>(lanes: L, rules: &Rules, number: u16, world: &Matrix) -> bool {
    let world = MatrixLanes::splat(lanes, world);
    let (primitives, model) = rules.bodies.part_blocks(number);
    for block in primitives.iter().chain(model) {
        if rules.test(lanes, &block.carried_by(lanes, &world)) != u8::MAX {
            return false;
        }
    }
    true
}
