//! Under [`Fit::Geometry`](crate::bounds::Fit::Geometry), tests the surfaces of the parts whose boxes failed.
//!
//! A scene's entities share one budget and take it in the order of their numbers, so this runs on one thread.

use super::{Bounds, Rules};
use crate::bounds::{Budget, Land, Test};
use crate::math::Matrix;
use crate::protocol::{EntitySet, number_at};
use crate::simd::ones;
use crate::transforms::Transforms;

/// The entities whose boxes decided, because the budget ran out.
#[derive(Debug, Default)]
pub(super) struct Undecided {
    all: EntitySet,
    /// Those that did not have the whole budget. They are tested again in the next step.
    retried: EntitySet,
}

impl Bounds {
    /// Whether the entity is outside only because there was no time to test its surface.
    pub fn is_judged_by_boxes(&self, number: u16) -> bool {
        self.is_outside(number) == Some(true) && self.undecided.as_ref().is_some_and(|it| it.all.contains(number))
    }

    pub(super) fn has_retries(&self) -> bool {
        self.undecided.as_ref().is_some_and(|it| !it.retried.is_empty())
    }

    /// Call it before the step's tests.
    #[inline]
    pub(super) fn take_retries(&mut self) {
        if let Some(undecided) = &mut self.undecided {
            undecided.retried.words().for_each(|(page, word)| self.reshaped.insert_word(page, word));
            undecided.retried.clear();
        }
    }

    /// Call it after the step's tests of boxes.
    pub fn test_surfaces(&mut self, rules: &Rules, transforms: &Transforms, budget: &mut Budget) {
        let (Self { flags, reshaped, undecided, .. }, Some(land)) = (self, rules.land) else { return };
        let cubes = if land.settles_cubes() || rules.test == Test::Outer { 0 } else { u64::MAX };
        let only_reshaped = reshaped.words().filter(|&(page, _)| transforms.moved.word(page) == 0);
        for (page, word) in transforms.moved.words().chain(only_reshaped) {
            let (Some(flags), tested) = (flags.get_mut(page), word | reshaped.word(page)) else { continue };
            undecided.iter_mut().for_each(|it| _ = it.all.remove_word(page, tested));
            for offset in ones(tested & flags.failed & flags.judged & flags.has_parts & (flags.has_hull | cubes)) {
                let number = number_at(page, offset);
                if surfaces_fit(land, rules, rules.test, (number, transforms.matrix(number)), budget, undecided) {
                    flags.failed ^= 1 << offset;
                }
            }
        }
    }
}

/// Whether every part of an entity is inside, by its box or by its surface.
pub(super) fn surfaces_fit(
    land: &Land,
    rules: &Rules,
    test: Test,
    (number, matrix): (u16, &Matrix),
    budget: &mut Budget,
    undecided: &mut Option<Box<Undecided>>,
) -> bool {
    let (shape, world, is_first) = (rules.shapes.get(number), matrix.to_affine(), *budget == Budget::default());
    let pose = shape.pose(number, rules.models);
    let fits = shape.part_boxes(matrix, pose).enumerate().all(|(index, aabb)| {
        budget.spend(1)
            && (land.reason_outside(&aabb).is_none() || {
                let part = shape.part_shape(index, pose);
                budget.spend(part.cost_of_posing())
                    && land.test_surface(&part, &world, &aabb, 0.0, test, budget).is_none()
            })
    });
    if !fits && budget.is_spent() {
        let undecided = undecided.get_or_insert_default();
        undecided.all.insert(number);
        undecided.retried.set(number, !is_first);
    } else if let Some(undecided) = undecided {
        undecided.all.remove(number);
    }
    fits
}
