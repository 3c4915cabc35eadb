use super::Rules;
use super::group::{GROUP, Group};
use super::level::{Level, SPAN, StoredBox};
use super::local::Local;
use crate::bounds::Matrix;
use crate::protocol::Entity;
use crate::simd::ones;

const GROUPS_IN_SPAN: usize = SPAN / GROUP;

/// Some whole spans of a level, to be brought up to date by one thread.
pub(super) struct Stretch<'a> {
    pub rules: &'a Rules<'a>,
    /// The level above, or nothing for roots.
    pub parents: &'a [Matrix],
    pub changed_spans: u64,
    pub groups: &'a mut [Group],
    pub locals: &'a [Local],
    pub matrices: &'a mut [Matrix],
    pub boxes: &'a [StoredBox],
    pub entities: &'a [Entity],
    /// Whether any of them has parts that are yet to be tested.
    pub hulls_failed: bool,
}

impl<'a> Stretch<'a> {
    #[inline(always)]
    pub fn new(level: &'a mut Level, parents: &'a [Matrix], rules: &'a Rules<'a>) -> Self {
        let Level { groups, locals, matrices, boxes, entities, changed_spans, .. } = level;
        Self {
            rules,
            parents,
            changed_spans: *changed_spans,
            groups,
            locals,
            matrices,
            boxes,
            entities,
            hulls_failed: false,
        }
    }

    /// Two stretches with half the changed spans each. There must be at least two.
    pub fn halves(self) -> (Self, Self) {
        let Self { rules, parents, changed_spans, .. } = self;
        let span = ones(changed_spans).nth(changed_spans.count_ones() as usize / 2).unwrap_or(0);
        let groups = self.groups.split_at_mut(span * GROUPS_IN_SPAN);
        let locals = self.locals.split_at(span * SPAN);
        let matrices = self.matrices.split_at_mut(span * SPAN);
        let boxes = self.boxes.split_at(self.boxes.len().min(span * SPAN));
        let entities = self.entities.split_at(span * SPAN);
        let half = |changed_spans, groups, locals, matrices, boxes, entities| Self {
            rules,
            parents,
            changed_spans,
            groups,
            locals,
            matrices,
            boxes,
            entities,
            hulls_failed: false,
        };
        (
            half(changed_spans & ((1 << span) - 1), groups.0, locals.0, matrices.0, boxes.0, entities.0),
            half(changed_spans >> span, groups.1, locals.1, matrices.1, boxes.1, entities.1),
        )
    }
}

/// The indices of the groups in `spans`, of a level that has `groups` of them.
#[inline(always)]
pub(super) fn groups_of(mut spans: u64, groups: usize) -> impl Iterator<Item = usize> {
    let mut in_span = 0..0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            if in_span.is_empty() && spans != 0 {
                let first = spans.trailing_zeros() as usize * GROUPS_IN_SPAN;
                in_span = first..groups.min(first + GROUPS_IN_SPAN);
                spans &= spans - 1;
            }
            in_span.next()
        },
    )
}
