use super::Rules;
use super::group::{GROUP, Group};
use super::level::{Level, SPAN};
use super::local::LocalBlock;
use crate::bounds::{BoxBlock, MatrixBlock};
use crate::simd::{LANES, ones};

const GROUPS_IN_SPAN: usize = SPAN / GROUP;

/// Some whole spans of a level, to be brought up to date by one thread.
pub(super) struct Stretch<'a> {
    pub rules: &'a Rules<'a>,
    /// The level above, or nothing for roots.
    pub parents: &'a [MatrixBlock],
    pub changed_spans: u64,
    pub groups: &'a mut [Group],
    pub locals: &'a [LocalBlock],
    pub shapes: &'a [BoxBlock],
    pub matrices: &'a mut [MatrixBlock],
    pub boxes: &'a mut [BoxBlock],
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
}

/// The indices of the groups in `spans`, of a level that has `groups` of them.
#[inline(always)]
pub(super) fn groups_of(spans: u64, groups: usize) -> impl Iterator<Item = usize> {
    ones(spans).flat_map(move |span| span * GROUPS_IN_SPAN..groups.min((span + 1) * GROUPS_IN_SPAN))
}
