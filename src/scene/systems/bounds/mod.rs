//! Each entity's verdict: whether its parts are on the scene's land.

mod geometry;
mod parts;
mod tester;

use std::collections::VecDeque;

pub(in crate::scene) use self::tester::{Rules, Tester};
use super::shapes::Class;
use crate::bounds::{Budget, Fit, Test};
use crate::protocol::{EntitySet, locate, number_at};
use crate::simd::ones;
use crate::transforms::Transforms;

#[derive(Debug, Default)]
#[repr(C)]
pub(in crate::scene) struct Bounds {
    /// By page.
    flags: Vec<Flags>,
    /// The entities whose shapes have changed. Those that moved are tested anyway.
    reshaped: EntitySet,
    /// The throttled policy's queue. An entity that moves again keeps its turn, so none is starved.
    queue: VecDeque<u16>,
    queued: EntitySet,
    undecided: Option<Box<geometry::Undecided>>,
}

/// The flags of a page's entities, a bit for each, so that one instruction serves them all.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(in crate::scene) struct Flags {
    pub in_world: u64,
    /// In the world, and not waiting for a model.
    judged: u64,
    /// Judged, but not yet through a step.
    untested: u64,
    pub outside: u64,
    /// What this step's test said, where it ran.
    failed: u64,
    has_parts: u64,
    /// Its box is not the metre cube.
    has_hull: u64,
    is_compound: u64,
}

impl Flags {
    /// The entities that have a verdict.
    #[inline(always)]
    pub fn decided(&self) -> u64 {
        self.judged & !self.untested
    }

    #[inline(always)]
    pub fn cubes(&self) -> u64 {
        self.has_parts & !self.has_hull
    }
}

impl Bounds {
    #[inline(always)]
    pub fn page(&self, page: usize) -> Flags {
        self.flags.get(page).copied().unwrap_or_default()
    }

    pub fn pages(&self) -> &[Flags] {
        &self.flags
    }

    #[inline(always)]
    pub fn is_in_world(&self, number: u16) -> bool {
        let (page, offset) = locate(number);
        self.flags.get(page).is_some_and(|flags| flags.in_world >> offset & 1 == 1)
    }

    /// Whether the box around the entity's parts is the metre cube. It is quicker than looking up the shape.
    #[inline(always)]
    pub fn is_cube(&self, number: u16) -> bool {
        let (page, offset) = locate(number);
        self.flags.get(page).is_some_and(|flags| flags.cubes() >> offset & 1 == 1)
    }

    /// `None` if it has no verdict yet.
    #[inline(always)]
    pub fn is_outside(&self, number: u16) -> Option<bool> {
        let (page, offset) = locate(number);
        let flags = self.flags.get(page)?;
        (flags.decided() >> offset & 1 == 1).then_some(flags.outside >> offset & 1 == 1)
    }

    /// Puts an entity in the world, or changes its shape. With no class it waits for its model.
    #[inline]
    pub fn set_shape(&mut self, number: u16, class: Option<Class>) {
        let (page, offset) = locate(number);
        if self.flags.len() <= page {
            self.flags.resize(page + 1, Flags::default());
        }
        let (flags, bit) = (&mut self.flags[page], 1 << offset);
        let set = |word: &mut u64, is_set: bool| *word = *word & !bit | u64::from(is_set) << offset;
        flags.in_world |= bit;
        // Any verdict that it has is from before it waited.
        flags.untested |= bit & !flags.judged;
        set(&mut flags.judged, class.is_some());
        set(&mut flags.has_parts, class.is_some_and(|class| class != Class::Point));
        set(&mut flags.has_hull, matches!(class, Some(Class::Box | Class::Compound)));
        set(&mut flags.is_compound, class == Some(Class::Compound));
        self.reshaped.insert(number);
    }

    /// Has the next step test some of a page's entities, although they have not moved.
    pub fn retest(&mut self, page: usize, entities: u64) {
        self.reshaped.insert_word(page, entities);
    }

    /// Takes an entity out of the world. It gives `None` if it was not in it, or else whether it was outside.
    pub fn remove(&mut self, number: u16) -> Option<bool> {
        let (page, offset) = locate(number);
        let flags = self.flags.get_mut(page).filter(|flags| flags.in_world >> offset & 1 == 1)?;
        let was_outside = flags.outside >> offset & 1 == 1;
        for word in [&mut flags.in_world, &mut flags.judged, &mut flags.outside, &mut flags.has_hull] {
            *word &= !(1 << offset);
        }
        Some(was_outside)
    }

    /// Whether some tests wait for a later step.
    pub fn has_queue(&self) -> bool {
        !self.queue.is_empty() || self.has_retries()
    }

    /// Turns this step's tests into verdicts. `changed` gets each page's entities whose verdicts are new, those among
    /// them that flipped, and all that are now outside.
    #[inline]
    pub fn decide(&mut self, moved: &EntitySet, test: Test, mut changed: impl FnMut(usize, u64, u64, u64)) {
        let Self { flags, reshaped, queue, queued, .. } = self;
        let mut decide_page = |page: usize, tested: u64| {
            let Some(flags) = flags.get_mut(page) else { return };
            let (tested, failed) = (tested & flags.judged, flags.failed);
            let mut flipped = tested & (failed ^ flags.outside);
            if test == Test::Outer {
                // One that passed keeps its verdict until its parcels are tested.
                flipped &= failed;
                queue.extend(
                    ones(tested & !failed).map(|offset| number_at(page, offset)).filter(|&it| queued.insert(it)),
                );
            }
            let new = flipped | flags.untested & tested;
            if new != 0 {
                flags.outside ^= flipped;
                flags.untested &= !tested;
                changed(page, new, flipped, flags.outside);
            }
        };
        moved.words().for_each(|(page, word)| decide_page(page, word));
        reshaped.words().for_each(|(page, word)| decide_page(page, word & !moved.word(page)));
        reshaped.clear();
    }

    /// Tests the parcels under the next `budget` entities of the queue. `flipped` gets each whose verdict changes.
    pub fn test_queued(
        &mut self,
        budget: usize,
        surface_budget: &mut Budget,
        rules: &Rules,
        transforms: &Transforms,
        mut flipped: impl FnMut(u16, bool),
    ) {
        let Some(land) = rules.land else { return };
        for _ in 0..budget {
            let Some(number) = self.queue.pop_front() else { return };
            self.queued.remove(number);
            let Some(was_outside) = self.is_outside(number) else { continue };
            let (shape, world) = (rules.shapes.get(number), transforms.matrix(number));
            let is_outside = land.reason_outside(&shape.loose_bounds(world, rules.models)).is_some()
                && (shape.class == Class::Point
                    || shape
                        .part_boxes(world, shape.pose(number, rules.models))
                        .any(|part| land.reason_outside(&part).is_some()));
            let is_outside = is_outside
                && (shape.class == Class::Point || rules.fit == Fit::Boxes || {
                    let (entity, undecided) = ((number, world), &mut self.undecided);
                    !geometry::surfaces_fit(land, rules, Test::Whole, entity, surface_budget, undecided)
                });
            if is_outside != was_outside {
                let (page, offset) = locate(number);
                self.flags[page].outside ^= 1 << offset;
                flipped(number, is_outside);
            }
        }
    }
}
